//! The image classifier.

use std::path::PathBuf;

use imageio::{ImageSet, Truth};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray2};
use pipeline::images::{FrontEnd, ImageClassifier, ImageFiles, ImageRequest, Sides};
use pipeline::{Asked, Output, Pipeline};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::json;
use training::{Context, Rows};

use crate::run::{Running, interruptibly, output, parameters, provenance, raise, write_page};

/// Files, or arrays of grey levels.
#[derive(FromPyObject)]
pub enum Images<'py> {
    Pixels(Vec<PyReadonlyArray2<'py, u8>>),
    Files(Vec<PathBuf>),
}

impl Images<'_> {
    /// Runs `job` on the images. One that cannot be used is an error.
    fn apply<T: Send>(
        &self,
        py: Python,
        sides: Sides,
        threads: Running,
        job: impl FnOnce(&ImageFiles, &Context) -> pipeline::Result<T> + Send,
    ) -> PyResult<T> {
        match self {
            Self::Files(paths) => interruptibly(py, threads, |context| {
                job(&ImageFiles::new(paths, sides, true, context)?, context)
            }),
            Self::Pixels(arrays) => {
                let views: Vec<_> = arrays.iter().map(PyReadonlyArray2::as_array).collect();
                let names: Vec<PathBuf> =
                    (0..views.len()).map(|index| format!("image {index}").into()).collect();
                interruptibly(py, threads, |context| {
                    job(&ImageFiles::of_pixels(&names, &views, sides)?, context)
                })
            }
        }
    }
}

/// A fitted image classifier.
#[pyclass(frozen, module = "ksub._native")]
pub struct ImageModel(pub Pipeline);

impl ImageModel {
    fn classifier(&self) -> PyResult<(ImageClassifier<'_>, Sides)> {
        let Some(front_end @ FrontEnd::Bow(classifier)) = self.0.front_end() else {
            return Err(PyValueError::new_err(
                "a pixel model has no estimator; apply it with `ksub predict`",
            ));
        };
        let sides = front_end.sides().map_err(raise)?;
        Ok((classifier, sides))
    }
}

#[pymethods]
impl ImageModel {
    /// The model, and its warnings.
    #[staticmethod]
    fn fit(
        py: Python,
        settings: &str,
        images: Images,
        labels: (Vec<String>, Vec<Option<usize>>),
        threads: Running,
    ) -> PyResult<(Self, Vec<String>)> {
        let request = ImageRequest::bow(&parameters(settings)?).map_err(raise)?;
        let truth = Truth::Classes { names: labels.0, ids: labels.1 };
        let pipeline = images.apply(py, request.sides, threads, |files, context| {
            request.fit(files, &truth, context)
        })?;
        let warnings = pipeline.warnings().to_vec();
        Ok((Self(pipeline.with_provenance(provenance())), warnings))
    }

    /// The images' `scores` or `features`.
    fn outputs<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        images: Images,
        threads: Running,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (classifier, sides) = self.classifier()?;
        let matrix = images.apply(py, sides, threads, |files, context| match output(kind) {
            Output::Features => Ok(classifier
                .features(files, context)?
                .block(0..files.paths().len())?
                .into_dense()
                .into_owned()),
            other => classifier.output(other, files, context),
        })?;
        Ok(matrix.into_pyarray(py))
    }

    fn novelty(&self, py: Python, images: Images, threads: Running) -> PyResult<Vec<f32>> {
        let (classifier, sides) = self.classifier()?;
        let verdicts = images.apply(py, sides, threads, |files, context| {
            classifier.verdicts(files, Asked::NOVELTY, context)
        })?;
        Ok(verdicts.iter().map(|verdict| verdict.novelty).collect())
    }

    fn report(
        &self,
        py: Python,
        path: PathBuf,
        images: Option<Images>,
        truth: Option<Vec<String>>,
        threads: Running,
    ) -> PyResult<()> {
        let ((classifier, sides), mut insight) = (self.classifier()?, report::Insight::of(&self.0));
        let truth = truth
            .map(dataio::Labels::from_texts)
            .transpose()
            .map_err(|error| raise(error.into()))?;
        let truth = truth.map_or(Truth::Unknown, |truth| Truth::Classes {
            names: truth.names().to_vec(),
            ids: truth.ids().iter().copied().map(Some).collect(),
        });
        if let Some(images) = images {
            images.apply(py, sides, threads, |files, context| {
                report::illustrate_classifier(classifier, &mut insight, files, &truth, context)
            })?;
        }
        write_page(&path, &insight).map_err(raise)
    }

    /// The method, settings and classes, as JSON.
    fn describe(&self) -> String {
        json!({ "method": "bow", "settings": self.0.settings(), "labels": self.0.label_names() })
            .to_string()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(raise)
    }
}

/// The files of a folder or list, each with its class if it has one.
#[pyfunction]
pub fn list_images(source: PathBuf) -> PyResult<Vec<(PathBuf, Option<String>)>> {
    let set = ImageSet::open(&source).map_err(|error| raise(error.into()))?;
    let class = |index: usize| {
        if let Truth::Classes { names, ids } = &set.truth {
            ids[index].map(|id| names[id].clone())
        } else {
            None
        }
    };
    Ok(set.paths.iter().enumerate().map(|(index, path)| (path.clone(), class(index))).collect())
}
