//! The first stage of a fit on rows: whether they are a table, and how its columns are coded.

use std::sync::Arc;

use dataio::Schema;
use health::DataProfile;
use tables::{Coder, Found, Kind, Number, Table};
use training::{Context, Field, Pass, Role, Rows, Subset, Tables, Warning};

use super::partly_labelled::PartlyLabelled;
use super::trainer::Trainer;
use crate::data::samples::Data;
use crate::error::Result;
use crate::features::Features;
use crate::featurizer::Featurizer;

/// More columns of numbers than this, unless they are a table, are pixels, genes or an embedding.
pub const MOST_NAMED_COLUMNS: usize = 256;
/// Among more columns than this, unless they are a table, no one means much alone.
pub const FEW_COLUMNS: usize = 24;

/// A featurizer, with the rows that it makes of the training data.
pub struct Featurized<'a> {
    pub featurizer: Featurizer,
    pub schema: Schema,
    pub features: Features<'a>,
    /// What the columns of those rows are, if the model is to treat them as a table.
    pub fields: Option<Vec<Field>>,
    pub warnings: Vec<Warning>,
}

/// A job that began before format version 3 `is_former`: it goes on with the rows as they are.
pub fn featurize<'a>(
    trainer: &Trainer,
    data: &'a Data,
    partly: Option<&PartlyLabelled>,
    is_former: bool,
    context: &Context,
) -> Result<Featurized<'a>> {
    if let Some(earlier) = &trainer.init {
        let (featurizer, schema) = (earlier.featurizer.clone(), data.schema_like(&earlier.schema));
        let cells = data.rows_to_fit(&schema, context)?;
        let mut features = featurizer.of_cells(cells, data, &schema, earlier.overlooks_blanks())?;
        let warnings = std::mem::take(&mut features.warnings);
        let features =
            if featurizer.coder().is_some() { held(features, context)? } else { features };
        let fields = earlier.is_of_fields().then(|| earlier.fields());
        return Ok(Featurized { featurizer, schema, features, fields, warnings });
    }
    let (schema, preprocessing) = (data.own_schema(!is_former), trainer.preprocessing()?);
    let is_open = trainer.takes_tables()? && !is_former;
    if is_open && trainer.method.role == Role::Clusterer {
        return for_clusters(data, schema, preprocessing.impute, context);
    }
    let cells = data.rows_to_fit(&schema, context)?;
    // Numbers alone are left to a user who says how to prepare them.
    let may_be_table = is_open
        && preprocessing.steps().is_empty()
        && (trainer.method.tables)(&trainer.given)? != Tables::IfNeeded;
    // Labels spread along the rows' own geometry, unless their units leave them none.
    let spreads_labels = trainer.method.is_semi_supervised
        && (data.extra.is_some() || partly.and_then(PartlyLabelled::to_learn_from).is_some());
    let looks_like_table = |rows: &dyn Rows| -> Result<bool> {
        Ok(match (may_be_table, spreads_labels) {
            (false, _) => false,
            (true, true) => DataProfile::of(rows)?.has_mixed_units(),
            (true, false) => DataProfile::of(&*labelled(rows, partly))?.is_table(),
        })
    };

    if !is_open || data.levels.is_none() {
        let fields = looks_like_table(&*cells)?.then(|| vec![Field::Numbers(1); schema.width]);
        let (featurizer, overlooks) =
            (Featurizer::Identity, fields.is_some() && !preprocessing.impute);
        let features = featurizer.of_cells(cells, data, &schema, overlooks)?;
        return Ok(Featurized { featurizer, schema, features, fields, warnings: Vec::new() });
    }

    let labels = partly.map(|partly| &partly.labels).or(data.labels());
    let Found { coder, left_out, has_blanks, notes, warnings, .. } = {
        let rows = labelled(&*cells, partly);
        let (table, labels) = (data.table(&*rows, &schema)?, labels.map(|labels| labels.ids()));
        context.install(|| Coder::fit(&table, labels, &data.kinds))?
    };
    notes.iter().for_each(|note| tracing::info!("{note}"));
    let (schema, cells) = match left_out[..] {
        [] => (schema, cells),
        _ => {
            let schema = schema.without_columns(&left_out);
            let cells = data.rows_to_fit(&schema, context)?;
            (schema, cells)
        }
    };
    let is_narrow = schema.width <= MOST_NAMED_COLUMNS;
    let is_table = !coder.is_numeric()
        || has_blanks && is_narrow && !preprocessing.impute
        || looks_like_table(&*cells)?;
    let needs_coding = !coder.is_numeric() || has_blanks || partly.is_some();
    let fields = is_table.then(|| coder.fields());
    let featurizer = match is_table || is_narrow || needs_coding {
        false => Featurizer::Identity,
        true if is_table || preprocessing.impute => Featurizer::Table(Arc::new(coder)),
        true => Featurizer::Table(Arc::new(coder.filling())),
    };
    let features = match needs_coding {
        true => held(featurizer.of_cells(cells, data, &schema, false)?, context)?,
        false if left_out.is_empty() => Features::of_rows(cells),
        false => held(Features::of_rows(cells), context)?,
    };
    Ok(Featurized { featurizer, schema, features, fields, warnings })
}

/// Numbers in which nothing is amiss stay as they are, since the seeding's views bring them to one scale.
fn for_clusters<'a>(
    data: &'a Data,
    mut schema: Schema,
    imputes: bool,
    context: &Context,
) -> Result<Featurized<'a>> {
    let (mut cells, mut featurizer) = (data.rows_to_fit(&schema, context)?, Featurizer::Identity);
    let is_narrow = schema.width <= MOST_NAMED_COLUMNS;
    if data.levels.is_some()
        || is_narrow && DataProfile::of(&*cells)?.holds_any(&Number::NINES[1..])
    {
        // A bare matrix has no names by which a column could be kept, so all are.
        let numbered = Vec::from_iter((1..=schema.width).map(|at| format!("column {at}")));
        let (table, numbers) =
            (data.table(&*cells, &schema)?, vec![Some(Kind::Number); schema.width]);
        let (names, kinds) = match data.levels {
            Some(_) => (table.names, &data.kinds),
            None => (&numbered[..], &numbers),
        };
        let found = context.install(|| Coder::fit(&Table { names, ..table }, None, kinds))?;
        let Found { coder, left_out, has_blanks, notes, .. } = found.for_clusters(names, imputes);
        notes.iter().for_each(|note| tracing::info!("{note}"));
        if has_blanks || !coder.is_numeric() || !left_out.is_empty() {
            (featurizer, schema) =
                (Featurizer::Table(Arc::new(coder)), schema.without_columns(&left_out));
            cells = data.rows_to_fit(&schema, context)?;
        }
    }
    let mut features =
        featurizer.of_cells(cells, data, &schema, featurizer.coder().is_some() && !imputes)?;
    if featurizer.coder().is_some() {
        features = held(features, context)?;
    }
    let fields = featurizer.coder().filter(|coder| !coder.is_numeric()).map(Coder::fields);
    Ok(Featurized { featurizer, schema, features, fields, warnings: Vec::new() })
}

/// Those of `rows` that have a class.
pub fn labelled<'a>(rows: &'a dyn Rows, partly: Option<&'a PartlyLabelled>) -> Box<dyn Rows + 'a> {
    match partly {
        Some(partly) => Box::new(Subset::with_missing(rows, &partly.rows)),
        None => Box::new(rows),
    }
}

/// Coding takes longer than a step of training does, so its rows are kept if they fit.
fn held<'a>(features: Features<'a>, context: &Context) -> Result<Features<'a>> {
    let (x, count) = (&*features.rows, features.rows.row_count());
    let head = count.min(256);
    let row_values = x.block(0..head)?.stored_values().len().div_ceil(head.max(1));
    let value_bytes = if x.is_sparse() { 8 } else { 4 };
    if !context.can_hold((count * row_values * value_bytes) as u64) {
        return Ok(features);
    }
    Ok(Features::of_rows(match x.is_sparse() {
        true => Box::new(x.block(0..count)?.into_sparse()),
        false => Box::new(context.install(|| Pass::over(x).within(context).collect())?),
    }))
}
