//! What the benchmarks share.

use training::{Backend, Context};

/// Each backend of this build, on one thread, with its name.
pub fn backends() -> impl Iterator<Item = (String, Context)> {
    Backend::AVAILABLE.iter().map(|&backend| {
        (format!("{backend:?}").to_lowercase(), Context::new().threads(1).backend(backend))
    })
}
