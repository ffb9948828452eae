//! The settings that the subspace clusterers share.

use training::serde_json::Value;
use training::{Result, Rows, Setting, check};

/// `-k`: a number of clusters, or none if it is to be chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClusterCount(pub Option<usize>);

impl ClusterCount {
    /// Fails unless `x` has rows for so many clusters.
    pub fn check(self, x: &dyn Rows) -> Result<()> {
        check::cluster_count(x, self.0.unwrap_or(1))
    }
}

impl From<usize> for ClusterCount {
    fn from(k: usize) -> Self {
        Self(Some(k))
    }
}

impl Setting for ClusterCount {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self(None)),
            _ => {
                text.parse::<usize>().map(Self::from).map_err(|_| "a whole number, or auto".into())
            }
        }
    }

    fn to_json(&self) -> Value {
        self.0.map_or("auto".into(), Value::from)
    }
}
