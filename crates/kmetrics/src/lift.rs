//! Rows on the unit sphere: `[u, constant]` at length 1, where `u = (x − centre) · factors`.

use ndarray::{Array1, Array2};
use tensor::vector::dot;
use tensor::{Contiguous, SparseRows, Tensor, vectorize};
use training::{Context, Moments, Pass, Random, Result, Rows, Subset, group_by_label};

/// Columns are taken to be in different units if the widest deviates this many times more than the median.
const MIXED_UNITS: f64 = 12.0;
/// The length is appended if the classes explain this share of its variance, in a sample of rows.
const TELLING_LENGTH: f64 = 0.7;
const LENGTH_ROWS: usize = 2048;

/// How rows reach the unit sphere.
#[derive(Clone, Debug, PartialEq)]
pub struct Lift {
    /// The mean of dense rows; zeros for sparse rows, which stay sparse.
    pub centre: Array1<f32>,
    /// Each column's factor, such that the rows' mean squared length is 1.
    pub factors: Array1<f32>,
    /// The appended coordinate.
    pub constant: f32,
    /// Whether `‖u‖` follows the constant. Without it, a class of long rows needs a metric of full rank.
    pub appends_length: bool,
}

impl Lift {
    /// The lift of `x`, with a constant of 1.
    pub(crate) fn fit(x: &dyn Rows, labels: &[usize], context: &Context) -> Result<Self> {
        let lift = Self::scaling(x, context)?;
        let picked = Random::new(0).subset(labels.len(), LENGTH_ROWS);
        // The constant's share of a unit row falls as the row's length rises.
        let mut shares = vec![0.0; picked.len()];
        let sample = Subset::new(x, &picked);
        Pass::over(&Lifted { x: &sample, lift: &lift }).sum_with(
            &mut shares,
            0,
            |tile, shares, _| {
                let rows = tile.block.into_sparse();
                shares.iter_mut().enumerate().for_each(|(row, share)| {
                    *share = rows.row(row).1.last().map_or(0.0, |&v| f64::from(v))
                });
                Ok(())
            },
        )?;
        let scatter = |places: &[usize]| {
            Array1::from_iter(places.iter().map(|&place| shares[place])).var(0.0)
                * places.len() as f64
        };
        let classes = group_by_label(
            picked.iter().map(|&row| labels[row]),
            labels.iter().max().map_or(0, |last| last + 1),
        );
        let within: f64 =
            classes.iter().filter(|places| !places.is_empty()).map(|places| scatter(places)).sum();
        let total = scatter(&Vec::from_iter(0..picked.len()));
        Ok(Self { appends_length: within + 1e-9 < (1.0 - TELLING_LENGTH) * total, ..lift })
    }

    fn scaling(x: &dyn Rows, context: &Context) -> Result<Self> {
        let Moments { mut mean, mut variance } = Moments::of(x, context)?;
        if x.is_sparse() {
            variance += &mean.mapv(|mean| mean * mean);
            mean.fill(0.0);
        }
        let mut deviations: Vec<f64> =
            variance.iter().filter(|&&v| v > 0.0).map(|v| v.sqrt()).collect();
        deviations.sort_by(f64::total_cmp);
        let median = deviations.get(deviations.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);
        let has_mixed_units = !x.is_sparse()
            && deviations.last().is_some_and(|&widest| widest > MIXED_UNITS * median);
        let mut factors = variance.mapv(|v| match (v > 0.0, has_mixed_units) {
            (false, _) => 0.0,
            (true, false) => 1.0,
            (true, true) => v.sqrt().recip(),
        });
        let length = (&factors * &factors).dot(&variance).sqrt();
        if length > 0.0 {
            factors /= length;
        }
        Ok(Self {
            centre: mean.mapv(|v| v as f32),
            factors: factors.mapv(|v| v.min(1e37) as f32),
            constant: 1.0,
            appends_length: false,
        })
    }

    /// The width of the rows that it takes.
    pub(crate) fn columns(&self) -> usize {
        self.centre.len()
    }

    /// The width of the rows that it gives.
    pub(crate) fn lifted_columns(&self) -> usize {
        self.columns() + 1 + usize::from(self.appends_length)
    }

    pub(crate) fn is_valid(&self) -> bool {
        let is_finite =
            self.centre.iter().chain(&self.factors).chain([&self.constant]).all(|v| v.is_finite());
        is_finite
            && self.constant > 0.0
            && self.columns() > 0
            && self.factors.len() == self.columns()
    }

    /// Whether columns were scaled each by its own deviation.
    pub(crate) fn standardizes(&self) -> bool {
        let mut used = self.factors.iter().filter(|&&factor| factor > 0.0);
        used.next().is_some_and(|first| used.any(|factor| factor != first))
    }

    /// Whether sparse rows stay sparse.
    pub(crate) fn keeps_zeros(&self) -> bool {
        self.centre.iter().all(|&centre| centre == 0.0)
    }

    pub(crate) fn apply<'a>(&self, block: Tensor) -> Tensor<'a> {
        match block {
            Tensor::Sparse(sparse) if self.keeps_zeros() => {
                Tensor::Sparse(self.apply_sparse(&sparse))
            }
            block => Tensor::Dense(self.apply_dense(block).into()),
        }
    }

    fn apply_sparse(&self, sparse: &SparseRows) -> SparseRows {
        let mut lifted = SparseRows::empty(self.lifted_columns());
        for row in 0..sparse.nrows() {
            let scaled = || {
                sparse
                    .entries(row)
                    .map(|(column, value)| (column, value * self.factors[column as usize]))
            };
            let own_length = self.appends_length.then(|| {
                scaled().map(|(_, value)| f64::from(value).powi(2)).sum::<f64>().sqrt() as f32
            });
            let entries = || {
                scaled().chain(
                    (self.columns() as u32..).zip([self.constant].into_iter().chain(own_length)),
                )
            };
            let length = entries().map(|(_, value)| f64::from(value).powi(2)).sum::<f64>().sqrt();
            lifted.push_row(
                entries().map(|(column, value)| (column, (f64::from(value) / length) as f32)),
            );
        }
        lifted
    }

    fn apply_dense(&self, block: Tensor) -> Array2<f32> {
        let (rows, columns) = (block.into_dense(), self.columns());
        let mut lifted = Array2::from_elem((rows.nrows(), self.lifted_columns()), self.constant);
        let targets = lifted.contiguous_mut().chunks_exact_mut(self.lifted_columns());
        let (centre, factors) =
            self.centre.as_slice().zip(self.factors.as_slice()).expect("vectors are contiguous");
        vectorize(
            #[inline(always)]
            || {
                for (target, row) in targets.zip(rows.contiguous().chunks_exact(columns)) {
                    for ((target, value), (centre, factor)) in
                        target.iter_mut().zip(row).zip(centre.iter().zip(factors))
                    {
                        // An absurdly distant row keeps its direction without overflowing.
                        *target = ((value - centre) * factor).clamp(-1e15, 1e15);
                    }
                    if self.appends_length {
                        target[columns + 1] = dot(&target[..columns], &target[..columns]).sqrt();
                    }
                    let inverse_length = dot(target, target).sqrt().recip();
                    target.iter_mut().for_each(|value| *value *= inverse_length);
                }
            },
        );
        lifted
    }
}

/// Rows seen through a [`Lift`].
pub(crate) struct Lifted<'a> {
    pub x: &'a dyn Rows,
    pub lift: &'a Lift,
}

impl Rows for Lifted<'_> {
    fn row_count(&self) -> usize {
        self.x.row_count()
    }

    fn column_count(&self) -> usize {
        self.lift.lifted_columns()
    }

    fn block(&self, range: std::ops::Range<usize>) -> Result<Tensor<'_>> {
        let block = self.x.block(range.clone())?;
        training::check::finite(&block, range.start)?;
        Ok(self.lift.apply(block))
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse() && self.lift.keeps_zeros()
    }

    fn read_ahead(&self, range: std::ops::Range<usize>) {
        self.x.read_ahead(range);
    }
}
