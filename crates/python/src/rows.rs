//! Models of rows.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use dataio::{Labels, RowIds, Schema};
use ndarray::{ArrayView2, s};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pipeline::{Asked, Checkpoint, FitRequest, Pipeline, TrainingSet};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;
use training::{Context, Pass, Rows, SparseRows, Tensor};

use crate::run::{Running, interruptibly, output, parameters, provenance, raise, write_page};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

/// A mapped file of float64, which is converted a block at a time.
struct Doubles<'a>(ArrayView2<'a, f64>);

impl Rows for Doubles<'_> {
    fn row_count(&self) -> usize {
        self.0.nrows()
    }

    fn column_count(&self) -> usize {
        self.0.ncols()
    }

    fn block(&self, range: Range<usize>) -> training::Result<Tensor<'_>> {
        Ok(Tensor::Dense(self.0.slice(s![range, ..]).mapv(|value| value as f32).into()))
    }
}

/// An array, which is borrowed, or the width, offsets, indices and values of a CSR matrix.
#[derive(FromPyObject)]
pub enum Matrix<'py> {
    Dense(PyReadonlyArray2<'py, f32>),
    Mapped(PyReadonlyArray2<'py, f64>),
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
            Self::Mapped(array) => Box::new(Doubles(array.as_array())),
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
        method: (String, String, Option<PathBuf>),
        data: (Matrix, Option<Vec<String>>),
        labels: Option<(Vec<String>, PyReadonlyArray1<usize>)>,
        more: (Option<Matrix>, Option<PyReadonlyArray1<f32>>, Option<PyRef<Self>>),
        threads: Running,
    ) -> PyResult<Self> {
        let ((method, settings, checkpoint), (x, column_names)) = (method, data);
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
        let fit = |context: &Context| {
            let open = |path| {
                Checkpoint::open(path, CHECKPOINT_INTERVAL, context, || {
                    request.identify(set, None, context)
                })
            };
            let checkpoint = checkpoint.as_deref().map(open).transpose()?;
            let fitted = Pipeline::fit(
                &request,
                set,
                &checkpoint.as_ref().map_or_else(|| context.clone(), |file| file.follow(context)),
            );
            // Refused settings would leave a checkpoint that turns the corrected ones away.
            let is_refused = fitted.as_ref().is_err_and(pipeline::Error::is_bad_input);
            checkpoint.iter().filter(|_| !is_refused).try_for_each(Checkpoint::save)?;
            fitted?.with_novelty(set.rows, request.init.as_ref(), context)
        };
        Ok(Self(interruptibly(py, threads, fit)?.with_schema(schema).with_provenance(provenance())))
    }

    fn gives_probabilities(&self) -> bool {
        self.0.has_probabilities(&training::Context::new())
    }

    /// The label of one row, without starting a thread; `None` if `predict` must say.
    fn label_of(&self, row: PyReadonlyArray2<f32>) -> Option<usize> {
        self.0.label_of(row.as_array().to_slice()?)
    }

    fn novelty<'py>(
        &self,
        py: Python<'py>,
        x: Matrix,
        threads: Running,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        if !self.0.has_novelty() {
            return Err(PyValueError::new_err(
                "a model of format version 1 has no novelty; fit it again",
            ));
        }
        let rows: &dyn Rows = &*x.rows()?;
        let verdicts =
            interruptibly(py, threads, |context| self.0.verdicts(rows, Asked::NOVELTY, context))?;
        Ok(PyArray1::from_iter(py, verdicts.iter().map(|verdict| verdict.novelty)))
    }

    /// The clusters' centres, if the model has them among the data's own columns.
    fn centres<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f32>>> {
        Some(
            self.0
                .model()
                .centres()
                .filter(|_| self.0.transform().stages().is_empty())?
                .into_pyarray(py),
        )
    }

    /// For each cluster, its `count` leading directions among the data's own columns.
    fn weights<'py>(
        &self,
        py: Python<'py>,
        count: usize,
    ) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        let before = |weights| Ok(self.0.transform().directions_before(weights)?.into_pyarray(py));
        let all =
            self.0.model().weights(count).and_then(|all| all.into_iter().map(before).collect());
        all.map_err(|error| raise(error.into()))
    }

    fn to_onnx(&self, py: Python, path: Option<PathBuf>) -> PyResult<Vec<u8>> {
        let export = || {
            let bytes = self.0.to_onnx()?.0;
            path.iter()
                .try_for_each(|path| dataio::write_whole(path, |out| out.write_all(&bytes)))?;
            Ok(bytes)
        };
        py.detach(export).map_err(raise)
    }

    /// `names` are the rows' true classes and their ids.
    fn report(
        &self,
        py: Python,
        path: PathBuf,
        x: Option<Matrix>,
        names: [Option<Vec<String>>; 2],
        threads: Running,
    ) -> PyResult<()> {
        let ([truth, ids], rows) = (names, x.as_ref().map(Matrix::rows).transpose()?);
        let rows = rows.as_deref();
        interruptibly(py, threads, |context| {
            let (truth, ids) =
                (truth.map(Labels::from_texts).transpose()?, ids.map(|ids| RowIds::new("id", ids)));
            let data =
                rows.map(|rows| report::Data { rows, truth: truth.as_ref(), ids: ids.as_ref() });
            write_page(&path, &report::of_rows(&self.0, data, None, false, context)?)
        })
    }

    /// Each row's label, and the mean reconstruction error where there is one.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        x: Matrix,
        threads: Running,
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
        threads: Running,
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
