//! Python's arrays and paths, as the library's data.

use std::path::PathBuf;

use ksub::ndarray::ArrayView2;
use ksub::{Data, Kind, Labels, RowIds, SparseRows};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::run::raise;

/// Rows, images or a table. Arrays are borrowed.
#[derive(FromPyObject)]
pub enum Samples<'py> {
    Plain(Plain<'py>),
    /// Each column has its name, and any texts that its codes stand for.
    Table {
        cells: Plain<'py>,
        columns: Vec<(String, Option<Vec<String>>)>,
    },
}

impl Samples<'_> {
    pub fn data(&self) -> PyResult<Data<'_>> {
        let (cells, columns) = match self {
            Self::Plain(samples) => return samples.data(),
            Self::Table { cells, columns } => (cells, columns),
        };
        let levels = |texts: &Vec<String>| texts.iter().map(String::as_str).collect();
        let columns =
            columns.iter().map(|(name, texts)| (name.clone(), texts.as_ref().map(levels)));
        Ok(cells.data()?.as_table(columns))
    }
}

#[derive(FromPyObject)]
pub enum Plain<'py> {
    Dense(PyReadonlyArray2<'py, f32>),
    /// With whether a fit may keep a rounded copy.
    Doubles(PyReadonlyArray2<'py, f64>, bool),
    /// The width, offsets, indices and values of a CSR matrix.
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f32>,
    ),
    Pixels(Vec<PyReadonlyArray3<'py, u8>>),
    Files(Vec<PathBuf>),
}

impl Plain<'_> {
    fn data(&self) -> PyResult<Data<'_>> {
        Ok(match self {
            Self::Dense(array) => Data::of_rows(ArrayView2::from(array.as_array())),
            Self::Doubles(array, may_copy) => Data::of_f64(array.as_array(), *may_copy),
            Self::Sparse(columns, offsets, indices, values) => {
                let (offsets, indices) = (offsets.as_array().to_vec(), indices.as_array().to_vec());
                let sparse =
                    SparseRows::new(*columns, offsets, indices, values.as_array().to_vec());
                Data::of_rows(sparse.map_err(|error| PyValueError::new_err(error.to_string()))?)
            }
            Self::Pixels(arrays) => {
                Data::of_image_arrays(arrays.iter().map(PyReadonlyArray3::as_array).collect())
            }
            Self::Files(paths) => Data::of_image_files(paths.clone()),
        })
    }
}

/// Samples with all that is known of them: the attributes of Python's `Examples`.
#[derive(FromPyObject)]
pub struct Examples<'py> {
    samples: Samples<'py>,
    /// The names of the classes, and each sample's number among them.
    labels: Option<(Vec<String>, PyReadonlyArray1<'py, usize>)>,
    column_names: Option<Vec<String>>,
    ids: Option<Vec<String>>,
    texts: Option<Vec<String>>,
    weights: Option<PyReadonlyArray1<'py, f32>>,
    unlabelled: Option<Samples<'py>>,
    kinds: Option<Vec<Option<String>>>,
}

impl Examples<'_> {
    pub fn data(&self) -> PyResult<Data<'_>> {
        let labels = self
            .labels
            .as_ref()
            .map(|(names, ids)| Labels::new(names.clone(), ids.as_array().to_vec()));
        let kind = |name: &Option<String>| match name.as_deref()? {
            "category" => Some(Kind::Category),
            "text" => Some(Kind::Text),
            _ => Some(Kind::Number),
        };
        let data = self
            .samples
            .data()?
            .with_labels(labels.transpose().map_err(raise)?)
            .with_kinds(self.kinds.iter().flatten().map(kind).collect())
            .with_texts(self.texts.as_ref().map(|texts| texts.iter().map(String::as_str).collect()))
            .with_weights(self.weights.as_ref().map(|weights| weights.as_array().to_vec()))
            .with_unlabelled(self.unlabelled.as_ref().map(Samples::data).transpose()?);
        let data = self
            .column_names
            .iter()
            .fold(data, |data, names| data.with_column_names(names.clone()));
        Ok(self.ids.iter().fold(data, |data, ids| data.with_ids(RowIds::new("id", ids))))
    }
}

/// The files of a folder or list, each with its class if it has one. With `needs_classes`, a folder of
/// splits is refused.
#[pyfunction]
pub fn list_images(
    source: PathBuf,
    needs_classes: bool,
) -> PyResult<Vec<(PathBuf, Option<String>)>> {
    let data = Data::list_images(&source).map_err(raise)?;
    if needs_classes {
        data.check_image_classes().map_err(raise)?;
    }
    let mut classes = data.labels().into_iter().flat_map(Labels::texts);
    let mut class = || classes.next().filter(|name| !name.is_empty()).map(String::from);
    Ok(data.image_paths().iter().map(|path| (path.clone(), class())).collect())
}

/// The number that the command gives each of these classes, or `None` if it would merge or refuse some.
#[pyfunction]
pub fn class_order(names: Vec<String>) -> Option<Vec<usize>> {
    let labels = Labels::from_texts(&names).ok()?;
    (labels.names().len() == names.len()).then(|| labels.ids().to_vec())
}
