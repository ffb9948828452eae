//! What a model learnt, and what it makes of some data, as the panels of one HTML page.

mod classes;
mod columns;
mod explain;
#[cfg(feature = "images")]
mod images;
mod levels;
mod map;
mod model;
mod pictures;
mod samples;

use report::Insight;
use training::{Context, Fields, Warning};

pub use self::pictures::Pictures;
use crate::data::samples::Data;
use crate::error::{About, Result};
use crate::pipeline::Pipeline;
use crate::write::target::{Content, Target};

/// A page that needs no other file and no network.
#[derive(Clone, Debug)]
pub struct Report {
    insight: Insight,
    /// One for each image that was skipped.
    pub warnings: Vec<Warning>,
}

impl Pipeline {
    /// What made the model, and its weights. With `data` it says what each cluster or class is,
    /// maps the samples and lists the outliers; with labels, also the mistakes.
    pub fn report(
        &self,
        data: Option<&Data>,
        pictures: Pictures,
        context: &Context,
    ) -> Result<Report> {
        let name = data.map_or_else(|| self.name(), |data| data.name().into());
        self.draw(data, pictures, context).about(name)
    }

    fn draw(&self, data: Option<&Data>, pictures: Pictures, context: &Context) -> Result<Report> {
        let (mut insight, mut warnings) = (model::overview(self), Vec::new());
        let weights = model::leading_weights(self)?;
        let shape = pictures.shape(self, &weights, data)?;
        match data {
            #[cfg(feature = "images")]
            Some(data) if self.scores_pixels() => {
                warnings = images::add_overlays(
                    &self.pixel_scorer(data, context)?,
                    &mut insight,
                    context,
                )?;
            }
            Some(data) => {
                let prediction = self.predict(data, context)?;
                samples::add_answers(&prediction, shape, &mut insight)?;
                warnings = prediction.warnings();
            }
            None => {}
        }
        insight.panels.extend(shape.map(|shape| model::weights_panel(self, &weights, shape)));
        Ok(Report { insight, warnings })
    }
}

impl Report {
    /// The figures at the head of the page.
    pub fn figures(&self) -> &Fields {
        &self.insight.figures
    }

    /// The number of its charts, tables and galleries.
    pub fn panels(&self) -> usize {
        self.insight.panels.len()
    }

    /// Writes it whole or not at all. It replaces only an earlier report, unless the target says otherwise.
    pub fn save(&self, target: impl Into<Target>) -> Result<()> {
        let write =
            |out: &mut dyn std::io::Write| out.write_all(report::page(&self.insight)?.as_bytes());
        Ok(dataio::write_whole(target.into().checked(Content::Page)?, write)?)
    }
}
