//! The table of answers, as CSV, as Parquet, or within a copy of an `.h5ad` input.

use dataio::{ExtraColumn, Labels};
use ndarray::{Array2, Axis, concatenate};
use training::{Warning, WarningKind};

use super::answers::AnswerFiles;
use super::target::Target;
use crate::error::Result;
use crate::predict::prediction::Prediction;

/// The last two are there only with a map.
const MEASURES: [&str; 4] = ["confidence", "novelty", "x", "y"];

impl Prediction<'_> {
    /// Says which columns it had to leave empty.
    pub(super) fn write_table(
        &self,
        target: &Target,
        files: &AnswerFiles,
        reasons: &[Labels],
    ) -> Result<Option<Warning>> {
        let (sure, ranks) = (self.confidences_if_any()?, self.novelty_ranks()?);
        let measures =
            sure.iter().zip(ranks).map(|(sure, ranks)| [sure.probability, ranks.novelty]);
        let mut measures = Array2::from(Vec::from_iter(measures));
        let places = files.map.then(|| self.places()).transpose()?;

        let names = self.pipeline.is_named_by_texts().then(|| self.named_labels()).transpose()?;
        let mut extra =
            Vec::from_iter(names.iter().map(|own| ("name".into(), ExtraColumn::Labels(own))));
        if files.strays {
            extra.push(("stray".into(), ExtraColumn::Flags(self.strays()?)));
        }
        for (stem, columns) in [("level", self.levels()?), ("reason", reasons)] {
            let numbered = (1..).map(|number| format!("{stem}_{number}"));
            extra.extend(numbered.zip(columns.iter().map(ExtraColumn::Labels)));
        }
        let mut extra = Vec::from_iter(extra.iter().map(|(name, column)| (name.as_str(), *column)));

        if let Some(original) = target.original(self.data)? {
            extra.insert(0, ("label", ExtraColumn::Labels(self.labels())));
            let measures = Vec::from_iter(MEASURES.into_iter().zip(measures.columns()));
            original.write_with(
                target.path(),
                &extra,
                &measures,
                places.as_ref().map(|places| places.view()),
            )?;
        } else {
            if let Some(places) = places {
                measures = concatenate![Axis(1), measures, places];
            }
            let measures = (&MEASURES.map(String::from)[..measures.ncols()], &measures as _);
            dataio::write_table(target.path(), self.data.ids(), self.labels(), measures, &extra)?;
        }
        Ok(self.table_gaps())
    }

    fn table_gaps(&self) -> Option<Warning> {
        let pipeline = &self.pipeline;
        let gaps = match (
            pipeline.has_probabilities() || !pipeline.gives_labels(),
            pipeline.has_novelty(),
        ) {
            (true, true) => return None,
            (true, false) => "novelty",
            (false, true) => "confidence",
            (false, false) => "confidence or novelty",
        };
        let message = format!(
            "the model has no {gaps}, which the table gives as NaN; one of format version 1 gains them when it is trained again"
        );
        Some(Warning::new(WarningKind::IncompleteOutput, message))
    }
}
