//! `ksub._native`: `ksub-pipeline`, for the estimators in `python/ksub`.
//!
//! Parameters go to the methods' own settings by name, so all faces share one set of names, checks and defaults.

#![cfg(feature = "extension")]

mod images;
mod rows;
mod run;

use std::path::PathBuf;

use pipeline::images::{FrontEnd, Scaling};
use pipeline::{METHODS, Pipeline, Preprocessing};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use training::Settings;

/// Reads a model file, as a `RowModel` or an `ImageModel`.
#[pyfunction]
fn load(py: Python, path: PathBuf) -> PyResult<Py<PyAny>> {
    let pipeline = py.detach(|| Pipeline::load(&path)).map_err(run::raise)?;
    match pipeline.front_end() {
        None => rows::RowModel(pipeline).into_py_any(py),
        Some(FrontEnd::Bow(_) | FrontEnd::Clusters(_)) => {
            images::ImageModel(pipeline).into_py_any(py)
        }
        Some(FrontEnd::Pixels(_)) => {
            Err(PyValueError::new_err(format!("{}: {}", path.display(), images::no_estimator())))
        }
    }
}

/// `names` in the order in which the command numbers classes, or `None` if it would merge or refuse some.
#[pyfunction]
fn class_order(names: Vec<String>) -> Option<Vec<usize>> {
    let labels = dataio::Labels::from_texts(&names).ok()?;
    (labels.names().len() == names.len()).then(|| labels.ids().to_vec())
}

/// The name and the help of each setting of a method, and of its preprocessing.
#[pyfunction]
fn parameters(method: &str) -> Vec<(&'static str, &'static str)> {
    let commands = METHODS.iter().filter(|own| own.name == method).map(|own| own.command);
    let methods =
        commands.flat_map(|command| METHODS.iter().filter(move |other| other.command == command));
    let shared =
        if method == "bow" { Scaling::declarations() } else { Preprocessing::declarations() };
    methods
        .flat_map(|method| (method.declarations)())
        .chain(shared)
        .map(|(setting, _)| (setting.name, setting.help))
        .collect()
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<rows::RowModel>()?;
    module.add_class::<images::ImageModel>()?;
    module.add_function(wrap_pyfunction!(images::list_images, module)?)?;
    module.add_function(wrap_pyfunction!(parameters, module)?)?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(class_order, module)?)
}
