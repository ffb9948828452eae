//! Rows on the unit sphere, one column wider: `[(x − centre) · factors, constant]` at length 1.

use ndarray::{Array1, Array2};
use tensor::vector::dot;
use tensor::{Block, SparseRows, vectorize};
use training::{Context, Moments, Result, Rows};

/// Columns are taken to be in different units if the widest deviates this many times more than the median.
const MIXED_UNITS: f64 = 12.0;
const DENSE_CONSTANT: f32 = 1.0;
/// Sparse rows are mostly texts, whose length says little; a large constant would drown short ones.
const SPARSE_CONSTANT: f32 = 0.3;

/// How rows reach the unit sphere.
#[derive(Clone, Debug, PartialEq)]
pub struct Lift {
    /// The mean of dense rows; zeros for sparse rows, which stay sparse.
    pub centre: Array1<f32>,
    /// Each column's factor, such that the rows' mean squared length is 1.
    pub factors: Array1<f32>,
    /// The appended coordinate.
    pub constant: f32,
}

impl Lift {
    pub(crate) fn fit(x: &dyn Rows, context: &Context) -> Result<Self> {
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
        let constant = crate::defaults::knob(
            "CONST",
            if x.is_sparse() { SPARSE_CONSTANT } else { DENSE_CONSTANT },
        );
        Ok(Self {
            centre: mean.mapv(|v| v as f32),
            factors: factors.mapv(|v| v.min(1e37) as f32),
            constant,
        })
    }

    /// The width of the rows that it takes.
    pub(crate) fn columns(&self) -> usize {
        self.centre.len()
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

    pub(crate) fn apply<'a>(&self, block: Block) -> Block<'a> {
        match block {
            Block::Sparse(sparse) if self.keeps_zeros() => {
                Block::Sparse(self.apply_sparse(&sparse))
            }
            block => Block::Dense(self.apply_dense(block).into()),
        }
    }

    fn apply_sparse(&self, sparse: &SparseRows) -> SparseRows {
        let mut lifted = SparseRows::empty(self.columns() + 1);
        for row in 0..sparse.nrows() {
            let scaled = || {
                sparse
                    .entries(row)
                    .map(|(column, value)| (column, value * self.factors[column as usize]))
            };
            let entries = || scaled().chain([(self.columns() as u32, self.constant)]);
            let length = entries().map(|(_, value)| f64::from(value).powi(2)).sum::<f64>().sqrt();
            lifted.push_row(
                entries().map(|(column, value)| (column, (f64::from(value) / length) as f32)),
            );
        }
        lifted
    }

    fn apply_dense(&self, block: Block) -> Array2<f32> {
        let (rows, columns) = (block.into_dense(), self.columns());
        let mut lifted = Array2::from_elem((rows.nrows(), columns + 1), self.constant);
        let targets = lifted.as_slice_mut().unwrap_or_default().chunks_exact_mut(columns + 1);
        let (centre, factors) =
            self.centre.as_slice().zip(self.factors.as_slice()).expect("vectors are contiguous");
        vectorize(
            #[inline(always)]
            || {
                for (target, row) in
                    targets.zip(rows.as_slice().unwrap_or_default().chunks_exact(columns))
                {
                    for ((target, value), (centre, factor)) in
                        target.iter_mut().zip(row).zip(centre.iter().zip(factors))
                    {
                        // An absurdly distant row keeps its direction without overflowing.
                        *target = ((value - centre) * factor).clamp(-1e15, 1e15);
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
        self.lift.columns() + 1
    }

    fn block(&self, range: std::ops::Range<usize>) -> Result<Block<'_>> {
        let block = self.x.block(range.clone())?;
        training::check::finite(&block, range.start)?;
        Ok(self.lift.apply(block))
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse() && self.lift.keeps_zeros()
    }
}
