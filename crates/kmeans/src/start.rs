//! The centres that a run starts from: k-means++ on a sample.

use ndarray::Array2;
use tensor::vector::add_scaled;
use tensor::{Matrix, Tensor, vectorize};
use training::{
    Assigner, Context, Contiguous, Frame, Random, Result, Rows, copy_rows, gather, group_by_label,
    parallel, principal_directions, shared_product,
};

use crate::plus_plus;

/// The sample has so many rows for each centre; at least so many; and more while they have few values.
const SAMPLE: (usize, usize, usize) = (16, 2048, 1 << 21);
/// Among this many centres in this many columns, k-means++ would cost more than the epochs do. It then
/// looks at the leading components of some rows.
const COSTLY: (usize, usize) = (128, 96);
const COMPONENTS: usize = 32;
const COMPONENT_ROWS: usize = 1024;

/// `k` centres, in `frame`.
pub fn centres(
    x: &dyn Rows,
    frame: &Frame,
    k: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Array2<f32>> {
    training::stage!("k-means++");
    let count = (SAMPLE.0 * k).max(SAMPLE.1).max(SAMPLE.2 / x.column_count());
    let picked = Random::new(random.seed()).subset(x.row_count(), count);
    let read = |rows: &[usize]| Ok(frame.standardise_block(Tensor::Dense(gather(x, rows)?.into())));
    if x.is_sparse() {
        let rows = copy_rows(x, &picked)?.into_sparse();
        let chosen = plus_plus::among_sparse(&rows, frame.scale, k, random, context)?;
        return read(&training::picked(&picked, &chosen));
    }
    let (rows, backend): (Array2<f32>, _) = (read(&picked)?, context.chosen_backend());
    if k >= COSTLY.0 && x.column_count() >= COSTLY.1 {
        let some = rows.rows_at(&random.subset(rows.nrows(), COMPONENT_ROWS));
        let basis =
            principal_directions(backend, some.view(), COMPONENTS, random.seed())?.directions;
        if !basis.is_empty() {
            let images = shared_product(backend, rows.view(), basis.t());
            return cell_means(&rows, &images, k, random, context);
        }
    }
    Ok(rows.rows_at(&plus_plus::among_dense(rows.view(), k, random, context)?))
}

/// Chooses centres among `images`, and gives the mean of the `rows` whose images are nearest to each.
fn cell_means(
    rows: &Array2<f32>,
    images: &Array2<f32>,
    k: usize,
    random: &mut Random,
    context: &Context,
) -> Result<Array2<f32>> {
    let chosen = plus_plus::among_dense(images.view(), k, random, context)?;
    let (frame, seeds) = (Frame::identity(images.ncols()), images.rows_at(&chosen));
    let labels = Assigner::new(&frame, seeds.view(), context.chosen_backend())
        .labels(images, &context.silent())?
        .0;
    let mut centres = rows.rows_at(&chosen);
    let cells = centres.contiguous_mut().chunks_mut(rows.ncols()).zip(group_by_label(labels, k));
    parallel::for_each(cells.filter(|(_, cell)| !cell.is_empty()), |(centre, cell)| {
        centre.fill(0.0);
        vectorize!(|| for &row in &cell {
            add_scaled(centre, 1.0, rows.row(row).contiguous())
        });
        centre.iter_mut().for_each(|sum| *sum /= cell.len() as f32);
    });
    Ok(centres)
}
