//! The softmax loss's settings, from the data.

use training::{Context, Result, Rows};

use super::train::batch_rows;
use crate::chosen::rounded;
use crate::sphere::lift::Lift;
use crate::sphere::spacing::Spacing;
use crate::{Chosen, KMetrics, Loss, knob};

/// Fills in what `settings` leaves open. The constant of `lift` is ignored.
pub fn choose(
    settings: &KMetrics,
    x: &dyn Rows,
    lift: &Lift,
    labels: &[usize],
    classes: usize,
    context: &Context,
) -> Result<Chosen> {
    let (rows, columns) = (x.row_count(), lift.lifted_columns());
    let constant =
        settings.constant.unwrap_or(if lift.appends_length { 1.0 } else { knob("CONST", 0.5) });
    let lift = Lift { constant, ..lift.clone() };
    let spacing = Spacing::of(&lift.view(x, context)?, labels, settings.seed, context)?;
    let noise = if lift.makes_sparse {
        if lift.appends_length { 0.0 } else { knob("SNOISE", 1.0) }
    } else {
        (if columns <= 65 { knob("NOISE", 0.055) } else { knob("WNOISE", 0.08) })
            * spacing.other
            * (columns as f32).sqrt()
    };
    Ok(settings.over(Chosen {
        loss: Loss::Softmax,
        k: settings.k.unwrap_or(
            (rows / (knob("PERCOL", 3.0) as usize * classes * columns))
                .clamp(1, knob("K", 4.0) as usize),
        ),
        dim: settings.dim.unwrap_or(
            columns.min(knob("DIM", 32.0) as usize).min(rows.div_ceil(classes).next_multiple_of(8)),
        ),
        constant,
        rate: rounded(knob("RATE", 0.035) * (5000.0 / rows as f32).cbrt().min(1.0)),
        noise: rounded(noise.min(2.0)),
        epochs: epochs(rows, columns),
        restarts: settings.restarts.unwrap_or(knob("RESTARTS", 1.0) as usize),
        ..Chosen::default()
    }))
}

/// The passes over so many lifted rows.
pub fn epochs(rows: usize, columns: usize) -> usize {
    let steps = (knob("STEPS", 250.0) as usize).max(knob("NARROW", 20000.0) as usize / columns);
    (steps * batch_rows(rows)).div_ceil(rows).max(knob("EPOCHS", 8.0) as usize)
}
