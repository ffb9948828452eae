//! The columns that set some rows apart from all.

use pipeline::Result;
use pipeline::wording::number;
use training::{Random, Rows, Subset, Tensor};

/// The rows from which the whole data's figures are taken, and those of a part.
const SAMPLE_ROWS: (usize, usize) = (4000, 500);
const LISTED: usize = 5;
/// With this share of zeros, columns are terms, of which only the presence is told.
const TERM_ZEROS: f64 = 0.9;
/// A smaller difference, in deviations, is not worth a mention.
const LEAST_EFFECT: f64 = 0.3;

/// For each column: the share of rows in which it is not 0, its mean, and its mean square.
type Moments = Vec<[f64; 3]>;

pub struct Columns<'a> {
    x: &'a dyn Rows,
    names: Option<&'a [String]>,
    whole: Moments,
    are_terms: bool,
}

fn moments(x: &dyn Rows, rows: &[usize]) -> Result<Moments> {
    let (mut sums, weight) = (vec![[0.0; 3]; x.column_count()], 1.0 / rows.len() as f64);
    let mut add = |column: usize, value: f32| {
        if value != 0.0 && value.is_finite() {
            let ([present, mean, square], value) = (&mut sums[column], f64::from(value));
            (*present, *mean, *square) =
                (*present + weight, *mean + weight * value, *square + weight * value * value);
        }
    };
    for rows in rows.chunks(64) {
        match Subset::with_missing(x, rows).block(0..rows.len())? {
            Tensor::Sparse(sparse) => (0..rows.len())
                .flat_map(|row| sparse.entries(row))
                .for_each(|(column, value)| add(column as usize, value)),
            Tensor::Dense(dense) => dense.outer_iter().for_each(|row| {
                row.iter().enumerate().for_each(|(column, &value)| add(column, value))
            }),
        }
    }
    Ok(sums)
}

impl<'a> Columns<'a> {
    pub fn of(x: &'a dyn Rows, names: Option<&'a [String]>) -> Result<Self> {
        let whole = moments(x, &Random::new(0).subset(x.row_count(), SAMPLE_ROWS.0))?;
        let filled = whole.iter().map(|sums| sums[0]).sum::<f64>() / whole.len() as f64;
        Ok(Self { x, names, whole, are_terms: filled <= 1.0 - TERM_ZEROS })
    }

    /// The columns in which `members` differ most, each with their figure against that of all rows.
    pub fn of_part(&self, members: &[usize]) -> Result<Vec<(String, String)>> {
        let drawn: Vec<usize> = Random::new(0)
            .subset(members.len(), SAMPLE_ROWS.1)
            .into_iter()
            .map(|place| members[place])
            .collect();
        let own = moments(self.x, &drawn)?;
        let effect = |(own, [present, mean, square]): (&[f64; 3], &[f64; 3])| match self.are_terms {
            true => (own[0] - present) / (present + 0.01).sqrt(),
            false => {
                (own[1] - mean).abs()
                    / (square - mean * mean).max(1e-12 * square + f64::MIN_POSITIVE).sqrt()
            }
        };
        let mut ranked: Vec<(usize, f64)> = own
            .iter()
            .zip(&self.whole)
            .map(effect)
            .enumerate()
            .filter(|column| column.1 >= LEAST_EFFECT)
            .collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let spell = |sums: &[f64; 3]| {
            if self.are_terms {
                format!("{:.0}%", 100.0 * sums[0])
            } else {
                number(format!("{:.2e}", sums[1]).parse().unwrap_or(sums[1]))
            }
        };
        let fact = |(column, _): (usize, f64)| {
            let name = self
                .names
                .map_or_else(|| format!("column {}", column + 1), |names| names[column].clone());
            (name, format!("{} ({})", spell(&own[column]), spell(&self.whole[column])))
        };
        Ok(ranked.into_iter().take(LISTED).map(fact).collect())
    }
}
