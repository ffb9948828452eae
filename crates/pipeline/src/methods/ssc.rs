//! Sparse subspace clustering, which has no model and so no line in the registry.

pub use baselines::Ssc;
use dataio::Labels;
use preprocess::Stage;
use training::{Context, Fields, Rows, Settings};

use crate::{Preprocessing, Result};

/// The cluster of each row of `x`, and every setting with the value that was used. Wild
/// cells are drawn in to the `fences`.
pub fn cluster_by_ssc(
    given: &Fields,
    x: &dyn Rows,
    fences: Option<health::Fences>,
    context: &Context,
) -> Result<(Labels, Fields)> {
    let (ssc, preprocessing) = (Ssc::from_fields(given)?, Preprocessing::from_fields(given)?);
    let transform = preprocessing.fit(x, fences.map(Stage::from), context)?;
    let clusters = ssc.cluster_with(&transform.view(x, context)?, context)?;
    let settings: Fields = ssc.to_fields().into_iter().chain(preprocessing.to_fields()).collect();
    let k = settings["k"].as_u64().unwrap_or(0) as usize;
    Ok((Labels::numbered(k, clusters)?, settings))
}
