//! The command, run as users run it.

mod answers;
mod classify;
mod cluster;
mod files;
mod gates;
mod help;
mod images;
mod inputs;
mod long_jobs;
mod manual;
#[cfg(feature = "mpi")]
mod mpi;
mod outputs;
mod released;
mod report;
mod scale;
mod shell;
mod tables;
mod topics;
