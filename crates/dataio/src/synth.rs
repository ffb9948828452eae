//! Generated data: unions of linear subspaces.

use ndarray::{Array2, ArrayView2, Axis};
use training::{Random, substream};

use crate::error::{Fault, Outcome, Result, Size, refuse};
use crate::labels::Labels;
use crate::memory::{available_memory, make_room, zeros};

/// Rows made by one matrix product.
const BATCH: usize = 256;

/// How a row weighs the vectors of its subspace's basis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coefficients {
    /// Uniform in 0..1, which gives each subspace a mean of its own.
    #[default]
    Positive,
    /// Standard normal: all subspaces share their mean, so k-means cannot tell them apart.
    ZeroMean,
}

/// Rows drawn from random subspaces, with Gaussian noise, in random order.
///
/// ```
/// let (rows, labels) = dataio::Synth::new(3, 2, 10, 50).seed(7).generate()?;
/// assert_eq!((rows.dim(), labels.names().len()), ((150, 10), 3));
/// # Ok::<(), dataio::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Synth {
    subspaces: usize,
    dim: usize,
    columns: usize,
    rows_per_subspace: usize,
    noise: f32,
    shared: Option<f32>,
    coefficients: Coefficients,
    seed: u64,
}

impl Synth {
    /// `subspaces` subspaces of dimension `dim` in `columns` columns, each with a random orthonormal basis.
    pub fn new(subspaces: usize, dim: usize, columns: usize, rows_per_subspace: usize) -> Self {
        let coefficients = Coefficients::default();
        Self {
            subspaces,
            dim,
            columns,
            rows_per_subspace,
            noise: 0.05,
            shared: None,
            coefficients,
            seed: 0,
        }
    }

    /// The K-RBM paper's D1: 5 subspaces of dimension 36 in 144 columns, with 100 rows each.
    pub fn d1() -> Self {
        Self::new(5, 36, 144, 100)
    }

    /// Its D2: as D1, with 200 rows each and bases that are [`shared`](Self::shared) by 0.7.
    pub fn d2() -> Self {
        Self::new(5, 36, 144, 200).shared(0.7)
    }

    /// The noise's standard deviation, as a share of that of all values. The default is 0.05.
    pub fn noise(self, share: f32) -> Self {
        Self { noise: share, ..self }
    }

    /// Makes each basis oblique: Gaussian vectors, each plus `weight` times one more Gaussian vector,
    /// which is drawn anew for each subspace.
    pub fn shared(self, weight: impl Into<Option<f32>>) -> Self {
        Self { shared: weight.into(), ..self }
    }

    /// How the coefficients are drawn.
    pub fn coefficients(self, coefficients: Coefficients) -> Self {
        Self { coefficients, ..self }
    }

    /// Equal seeds give equal data. The default is 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The rows, and the number of each row's subspace. Fails on sizes that are zero, contradict each
    /// other or do not fit in memory.
    pub fn generate(&self) -> Result<(Array2<f32>, Labels)> {
        let (rows, ids) = self.draw().map_err(|fault| fault.of("generated data"))?;
        Ok((rows, Labels::numbered(self.subspaces, ids)?))
    }

    fn check(&self) -> Outcome<()> {
        let Self { subspaces, dim, columns, rows_per_subspace, noise, .. } = *self;
        if [subspaces, dim, columns, rows_per_subspace].contains(&0) {
            refuse!(
                "the numbers of subspaces, dimensions, columns and rows must each be at least 1"
            );
        }
        if dim > columns {
            refuse!(
                "a subspace of dimension {dim} does not fit in {columns} columns; lower the dimension"
            );
        }
        if !(0.0..=1e6).contains(&noise)
            || self.shared.is_some_and(|weight| !(-1e6..=1e6).contains(&weight))
        {
            refuse!("the noise must lie in 0..1e6, and the shared weight in ±1e6");
        }
        let rows = subspaces as f64 * rows_per_subspace as f64;
        let needed = (rows + (3 * BATCH) as f64 + dim as f64) * (4.0 * columns as f64 + 16.0)
            + 64.0 * subspaces as f64;
        if needed > available_memory() as f64 {
            return Err(Fault::OutOfMemory(Size(needed as u64)));
        }
        Ok(())
    }

    fn draw(&self) -> Outcome<(Array2<f32>, Vec<usize>)> {
        self.check()?;
        let count = self.subspaces * self.rows_per_subspace;
        let mut rows = Array2::from_shape_vec((count, self.columns), zeros(count * self.columns)?)
            .map_err(Fault::damaged)?;
        let (mut random, mut ids, mut order) = (Random::new(self.seed), zeros(count)?, Vec::new());
        make_room(&mut order, count)?;
        order.extend(0..count);
        random.shuffle(&mut order);

        let (mut sum, mut squares) = (0.0, 0.0);
        for (subspace, places) in order.chunks(self.rows_per_subspace).enumerate() {
            let mut random = Random::new(substream(self.seed, subspace as u64));
            let basis = self.basis(&mut random);
            for places in places.chunks(BATCH) {
                for (&place, row) in
                    places.iter().zip(self.batch(basis.view(), places.len(), &mut random).rows())
                {
                    rows.row_mut(place).assign(&row);
                    ids[place] = subspace;
                    sum += f64::from(row.sum());
                    squares += f64::from(row.dot(&row));
                }
            }
        }
        let values = rows.len() as f64;
        let deviation =
            self.noise * (squares / values - (sum / values).powi(2)).max(0.0).sqrt() as f32;
        if deviation > 0.0 {
            rows.map_inplace(|value| *value += deviation * random.normal());
        }
        Ok((rows, ids))
    }

    /// One basis vector in each row.
    fn basis(&self, random: &mut Random) -> Array2<f32> {
        let mut basis = random.normal_matrix(self.dim, self.columns);
        if let Some(weight) = self.shared {
            return basis + random.normal_matrix(1, self.columns) * weight;
        }
        for next in 0..self.dim {
            let (done, mut rest) = basis.view_mut().split_at(Axis(0), next);
            let mut vector = rest.row_mut(0);
            // A second round of Gram–Schmidt removes what rounding left of the first.
            for earlier in done.rows().into_iter().chain(done.rows()) {
                let overlap = earlier.dot(&vector);
                vector.scaled_add(-overlap, &earlier);
            }
            vector /= vector.dot(&vector).sqrt();
        }
        basis
    }

    fn batch(&self, basis: ArrayView2<f32>, count: usize, random: &mut Random) -> Array2<f32> {
        let coefficients = match self.coefficients {
            Coefficients::Positive => {
                Array2::from_shape_simple_fn((count, self.dim), || random.uniform() as f32)
            }
            Coefficients::ZeroMean => random.normal_matrix(count, self.dim),
        };
        coefficients.dot(&basis)
    }
}
