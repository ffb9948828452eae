//! The settings of sparse subspace clustering, which has no model.

use baselines::Ssc;
use clap::Args;
use dataio::Labels;
use preprocess::Transform;
use serde::Serialize;
use training::{Context, Rows};

use super::Preprocessing;
use crate::Result;

/// The settings of SSC.
#[derive(Args, Clone, Debug, Serialize)]
#[command(next_help_heading = "Sparse subspace clustering", about = None, long_about = None)]
pub struct SscOptions {
    /// Number of clusters
    #[arg(short, long)]
    pub k: usize,
    /// Dimension of the subspaces: each row keeps this many of its strongest links (default: all)
    #[arg(long, value_name = "Q")]
    pub dim: Option<usize>,
    /// Weight of the fit against sparsity, as a multiple of the least that links every row
    #[arg(long, default_value_t = Ssc::DEFAULT_ALPHA)]
    pub alpha: f32,
    /// Find affine flats rather than subspaces through the origin
    #[arg(long)]
    pub affine: bool,
    /// Cap on the solver's iterations
    #[arg(long, value_name = "N", default_value_t = Ssc::DEFAULT_EPOCHS)]
    pub epochs: usize,
}

impl SscOptions {
    /// The cluster of each row of `x`.
    pub fn cluster(
        &self,
        preprocessing: &Preprocessing,
        x: &dyn Rows,
        seed: u64,
        context: &Context,
    ) -> Result<Labels> {
        let transform = Transform::fit_with(&preprocessing.steps(), &x, context)?;
        let ssc =
            Ssc::new(self.k).alpha(self.alpha).affine(self.affine).epochs(self.epochs).seed(seed);
        let ssc = self.dim.into_iter().fold(ssc, Ssc::dim);
        Ok(Labels::numbered(self.k, ssc.cluster_with(&transform.view(x, context)?, context)?)?)
    }
}
