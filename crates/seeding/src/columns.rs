//! Columns of two or three values.
//!
//! Such a column parts any graph or flats without a link or an error between the parts, so it would
//! win against the true clusters. It counts only where other columns bear it out.

use ndarray::Array2;
use tensor::{Backend, Tensor};
use training::{Context, Moments, Result};

/// More such columns than this are pixels or words, of which no one decides anything.
const MOST_COLUMNS: usize = 256;
/// A correlation is no chance from so many standard errors on.
const SIGNIFICANT: f64 = 4.0;
/// The least squared distance, in the other columns' deviations, between the rows at either end of a
/// column that is borne out.
const LEAST_SHIFT: f64 = 1.0;

/// The least and the greatest value of each column that has two or three.
pub fn few_valued(rows: &Tensor) -> Vec<Option<(f32, f32)>> {
    let (count, columns) = rows.dim();
    let (mut seen, mut stored) = (vec![Vec::new(); columns], vec![0; columns]);
    let mut see = |column: usize, value: f32| {
        if seen[column].len() <= 3 && !seen[column].contains(&value) {
            seen[column].push(value);
        }
    };
    rows.for_each_stored(|_, column, value| {
        stored[column] += 1;
        see(column, value);
    });
    (0..columns).filter(|&column| stored[column] < count).for_each(|column| see(column, 0.0));
    let ends = |values: &Vec<f32>| {
        let ends = |(low, high): (f32, f32), &value: &f32| (low.min(value), high.max(value));
        (2..=3).contains(&values.len()).then(|| values.iter().fold((f32::MAX, f32::MIN), ends))
    };
    seen.iter().map(ends).collect()
}

/// The columns of few values that no others bear out, unless nothing else varies.
pub fn lone(rows: &Tensor, backend: Backend, context: &Context) -> Result<Vec<usize>> {
    let ((count, columns), ends) = (rows.dim(), few_valued(rows));
    let moments = Moments::of(rows, context)?;
    let factors = moments.unit_factors(0.0).mapv(f64::from);
    // The share of the way from a column's least value to its greatest, in the mean.
    let height = |column: usize| {
        ends[column].map(|(low, high)| {
            (moments.mean[column] - f64::from(low)) / (f64::from(high) - f64::from(low))
        })
    };
    let is_common = |&column: &usize| height(column).is_some_and(|p| p.min(1.0 - p) > 0.01);
    let tested = Vec::from_iter((0..columns).filter(is_common));
    if tested.is_empty() || tested.len() > MOST_COLUMNS {
        return Ok(Vec::new());
    }
    let standard = |column: usize, value: f32| {
        ((f64::from(value) - moments.mean[column]) * factors[column]) as f32
    };
    let mut own = Array2::from_shape_fn((count, tested.len()), |(_, at)| standard(tested[at], 0.0));
    rows.for_each_stored(|row, column, value| {
        tested
            .binary_search(&column)
            .iter()
            .for_each(|&at| own[(row, at)] = standard(column, value))
    });
    // Dense columns may lie far from 0, where their products would lose the covariance.
    let mut centred = rows.clone();
    if let Tensor::Dense(dense) = &mut centred {
        *dense =
            tensor::ByRow::minus(dense.to_owned(), moments.mean.mapv(|v| v as f32).view()).into();
    }
    let mut products = Array2::zeros((columns, tested.len()));
    centred.add_transposed_product(products.view_mut(), 1.0 / count as f32, own.view(), backend);

    let is_lone = |&(at, column): &(usize, usize)| {
        let p = height(column).unwrap_or(0.5);
        let evidence = |other: usize| {
            let correlation = f64::from(products[(other, at)]) * factors[other];
            // Levels of one category exclude each other, which says nothing.
            let exclusive = height(other).map(|q| -(p * q / ((1.0 - p) * (1.0 - q))).sqrt());
            let is_real = correlation.abs() * (count as f64).sqrt() >= SIGNIFICANT
                && exclusive.is_none_or(|least| (correlation - least).abs() > 1e-3);
            if is_real && other != column { correlation.powi(2) } else { 0.0 }
        };
        (0..columns).map(evidence).sum::<f64>() < LEAST_SHIFT * p * (1.0 - p)
    };
    let lone = Vec::from_iter(tested.iter().copied().enumerate().filter(is_lone).map(|it| it.1));
    let stays = |column: usize| factors[column] > 0.0 && !lone.contains(&column);
    let has_rest =
        (0..columns).any(|column| stays(column) && height(column).is_none() | is_common(&column));
    Ok(if has_rest { lone } else { Vec::new() })
}
