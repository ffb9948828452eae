//! What a clustering says of each sample, as arrays.

use ksub::Prediction;
use ksub::ndarray::Array2;
use numpy::IntoPyArray;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Python gets it as a dictionary.
pub struct Clusters {
    labels: Vec<usize>,
    error: Option<f64>,
    /// Samples × levels.
    levels: Array2<i64>,
    strays: Option<Vec<bool>>,
    places: Option<Array2<f32>>,
}

impl Clusters {
    /// With the `strays`, and the places on the `map`, only if they are asked for.
    pub fn of(own: &Prediction, strays: bool, map: bool) -> ksub::Result<Self> {
        let (labels, levels) = (own.labels().ids().to_vec(), own.levels()?);
        let cluster = |(row, level): (usize, usize)| levels[level].ids()[row] as i64;
        Ok(Self {
            levels: Array2::from_shape_fn((labels.len(), levels.len()), cluster),
            labels,
            places: map.then(|| own.places()).transpose()?,
            error: own.reconstruction_error(),
            strays: strays.then(|| own.strays().map(<[_]>::to_vec)).transpose()?,
        })
    }
}

impl<'py> IntoPyObject<'py> for Clusters {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let all = PyDict::new(py);
        all.set_item("labels", self.labels.into_pyarray(py))?;
        all.set_item("error", self.error)?;
        all.set_item("levels", self.levels.into_pyarray(py))?;
        all.set_item("strays", self.strays.map(|flags| flags.into_pyarray(py)))?;
        all.set_item("places", self.places.map(|places| places.into_pyarray(py)))?;
        Ok(all)
    }
}
