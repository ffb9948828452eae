//! Each cluster's markers, by the ranks of all rows in each column.
//!
//! The effect is `2 · AUC − 1`. Within a cluster it orders the columns as Wilcoxon's rank-sum
//! statistic does, without a correction for ties.

use std::ops::Range;

use training::{Context, Result, SparseRows, TILE_ROWS, parallel};

use crate::sample::Partition;
use crate::traits::Traits;

const MOST_MARKERS: usize = 100;
/// The tiles that are read, and the columns that are ranked, at one time.
const BATCH: (usize, usize) = (16, 256);

/// A column that sets a cluster apart.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Marker {
    /// The cluster.
    pub label: usize,
    /// The column's name.
    pub column: String,
    /// The chance that a row of the cluster has more of it than a row outside, less the chance that
    /// it has less. Only a measurement is a marker with a negative one.
    pub effect: f32,
    /// The share of the cluster's rows in which it is above 0.
    pub share_in: f32,
    /// That of all other rows.
    pub share_out: f32,
}

/// Up to 100 markers for each cluster, among the columns of all `traits`, the strongest first.
/// Columns that the memory of `context` cannot hold together take further passes.
pub fn markers(traits: &[Traits], partition: Partition, context: &Context) -> Result<Vec<Marker>> {
    let sizes = partition.sizes();
    let mut best: Vec<Vec<Marker>> = vec![Vec::new(); partition.count];
    for traits in traits.iter().filter(|traits| traits.rows.column_count() > 0) {
        let mut counts = vec![0; traits.rows.column_count()];
        for_each_entry(traits, partition, context, &mut |column, _| counts[column] += 1)?;
        for band in bands(&counts, context.budget() as usize / size_of::<Entry>()) {
            let mut columns = Vec::from_iter(band.clone().map(|at| Vec::with_capacity(counts[at])));
            for_each_entry(traits, partition, context, &mut |column, entry| {
                if band.contains(&column) {
                    columns[column - band.start].push(entry);
                }
            })?;
            let mut filled = Vec::from_iter(band.zip(columns).filter(|own| !own.1.is_empty()));
            for batch in filled.chunks_mut(BATCH.1) {
                context.check_cancelled()?;
                let ranked = parallel::map(batch, |(at, entries)| (*at, rank(entries, &sizes)));
                for (column, figures) in ranked {
                    keep_best(&mut best, traits, column, figures);
                }
            }
        }
    }
    Ok(best.concat())
}

/// A value other than 0, and its row's cluster.
type Entry = (f32, u32);

fn for_each_entry(
    traits: &Traits,
    Partition { labels, count }: Partition,
    context: &Context,
    visit: &mut dyn FnMut(usize, Entry),
) -> Result<()> {
    let firsts = Vec::from_iter((0..labels.len()).step_by(TILE_ROWS));
    for firsts in firsts.chunks(BATCH.0) {
        context.check_cancelled()?;
        let tiles: Vec<SparseRows> = parallel::try_map(firsts, |&first| {
            Ok(traits.rows.block(first..labels.len().min(first + TILE_ROWS))?.into_sparse())
        })?;
        for (tile, &first) in tiles.iter().zip(firsts) {
            for row in (0..tile.nrows()).filter(|row| labels[first + row] < count) {
                let filled = tile.entries(row).filter(|entry| entry.1 != 0.0);
                filled.for_each(|(at, value)| {
                    visit(at as usize, (value, labels[first + row] as u32))
                });
            }
        }
    }
    Ok(())
}

/// Runs of columns, each with at most `most` entries unless it is a single one.
fn bands(counts: &[usize], most: usize) -> Vec<Range<usize>> {
    let (mut bands, mut held) = (Vec::<Range<usize>>::new(), 0);
    for (column, count) in counts.iter().enumerate() {
        held += count;
        match bands.last_mut().filter(|_| held <= most) {
            Some(band) => band.end += 1,
            None => {
                bands.push(column..column + 1);
                held = *count;
            }
        }
    }
    bands
}

/// Each cluster's effect and its shares inside and outside. Rows with a blank do not count.
fn rank(entries: &mut Vec<Entry>, sizes: &[usize]) -> Vec<[f64; 3]> {
    let mut known = Vec::from_iter(sizes.iter().map(|&size| size as f64));
    entries.retain(|&(value, label)| {
        known[label as usize] -= f64::from(value.is_nan());
        !value.is_nan()
    });
    entries.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = known.iter().sum();
    let zeros = total - entries.len() as f64;
    let rank_of_zero = entries.partition_point(|entry| entry.0 < 0.0) as f64 + zeros / 2.0;
    // Every row starts among the zeros. Ranks count from ½, and ties share their mean.
    let mut sums = Vec::from_iter(known.iter().map(|rows| rows * rank_of_zero));
    let (mut above, mut passed) = (vec![0.0; sizes.len()], 0.0);
    for tied in entries.chunk_by(|a, b| a.0 == b.0) {
        let is_above = f64::from(tied[0].0 > 0.0);
        let rank = passed + is_above * zeros + tied.len() as f64 / 2.0;
        for &(_, label) in tied {
            sums[label as usize] += rank - rank_of_zero;
            above[label as usize] += is_above;
        }
        passed += tied.len() as f64;
    }
    let all_above: f64 = above.iter().sum();
    let figures = |label: usize| {
        let (inside, outside) = (known[label], total - known[label]);
        let effect = (2.0 * sums[label] - inside * total) / (inside * outside);
        [effect, above[label] / inside, (all_above - above[label]) / outside]
    };
    (0..sizes.len()).map(figures).collect()
}

fn keep_best(best: &mut [Vec<Marker>], traits: &Traits, column: usize, figures: Vec<[f64; 3]>) {
    for (label, (best, figures)) in best.iter_mut().zip(figures).enumerate() {
        let [effect, share_in, share_out] = figures.map(|figure| figure as f32);
        let place = best.partition_point(|other| other.effect.abs() >= effect.abs());
        if traits.strength(column, effect.into()) > 0.0 && place < MOST_MARKERS {
            let column = traits.name(column);
            best.insert(place, Marker { label, column, effect, share_in, share_out });
            best.truncate(MOST_MARKERS);
        }
    }
}
