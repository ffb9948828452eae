//! The machines that training starts from.

use kflats::KFlats;
use kflats::parts::Flat;
use ndarray::{Array1, Axis};
use rbm_core::parts::{Machine, Plan, data_frame, working_scale};
use rbm_core::{Start, Visible};
use training::{Context, Frame, Principal, Random, Result, Rows, check, stored_by_field};

use crate::settings::{Hidden, KRbm};

/// Epochs of k q-flats that carry the seeding from its sample to all rows.
const FLAT_EPOCHS: usize = 4;
/// The deviation of round clusters, small enough that their one hidden unit stays nearly idle.
const ROUND_DEVIATION: f64 = 0.1;

pub struct Beginning {
    pub frame: Frame,
    pub machines: Vec<Machine>,
    pub seeding: String,
    /// The dimension of the flats behind the machines; 0 where the clusters are round.
    pub flat_dim: usize,
}

stored_by_field!(Beginning { frame, machines, seeding, flat_dim });

/// `settled_dim` is the flats' dimension in an earlier restart.
pub fn begin(
    settings: &KRbm,
    x: &dyn Rows,
    settled_dim: Option<usize>,
    plan: &Plan,
    seed: u64,
    context: &Context,
) -> Result<Beginning> {
    if let Some(model) = &settings.earlier {
        let (frame, machines, _) = model.parts();
        check::width(x, frame.columns())?;
        data_frame(x, machines[0].visible, context)?;
        let (seeding, flat_dim) =
            ("an earlier model".into(), machines[0].hidden().min(frame.columns() - 1));
        return Ok(Beginning {
            frame: frame.clone(),
            machines: machines.to_vec(),
            seeding,
            flat_dim,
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
        .then(|| data_frame(x, Visible::Binary, context))
        .transpose()?;
    let is_seeded = settings.start == Start::Seeded;
    // A random start needs only the mean and the spread, which one flat gives.
    let flats = KFlats::new(if is_seeded { settings.k } else { 1 });
    let flats = flats
        .start(settings.partition)
        .sample(settings.sample)
        .epochs(FLAT_EPOCHS)
        .seed(random.seed());
    let flats = largest
        .into_iter()
        .fold(flats, |flats, dim| flats.dim(dim.min(x.column_count() - 1)))
        .fit_with(&x, context)?;
    let (flat_frame, parts) = flats.parts();

    let frame = match binary_frame {
        Some((frame, _)) => frame,
        None => {
            let residual = flats.history().final_error() / flat_frame.unscale_squared(1.0);
            let widest = parts
                .iter()
                .filter_map(|flat| flat.variances.first())
                .fold(0.0, |most, &v| v.max(most));
            let factor = match (is_seeded, flats.dim()) {
                (true, 0) if largest.is_none_or(|dim| dim == 0) => {
                    (ROUND_DEVIATION / residual.max(1e-6).sqrt()) as f32
                }
                (_, 0) => working_scale(residual, f64::MAX, plan.sample_hidden),
                (true, _) => working_scale(widest, residual, plan.sample_hidden),
                (false, _) => working_scale(widest, f64::MAX, plan.sample_hidden),
            };
            Frame { centre: flat_frame.centre.clone(), scale: flat_frame.scale * factor }
        }
    };
    let sizes = match &settings.hidden {
        Hidden::Each(dims) => dims.clone(),
        _ => vec![largest.unwrap_or(flats.dim()).max(1); settings.k],
    };
    let machines = if is_seeded {
        let chosen = match_sizes(parts, &sizes).into_iter().zip(sizes);
        chosen
            .map(|(flat, size)| {
                from_flat(&parts[flat], flat_frame, &frame, settings.visible, size, &mut random)
            })
            .collect()
    } else {
        let mean = carry(&parts[0].anchor, flat_frame, &frame);
        sizes
            .into_iter()
            .map(|size| Machine::random(settings.visible, mean.view(), size, &mut random))
            .collect()
    };
    let seeding = if is_seeded { flats.seeding() } else { "random weights" };
    Ok(Beginning { frame, machines, seeding: seeding.into(), flat_dim: flats.dim() })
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
    let (mut by_need, mut by_size): (Vec<usize>, Vec<usize>) =
        (0..sizes.len()).map(|index| (index, index)).unzip();
    by_need.sort_by(|&a, &b| need(a).total_cmp(&need(b)));
    by_size.sort_by_key(|&machine| sizes[machine]);
    let mut matched = vec![0; sizes.len()];
    by_size.into_iter().zip(by_need).for_each(|(machine, flat)| matched[machine] = flat);
    matched
}
