//! Writes a pipeline's answers: one line for each sample, in order.

use dataio::{Cells, ColumnKind, Labels, OutputFormat};
use naming::Marker;
use training::{Context, Output, Rows, Warning, WarningKind};

use super::contents::Matrix;
use super::target::{Content, Target};
use crate::data::samples::Data;
use crate::error::{Result, refuse};
use crate::pipeline::Pipeline;
use crate::predict::prediction::Prediction;

/// The files to write a [`Prediction`] to. Each one's extension picks its format.
#[derive(Clone, Debug, Default)]
pub struct AnswerFiles {
    /// Each sample's label (`-o`).
    pub labels: Option<Target>,
    /// Its id, label, confidence and novelty (`--table`).
    pub table: Option<Target>,
    /// How many of its [reasons](Prediction::reasons) that table gives (`--reasons`).
    pub reasons: usize,
    /// Whether that table says which samples are [strays](Prediction::strays) (`--strays`).
    pub strays: bool,
    /// Whether it gives their [places](Prediction::places) (`--map`).
    pub map: bool,
    /// The clusters' [markers](Prediction::markers) (`--markers`).
    pub markers: Option<Target>,
    /// A classifier's scores.
    pub scores: Option<Target>,
    /// Reconstruction errors.
    pub errors: Option<Target>,
    /// Probabilities.
    pub probabilities: Option<Target>,
}

impl AnswerFiles {
    /// For [`Target::check_all`]. `names` are the model's labels, if those are known yet.
    pub fn targets<'a>(&'a self, names: &'a [String]) -> [(Option<&'a Target>, Content<'a>); 6] {
        [
            (self.labels.as_ref(), Content::Labels(names)),
            (self.table.as_ref(), Content::Answers),
            (self.markers.as_ref(), Content::Markers),
            (self.scores.as_ref(), Content::Rows),
            (self.errors.as_ref(), Content::Rows),
            (self.probabilities.as_ref(), Content::Rows),
        ]
    }

    /// Refuses, before any work, what cannot be written of `data`.
    pub fn check_for(&self, data: &Data) -> Result<()> {
        self.table.iter().try_for_each(|table| table.original(data).map(drop))?;
        self.markers.iter().try_for_each(|_| data.check_has_columns())
    }

    /// The same for what `pipeline` cannot give.
    pub fn check_with(&self, pipeline: &Pipeline) -> Result<()> {
        if self.table.is_some() {
            pipeline.method.check_has_model()?;
        }
        if self.map {
            pipeline.atlas()?;
        }
        if self.strays {
            pipeline.check_gives(Output::Strays)?;
        }
        Ok(())
    }
}

/// What was written to a file of rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The rows.
    pub rows: usize,
    /// The columns.
    pub columns: usize,
    /// What had to be skipped, left out or changed.
    pub warnings: Vec<Warning>,
}

impl Prediction<'_> {
    /// Writes each of `files` whole or not at all. All are checked before any is written.
    pub fn write(&self, files: &AnswerFiles) -> Result<Vec<Warning>> {
        let (pipeline, data) = (&*self.pipeline, self.data);
        Target::check_all(&files.targets(&pipeline.names), &data.files())?;
        if files.labels.is_some() && !pipeline.gives_labels() {
            refuse!(
                "one RBM gives no labels; ask for --errors or --table, or use `ksub transform` for its features"
            );
        }
        files.check_with(pipeline)?;
        files.check_for(data)?;
        let markers = files.markers.as_ref().map(|_| self.markers()).transpose()?;
        let reasons =
            files.table.as_ref().filter(|_| files.reasons > 0).map(|_| self.reasons(files.reasons));
        let reasons = reasons.transpose()?.unwrap_or_default();
        let (mut planned, classes) = (Vec::new(), Some(pipeline.label_names()));
        for (target, output, name, columns) in [
            (&files.scores, Output::Scores, "scores", classes),
            (&files.errors, Output::Errors, "errors", None),
            (&files.probabilities, Output::Probabilities, "probabilities", classes),
        ] {
            let Some(target) = target else { continue };
            let rows = self.output(output)?;
            let path = target.checked_for(&matrix(name, &rows, columns, None, data))?;
            planned.push((path, name, rows, columns));
        }
        for (path, name, rows, columns) in planned {
            let ids = data.ids().filter(|_| !data.has_images());
            dataio::write_results(path, (name, &rows), None, columns, ids)?;
        }
        let gaps = files
            .table
            .as_ref()
            .map(|table| self.write_table(table, files, &reasons))
            .transpose()?;
        if let Some((target, markers)) = files.markers.as_ref().zip(markers) {
            Self::write_markers(target, &markers)?;
        }
        files.labels.iter().try_for_each(|target| self.write_labels(target))?;
        Ok(Vec::from_iter(gaps.flatten()))
    }

    fn write_markers(target: &Target, markers: &[Marker]) -> Result<()> {
        let cells =
            |cell: &dyn Fn(&Marker) -> String| Cells::from_iter(markers.iter().map(cell).map(Some));
        let columns = [
            ("label", ColumnKind::Integer, cells(&|own| own.label.to_string())),
            ("column", ColumnKind::Text, cells(&|own| own.column.clone())),
            ("effect", ColumnKind::Float, cells(&|own| format!("{:?}", own.effect))),
            ("share_in", ColumnKind::Float, cells(&|own| format!("{:?}", own.share_in))),
            ("share_out", ColumnKind::Float, cells(&|own| format!("{:?}", own.share_out))),
        ];
        Ok(dataio::write_columns(target.path(), &columns)?)
    }

    fn write_labels(&self, target: &Target) -> Result<()> {
        #[cfg(feature = "images")]
        if let (Ok(images), OutputFormat::Csv) = (self.data.images(), target.format()?) {
            return Ok(imageio::write_path_labels(
                target.path(),
                &images.paths,
                self.labels().texts(),
            )?);
        }
        Ok(dataio::write_labels(target.path(), self.labels())?)
    }
}

impl Pipeline {
    /// Writes the [features](Output::Features) of `data`. Where the format has room, a row's
    /// `cluster` goes with them, or an image's path.
    pub fn write_features(
        &self,
        data: &Data,
        target: &Target,
        context: &Context,
    ) -> Result<Written> {
        Target::check_all(&[(Some(target), Content::Rows)], &data.files())?;
        let (features, nothing_kept) = (self.features(data, context)?, Vec::new());
        let rows = self.streamed_output(Output::Features, &features, &nothing_kept, context)?;
        let is_clustering = self.gives_labels() && !self.is_classifier();
        let labels = if data.has_images() {
            let paths = data.ids().into_iter().flat_map(|ids| ids.iter().map(String::from));
            Some(("paths", Labels::new(paths.collect(), (0..data.count()).collect())?))
        } else if is_clustering && target.format()?.holds_labels() {
            Some(("cluster", self.predict(data, context)?.best))
        } else {
            None
        };
        let labels = labels.as_ref().map(|(name, labels)| (*name, labels));
        let mut written = write_rows(target, ("features", &rows), labels, data)?;
        written.warnings.splice(..0, features.skipped.warnings());
        Ok(written)
    }
}

/// Writes `rows` that were made from `data`, with their `labels` where the format holds them.
pub(crate) fn write_rows(
    target: &Target,
    (name, rows): (&str, &dyn Rows),
    labels: Option<(&str, &Labels)>,
    data: &Data,
) -> Result<Written> {
    let path = target.checked_for(&matrix(name, rows, None, labels.map(|(name, _)| name), data))?;
    let ids = data.ids().filter(|_| !data.has_images());
    let format: OutputFormat = dataio::write_results(path, (name, rows), labels, None, ids)?;
    let warning = labels.filter(|_| !format.holds_labels()).map(|(name, _)| {
        let message = format!(
            "{}: this format holds one array, so `{name}` is left out; .h5 and .csv hold both",
            path.display()
        );
        Warning::new(WarningKind::IncompleteOutput, message)
    });
    Ok(Written {
        rows: rows.row_count(),
        columns: rows.column_count(),
        warnings: Vec::from_iter(warning),
    })
}

fn matrix<'a>(
    name: &'a str,
    rows: &'a dyn Rows,
    column_names: Option<&'a [String]>,
    labels: Option<&'a str>,
    data: &'a Data,
) -> Matrix<'a> {
    let beside = labels.into_iter().chain(data.ids().map(|ids| ids.heading())).collect();
    Matrix { name, rows, column_names, beside, inputs: (&data.origin.files, data.schema.width) }
}
