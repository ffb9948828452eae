//! The softmax loss's settings, from the data. The constants were fixed on held-out parts of
//! training sets.

use training::{Context, Result, Rows};

use super::train::batch_rows;
use crate::chosen::rounded;
use crate::sphere::map::SphereMap;
use crate::sphere::spacing::Spacing;
use crate::{Chosen, KMetrics, Loss, selection};

/// A class has at most this many metrics, each with at least this many rows for each column.
const MOST_METRICS: usize = 4;
const ROWS_PER_COLUMN: usize = 3;
const MOST_DIM: usize = 32;
/// The noise in each column, as a multiple of the distance to the nearest row of another class:
/// on columns as they came, and on the whitened components of wider rows.
const NOISE: f32 = 0.06;
const WIDE_NOISE: f32 = 0.08;
const WIDE_COLUMNS: usize = 66;
/// Narrow tables often have noisy labels, so there this much more noise is tried beside the usual.
const SMOOTHER: f32 = 3.5;
const NARROW_COLUMNS: usize = 41;
const VALIDATED_ROWS: usize = 10_000;
/// Adam's rate up to so many rows. Beyond, there are more steps, and it falls with the cube root.
const RATE: f32 = 0.035;
const RATE_ROWS: f32 = 5000.0;
/// Few columns need more steps, each of which is cheap.
const LEAST_STEPS: usize = 250;
const STEPS_TIMES_COLUMNS: usize = 20_000;
const LEAST_EPOCHS: usize = 8;

/// Fills in what `settings` leaves open. The constant of `sphere` is ignored.
pub fn choose(
    settings: &KMetrics,
    x: &dyn Rows,
    sphere: &SphereMap,
    labels: &[usize],
    classes: &[Vec<usize>],
    context: &Context,
) -> Result<Chosen> {
    let (rows, columns) = (x.row_count(), sphere.output_columns());
    let constant = settings.constant.unwrap_or(if sphere.appends_length { 1.0 } else { 0.5 });
    let sphere = SphereMap { constant, ..sphere.clone() };
    let spacing = Spacing::of(&sphere.view(x, context)?, labels, settings.seed, context)?;
    let noise = match (sphere.makes_sparse, sphere.appends_length) {
        // Noise on sparse rows multiplies each value, and so would blur their length.
        (true, true) => 0.0,
        (true, false) => 1.0,
        (false, _) => {
            let share = if columns < WIDE_COLUMNS { NOISE } else { WIDE_NOISE };
            share * spacing.other * (columns as f32).sqrt()
        }
    };
    let per_class = rows.div_ceil(classes.len());
    let with_noise = |noise: f32| {
        settings.over(Chosen {
            loss: Loss::Softmax,
            k: settings
                .k
                .unwrap_or((per_class / (ROWS_PER_COLUMN * columns)).clamp(1, MOST_METRICS)),
            dim: settings.dim.unwrap_or(columns.min(MOST_DIM).min(per_class.next_multiple_of(8))),
            constant,
            rate: rounded(RATE * (RATE_ROWS / rows as f32).cbrt().min(1.0)),
            noise: rounded(noise.min(2.0)),
            epochs: epochs(rows, columns),
            restarts: settings.restarts.unwrap_or(1),
            ..Chosen::default()
        })
    };
    let mut candidates = vec![with_noise(noise)];
    candidates.extend((columns <= NARROW_COLUMNS).then(|| with_noise(SMOOTHER * noise)));
    candidates.dedup();
    selection::best(settings, &candidates, (x, &sphere), classes, VALIDATED_ROWS, context)
}

/// The passes over so many unit rows.
pub fn epochs(rows: usize, columns: usize) -> usize {
    let steps = LEAST_STEPS.max(STEPS_TIMES_COLUMNS / columns);
    (steps * batch_rows(rows)).div_ceil(rows).max(LEAST_EPOCHS)
}
