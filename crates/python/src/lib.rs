//! `ksub._native`: the library, for the estimators in `python/ksub`.
//!
//! Parameters go to the methods' own settings by name, so all faces share one set of names, checks and defaults.

#![cfg(feature = "extension")]

mod clusters;
mod data;
mod model;
mod run;

use ksub::{METHODS, Method};
use pyo3::prelude::*;

/// The name and the help of each setting of a method, and of those that share its command.
#[pyfunction]
fn parameters(method: &str) -> Vec<(&'static str, &'static str)> {
    let command = METHODS.iter().find(|own| own.name == method).map(|own| own.command);
    let methods = METHODS.iter().filter(|other| Some(other.command) == command);
    methods.flat_map(Method::settings).map(|(setting, _)| (setting.name, setting.help)).collect()
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<model::Model>()?;
    module.add_function(wrap_pyfunction!(data::list_images, module)?)?;
    module.add_function(wrap_pyfunction!(model::out_of_fold, module)?)?;
    module.add_function(wrap_pyfunction!(data::class_order, module)?)?;
    module.add_function(wrap_pyfunction!(parameters, module)?)
}
