//! The sample in few columns, both about its mean and about the data's own origin.

use ndarray::{Array2, ArrayView2, Axis, s};
use training::{Context, Result};

use super::Request;
use crate::flat::Flat;

/// Principal components kept for the graphs, and for the trial flats.
const GRAPH_COLUMNS: usize = 300;
const FLAT_COLUMNS: usize = 150;

pub struct Views {
    /// Principal coordinates, strongest first.
    pub centred: Array2<f32>,
    /// The same points measured from the origin. A first column holds the part of the mean that the
    /// principal directions miss.
    pub raw: Array2<f32>,
}

impl Views {
    pub fn new(
        rows: ArrayView2<f32>,
        request: &Request,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        let backend = context.chosen_backend();
        let count = GRAPH_COLUMNS.max(flat_columns(request));
        let whole = Flat::fit(rows.to_owned(), count, true, seed, backend)?;
        let mut centred = whole.coordinates(rows.to_owned(), backend);
        let mean = whole.anchor.mapv(f64::from) - &request.origin;
        let along = whole.basis.mapv(f64::from).dot(&mean);
        let missed = (mean.dot(&mean) - along.dot(&along)).max(0.0).sqrt();

        let mut raw = Array2::from_elem((rows.nrows(), centred.ncols() + 1), missed as f32);
        raw.slice_mut(s![.., 1..]).assign(&(&centred + &along.mapv(|v| v as f32)));
        if centred.ncols() == 0 {
            centred = Array2::zeros((rows.nrows(), 1));
        }
        // With every direction kept, nothing is missed but rounding, and the column is no dimension.
        if centred.ncols() == rows.ncols() && raw.ncols() > 1 {
            raw.remove_index(Axis(1), 0);
        }
        Ok(Self { centred, raw })
    }

    /// The leading columns of the view in which the requested flats live.
    pub fn for_flats(&self, request: &Request) -> Array2<f32> {
        let view = if request.is_affine { &self.centred } else { &self.raw };
        view.slice(s![.., ..view.ncols().min(flat_columns(request))])
            .as_standard_layout()
            .into_owned()
    }
}

fn flat_columns(request: &Request) -> usize {
    FLAT_COLUMNS.max(3 * request.dim.unwrap_or(0))
}
