//! A fit on rows: the check of the data, the preprocessing, and then the method.

use dataio::Labels;
use preprocess::{Expansion, Stage, Transformed};
use serde_json::Value;
use training::{
    Context, Declaration, Examples, Field, Fields, Held, Pass, Role, RowGraph, Rows, Settings,
    Slice, Stack, Tables, Warning, WarningKind, spelling,
};

use super::check::{Checked, check};
use super::trainer::Trainer;
use super::warm_start::{continued, renumber};
use crate::error::{Result, refuse};
use crate::methods::method::{Fitted, Job};
use crate::methods::preprocessing::with_first;
use crate::pipeline::Pipeline;

/// What a model learns from.
#[derive(Clone, Copy)]
pub struct TrainingSet<'a> {
    pub rows: &'a dyn Rows,
    pub labels: Option<&'a Labels>,
    pub unlabelled: Option<&'a dyn Rows>,
    pub weights: Option<&'a [f32]>,
    /// What the columns are, if the rows are to be treated as a table.
    pub fields: Option<&'a [Field]>,
    /// Whether a coder has left out its ids and its copies of the labels.
    pub is_coded: bool,
    /// The names of the columns, and their numbers in the file, for warnings.
    pub names: Option<&'a [String]>,
    pub numbers: Option<&'a [usize]>,
}

impl<'a> TrainingSet<'a> {
    pub fn of(rows: &'a dyn Rows) -> Self {
        Self {
            rows,
            labels: None,
            unlabelled: None,
            weights: None,
            fields: None,
            is_coded: false,
            names: None,
            numbers: None,
        }
    }

    /// The labels, if the method learns from them.
    pub fn classes(&self, trainer: &Trainer) -> Option<&'a Labels> {
        self.labels.filter(|_| trainer.method.role == Role::Classifier)
    }
}

pub struct Trained {
    pub pipeline: Pipeline,
    pub warnings: Vec<Warning>,
    /// For a map.
    pub graph: Option<RowGraph>,
}

pub fn fit_rows(trainer: &Trainer, set: TrainingSet, context: &Context) -> Result<Trained> {
    let init = trainer.init.as_ref();
    let continued = init.map(|earlier| continued(earlier, trainer)).transpose()?;
    let trainer = continued.as_ref().unwrap_or(trainer);
    let (method, labels) = (trainer.method, set.classes(trainer));
    let Some(fit) = method.fit else { refuse!("{} takes images, not rows", method.name) };
    let renumbered = init.zip(labels).map(|(earlier, new)| renumber(earlier, new)).transpose()?;
    let labels = renumbered.as_ref().or(labels);
    if let Some(labels) = labels {
        let known = init.map_or(0, |earlier| earlier.names.len());
        classify::by_class::classes_after(known, set.rows, labels.ids())?;
    }

    let preprocessing = trainer.preprocessing()?;
    // The seeding's views weigh the columns.
    let has_views =
        method.role == Role::Clusterer && (method.tables)(&trainer.given)? == Tables::Expanded;
    let all = Stack::new([Some(set.rows), set.unlabelled].into_iter().flatten().collect())?;
    let is_standardized = preprocessing.standardize || set.fields.is_some() || has_views;
    let Checked { narrowing, bound, warnings: of_data } =
        check(set, &all, init.map(|earlier| &earlier.transform), is_standardized, context)?;
    let is_native = match init {
        Some(earlier) => earlier.model().fields().is_some(),
        None => {
            set.unlabelled.is_none()
                && preprocessing.steps().is_empty()
                && (method.tables)(&trainer.given)? == Tables::Native
        }
    };
    let transform = match init {
        Some(earlier) => with_first(&earlier.transform, bound.as_slice())?,
        None => context.once(|context| {
            let expanded = set.fields.filter(|_| !is_native);
            let expansion = expanded.map(|fields| Expansion::fit(&all, fields, context));
            let first = expansion.transpose()?.map(Stage::Expand).or(bound.clone());
            preprocessing.fit(&all, &[narrowing.as_slice(), first.as_slice()].concat(), context)
        })?,
    };

    let Fitted { model, mut settings, tuning, warnings: of_method, graph } = {
        let narrows = preprocessing.pca.is_some();
        let prepare = |rows| prepared(transform.view(rows, context)?, narrows, trainer, context);
        let (rows, unlabelled) = (prepare(set.rows)?, set.unlabelled.map(prepare).transpose()?);
        fit(Job {
            settings: &trainer.given,
            examples: Examples {
                rows: &*rows,
                labels: labels.map(Labels::ids),
                unlabelled: unlabelled.as_deref(),
                weights: set.weights,
                fields: set.fields.filter(|_| is_native),
                keeps_graph: trainer.draws_map,
            },
            earlier: init.map(Pipeline::model),
            tunes: trainer.tunes,
            context,
        })?
    };

    let mut warnings = [of_data, of_method].concat();
    for departure in departures(trainer, &settings)? {
        if warnings.iter().all(|said| said.kind != departure.kind) {
            warnings.push(departure);
        }
    }
    if tuning.get("candidates").is_some_and(|count| count == 1) {
        let idle = "--tune had nothing to search, since all that it varies was given";
        warnings.push(Warning::setting("tune", idle));
    }
    if model.reached_its_cap() {
        let cap = "training reached its cap of epochs before it settled; --epochs raises the cap";
        warnings.push(Warning::new(WarningKind::EpochCap, cap));
    }
    let seed = settings.shift_remove_entry("seed");
    settings.extend(preprocessing.to_fields().into_iter().chain(seed));
    let numbers = || (0..model.label_count()).map(|label| label.to_string()).collect();
    let names = labels.map_or_else(numbers, |labels| labels.names().to_vec());
    let pipeline = Pipeline { tuning, ..Pipeline::new(method, transform, model, names, settings) };
    Ok(Trained { pipeline, warnings, graph })
}

/// Rows that PCA `narrows` are worth keeping; the other steps cost less to repeat than a copy does to hold.
fn prepared<'a>(
    view: Transformed<'a>,
    narrows: bool,
    trainer: &Trainer,
    context: &Context,
) -> Result<Box<dyn Rows + 'a>> {
    let busy = trainer.busy_rows(view.row_count(), context);
    if narrows && context.can_hold(4 * busy.len() as u64 * view.column_count() as u64) {
        let copy = context
            .install(|| Pass::over(&Slice::new(&view, busy.clone())).within(context).collect())?;
        return Ok(Box::new(Held::new(view, busy.start, copy)));
    }
    Ok(Box::new(view))
}

/// A warning for each number that was given, but with which the model was not fitted.
fn departures(trainer: &Trainer, used: &Fields) -> Result<Vec<Warning>> {
    let asked = trainer.complete()?;
    let departure = |(setting, _): (Declaration, Value)| {
        let asked = trainer.given.get(setting.name).and(asked.get(setting.name))?.as_number()?;
        let used = used.get(setting.name)?;
        let all_used = used.as_array().map_or(std::slice::from_ref(used), Vec::as_slice);
        all_used.iter().any(|used| used.as_f64() != asked.as_f64()).then(|| {
            let (flag, used) = (setting.flag(), spelling(used));
            let message =
                format!("{flag} {asked} could not be kept to on this data; {used} was used");
            Warning::setting(setting.name, message)
        })
    };
    Ok((trainer.method.declarations)().into_iter().filter_map(departure).collect())
}
