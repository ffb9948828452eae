//! The sample in few columns, both about its mean and about the data's own origin.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};
use tensor::{ByRow, Matrix, side_by_side};
use training::Result;

use super::flat::Flat;
use super::problem::Problem;

/// Principal components kept for the graphs, and for the trial flats: more changed no
/// partition of faces or digits, and cost time.
const GRAPH_COLUMNS: usize = 300;
const FLAT_COLUMNS: usize = 150;

#[derive(Clone)]
pub struct Coordinates {
    /// Principal coordinates, strongest first.
    pub centred: Array2<f32>,
    /// The same points measured from the origin. A first column holds the part of the mean that the
    /// principal directions miss.
    pub raw: Array2<f32>,
}

impl Coordinates {
    pub fn new(rows: ArrayView2<f32>, problem: &Problem, seed: u64) -> Result<Self> {
        let backend = problem.backend();
        let count = GRAPH_COLUMNS.max(flat_columns(problem));
        let whole = Flat::fit(rows.to_owned(), count, true, seed, backend)?;
        let mut centred = whole.coordinates(rows.to_owned(), backend);
        let mean: Array1<f64> = whole
            .anchor
            .iter()
            .zip(&problem.origin)
            .map(|(&a, origin)| f64::from(a) - origin)
            .collect();
        let reach = |direction: ArrayView1<f32>| direction.mapv(f64::from).dot(&mean);
        let along: Array1<f64> = whole.basis.outer_iter().map(reach).collect();
        let missed = (mean.dot(&mean) - along.dot(&along)).max(0.0).sqrt();

        let mut raw = centred.clone().plus(along.mapv(|v| v as f32).view());
        if centred.ncols() == 0 {
            centred = Array2::zeros((rows.nrows(), 1));
        }
        // With every direction kept, nothing is missed but rounding, and the column is no dimension.
        if raw.ncols() < rows.ncols() {
            let first = Array2::from_elem((rows.nrows(), 1), missed as f32);
            raw = side_by_side(&[first.view(), raw.view()]);
        }
        Ok(Self { centred, raw })
    }

    /// Some of the rows.
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { centred: self.centred.rows_at(rows), raw: self.raw.rows_at(rows) }
    }

    /// The leading columns of those in which the flats live.
    pub fn for_flats(&self, problem: &Problem) -> Array2<f32> {
        let points = if problem.is_affine { &self.centred } else { &self.raw };
        points.slice(s![.., ..points.ncols().min(flat_columns(problem))]).to_row_major()
    }
}

fn flat_columns(problem: &Problem) -> usize {
    FLAT_COLUMNS.max(3 * problem.dim.unwrap_or(0))
}
