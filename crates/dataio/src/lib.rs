//! Every file format, and generated data.
