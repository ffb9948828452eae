//! All methods, behind the one interface that the command and Python use.

mod conformance;
mod data;
mod levels;
mod paper_data;
mod ranks;
mod released_models;
mod resuming;
mod support;
mod toy;
