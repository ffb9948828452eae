//! A pipeline, as the estimators call it.

use std::path::PathBuf;
use std::time::Duration;

use ksub::serde_json::{self, Value, json};
use ksub::{Fields, Output, Pictures, Pipeline, Target, Trainer, Warning, WarningKind};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::clusters::Clusters;
use crate::data::{Examples, Samples};
use crate::run::{Running, interruptibly, raise};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(60);

/// Fewer rows say too little of drift to be worth the time.
const LEAST_DRIFT_ROWS: usize = 10;

/// A method's name, and its settings as a JSON object.
type Named = (String, String);

fn trainer((name, settings): Named, may_tune: bool) -> PyResult<Trainer> {
    let mut given: Fields = serde_json::from_str(&settings)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    let [tunes, strays, map] =
        ["tune", "strays", "map"].map(|key| given.shift_remove(key) == Some(Value::Bool(true)));
    Ok(Trainer::new(&name, given).map_err(raise)?.tune(tunes && may_tune).strays(strays).map(map))
}

/// Each row's out-of-fold label and confidence, and whether its given label is suspect.
#[pyfunction]
#[allow(clippy::type_complexity, reason = "Python takes it apart")]
pub fn out_of_fold<'py>(
    py: Python<'py>,
    method: Named,
    examples: Examples,
    folds: usize,
    running: Running,
) -> PyResult<(Bound<'py, PyArray1<usize>>, Bound<'py, PyArray1<f32>>, Bound<'py, PyArray1<bool>>)>
{
    let (trainer, data) =
        (trainer(method, true)?.cross_validate(folds).only_labels(true), examples.data()?);
    let answers =
        interruptibly(py, running, |context| Ok(trainer.fit(&data, context)?.out_of_fold))?;
    let answers = answers.ok_or_else(|| PyValueError::new_err("only rows are cross-validated"))?;
    let labels = answers.labels.ids().to_vec().into_pyarray(py);
    Ok((labels, answers.confidences.into_pyarray(py), answers.suspects.into_pyarray(py)))
}

/// A fitted pipeline.
#[pyclass(frozen, module = "ksub._native")]
pub struct Model(Pipeline);

#[pymethods]
impl Model {
    /// The model, its warnings with whether each is about the data, and any clusters.
    #[staticmethod]
    #[allow(clippy::type_complexity, reason = "Python takes it apart")]
    fn fit(
        py: Python,
        method: Named,
        examples: Examples,
        checkpoint: Option<PathBuf>,
        earlier: Option<PyRef<Self>>,
        running: Running,
    ) -> PyResult<(Self, Vec<(String, bool)>, Option<Clusters>)> {
        let trainer = trainer(method, earlier.is_none())?
            .start_from(earlier.map(|model| model.0.clone()))
            .checkpoint(checkpoint, CHECKPOINT_INTERVAL);
        let data = examples.data()?;
        let (pipeline, warnings, clusters) = interruptibly(py, running, |context| {
            let fit = trainer.fit(&data, context)?;
            let clusters = fit
                .prediction
                .map(|own| Clusters::of(&own, fit.report.strays.is_some(), fit.pipeline.has_map()));
            Ok((fit.pipeline, fit.report.warnings, clusters.transpose()?))
        })?;
        let warning = |own: Warning| {
            (own.message, matches!(own.kind, WarningKind::Data | WarningKind::Drift))
        };
        Ok((Self(pipeline), warnings.into_iter().map(warning).collect(), clusters))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        py.detach(|| Pipeline::load(path)).map(Self).map_err(raise)
    }

    fn save(&self, py: Python, path: PathBuf, overwrite: bool) -> PyResult<()> {
        py.detach(|| self.0.save(Target::from(path).overwrite(overwrite))).map_err(raise)
    }

    /// Each sample's label, and the ways in which they are unlike the training samples.
    fn labels<'py>(
        &self,
        py: Python<'py>,
        samples: Samples,
        running: Running,
    ) -> PyResult<(Bound<'py, PyArray1<usize>>, Vec<String>)> {
        let data = samples.data()?;
        let (ids, warnings) = interruptibly(py, running, |context| {
            let prediction = self.0.predict(&data, context)?;
            let drift =
                (data.count() >= LEAST_DRIFT_ROWS).then(|| prediction.drift()).transpose()?;
            let warnings = prediction.warnings().into_iter().chain(drift.unwrap_or_default());
            Ok((prediction.labels().ids().to_vec(), warnings.map(|own| own.message).collect()))
        })?;
        Ok((ids.into_pyarray(py), warnings))
    }

    /// The samples' clusters, with their `strays` and their places on the `map` if those are asked for.
    fn clusters(
        &self,
        py: Python,
        samples: Samples,
        strays: bool,
        map: bool,
        running: Running,
    ) -> PyResult<Clusters> {
        let data = samples.data()?;
        interruptibly(py, running, |context| {
            Clusters::of(&self.0.predict(&data, context)?, strays, map)
        })
    }

    /// The markers of the samples' clusters, as JSON.
    fn markers(&self, py: Python, samples: Samples, running: Running) -> PyResult<String> {
        let data = samples.data()?;
        let markers =
            interruptibly(py, running, |context| self.0.predict(&data, context)?.markers())?;
        Ok(json!(markers).to_string())
    }

    /// `count` lists of column names: each row's first reason, its second, and so on.
    fn reasons(
        &self,
        py: Python,
        samples: Samples,
        count: usize,
        running: Running,
    ) -> PyResult<Vec<Vec<String>>> {
        let data = samples.data()?;
        let lists =
            interruptibly(py, running, |context| self.0.predict(&data, context)?.reasons(count))?;
        Ok(lists.iter().map(|names| names.texts().map(String::from).collect()).collect())
    }

    /// The label of one row, without starting a thread; `None` if `predict` must say.
    fn label_of(&self, row: PyReadonlyArray2<f64>) -> Option<usize> {
        self.0.label_of(row.as_array().to_slice()?)
    }

    /// The samples' `scores`, `errors`, `probabilities` or `features`.
    fn outputs<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        samples: Samples,
        running: Running,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let output = match kind {
            "scores" => Output::Scores,
            "errors" => Output::Errors,
            "probabilities" => Output::Probabilities,
            _ => Output::Features,
        };
        let data = samples.data()?;
        Ok(interruptibly(py, running, |context| self.0.output(output, &data, context))?
            .into_pyarray(py))
    }

    fn novelty<'py>(
        &self,
        py: Python<'py>,
        samples: Samples,
        running: Running,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let data = samples.data()?;
        Ok(interruptibly(py, running, |context| self.0.novelty(&data, context))?.into_pyarray(py))
    }

    fn report(
        &self,
        py: Python,
        path: PathBuf,
        overwrite: bool,
        examples: Option<Examples>,
        running: Running,
    ) -> PyResult<()> {
        let data = examples.as_ref().map(Examples::data).transpose()?;
        interruptibly(py, running, |context| {
            self.0
                .report(data.as_ref(), Pictures::default(), context)?
                .save(Target::from(path).overwrite(overwrite))
        })
    }

    fn to_onnx(&self, py: Python, path: Option<PathBuf>, overwrite: bool) -> PyResult<Vec<u8>> {
        let export = || {
            let onnx = self.0.to_onnx()?;
            path.into_iter()
                .try_for_each(|path| onnx.save(Target::from(path).overwrite(overwrite)))?;
            Ok::<_, ksub::Error>(onnx.bytes)
        };
        py.detach(export).map_err(raise)
    }

    fn gives_probabilities(&self) -> bool {
        self.0.has_probabilities()
    }

    /// The clusters' centres, if the model has them among the data's own columns.
    fn centres<'py>(&self, py: Python<'py>) -> Option<Bound<'py, PyArray2<f64>>> {
        Some(self.0.centres()?.into_pyarray(py))
    }

    /// For each cluster, its `count` leading directions among the data's own columns.
    fn directions<'py>(
        &self,
        py: Python<'py>,
        count: usize,
    ) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        Ok(self
            .0
            .directions(count)
            .map_err(raise)?
            .into_iter()
            .map(|own| own.into_pyarray(py))
            .collect())
    }

    /// What `ksub inspect --json` says of it, and whether it takes images.
    fn describe(&self) -> String {
        let mut description = json!(self.0.describe());
        description["takes_images"] = self.0.takes_images().into();
        description["has_offsets"] = (!self.0.schema().offsets.is_empty()).into();
        description.to_string()
    }
}
