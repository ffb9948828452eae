//! What rows can be told apart by.

use health::DataProfile;
use tables::{Coder, Coding};
use tensor::vector::to_logarithms;
use training::{Field, Mapped, Random, Result, Rows, SparseRows, Subset, Tensor};

/// The rows that show what a matrix holds.
const PROBE_ROWS: usize = 64;
/// Among so many columns without a negative value, a row is told by what it has, not by what it lacks.
const MANY_COLUMNS: usize = 256;
/// The whole numbers of fewer columns are no counts of one kind of thing, so their sum means nothing.
const FEWEST_COUNTED: usize = 25;

/// Named columns in which clusters may differ: measurements, counts, levels or words.
pub struct Traits<'a> {
    pub(crate) rows: Box<dyn Rows + 'a>,
    /// Empty if the columns only have numbers.
    pub(crate) names: Vec<String>,
    /// So many of the first columns are measurements, of which a low value tells as a high one does.
    pub(crate) measurements: usize,
    /// For each column that is a pair of words, the columns of those. Empty unless all are words.
    pub(crate) pairs: Vec<Option<[usize; 2]>>,
    /// The values other than 0 in a usual row.
    pub(crate) row_values: usize,
}

impl<'a> Traits<'a> {
    /// The columns of a matrix. Counts are brought to the median depth, and `ln(1 + x)` is taken.
    pub fn of_matrix(x: &'a dyn Rows, names: Option<&[String]>) -> Result<Self> {
        let (width, drawn) = (x.column_count(), Random::new(0).subset(x.row_count(), PROBE_ROWS));
        let probe = Subset::with_missing(x, &drawn).block(0..drawn.len())?.into_sparse();
        let known = || probe.values().iter().filter(|value| !value.is_nan());
        let are_amounts = known().all(|&value| value >= 0.0)
            && (width > MANY_COLUMNS || DataProfile::of(x)?.are_counts());
        let are_counts =
            are_amounts && width >= FEWEST_COUNTED && known().all(|value| value.fract() == 0.0);
        let mut depths = Vec::from_iter((0..drawn.len()).map(|row| depth(probe.row(row).1)));
        depths.sort_by(f32::total_cmp);
        Ok(Self {
            rows: match depths.get(depths.len() / 2).filter(|_| are_counts) {
                Some(&median) => Box::new(at_depth(x, median)),
                None => Box::new(x),
            },
            names: names.unwrap_or_default().to_vec(),
            measurements: if are_amounts { 0 } else { width },
            pairs: Vec::new(),
            row_values: probe.values().len() / drawn.len().max(1),
        })
    }

    /// The numbers and dates, and each level of the categories, in the rows that `coder` made of
    /// the columns with these `names`. Free text is left to [`of_texts`](Self::of_texts).
    pub fn of_table(x: &'a dyn Rows, coder: &Coder, names: &[String]) -> Result<Self> {
        if coder.is_numeric() {
            return Self::of_matrix(x, Some(names));
        }
        let fields = coder.fields();
        let (mut numbers, mut categories) = (Vec::new(), Vec::new());
        let (mut own_names, mut level_names) = (Vec::new(), Vec::new());
        for ((coding, name), span) in coder.codings().iter().zip(names).zip(Field::spans(&fields)) {
            match coding {
                Coding::Number(_) | Coding::Date(_) => {
                    numbers.push(span.start);
                    own_names.push(name.clone());
                }
                Coding::Category(category) => {
                    categories.push((span.start, level_names.len(), category.levels.len()));
                    level_names.extend(category.levels.iter().map(|level| match &**level {
                        "" => format!("{name} blank"),
                        level => format!("{name} = {level}"),
                    }));
                }
                Coding::Text(_) => {}
            }
        }
        let (measurements, row_values) = (numbers.len(), numbers.len() + categories.len());
        own_names.append(&mut level_names);
        let width = own_names.len();
        let rows = Mapped::new(x, (width, true), move |block, _| {
            let (block, mut rows) = (block.into_sparse(), SparseRows::empty(width));
            for (places, values) in (0..block.nrows()).map(|row| block.row(row)) {
                let cell =
                    |at: usize| places.binary_search(&(at as u32)).map_or(0.0, |i| values[i]);
                let levels = categories.iter().filter_map(|&(at, first, count)| {
                    let level = cell(at) as usize;
                    (level < count).then_some(((measurements + first + level) as u32, 1.0))
                });
                rows.push_row((0..).zip(numbers.iter().map(|&at| cell(at))).chain(levels));
            }
            Ok(Tensor::Sparse(rows))
        });
        Ok(Self {
            rows: Box::new(rows),
            names: own_names,
            measurements,
            pairs: Vec::new(),
            row_values,
        })
    }

    pub(crate) fn name(&self, column: usize) -> String {
        self.names.get(column).cloned().unwrap_or_else(|| format!("column {}", column + 1))
    }

    /// How much a difference of `effect` in `column` tells.
    pub(crate) fn strength(&self, column: usize, effect: f64) -> f64 {
        if column < self.measurements { effect.abs() } else { effect }
    }
}

fn depth(counts: &[f32]) -> f32 {
    counts.iter().filter(|count| !count.is_nan()).sum()
}

fn at_depth(counts: &dyn Rows, wanted: f32) -> Mapped<'_> {
    Mapped::new(counts, (counts.column_count(), true), move |block, _| {
        Ok(Tensor::Sparse(block.into_sparse().changed(|_, counts| {
            let share = depth(counts).max(1.0) / wanted.max(1.0);
            counts.iter_mut().for_each(|count| *count /= share);
            to_logarithms(counts);
        })))
    })
}
