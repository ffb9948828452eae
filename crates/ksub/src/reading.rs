//! Reads data for a fit, or for a fitted pipeline.

use dataio::ReadOptions;
use training::{Context, Role, Tables};

use crate::data::input::Input;
use crate::data::read::{for_tables, options, read_rows};
use crate::data::samples::Data;
use crate::error::{Result, refuse};
use crate::fit::trainer::Trainer;
#[cfg(feature = "images")]
use crate::images::read::{names_images, read_images};
#[cfg(feature = "images")]
use crate::methods::method::Samples;
use crate::pipeline::Pipeline;

impl Trainer {
    /// Whether the method takes categories, text and blanks.
    pub(crate) fn takes_tables(&self) -> Result<bool> {
        Ok((self.method.tables)(&self.given)? != Tables::Never)
    }

    /// Reads data to fit on. Rows beyond half the memory limit of `context` are streamed.
    pub fn read(&self, input: impl Into<Input>, context: &Context) -> Result<Data<'static>> {
        self.read_input(&input.into(), context)
    }

    fn read_input(&self, input: &Input, context: &Context) -> Result<Data<'static>> {
        let context = &if self.method.is_transductive { context.alone() } else { context.clone() };
        #[cfg(feature = "images")]
        if self.method.samples != Samples::Rows
            || self.method.role == Role::Clusterer && names_images(input)
        {
            return read_images(input, self.method.samples, context);
        }
        let imputes = self.preprocessing()?.impute || self.init.iter().any(Pipeline::imputes);
        let is_former = self.open_checkpoint()?.is_some_and(|checkpoint| checkpoint.is_former());
        let options = options(input, context)?.keep_missing(imputes);
        let options = options.find_offsets(!is_former).find_ids(!is_former);
        let options = match &self.init {
            Some(earlier) => earlier.reading(input, options)?,
            None if self.takes_tables()? && !is_former => {
                for_tables(input, options).allow_unlabelled(self.method.role == Role::Classifier)
            }
            None if input.kinds.is_empty() => options,
            None => refuse!(
                "{} takes numbers as they are; leave out --categorical, --numeric and --text",
                self.method.name
            ),
        };
        let data =
            read_rows(input, &options, Some(&|rows| self.busy_rows(rows, context)), context)?;
        let Some(unlabelled) = input.extra.clone() else { return Ok(data) };
        // These need not have the columns that the labelled rows leave out.
        let options = options.label_column(None).id_column(None).drop_columns([]);
        let options = options.text_columns([]).number_columns([]);
        let (input, options) =
            (Input::of_shards([unlabelled]), options.schema(data.schema.clone()));
        let unlabelled = read_rows(&input, &options, Some(&|rows| 0..rows), context)?;
        Ok(data.with_unlabelled(unlabelled))
    }
}

impl Pipeline {
    /// Reads data to apply it to: images, or the columns that it was trained on. Rows that can be
    /// streamed stay in their files.
    pub fn read(&self, input: impl Into<Input>, context: &Context) -> Result<Data<'static>> {
        self.read_input(&input.into(), context)
    }

    fn read_input(&self, input: &Input, context: &Context) -> Result<Data<'static>> {
        #[cfg(feature = "images")]
        if self.takes_images() {
            return read_images(input, self.method.samples, context);
        }
        let options = options(input, context)?.keep_missing(self.imputes());
        read_rows(input, &self.reading(input, options)?, None, context)
    }

    /// `options` for a file with its columns.
    fn reading(&self, input: &Input, options: ReadOptions) -> Result<ReadOptions> {
        if !input.kinds.is_empty() {
            refuse!(
                "the model knows what its columns are; leave out --categorical, --numeric and --text"
            );
        }
        let options = options.schema(self.schema.clone()).keep_text(self.takes_tables());
        Ok(options.allow_unlabelled(self.is_classifier()))
    }
}
