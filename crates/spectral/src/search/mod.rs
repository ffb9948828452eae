//! Each row's best matches: exactly, at a cost of `n²`, or nearly so at a cost of `n^1.5`.

mod cells;
mod lists;

use ndarray::ArrayView2;
use training::{Context, Recipients, Result, check, parallel};

use self::lists::{JOB_ROWS, MOST_ROWS, Match, Query, Targets, queries};
pub use self::lists::{Link, Metric, point};

/// Up to this many rows, all pairs are compared.
const EXACT_ROWS: usize = 8000;

/// The `count` best matches, at least one, of each row in this rank's share of the contiguous `points`.
/// With a `seed`, a few may be missed. A row's list does not depend on the share that it falls in.
pub fn own_links(
    (points, metric): (ArrayView2<f32>, Metric),
    count: usize,
    seed: Option<u64>,
    context: &Context,
) -> Result<Vec<Link>> {
    training::stage!("neighbours", rows = points.nrows());
    let (all, rows) = (points.nrows(), context.share(points.nrows()));
    check::between("the rows of a graph", all, 2..=MOST_ROWS)?;
    let mut links = vec![Match::NONE; rows.len() * count];
    match seed.filter(|_| all > EXACT_ROWS) {
        Some(seed) => cells::search((points, metric), rows, (&mut links, count), seed, context)?,
        None => {
            let targets =
                Targets::rows(points, (0..all).collect(), metric, context.chosen_backend());
            offer_all(&targets, points, &mut queries(rows, &mut links, count), context)?;
        }
    }
    Ok(links.into_iter().map(Match::link).collect())
}

/// All ranks' links, end to end.
pub fn gathered(own: Vec<Link>, context: &Context) -> Result<Vec<Link>> {
    if context.place().1 == 1 {
        return Ok(own);
    }
    let words = own.into_iter().flat_map(|link| [link.row, link.strength.to_bits()]);
    let all = context.gather_numbers(words.map(|word| word as usize).collect(), Recipients::All)?;
    let link =
        |&[row, bits]: &[usize; 2]| Link { row: row as u32, strength: f32::from_bits(bits as u32) };
    Ok(all.as_chunks().0.iter().map(link).collect())
}

fn offer_all(
    targets: &Targets,
    points: ArrayView2<f32>,
    queries: &mut [Query],
    context: &Context,
) -> Result<()> {
    parallel::try_for_each(queries.chunks_mut(JOB_ROWS), |queries| {
        targets.offer(points, queries);
        context.check_cancelled()
    })
}
