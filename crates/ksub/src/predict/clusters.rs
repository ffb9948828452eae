//! What a clustering says of each row besides its label.

use std::sync::OnceLock;

use dataio::Labels;
use ndarray::Array2;
use training::Output;

use super::prediction::Prediction;
use crate::data::labels::with_gaps;
use crate::error::Result;

/// Each takes a pass over the rows, and so is kept.
#[derive(Default)]
pub struct Found {
    levels: OnceLock<Vec<Labels>>,
    strays: OnceLock<Vec<bool>>,
    /// Only those of the rows that the map was drawn of.
    pub places: Option<Array2<f32>>,
}

fn kept<T>(slot: &OnceLock<T>, find: impl FnOnce() -> Result<T>) -> Result<&T> {
    match slot.get() {
        Some(found) => Ok(found),
        None => find().map(|found| slot.get_or_init(|| found)),
    }
}

impl Prediction<'_> {
    /// Each sample's cluster at each of the model's levels, the coarsest first. Most models have none.
    pub fn levels(&self) -> Result<&[Labels]> {
        let counts = self.pipeline.level_counts();
        if counts.is_empty() {
            return Ok(&[]);
        }
        let find = || {
            let all = self.collected(Output::Levels)?;
            let levels = all.columns().into_iter().zip(counts).map(|(ids, count)| {
                let names = Vec::from_iter((0..count).map(|label| label.to_string()));
                with_gaps(&names, ids.iter().map(|&id| (!id.is_nan()).then_some(id as usize)))
            });
            levels.collect()
        };
        Ok(kept(&self.found.levels, find)?)
    }

    /// Whether each sample belongs to no cluster; it still has the nearest one's label. Fails unless
    /// the model [can tell](crate::Pipeline::tells_strays).
    pub fn strays(&self) -> Result<&[bool]> {
        let find = || Ok(self.collected(Output::Strays)?.iter().map(|&flag| flag > 0.5).collect());
        Ok(kept(&self.found.strays, find)?)
    }

    /// The number of those.
    pub fn stray_count(&self) -> Result<usize> {
        Ok(self.strays()?.iter().filter(|&&is_stray| is_stray).count())
    }
}
