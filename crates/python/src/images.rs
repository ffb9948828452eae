//! The estimators of images.

use std::path::PathBuf;

use imageio::{ImageSet, Truth};
use numpy::{IntoPyArray, PyArray2, PyReadonlyArray3};
use pipeline::images::{ClusterRequest, FrontEnd, ImageFiles, ImageRequest, Intake};
use pipeline::{Asked, Error, Output, Pipeline};
use pyo3::prelude::*;
use serde_json::json;
use training::{Context, Rows};

use crate::run::{Running, interruptibly, output, parameters, provenance, raise, write_page};

/// Files, or arrays of height × width × channels.
#[derive(FromPyObject)]
pub enum Images<'py> {
    Pixels(Vec<PyReadonlyArray3<'py, u8>>),
    Files(Vec<PathBuf>),
}

impl Images<'_> {
    /// Runs `job` on the images. One that cannot be used is an error.
    fn apply<T: Send>(
        &self,
        py: Python,
        intake: Intake,
        threads: Running,
        job: impl FnOnce(&ImageFiles, &Context) -> pipeline::Result<T> + Send,
    ) -> PyResult<T> {
        match self {
            Self::Files(paths) => interruptibly(py, threads, |context| {
                job(&ImageFiles::new(paths, intake, true, context)?, context)
            }),
            Self::Pixels(arrays) => {
                let views: Vec<_> = arrays.iter().map(PyReadonlyArray3::as_array).collect();
                let names: Vec<PathBuf> =
                    (0..views.len()).map(|index| format!("image {index}").into()).collect();
                interruptibly(py, threads, |context| {
                    job(&ImageFiles::of_pixels(&names, &views, intake)?, context)
                })
            }
        }
    }
}

/// A fitted classifier or clusterer of images.
#[pyclass(frozen, module = "ksub._native")]
pub struct ImageModel(pub Pipeline);

impl ImageModel {
    /// Runs `job` on the images, as this model takes them.
    fn apply<T: Send>(
        &self,
        py: Python,
        images: Images,
        threads: Running,
        job: impl FnOnce(FrontEnd, &ImageFiles, &Context) -> pipeline::Result<T> + Send,
    ) -> PyResult<T> {
        let front_end = self.0.front_end().ok_or_else(|| raise(no_estimator()))?;
        let intake = front_end.intake().map_err(raise)?;
        images.apply(py, intake, threads, |files, context| job(front_end, files, context))
    }
}

pub fn no_estimator() -> Error {
    Error::Unsupported("a pixel model has no estimator; apply it with `ksub predict`".into())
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
        let request = ImageRequest::bow(&parameters(settings)?, None).map_err(raise)?;
        let truth = Truth::Classes { names: labels.0, ids: labels.1 };
        let pipeline = images.apply(py, request.intake.clone(), threads, |files, context| {
            request.fit(files, &truth, context)
        })?;
        let warnings = pipeline.warnings().to_vec();
        Ok((Self(pipeline.with_provenance(provenance())), warnings))
    }

    /// The model, each image's cluster, and the warnings.
    #[staticmethod]
    fn cluster(
        py: Python,
        method: &str,
        settings: &str,
        images: Images,
        threads: Running,
    ) -> PyResult<(Self, Vec<usize>, Vec<String>)> {
        let request = ClusterRequest::new(method, parameters(settings)?).map_err(raise)?;
        let (pipeline, labels) =
            images.apply(py, request.intake.clone(), threads, |files, context| {
                let (pipeline, embedded) = request.fit(files, context)?;
                let labels = pipeline.predict(&embedded.rows, context)?.labels;
                Ok((pipeline, labels.ids().to_vec()))
            })?;
        let warnings = pipeline.warnings().to_vec();
        Ok((Self(pipeline.with_provenance(provenance())), labels, warnings))
    }

    /// Each image's cluster.
    fn clusters(&self, py: Python, images: Images, threads: Running) -> PyResult<Vec<usize>> {
        self.apply(py, images, threads, |front_end, files, context| {
            let FrontEnd::Clusters(clusterer) = front_end else { return Err(no_estimator()) };
            Ok(self
                .0
                .predict(&clusterer.embed(files, context)?.rows, context)?
                .labels
                .ids()
                .to_vec())
        })
    }

    /// The images' `scores`, `probabilities` or `features`.
    fn outputs<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
        images: Images,
        threads: Running,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let matrix = self.apply(py, images, threads, |front_end, files, context| {
            match (front_end, output(kind)) {
                (FrontEnd::Bow(classifier), Output::Features) => {
                    let rows = classifier.features(files, context)?;
                    Ok(rows.block(0..files.paths().len())?.into_dense().into_owned())
                }
                (FrontEnd::Bow(classifier), other) => classifier.output(other, files, context),
                (FrontEnd::Clusters(clusterer), Output::Features) => {
                    Ok(clusterer.embed(files, context)?.rows)
                }
                (FrontEnd::Clusters(clusterer), other) => {
                    clusterer.output(other, &clusterer.embed(files, context)?, context)
                }
                (FrontEnd::Pixels(_), _) => Err(no_estimator()),
            }
        })?;
        Ok(matrix.into_pyarray(py))
    }

    fn novelty(&self, py: Python, images: Images, threads: Running) -> PyResult<Vec<f32>> {
        let verdicts =
            self.apply(py, images, threads, |front_end, files, context| match front_end {
                FrontEnd::Bow(classifier) => classifier.verdicts(files, Asked::NOVELTY, context),
                FrontEnd::Clusters(clusterer) => {
                    clusterer.verdicts(&clusterer.embed(files, context)?, Asked::NOVELTY, context)
                }
                FrontEnd::Pixels(_) => Err(no_estimator()),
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
        let mut insight = report::Insight::of(&self.0);
        let truth = truth
            .map(dataio::Labels::from_texts)
            .transpose()
            .map_err(|error| raise(error.into()))?;
        let truth = truth.map_or(Truth::Unknown, |truth| Truth::Classes {
            names: truth.names().to_vec(),
            ids: truth.ids().iter().copied().map(Some).collect(),
        });
        if let Some(images) = images {
            self.apply(py, images, threads, |front_end, files, context| match front_end {
                FrontEnd::Bow(classifier) => {
                    report::illustrate_classifier(classifier, &mut insight, files, &truth, context)
                }
                FrontEnd::Clusters(clusterer) => {
                    report::illustrate_clusters(clusterer, &mut insight, files, &truth, context)
                }
                FrontEnd::Pixels(_) => Err(no_estimator()),
            })?;
        }
        write_page(&path, &insight).map_err(raise)
    }

    /// The method, settings and classes, as JSON.
    fn describe(&self) -> String {
        json!({ "method": self.0.method().name, "takes_images": true, "settings": self.0.settings(), "labels": self.0.label_names() })
            .to_string()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(&path)).map_err(raise)
    }
}

/// The files of a folder or list, each with its class if it has one. With `needs_classes`, a folder of
/// splits is refused.
#[pyfunction]
pub fn list_images(
    source: PathBuf,
    needs_classes: bool,
) -> PyResult<Vec<(PathBuf, Option<String>)>> {
    let set = ImageSet::open(&source).map_err(|error| raise(error.into()))?;
    if needs_classes {
        set.check_classes(&source).map_err(|error| raise(error.into()))?;
    }
    let class = |index: usize| {
        if let Truth::Classes { names, ids } = &set.truth {
            ids[index].map(|id| names[id].clone())
        } else {
            None
        }
    };
    Ok(set.paths.iter().enumerate().map(|(index, path)| (path.clone(), class(index))).collect())
}
