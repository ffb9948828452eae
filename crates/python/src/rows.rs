//! Models of rows.

use std::path::PathBuf;

use dataio::{Labels, Schema};
use ndarray::ArrayView2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pipeline::{FitRequest, Pipeline, TrainingSet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;
use training::{Pass, Rows, SparseRows};

use crate::run::{interruptibly, output, parameters, raise};

/// An array, which is borrowed, or the width, offsets, indices and values of a CSR matrix.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Dense(PyReadonlyArray2<'py, f32>),
    Sparse(
        usize,
        PyReadonlyArray1<'py, usize>,
        PyReadonlyArray1<'py, u32>,
        PyReadonlyArray1<'py, f32>,
    ),
}

impl Matrix<'_> {
    fn rows(&self) -> PyResult<Box<dyn Rows + '_>> {
        Ok(match self {
            Self::Dense(array) => Box::<ArrayView2<f32>>::new(array.as_array()),
            Self::Sparse(columns, offsets, indices, values) => {
                let sparse = SparseRows::new(
                    *columns,
                    offsets.as_array().to_vec(),
                    indices.as_array().to_vec(),
                    values.as_array().to_vec(),
                );
                Box::new(sparse.map_err(|error| PyValueError::new_err(error.to_string()))?)
            }
        })
    }
}

/// A fitted pipeline.
#[pyclass(frozen, module = "ksub._native")]
pub struct RowModel(pub Pipeline);

#[pymethods]
impl RowModel {
    #[staticmethod]
    fn fit(
        py: Python,
        method: (String, String),
        data: (Matrix, Option<Vec<String>>),
        labels: Option<(Vec<String>, PyReadonlyArray1<usize>)>,
        more: (Option<Matrix>, Option<PyReadonlyArray1<f32>>, Option<PyRef<Self>>),
        threads: usize,
    ) -> PyResult<Self> {
        let ((method, settings), (x, column_names)) = (method, data);
        let (unlabelled, weights, earlier) = more;
        let weights = weights.map(|weights| weights.as_array().to_vec());
        let mut given = parameters(&settings)?;
        let tune = given.shift_remove("tune").is_some_and(|tune| tune == true);
        let init = earlier.map(|model| model.0.clone());
        let request = FitRequest {
            tune: tune && init.is_none(),
            init,
            ..FitRequest::new(&method, given).map_err(raise)?
        };
        let labels = labels
            .map(|(names, ids)| Labels::new(names, ids.as_array().to_vec()))
            .transpose()
            .map_err(|error| raise(error.into()))?;
        let (rows, unlabelled) = (x.rows()?, unlabelled.as_ref().map(Matrix::rows).transpose()?);
        let set = TrainingSet {
            labels: labels.as_ref(),
            unlabelled: unlabelled.as_deref(),
            weights: weights.as_deref(),
            names: column_names.as_deref(),
            ..TrainingSet::of(&*rows)
        };
        let mut schema = Schema::new(rows.column_count());
        schema.names.clone_from(&column_names);
        Ok(Self(
            interruptibly(py, threads, |context| Pipeline::fit(&request, set, context))?
                .with_schema(schema),
        ))
    }

    /// Each row's label, and the mean reconstruction error where there is one.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Matrix,
        threads: usize,
    ) -> PyResult<(Bound<'py, PyArray1<usize>>, Option<f64>)> {
        let rows: &dyn Rows = &*x.rows()?;
        let prediction = interruptibly(py, threads, |context| self.0.predict(rows, context))?;
        Ok((PyArray1::from_slice(py, prediction.labels.ids()), prediction.reconstruction_error))
    }

    /// The rows' `scores`, `errors`, `probabilities` or `features`.
    fn outputs<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        x: Matrix,
        threads: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let rows: &dyn Rows = &*x.rows()?;
        let matrix = interruptibly(py, threads, |context| {
            // Each block prepares the model anew, so they are large.
            Ok(Pass::over(&self.0.output(output(kind), rows, context)?)
                .tile_rows(1 << 15)
                .collect()?)
        })?;
        Ok(matrix.into_pyarray(py))
    }

    /// The method, settings, names, history and warnings, as JSON.
    fn describe(&self) -> String {
        let (pipeline, schema) = (&self.0, self.0.schema());
        let objective: Vec<f64> = pipeline
            .history()
            .iter()
            .flat_map(|history| &history.epochs)
            .map(|epoch| epoch.error)
            .collect();
        json!({
            "method": pipeline.method().name, "settings": pipeline.settings(), "labels": pipeline.label_names(), "columns": schema.width,
            "column_names": schema.names, "objective": objective, "training": pipeline.training_summary(), "warnings": pipeline.warnings(),
            "findings": pipeline.findings(),
        })
        .to_string()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(raise)
    }
}
