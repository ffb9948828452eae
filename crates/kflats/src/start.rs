//! The flats that training starts from, and the pieces of curved clusters.

use ndarray::{Array2, ArrayView2};
use seeding::{
    Clusters, Cores, Cover, Extents, Findings, Flat, Narrowing, Pieces, Request, Seeds, Shape,
    View, Viewed, dense_rows,
};
use tensor::Matrix;
use training::{
    Context, Frame, LEAST_SUMMARY_ROWS, Random, Result, Rows, group_by_label, picked, sample,
};

use crate::assign::assigner;
use crate::model::KFlatsModel;
use crate::refine::{Limits, refine};
use crate::settings::KFlats;

/// The epochs that a candidate of the seeding gets; its rank among the others is settled by then.
const TRIAL: Limits = Limits { epochs: 6, tolerance: 1e-3 };
/// Beside pieces, the clusters' own flats label no row, and hold at most about so many values.
const OWN_FLAT_VALUES: usize = 1 << 22;
/// An earlier model's flat is fitted again only on so many new rows for each of its dimensions.
const REFIT_ROWS: usize = 4;

/// A flat for each cluster, with their dimension and a few words on their source.
pub struct Initial {
    pub flats: Vec<Flat>,
    pub dim: usize,
    pub seeding: String,
    pub findings: Findings<Flat>,
}

training::stored_by_field!(Initial { flats = "0", dim = "1/0", seeding = "1/1", findings = "" });

/// Seeds flats for `x`, in `frame`.
pub fn begin(
    settings: &KFlats,
    x: &dyn Rows,
    frame: &Frame,
    keeps_graph: bool,
    seed: u64,
    context: &Context,
) -> Result<Initial> {
    training::stage!("seeding");
    let (mut random, (count, view)) = (Random::new(seed), settings.layout());
    let request = Request {
        k: settings.k.0,
        dim: settings.dim,
        is_affine: !settings.through_origin,
        breadth: settings.start.breadth(),
        may_curve: (count, view) != (Some(1), View::Raw),
        sample: settings.sample,
        refine: trial,
    };
    let narrowing = Narrowing::of(x, frame, request, seed, context)?;
    let narrow = narrowing.transform.view(x, context)?;
    let searched = if narrowing.transform.is_identity() { x } else { &narrow };
    let widen = |flats: Vec<Flat>| {
        flats.into_iter().map(|flat| narrowing.widen(flat)).collect::<Result<Vec<_>>>()
    };
    let Seeds { k, name, rows, labels, mut dim, clusters, support, has_strays } =
        seeding::search(searched, &narrowing.frame, request, &mut random, context)?;

    let (seed, quiet) = (random.seed(), context.silent());
    let (backend, stability) =
        (context.chosen_backend(), support.as_ref().map_or(1.0, |own| own.stability));
    let (mut extents, mut graph) = (None, None);
    let mut cover = |viewed: &Viewed, labels: &[usize], frame: Frame| -> Result<Pieces<Flat>> {
        let points = viewed.points.view();
        let cover = Cover::fit(points, labels, k, (count, settings.dim), seed, &quiet)?;
        dim = dim.max(cover.dim.min(x.column_count() - 1));
        extents = Some(cover.extents.unscaled(&frame));
        let Cover { flats: components, owners, count, exponent, .. } = cover;
        let cores = (!viewed.transform.is_identity())
            .then(|| Cores::fit(points, labels, k, stability, backend));
        let (view, view_name) = (viewed.transform.clone(), viewed.name.clone());
        Ok(Pieces { view, view_name, frame, components, owners, count, exponent, cores })
    };
    let pieces = match clusters {
        // The clusters' own flats would see the columns that must not decide.
        Clusters::Flat if view == View::Auto && narrowing.has_lone_columns => {
            let pieces = cover(&Viewed::raw(rows.clone()), &labels, narrowing.frame.clone())?;
            Some(Pieces { view: narrowing.transform.clone(), ..pieces })
        }
        Clusters::Flat if count.is_none_or(|count| count == 1) => None,
        Clusters::Curved(viewed, labels, own) if view == View::Auto => {
            graph = keeps_graph.then_some(own);
            let pieces = cover(&viewed, &labels, Frame::identity(viewed.points.ncols()))?;
            Some(Pieces { view: narrowing.before(&pieces.view)?, ..pieces })
        }
        _ => {
            let pieces = cover(&Viewed::raw(rows.clone()), &labels, frame.clone())?;
            let view = preprocess::Transform::identity(x.column_count());
            Some(Pieces { view, components: widen(pieces.components)?, ..pieces })
        }
    };
    if pieces.is_some() && settings.dim.is_none() {
        dim = dim.min((OWN_FLAT_VALUES / (k * x.column_count())).max(1));
    }
    let shape = Shape { k, dim, is_affine: request.is_affine };
    context.afford(4 * k * (dim + 1) * x.column_count(), "the flats")?;
    let flats = Flat::of_parts(rows.view(), &labels, shape, seed, backend)?;
    if has_strays && pieces.is_none() {
        let best =
            assigner(&Frame::identity(rows.ncols()), &flats, backend).tile(rows.view(), 0, None)?;
        let errors = best.iter().map(|best| best.error).collect();
        extents = Some(Extents::shared(errors, k).unscaled(frame));
    }
    let findings = Findings { support, pieces, extents, levels: None, graph };
    Ok(Initial { flats: widen(flats)?, dim, seeding: name, findings })
}

/// The flats of an earlier `model`. If it has pieces, all are fitted again on the rows that they win,
/// since epochs of free assignment would undo its clusters.
pub fn resume(
    settings: &KFlats,
    model: &KFlatsModel,
    x: &dyn Rows,
    context: &Context,
) -> Result<Initial> {
    let (mut flats, mut findings) = (model.flats.clone(), model.findings.for_update());
    if let Some(pieces) = findings.pieces.as_mut().filter(|_| settings.epochs > 0) {
        let count = settings.sample.unwrap_or(seeding::FLAT_ROWS).min(dense_rows(x));
        let rows = sample(x, count, settings.seed)?;
        let points = pieces.view.apply_with(&rows, context)?;
        let won = assigner(&pieces.frame, &pieces.components, context.chosen_backend())
            .labels(&points, context)?
            .0;
        let clusters = picked(&pieces.owners, &won);
        let points = pieces.frame.standardise(points.view());
        refit(&mut pieces.components, points.view(), &won, true, context)?;
        let rows = model.frame.standardise(rows.view());
        refit(&mut flats, rows.view(), &clusters, !settings.through_origin, context)?;
    }
    Ok(Initial { flats, dim: model.dim, seeding: "an earlier model".into(), findings })
}

fn refit(
    flats: &mut [Flat],
    rows: ArrayView2<f32>,
    labels: &[usize],
    is_affine: bool,
    context: &Context,
) -> Result<()> {
    let parts = group_by_label(labels.iter().copied(), flats.len());
    for (flat, members) in flats.iter_mut().zip(parts) {
        let dim = flat.basis.nrows();
        if members.len() >= LEAST_SUMMARY_ROWS.max(REFIT_ROWS * (dim + 1)) {
            *flat = Flat::fit(rows.rows_at(&members), dim, is_affine, 0, context.chosen_backend())?;
        }
    }
    Ok(())
}

fn trial(
    points: &Array2<f32>,
    mut flats: Vec<Flat>,
    shape: Shape,
    seed: u64,
    context: &Context,
) -> Result<(f64, Vec<usize>)> {
    let frame = Frame::identity(points.ncols());
    let (history, membership) = refine(points, &frame, &mut flats, shape, TRIAL, seed, context)?;
    Ok((
        history.final_error(),
        membership.assignments.iter().map(|best| best.label as usize).collect(),
    ))
}
