//! The machines that training starts from.

use kflats::KFlats;
use ndarray::{Array1, Axis};
use rbm_core::parts::{Machine, data_frame, working_scale};
use rbm_core::{Start, Visible};
use seeding::{Findings, Flat, View};
use tensor::order;
use training::{Context, Frame, Principal, Random, Result, Rows, check, lean_sample};

use crate::settings::{Hidden, KRbm};

/// Epochs of k q-flats that carry the seeding from its sample to all rows.
const FLAT_EPOCHS: usize = 4;
/// The deviation of round clusters, small enough that their one hidden unit stays nearly idle.
const ROUND_DEVIATION: f64 = 0.1;

/// Rows that give the residual of flats closely enough to choose a scale.
const RESIDUAL_ROWS: usize = 512;

pub struct Initial {
    pub frame: Frame,
    pub machines: Vec<Machine>,
    pub seeding: String,
    /// The dimension of the flats behind the machines; 0 where the clusters are round.
    pub flat_dim: usize,
    pub findings: Findings<Machine>,
}

training::stored_by_field!(Initial { frame, machines, seeding, flat_dim, findings = "" });

/// `settled_dim` is the flats' dimension in an earlier restart.
pub fn begin(
    settings: &KRbm,
    x: &dyn Rows,
    settled_dim: Option<usize>,
    sample_hidden: bool,
    keeps_graph: bool,
    seed: u64,
    context: &Context,
) -> Result<Initial> {
    if let Some(model) = &settings.earlier {
        let (frame, machines) = model.parts();
        check::width(x, frame.columns())?;
        data_frame(x, machines[0].visible, context)?;
        return Ok(Initial {
            frame: frame.clone(),
            machines: machines.to_vec(),
            seeding: "an earlier model".into(),
            flat_dim: machines[0].hidden().min(frame.columns() - 1),
            findings: model.findings.for_update(),
        });
    }
    let mut random = Random::new(seed);
    let largest = match &settings.hidden {
        Hidden::FromData => settled_dim,
        Hidden::Idle => Some(0),
        Hidden::Same(dim) => Some(*dim),
        Hidden::Each(dims) => dims.iter().max().copied(),
    };
    // Checked first, so that unfit data is refused before the seeding is paid for.
    let binary_frame = (settings.visible == Visible::Binary)
        .then(|| data_frame(x, Visible::Binary, context).map(|(frame, _)| frame))
        .transpose()?;
    let (pieces, view) = settings.layout();
    // A random start needs only the mean and the spread, which one flat gives.
    let is_seeded = settings.start == Start::Seeded;
    let has_partition =
        is_seeded || settings.k.0.is_none() || (pieces, view) != (Some(1), View::Raw);
    let flats = if has_partition {
        settings.k.0.map_or_else(KFlats::auto, KFlats::new)
    } else {
        KFlats::new(1)
    };
    let mut flats =
        flats.start(settings.partition).view(view).epochs(FLAT_EPOCHS).seed(random.seed());
    flats = pieces.into_iter().fold(flats, KFlats::pieces);
    flats = settings.sample.into_iter().fold(flats, KFlats::sample);
    flats = largest.map(|dim| dim.min(x.column_count() - 1)).into_iter().fold(flats, KFlats::dim);
    let flats = flats.fit_flats(x, keeps_graph, context)?;
    let ((flat_frame, parts), findings) = (flats.parts(), flats.findings());

    // The frame for machines along `parts`, whose mean error in the data's units is `error`.
    let working_frame = |parts: &[Flat], frame: &Frame, error: f64, is_idle: bool| {
        let residual = error / frame.unscale_squared(1.0);
        let widths = parts.iter().filter_map(|flat| flat.variances.first().copied());
        let factor = match (widths.reduce(f64::max), is_seeded) {
            (None, true) if is_idle => (ROUND_DEVIATION / residual.max(1e-6).sqrt()) as f32,
            (None, _) => working_scale(residual, f64::MAX, sample_hidden),
            (Some(widest), true) => working_scale(widest, residual, sample_hidden),
            (Some(widest), false) => working_scale(widest, f64::MAX, sample_hidden),
        };
        Frame { centre: frame.centre.clone(), scale: frame.scale * factor }
    };
    let mut machine =
        |flat: &Flat, from: &Frame, to: &Frame, visible: Visible, size: usize| match is_seeded {
            true => from_flat(flat, from, to, visible, size, &mut random),
            false => {
                Machine::random(visible, carry(&flat.anchor, from, to).view(), size, &mut random)
            }
        };

    let mut error = flats.history().final_error();
    let pieces = findings.pieces.as_ref().map(|pieces| {
        // A view's values do not lie from 0 to 1.
        let (visible, frame) = match binary_frame.clone().filter(|_| pieces.view.is_identity()) {
            Some(frame) => (Visible::Binary, frame),
            None => {
                (Visible::Gaussian, working_frame(&pieces.components, &pieces.frame, error, true))
            }
        };
        let each =
            |flat: &Flat| machine(flat, &pieces.frame, &frame, visible, flat.basis.nrows().max(1));
        let machines = pieces.components.iter().map(each).collect();
        pieces.as_other(frame, machines)
    });
    if pieces.is_some() {
        let rows = lean_sample(x, RESIDUAL_ROWS, seed)?;
        error = flats.assigner(context).labels(&rows, context)?.1;
    }
    let is_idle = flats.dim() == 0 && largest.is_none_or(|dim| dim == 0);
    let frame = binary_frame.unwrap_or_else(|| working_frame(parts, flat_frame, error, is_idle));
    let sizes = match &settings.hidden {
        Hidden::Each(dims) => dims.clone(),
        _ => vec![largest.unwrap_or(flats.dim()).max(1); settings.k.0.unwrap_or(flats.k())],
    };
    // Pieces know their clusters by number, so their machines keep that order.
    let sources = match (has_partition, &pieces) {
        (false, _) => vec![0; sizes.len()],
        (true, Some(_)) => (0..sizes.len()).collect(),
        (true, None) => match_sizes(parts, &sizes),
    };
    let each = |(flat, size): (usize, usize)| {
        machine(&parts[flat], flat_frame, &frame, settings.visible, size)
    };
    let machines = sources.into_iter().zip(sizes).map(each).collect();
    let seeding = if is_seeded { flats.seeding() } else { "random weights" }.into();
    let (support, graph) = (findings.support.clone(), findings.graph.clone());
    let findings =
        Findings { support, pieces, extents: findings.extents.clone(), levels: None, graph };
    Ok(Initial { frame, machines, seeding, flat_dim: flats.dim(), findings })
}

/// The machine, in the frame `to`, that reconstructs about as `flat` does in the frame `from`.
pub fn from_flat(
    flat: &Flat,
    from: &Frame,
    to: &Frame,
    visible: Visible,
    hidden: usize,
    random: &mut Random,
) -> Machine {
    let growth = (f64::from(to.scale) / f64::from(from.scale)).powi(2);
    let principal =
        Principal { directions: flat.basis.clone(), energies: &flat.variances * growth };
    Machine::along(visible, carry(&flat.anchor, from, to).view(), &principal, hidden, random)
}

fn carry(point: &Array1<f32>, from: &Frame, to: &Frame) -> Array1<f32> {
    if from.centre == to.centre {
        // Going through the data's own units would lose digits to a large offset.
        return point * (to.scale / from.scale);
    }
    to.standardise(from.unstandardise(point.view().insert_axis(Axis(0))).view())
        .remove_axis(Axis(0))
}

/// For each machine, its flat: the more variance a flat has past the smallest size, the larger the
/// machine that it gets.
fn match_sizes(flats: &[Flat], sizes: &[usize]) -> Vec<usize> {
    let smallest = sizes.iter().min().copied().unwrap_or(0);
    let need = |flat: usize| -> f64 { flats[flat].variances.iter().skip(smallest).sum() };
    let by_need = order::rising((0..sizes.len()).map(need));
    let by_size = order::rising(sizes.iter().map(|&size| size as f64));
    let mut matched = vec![0; sizes.len()];
    by_size.into_iter().zip(by_need).for_each(|(machine, flat)| matched[machine] = flat);
    matched
}
