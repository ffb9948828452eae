//! The leading directions of a matrix in memory.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use tensor::{Backend, ByRow, Eigen, Matrix};

use crate::{Error, Random, parallel, shared_product};

/// Below this share of the largest eigenvalue, a direction of f32 rows is mostly rounding.
const RANK_TOLERANCE: f64 = 1e-12;
/// The same for a scatter matrix that was summed in f32.
const SUMS_TOLERANCE: f64 = 1e-8;
/// The first two steps of subspace iteration only have to come near, so they take so many of the rows,
/// or so many for each direction.
const FIRST_ROWS: (usize, usize) = (2000, 12);
/// A Gram matrix is summed over at most so many parts, of at least so many columns.
const PARTS: (usize, usize) = (16, 1024);

/// Leading right singular vectors of a matrix.
#[derive(Clone, Debug)]
pub struct Principal {
    /// Orthonormal rows, strongest first: no more than the matrix has rank.
    pub directions: Array2<f32>,
    /// The rows' sum of squares along each direction.
    pub energies: Array1<f64>,
}

impl Principal {
    /// Only the `count` strongest.
    pub fn leading(self, count: usize) -> Self {
        let count = count.min(self.energies.len());
        if count == self.energies.len() {
            return self;
        }
        let directions = self.directions.slice(s![..count, ..]).to_owned();
        Self { directions, energies: self.energies.slice_move(s![..count]) }
    }

    /// The coordinates of `rows` along the directions, each over the root of its energy.
    pub fn whiten(&self, rows: ArrayView2<f32>, backend: Backend) -> Array2<f32> {
        let gains = self.energies.mapv(|energy| energy.sqrt().recip() as f32);
        backend.product(rows, self.directions.clone().times_rows(gains.view()).t())
    }
}

/// The `count` leading directions of the rows of `x`, which is not centred here.
///
/// They are exact when `x` has a short side; otherwise subspace iteration finds them.
pub fn principal_directions(
    backend: Backend,
    x: ArrayView2<f32>,
    count: usize,
    seed: u64,
) -> Result<Principal, Error> {
    let width = count + 8 + count / 8;
    let principal = if count == 0 {
        Principal { directions: Array2::zeros((0, x.ncols())), energies: Array1::zeros(0) }
    } else if x.nrows().min(x.ncols()) <= 2 * width + 32 {
        exact(backend, x)?
    } else {
        let mut random = Random::new(seed);
        let mut basis = random.normal_matrix(width, x.ncols());
        let few = FIRST_ROWS.0.max(FIRST_ROWS.1 * width);
        let few = (2 * few < x.nrows()).then(|| x.rows_at(&random.subset(x.nrows(), few)));
        let few = few.as_ref().map_or(x.view(), |few| few.view());
        for x in [few, few, x.view()] {
            let coordinates = shared_product(backend, basis.view(), x.t());
            basis =
                orthonormal_rows(backend, shared_product(backend, coordinates.view(), x).view())?;
        }
        let inner = exact(backend, shared_product(backend, x, basis.t()).view())?;
        Principal {
            directions: shared_product(backend, inner.directions.view(), basis.view()),
            energies: inner.energies,
        }
    };
    Ok(principal.leading(count))
}

/// An orthonormal basis of the span of `rows`, by the eigenvectors of their Gram matrix in f64.
pub fn orthonormal_rows(backend: Backend, rows: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
    Ok(through_row_gram(backend, rows, &|part| part.to_f64())?.directions)
}

/// The leading eigenpairs of a scatter matrix `S` that is known only by `image = basis · S`.
///
/// They are those of `imageᵀ (basis · S · basisᵀ)⁺ image`, which equals `S` on the span of `basis`
/// and lies below it elsewhere. So they capture no less of `S` than any subspace of that span.
pub fn nystrom_directions(
    backend: Backend,
    basis: ArrayView2<f32>,
    image: ArrayView2<f64>,
) -> Result<Principal, Error> {
    let inner = shared_product(backend, image, basis.to_f64().t());
    let eigen = backend.eigh(((&inner + &inner.t()) / 2.0).view())?;
    let factor = shared_product(backend, inverse_root(&eigen, SUMS_TOLERANCE).0.view(), image);
    through_row_gram(backend, factor.view(), &|part| part.to_owned())
}

fn exact(backend: Backend, x: ArrayView2<f32>) -> Result<Principal, Error> {
    if x.nrows() < x.ncols() {
        return through_row_gram(backend, x, &|part| part.to_f64());
    }
    let eigen = backend.eigh(row_gram(backend, x.t(), &|part| part.to_f64()).view())?;
    let rank = rank(&eigen.values, RANK_TOLERANCE);
    Ok(Principal {
        directions: eigen.vectors.slice(s![..rank, ..]).mapv(|v| v as f32),
        energies: eigen.values.slice(s![..rank]).to_owned(),
    })
}

/// Gives some columns in f64. All at once, they would take twice the matrix's own memory.
type Widen<'a, T> = &'a (dyn Fn(ArrayView2<T>) -> Array2<f64> + Sync);

/// The columns that are widened at a time.
fn part_columns(columns: usize) -> usize {
    columns.div_ceil(PARTS.0).max(PARTS.1)
}

/// `xxᵀ`.
fn row_gram<T: Sync>(backend: Backend, x: ArrayView2<T>, widen: Widen<T>) -> Array2<f64> {
    let parts = parallel::map(x.axis_chunks_iter(Axis(1), part_columns(x.ncols())), |part| {
        let part = widen(part);
        shared_product(backend, part.view(), part.t())
    });
    parts.into_iter().fold(Array2::zeros((x.nrows(), x.nrows())), |sum, part| sum + part)
}

/// If `xxᵀu = λu`, then `xᵀu / √λ` is a unit eigenvector of `xᵀx`.
fn through_row_gram<T: Sync>(
    backend: Backend,
    x: ArrayView2<T>,
    widen: Widen<T>,
) -> Result<Principal, Error> {
    let (mix, energies) =
        inverse_root(&backend.eigh(row_gram(backend, x, widen).view())?, RANK_TOLERANCE);
    let (mut directions, step) = (Array2::zeros((mix.nrows(), x.ncols())), part_columns(x.ncols()));
    let parts =
        directions.axis_chunks_iter_mut(Axis(1), step).zip(x.axis_chunks_iter(Axis(1), step));
    parallel::for_each(parts, |(mut directions, part)| {
        let exact = shared_product(backend, mix.view(), widen(part).view());
        directions.zip_mut_with(&exact, |value, &exact| *value = exact as f32);
    });
    Ok(Principal { directions, energies })
}

/// The rows `u / √λ`, and their `λ`, for the eigenvalues above rounding.
fn inverse_root(eigen: &Eigen, tolerance: f64) -> (Array2<f64>, Array1<f64>) {
    let rank = rank(&eigen.values, tolerance);
    let values = eigen.values.slice(s![..rank]).to_owned();
    (&eigen.vectors.slice(s![..rank, ..]) / &values.mapv(f64::sqrt).insert_axis(Axis(1)), values)
}

fn rank(eigenvalues: &Array1<f64>, tolerance: f64) -> usize {
    eigenvalues
        .iter()
        .take_while(|&&value| value > 0.0 && value > tolerance * eigenvalues[0])
        .count()
}
