//! The preprocessing, and then the method.

use dataio::Labels;
use preprocess::{Stage, Transformed};
use training::{Context, Examples, Held, Pass, Rows, Settings, Slice, Stack};

use crate::methods::method::{Fit, Fitted};
use crate::methods::preprocessing::with_clamp;
use crate::{Error, FitRequest, Pipeline, Preprocessing, Result, TrainingSet};

/// The warning of a fit that its cap on epochs ended.
pub const REACHED_CAP: &str =
    "training reached its cap of epochs before it settled; --epochs raises the cap";

impl Pipeline {
    /// Fits the preprocessing, on all rows, and then the method.
    pub fn fit(request: &FitRequest, set: TrainingSet, context: &Context) -> Result<Self> {
        let init = request.init.as_ref();
        let continued = init.map(|earlier| earlier.continued_by(request)).transpose()?;
        let request = continued.as_ref().unwrap_or(request);
        let (method, labels) = (request.method, request.classes(set));
        let fit = method
            .fit
            .ok_or_else(|| Error::Unsupported(format!("{} takes images", method.name)))?;
        let renumbered =
            init.zip(labels).map(|(earlier, labels)| earlier.renumber(labels)).transpose()?;
        let labels = renumbered.as_ref().or(labels);
        if let Some(labels) = labels {
            classify::by_class::classes_after(
                init.map_or(0, |model| model.names.len()),
                set.rows,
                labels.ids(),
            )?;
        }
        let preprocessing = Preprocessing::from_fields(&request.given)?;
        let all = Stack::new([Some(set.rows), set.unlabelled].into_iter().flatten().collect())?;
        let health = set.check(preprocessing.standardize, context)?;
        let clamp = health.fences.map(Stage::from);
        let transform = match init {
            Some(earlier) => with_clamp(&earlier.transform, clamp)?,
            None => context.once(|context| preprocessing.fit(&all, clamp.clone(), context))?,
        };

        let Fitted { model, mut settings, tuning, mut warnings } = {
            let prepare =
                |rows| prepared(transform.view(rows, context)?, &preprocessing, request, context);
            let (rows, unlabelled) = (prepare(set.rows)?, set.unlabelled.map(prepare).transpose()?);
            fit(Fit {
                settings: &request.given,
                examples: Examples {
                    rows: &*rows,
                    labels: labels.map(Labels::ids),
                    unlabelled: unlabelled.as_deref(),
                    weights: set.weights,
                },
                earlier: init.map(Self::model),
                tunes: request.tune,
                context,
            })?
        };
        let is_said = |line: &String| {
            warnings
                .iter()
                .any(|said| line.split(' ').next().is_some_and(|flag| said.contains(flag)))
        };
        let departures: Vec<String> =
            request.departures(&settings)?.into_iter().filter(|line| !is_said(line)).collect();
        warnings.extend(departures);
        if tuning.get("candidates").is_some_and(|count| count == 1) {
            warnings
                .push("--tune had nothing to search, since all that it varies was given".into());
        }
        warnings.extend(model.reached_its_cap().then(|| REACHED_CAP.into()));
        let seed = settings.shift_remove_entry("seed");
        settings.extend(preprocessing.to_fields().into_iter().chain(seed));
        let numbers = || (0..model.label_count()).map(|label| label.to_string()).collect();
        let names = labels.map_or_else(numbers, |labels| labels.names().to_vec());
        Ok(Self {
            tuning,
            warnings,
            findings: health.warnings,
            ..Self::new(method, transform, model, names, settings)
        })
    }
}

/// Narrower rows are worth keeping; the other steps cost less to repeat than a copy does to hold.
fn prepared<'a>(
    view: Transformed<'a>,
    preprocessing: &Preprocessing,
    request: &FitRequest,
    context: &Context,
) -> Result<Box<dyn Rows + 'a>> {
    let busy = request.busy_rows(view.row_count(), context);
    if preprocessing.pca.is_some()
        && context.can_hold(4 * busy.len() as u64 * view.column_count() as u64)
    {
        let copy = context
            .install(|| Pass::over(&Slice::new(&view, busy.clone())).within(context).collect())?;
        return Ok(Box::new(Held::new(view, busy.start, copy)));
    }
    Ok(Box::new(view))
}
