//! Empty. Its manifest turns on every feature of a shared dependency that some build in `.ci/run`
//! would, so that faer and the HDF5 reader are compiled once rather than for each. No published
//! crate depends on it. `cargo tree --format '{p} {f}'` shows where two builds differ.
