//! What a pipeline learns from, or answers for.

use std::path::{Path, PathBuf};

use dataio::{Labels, Layout, Levels, RowIds, Schema};
use ndarray::{ArrayBase, ArrayView2, Ix2, ViewRepr};
use tables::Kind;
use training::{Rows, Warning};

use crate::error::{Result, refuse};
#[cfg(feature = "images")]
use crate::images::set::ImageSet;

/// Rows or images, with their labels and ids if they have any.
///
/// [`Trainer::read`](crate::Trainer::read) and [`Pipeline::read`](crate::Pipeline::read) give the
/// data of files. The constructors here take data that is in memory, and do not copy it.
pub struct Data<'a> {
    pub(crate) samples: Samples<'a>,
    /// A sample without a class has the empty label.
    pub(crate) labels: Option<Labels>,
    pub(crate) ids: Option<RowIds>,
    /// One for each sample, which describes it.
    pub(crate) texts: Option<Levels>,
    pub(crate) weights: Option<Vec<f32>>,
    pub(crate) schema: Schema,
    /// Only a table has these: the texts of each column that holds codes for them.
    pub(crate) levels: Option<Vec<Option<Levels>>>,
    /// The kinds that the user gave to columns.
    pub(crate) kinds: Vec<Option<Kind>>,
    /// Unlabelled rows, or for a pixel model the images without the object.
    pub(crate) extra: Option<Box<Data<'a>>>,
    pub(crate) origin: Origin,
}

pub(crate) enum Samples<'a> {
    /// Less the offsets of the schema.
    Rows(Box<dyn Rows + 'a>),
    Doubles {
        // An `ArrayView2`, spelt so that its lifetime can shrink.
        values: ArrayBase<ViewRepr<&'a f64>, Ix2, f64>,
        may_copy: bool,
    },
    #[cfg(feature = "images")]
    Images(ImageSet<'a>),
}

/// What reading found out. Data from memory has none of it.
#[derive(Default)]
pub(crate) struct Origin {
    /// The data, as messages name it.
    pub name: String,
    /// The files of rows and labels, or the folder or list of images.
    pub files: Vec<PathBuf>,
    /// The file of the rows, if one holds them all.
    pub only_file: Option<PathBuf>,
    pub layout: Option<Layout>,
    /// The number from 1 that each column has in its file, unless that is its own.
    pub column_numbers: Option<Vec<usize>>,
    /// The column of its own files that the texts come from.
    pub text_column: Option<String>,
    pub warnings: Vec<Warning>,
    pub seconds: f64,
}

impl<'a> Data<'a> {
    /// An `ndarray` matrix of `f32`, [`SparseRows`](crate::SparseRows), or a source of your own.
    pub fn of_rows(rows: impl Rows + 'a) -> Self {
        Self::new(Schema::new(rows.column_count()), Samples::Rows(Box::new(rows)))
    }

    /// A matrix of `f64`, whose large offsets are taken off before it is rounded. With `may_copy`
    /// a fit keeps the rounded rows if memory allows; otherwise each pass rounds them again.
    pub fn of_f64(values: ArrayView2<'a, f64>, may_copy: bool) -> Self {
        Self::new(Schema::new(values.ncols()), Samples::Doubles { values, may_copy })
    }

    pub(crate) fn new(schema: Schema, samples: Samples<'a>) -> Self {
        Self {
            samples,
            labels: None,
            ids: None,
            texts: None,
            weights: None,
            schema,
            levels: None,
            kinds: Vec::new(),
            extra: None,
            origin: Origin::default(),
        }
    }

    /// Gives each sample its true class. One with the empty label has none.
    pub fn with_labels(self, labels: impl Into<Option<Labels>>) -> Self {
        Self { labels: labels.into(), ..self }
    }

    /// Names the samples, for tables and reports.
    pub fn with_ids(self, ids: impl Into<Option<RowIds>>) -> Self {
        Self { ids: ids.into(), ..self }
    }

    /// Gives each sample a text, which may be empty. Texts name the clusters, and are no features.
    pub fn with_texts(self, texts: impl Into<Option<Levels>>) -> Self {
        Self { texts: texts.into(), ..self }
    }

    /// Names the columns, for warnings, reports and the files that the model reads later.
    pub fn with_column_names(mut self, names: impl Into<Option<Vec<String>>>) -> Self {
        self.schema.names = names.into();
        self
    }

    /// Makes it a table, in which NaN is a blank. Each column has a name and, if it is of text,
    /// [`Levels`]; its cells then hold their numbers among those.
    pub fn as_table(mut self, columns: impl IntoIterator<Item = (String, Option<Levels>)>) -> Self {
        let (names, levels): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        self.schema.text_columns = (0..levels.len()).filter(|&at| levels[at].is_some()).collect();
        Self { levels: Some(levels), ..self.with_column_names(names) }
    }

    /// Overrules what a fit would find each column of a table to be. Only columns of text can be
    /// categories or free text.
    pub fn with_kinds(self, kinds: Vec<Option<Kind>>) -> Self {
        Self { kinds, ..self }
    }

    /// Lets each row count as so many rows. Only k-metrics takes weights.
    pub fn with_weights(self, weights: impl Into<Option<Vec<f32>>>) -> Self {
        Self { weights: weights.into(), ..self }
    }

    /// Adds rows without labels, for a semi-supervised method.
    pub fn with_unlabelled(self, rows: impl Into<Option<Data<'a>>>) -> Self {
        Self { extra: rows.into().map(Box::new), ..self }
    }

    /// The number of rows or images.
    pub fn count(&self) -> usize {
        match &self.samples {
            Samples::Rows(rows) => rows.row_count(),
            Samples::Doubles { values, .. } => values.nrows(),
            #[cfg(feature = "images")]
            Samples::Images(images) => images.paths.len(),
        }
    }

    /// Whether the samples are images.
    pub fn has_images(&self) -> bool {
        !matches!(self.samples, Samples::Rows(_) | Samples::Doubles { .. })
    }

    /// The true classes.
    pub fn labels(&self) -> Option<&Labels> {
        self.labels.as_ref()
    }

    /// The names of the samples. Those of images are their paths.
    pub fn ids(&self) -> Option<&RowIds> {
        self.ids.as_ref()
    }

    /// The ways in which a file may not have been read as it was meant.
    pub fn warnings(&self) -> impl Iterator<Item = &Warning> {
        self.and_extra().flat_map(|data| &data.origin.warnings)
    }

    /// The seconds that reading took.
    pub fn read_seconds(&self) -> f64 {
        self.and_extra().map(|data| data.origin.seconds).sum()
    }

    /// Every file that it is read from, and that no output may replace.
    pub fn files(&self) -> Vec<&Path> {
        let mut files = Vec::new();
        for data in self.and_extra() {
            files.extend(data.origin.files.iter().map(PathBuf::as_path));
            #[cfg(feature = "images")]
            if let Samples::Images(images) = &data.samples {
                files.extend(images.paths.iter().chain(&images.masks).map(PathBuf::as_path));
            }
        }
        files
    }

    /// Whether it says, or seems to say, what classes its samples have.
    pub(crate) fn has_classes(&self) -> bool {
        #[cfg(feature = "images")]
        if let Samples::Images(images) = &self.samples {
            return self.labels.is_some() || !images.truth.classes().is_empty();
        }
        self.labels.is_some()
    }

    #[cfg(feature = "images")]
    pub(crate) fn images(&self) -> Result<&ImageSet<'a>> {
        let Samples::Images(images) = &self.samples else {
            refuse!("these are rows, but images are needed");
        };
        Ok(images)
    }

    pub(crate) fn and_extra(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |data| data.extra.as_deref())
    }

    pub(crate) fn name(&self) -> &str {
        &self.origin.name
    }

    /// Fails unless the labels, ids and names fit the samples.
    pub(crate) fn check_counts(&self) -> Result<()> {
        let (rows, width) = (self.count(), self.schema.width);
        for (what, given, needed, of) in [
            ("labels", self.labels.as_ref().map(|labels| labels.ids().len()), rows, "rows"),
            ("ids", self.ids.as_ref().map(|ids| ids.iter().count()), rows, "rows"),
            ("texts", self.texts.as_ref().map(Levels::len), rows, "rows"),
            ("weights", self.weights.as_ref().map(Vec::len), rows, "rows"),
            ("column names", self.schema.names.as_ref().map(Vec::len), width, "columns"),
        ] {
            if let Some(given) = given.filter(|&given| given != needed) {
                refuse!("{what} number {given}, but there are {needed} {of}");
            }
        }
        Ok(())
    }
}

impl std::fmt::Debug for Data<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut entries = f.debug_struct("Data");
        entries.field("name", &self.name()).field("count", &self.count()).finish_non_exhaustive()
    }
}
