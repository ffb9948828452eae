//! The few coordinates in which rows are compared.

use ndarray::Array1;
use preprocess::{Stage, Step, Transform};
use tensor::order;
use training::{
    Context, LEAST_SUMMARY_ROWS, Mapped, Moments, Random, Result, Rows, TILE_ROWS, Tensor,
    copy_rows,
};

/// The most principal components, and the most columns that they are found among.
const COMPONENTS: usize = 64;
const MOST_COLUMNS: usize = 4096;
/// The rows that they are found from, and the most values in a dense copy of those.
const SAMPLE_ROWS: usize = 3000;
const SAMPLE_VALUES: usize = 1 << 24;
/// They are drawn in stretches, since each read of a model's view has a fixed cost.
const STRETCH_ROWS: usize = 30;
/// No coordinate passes this, so that no squared distance overflows.
pub const LARGEST: f32 = 1e9;

/// From the rows of `x` to their leading principal components, at an ordinary scale.
pub fn fit(x: &dyn Rows, seed: u64, context: &Context) -> Result<Transform> {
    training::stage!("reduction");
    let columns = x.column_count();
    let affordable = if x.is_sparse() { SAMPLE_ROWS } else { SAMPLE_VALUES / columns };
    let drawn = affordable.clamp(TILE_ROWS, SAMPLE_ROWS).div_ceil(STRETCH_ROWS);
    let stretches = Random::new(seed).subset(x.row_count().div_ceil(STRETCH_ROWS), drawn);
    let rows_of = |at: usize| at * STRETCH_ROWS..x.row_count().min((at + 1) * STRETCH_ROWS);
    let rows = Vec::from_iter(stretches.into_iter().flat_map(rows_of));
    let sample = copy_rows(x, &rows)?;
    let moments = Moments::of(&sample, context)?;
    let kept = telling_columns(&sample, &moments);
    // As many directions as rows would give the rows away.
    let count = (rows.len() / LEAST_SUMMARY_ROWS).clamp(2, COMPONENTS).min(kept.len());
    let select = Vec::from_iter((kept.len() < columns).then_some(Stage::Select { columns, kept }));
    let principal = Transform::from_stages(columns, select)?.followed_by(
        &[Step::Pca(count)],
        &sample,
        context,
    )?;
    let scale = Stage::Scale(Array1::from_elem(count, moments.frame(1.0).scale));
    Transform::from_stages(columns, [principal.stages(), &[scale]].concat())
}

/// The rows of `x` after `reduction`.
pub fn view<'a>(
    reduction: &'a Transform,
    x: &'a dyn Rows,
    context: &Context,
) -> Result<Mapped<'a>> {
    // A sum of huge values may be NaN.
    let bounded = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(-LARGEST, LARGEST) };
    let shape = (reduction.output_columns(), false);
    Ok(Mapped::new(reduction.view(x, context)?, shape, move |block, _| {
        Ok(Tensor::Dense(block.into_dense().mapv(bounded).into()))
    }))
}

/// The columns that vary most, in rising order. One that few rows use makes no neighbours, and its
/// weights would tell of those rows.
fn telling_columns(sample: &Tensor, moments: &Moments) -> Vec<usize> {
    let mut uses = vec![0; sample.dim().1];
    sample.for_each_stored(|_, column, value| uses[column] += usize::from(value != 0.0));
    let mut kept = order::rising(moments.variance.iter().map(|variance| -variance));
    if uses.iter().any(|&count| count >= LEAST_SUMMARY_ROWS) {
        kept.retain(|&column| uses[column] >= LEAST_SUMMARY_ROWS);
    }
    kept.truncate(MOST_COLUMNS);
    kept.sort_unstable();
    kept
}
