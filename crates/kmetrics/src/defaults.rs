//! Settings from the data.

use tensor::Block;
use training::{Context, Random, Result, Rows, Subset};

use crate::{Chosen, KMetrics};

pub const OWN_MARGIN: f32 = 1.05;
pub static VISITS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
pub static LIMITS: std::sync::LazyLock<(f32, f32)> =
    std::sync::LazyLock::new(|| (knob("STIFF", 4.0), knob("STRETCH", 1.0)));
pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(name).ok().map_or(default, |v| v.parse().unwrap())
}

const PROBE_ROWS: usize = 1024;

pub fn choose(
    settings: &KMetrics,
    lifted: &dyn Rows,
    labels: &[usize],
    classes: &[Vec<usize>],
    context: &Context,
) -> Result<Chosen> {
    let (rows, columns) = (lifted.row_count(), lifted.column_count());
    let spacing = spacing(lifted, labels, settings.seed, context)?;
    let per_class = rows / classes.len();
    let own_margin = settings.own_margin.unwrap_or(OWN_MARGIN);
    let gap = knob("GAP", 0.5) * spacing.other.powf(knob("POW", 2.0));
    let chosen = Chosen {
        k: settings.k.unwrap_or(knob("K", (per_class / (8 * columns)).clamp(1, 8) as f32) as usize),
        dim: settings.dim.unwrap_or(knob("Q", columns.min(32) as f32) as usize),
        own_margin,
        other_margin: settings.other_margin.unwrap_or(knob("MU", own_margin * (-gap).exp())),
        own_weight: settings.own_weight.unwrap_or(knob("A1", 2.0)),
        other_weight: settings.other_weight.unwrap_or(1.0),
        rate: settings.rate.unwrap_or(knob("RATE", 0.04)),
        noise: settings.noise.unwrap_or(knob("NOISE", knob("NF", 0.5) * spacing.own)),
        epochs: settings.epochs.unwrap_or(knob("EP", 30.0) as usize),
        restarts: settings.restarts.unwrap_or(1),
    };
    if knob("SHOW", 0.0) > 0.0 {
        eprintln!(
            "own {} other {} {chosen:?} visits {}",
            spacing.own,
            spacing.other,
            VISITS.swap(0, std::sync::atomic::Ordering::Relaxed)
        );
    }
    Ok(chosen)
}

/// The median distance from a unit row to the nearest row of its own class, and of another.
struct Spacing {
    own: f32,
    other: f32,
}

fn spacing(lifted: &dyn Rows, labels: &[usize], seed: u64, context: &Context) -> Result<Spacing> {
    let count = if lifted.is_sparse() {
        PROBE_ROWS
    } else {
        PROBE_ROWS.min((1 << 24) / lifted.column_count()).max(64)
    };
    let picked = Random::new(seed).subset(labels.len(), count);
    let sample = Subset::new(lifted, &picked);
    let cosines = match sample.block(0..picked.len())? {
        Block::Dense(rows) => context.chosen_backend().product(rows.view(), rows.t()),
        Block::Sparse(rows) => rows.gram(),
    };
    let median = |is_own: bool| {
        let nearest = |(place, cosines): (usize, ndarray::ArrayView1<f32>)| {
            let is_wanted = |&other: &usize| {
                other != place && (labels[picked[other]] == labels[picked[place]]) == is_own
            };
            (0..picked.len()).filter(is_wanted).map(|other| cosines[other]).reduce(f32::max)
        };
        let mut nearest: Vec<f32> =
            cosines.rows().into_iter().enumerate().filter_map(nearest).collect();
        nearest.sort_by(f32::total_cmp);
        nearest.get(nearest.len() / 2).map(|cosine| (2.0 - 2.0 * cosine).max(0.0).sqrt())
    };
    let (own, other) = (median(true), median(false));
    Ok(Spacing { own: own.or(other).unwrap_or(0.0), other: other.or(own).unwrap_or(1.0) })
}
