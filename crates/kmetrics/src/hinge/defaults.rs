//! The hinge's settings, from the data. The presets were fixed on held-out parts of training sets.
//!
//! Margins, noise and push are multiples of the spacing of the unit rows, so one preset serves wide
//! data of many kinds. Narrow or tiny data varies too much for that, and is cheap: there a few
//! presets are compared by cross-validation on the training rows.

use training::{Context, Result, Rows};

use crate::chosen::{OWN_MARGIN, rounded};
use crate::sphere::map::SphereMap;
use crate::sphere::spacing::Spacing;
use crate::{Chosen, KMetrics, Loss, selection};

const NARROW_COLUMNS: usize = 32;
/// Data is tiny below both of these.
const TINY_ROWS: usize = 600;
const TINY_VALUES: usize = 100_000;
const VALIDATED_ROWS: usize = 3000;

#[derive(Clone, Copy)]
struct Preset {
    constant: f32,
    /// A class has at most this many metrics, each with at least this many rows for each column.
    most_metrics: usize,
    rows_per_column: usize,
    /// `ln(μ₁/μ₂)`, as a multiple of the distance to the nearest row of another class.
    gap: f32,
    /// Multiples of the distance to the nearest row of the same class.
    noise: f32,
    push: f32,
    own_weight: f32,
    rate: f32,
}

const SMOOTH: Preset = Preset {
    constant: 1.5,
    most_metrics: 1,
    rows_per_column: 4,
    gap: 1.0,
    noise: 1.0,
    push: 0.0,
    own_weight: 1.0,
    rate: 0.04,
};
const COMPACT: Preset = Preset {
    constant: 0.4,
    most_metrics: 8,
    gap: 0.1,
    noise: 0.35,
    push: 0.22,
    own_weight: 2.0,
    ..SMOOTH
};
/// For rows that are nearly orthogonal to each other, as texts are.
const SCATTERED: Preset = Preset { gap: 1.6, noise: 0.9, push: 0.0, rate: 0.06, ..COMPACT };
/// Ties go to the earlier, so the smoothest come first.
const CANDIDATES: [Preset; 6] = [
    SMOOTH,
    Preset { most_metrics: 8, gap: 1.3, ..SMOOTH },
    Preset { constant: 1.0, gap: 0.3, noise: 0.5, ..COMPACT },
    Preset { constant: 2.0, gap: 0.4, noise: 0.1, rate: 0.2, ..SMOOTH },
    Preset { constant: 1.0, most_metrics: 16, gap: 0.5, noise: 0.5, ..SMOOTH },
    Preset { most_metrics: 16, gap: 0.15, push: 0.15, ..COMPACT },
];
/// The length of a text says little, and a large constant would drown the short ones.
const SPARSE_CONSTANT: f32 = 0.15;

/// Fills in what `settings` leaves open. The constant of `sphere` is ignored.
pub fn choose(
    settings: &KMetrics,
    x: &dyn Rows,
    sphere: &SphereMap,
    labels: &[usize],
    classes: &[Vec<usize>],
    context: &Context,
) -> Result<Chosen> {
    let (rows, columns) = (x.row_count(), sphere.centre.len());
    let is_sparse = sphere.view(x, context)?.is_sparse();
    let spacing_at = |constant: f32| {
        let sphere =
            SphereMap { constant: settings.constant.unwrap_or(constant), ..sphere.clone() };
        Spacing::of(&sphere.view(x, context)?, labels, settings.seed, context)
    };
    // Noise on sparse rows multiplies each value, and so would blur a length that tells the classes apart.
    let keeps_noise = !(is_sparse && sphere.appends_length);
    let fill = |preset: &Preset, spacing: &Spacing| {
        let preset = &Preset { noise: if keeps_noise { preset.noise } else { 0.0 }, ..*preset };
        fill(settings, preset, spacing, (rows, sphere.output_columns()), classes.len())
    };
    if columns > NARROW_COLUMNS && (rows > TINY_ROWS || rows * columns > TINY_VALUES) {
        let constant = match (sphere.appends_length, is_sparse) {
            (true, _) => 1.0,
            (false, true) => SPARSE_CONSTANT,
            (false, false) => COMPACT.constant,
        };
        let spacing = spacing_at(constant)?;
        return Ok(fill(
            &Preset { constant, ..between(((spacing.other - 0.85) / 0.2).clamp(0.0, 1.0)) },
            &spacing,
        ));
    }
    let mut candidates: Vec<Chosen> = Vec::new();
    for preset in &CANDIDATES {
        let chosen = fill(preset, &spacing_at(preset.constant)?);
        if !candidates.contains(&chosen) {
            candidates.push(chosen);
        }
    }
    selection::best(settings, &candidates, (x, sphere), classes, VALIDATED_ROWS, context)
}

/// The preset that lies this `share` of the way from [`COMPACT`] to [`SCATTERED`].
fn between(share: f32) -> Preset {
    let mix =
        |value: fn(&Preset) -> f32| value(&COMPACT) + share * (value(&SCATTERED) - value(&COMPACT));
    Preset {
        gap: mix(|r| r.gap),
        noise: mix(|r| r.noise),
        push: mix(|r| r.push),
        rate: mix(|r| r.rate),
        ..COMPACT
    }
}

fn fill(
    settings: &KMetrics,
    preset: &Preset,
    spacing: &Spacing,
    (rows, columns): (usize, usize),
    classes: usize,
) -> Chosen {
    let own_margin = settings.own_margin.unwrap_or(OWN_MARGIN);
    let gap = (preset.gap * spacing.other).max(0.005);
    let near = spacing.own.min(spacing.other);
    settings.over(Chosen {
        loss: Loss::Hinge,
        k: settings.k.unwrap_or(
            (rows / (classes * preset.rows_per_column * columns)).clamp(1, preset.most_metrics),
        ),
        dim: settings.dim.unwrap_or(columns.min(32)),
        constant: settings.constant.unwrap_or(preset.constant),
        own_margin,
        other_margin: rounded(own_margin * (-gap).exp()),
        own_weight: preset.own_weight,
        other_weight: 1.0,
        rate: rounded(preset.rate),
        noise: rounded(preset.noise * near),
        push: rounded(preset.push * near),
        epochs: epochs(rows),
        restarts: settings.restarts.unwrap_or(1),
    })
}

/// Few rows need many passes to take enough steps; very many rows need few.
pub fn epochs(rows: usize) -> usize {
    (200_000 / rows)
        .clamp(50, 150)
        .min(((50.0 * (100_000.0 / rows as f32).sqrt()) as usize).max(15))
}
