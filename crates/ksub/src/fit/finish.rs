//! What a clustering gains once its rows have their labels.

use std::sync::Arc;

use training::{Output, Role, RowGraph};

use super::trainer::Trainer;
use crate::error::{Result, refuse};
use crate::predict::prediction::Prediction;

impl Trainer {
    /// Refuses, before any work, what the method cannot add.
    pub fn check(&self) -> Result<()> {
        if self.finds_strays && !self.method.tells_strays {
            refuse!(
                "{} cannot tell strays; leave out --strays, or use `cluster krbm` or `cluster kflats`",
                self.method.name
            );
        }
        if self.draws_map && (self.method.role != Role::Clusterer || self.method.is_transductive) {
            refuse!(
                "{} keeps no map; leave out --map, or use `cluster krbm` or `cluster kflats`",
                self.method.name
            );
        }
        Ok(())
    }

    /// Adds the clusters' names and any map to the pipeline of `own`, its answers for its training rows.
    pub(super) fn finish(&self, own: &mut Prediction, graph: Option<RowGraph>) -> Result<()> {
        if self.finds_strays {
            own.pipeline.check_gives(Output::Strays)?;
        }
        if self.method.role == Role::Clusterer {
            let names = own.find_names()?;
            own.pipeline.to_mut().cluster_names = Some(Arc::new(names));
        }
        if self.draws_map {
            let (atlas, places) = own.draw_map(graph)?;
            (own.pipeline.to_mut().atlas, own.found.places) = (Some(Arc::new(atlas)), Some(places));
        }
        Ok(())
    }
}
