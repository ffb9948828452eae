//! Columns that should not be features, or not at their scale.

use crate::profile::{Column, DataProfile};
use tensor::order;

/// Fewer rows are in order, or all different, too often by chance.
const FEWEST_ROWS: usize = 12;
/// The largest columns dwarf the rest if they hold this share of the variance ...
const DOMINANT_SHARE: f64 = 0.9;
/// ... and the least of them deviates this many times as much as the median one of the rest. One
/// column that parts clusters cleanly stays below it; the wine data's proline is near 400.
const DOMINANT_RATIO: f64 = 20.0;
/// So does a column whose values are this many times the size of a usual one's, however little they vary.
const OFFSET_RATIO: f64 = 1e4;
/// A value that fills one cell in so many is a background, as the black around a digit is.
const BACKGROUND: usize = 20;
/// One constant column in so many is usual in embeddings, and does no harm.
const DEAD_UNITS: usize = 50;
/// A counter keeps step with this share of the rows: runs of five or more.
const IN_STEP: f64 = 0.75;

/// Last words of the names of ids and times.
const ID_WORDS: &str = "id no nr number index key account zip row time timestamp date";
/// Names of the labels.
const LABEL_NAMES: [&str; 6] = ["label", "labels", "class", "target", "cluster", "category"];

/// Whether `column` holds whole numbers, nearly all different, that follow the order of the
/// `rows`, or number them in any order, or have a `name` such as `patient_id`.
pub fn is_identifier(column: &Column, rows: usize, name: Option<&str>) -> bool {
    is_identifier_if(column, column.is_ordered(), rows, name)
}

/// The same, where it `is_ordered` in a way that speaks for an id.
pub fn is_identifier_if(
    column: &Column,
    is_ordered: bool,
    rows: usize,
    name: Option<&str>,
) -> bool {
    let count = column.values.len();
    if count < FEWEST_ROWS || column.is_mostly_constant || !column.is_whole() {
        return false;
    }
    let is_named = name.is_some_and(|name| {
        let last = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name);
        name.ends_with("Id")
            || name.ends_with("ID")
            || ID_WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(last))
    });
    let (low, high) = column
        .values
        .iter()
        .fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let spans_rows = (0.9 * rows as f32..rows as f32).contains(&(high - low));
    if !(is_ordered || is_named || spans_rows) {
        return false;
    }
    let distinct = column.distinct();
    // f32 rounds Unix times to two minutes, so that neighbours become equal.
    let is_rounded = is_ordered && low >= (1 << f32::MANTISSA_DIGITS) as f32 && distinct > 1;
    distinct == count || is_rounded || (is_ordered || is_named) && 10 * distinct >= 9 * count
}

/// Whether `column` counts up with the rows of these `numbers` and now and then starts again, as the
/// inner level of an index does.
pub fn counts_in_runs(column: &Column, numbers: &[usize]) -> bool {
    let steps = column.values.windows(2).zip(numbers.windows(2));
    let in_step =
        steps.filter(|(values, rows)| values[1] - values[0] == (rows[1] - rows[0]) as f32);
    numbers.len() >= FEWEST_ROWS && in_step.count() as f64 >= IN_STEP * numbers.len() as f64
}

/// Whether `column` is called like the labels, and holds a few whole numbers.
pub fn is_named_as_label(column: &Column, name: Option<&str>) -> bool {
    name.is_some_and(|name| LABEL_NAMES.contains(&name.to_lowercase().as_str()))
        && column.is_whole()
        && (2..=column.values.len() / 2).contains(&column.distinct())
}

/// The few `columns` that drown out the others, and how many times larger they are.
pub fn dominant(columns: &[&Column]) -> Option<(Vec<usize>, f64)> {
    let by_size = |size: &dyn Fn(&Column) -> f64, least_ratio: f64| {
        let mut sizes: Vec<(f64, usize)> = columns
            .iter()
            .map(|column| (size(column), column.index))
            .filter(|&(size, _)| size > 0.0)
            .collect();
        order::sort_by(&mut sizes, |&(size, _)| -size);
        let mut missing = DOMINANT_SHARE * sizes.iter().map(|(size, _)| size).sum::<f64>();
        let count = 1 + sizes.iter().position(|(size, _)| {
            missing -= size;
            missing <= 0.0
        })?;
        let (large, rest) = sizes.split_at(count);
        let usual = rest.get(rest.len() / 2)?.0;
        let ratio = (large[count - 1].0 / usual).sqrt();
        // Those that are as far above the rest would take over once the largest are dropped.
        let above = sizes.iter().take_while(|(size, _)| (size / usual).sqrt() >= least_ratio);
        (ratio >= least_ratio && count <= rest.len())
            .then(|| (above.map(|&(_, index)| index).collect(), ratio))
    };
    let mean_square = |column: &Column| column.variance() + f64::from(column.median).powi(2);
    let is_enough = columns.first().is_some_and(|column| column.values.len() >= FEWEST_ROWS);
    is_enough.then(|| {
        by_size(&Column::variance, DOMINANT_RATIO).or_else(|| by_size(&mean_square, OFFSET_RATIO))
    })?
}

/// The columns with one value throughout, unless that is the background of the other columns too.
pub fn constant(profile: &DataProfile, varies: &[bool]) -> Vec<usize> {
    let (varying, constant): (Vec<&Column>, Vec<_>) = profile
        .columns
        .iter()
        .filter(|column| column.known > 0)
        .partition(|column| varies[column.index]);
    let is_background = |value: f32| {
        let cells = varying.iter().flat_map(|column| &column.values);
        BACKGROUND * cells.filter(|&&cell| cell == value).count()
            > varying.len() * profile.numbers.len()
    };
    let background = constant.first().map(|column| column.median).into_iter().chain([0.0]);
    let background: Vec<f32> =
        background.filter(|&value| !constant.is_empty() && is_background(value)).collect();
    let odd = constant.iter().filter(|column| {
        profile.numbers.len() >= FEWEST_ROWS && !background.contains(&column.median)
    });
    let odd: Vec<usize> = odd.map(|column| column.index).collect();
    if DEAD_UNITS * odd.len() < varies.len() { Vec::new() } else { odd }
}

/// Whether the columns are bytes that each hold eight signs. Like pixels they are whole numbers up to
/// 255, but they fill that range evenly, and neighbours are unrelated.
pub fn are_packed_bits(columns: &[Column]) -> bool {
    // Bytes of fair bits deviate by 74.
    let is_byte = |column: &Column| {
        column.is_whole()
            && column.values.iter().all(|value| (0.0..=255.0).contains(value))
            && (45.0..100.0).contains(&column.variance().sqrt())
    };
    let step = |pair: &[Column]| {
        let steps = pair[0].clipped().zip(pair[1].clipped()).map(|(a, b)| (a - b).powi(2));
        steps.sum::<f64>() / pair[0].values.len() as f64 / (pair[0].variance() + pair[1].variance())
    };
    columns.len() >= 8
        && columns.iter().all(is_byte)
        && columns.windows(2).map(step).sum::<f64>() > 0.85 * (columns.len() - 1) as f64
}
