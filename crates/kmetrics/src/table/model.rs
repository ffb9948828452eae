//! The trained metrics of a table.

use classify::calibration;
use ndarray::{Array1, Array2};
use tensor::{Contiguous, vectorize};
use training::formula::{Answers, Formula, Term};
use training::{
    Context, Field, Fields, History, Model, Output, Pass, Result, Rows, check, text_fields,
};

use super::layout::Layout;
use super::metrics::{Metrics, Scorer, Shape};
use super::repeats::Repeats;
use crate::Chosen;

#[derive(Clone, Debug, PartialEq)]
pub struct TableModel {
    pub layout: Layout,
    pub chosen: Chosen,
    pub classes: usize,
    pub members: Vec<Metrics>,
    /// The factor from the members' mean logits to the scores.
    pub inverse_temperature: f32,
    pub repeats: Option<Repeats>,
    /// Classes × slots: the weight of the rows in each, which an update must not forget. It is 0 for
    /// a class of too few rows to summarise.
    pub tallies: Array2<f32>,
    pub importance: Array1<f64>,
    pub history: History,
    /// The unlabelled rows that training was given.
    pub unused_rows: usize,
}

training::stored_by_field!(
    TableModel {
        layout,
        chosen,
        classes,
        members,
        inverse_temperature,
        repeats,
        tallies,
        importance,
        history,
        unused_rows
    }
    .checked()
);

impl TableModel {
    pub fn shape(&self) -> Shape {
        Shape { classes: self.classes, k: self.chosen.k, dim: self.chosen.dim }
    }

    fn checked(self) -> Result<Self> {
        let Self { layout, chosen, classes, members, tallies, importance, .. } = &self;
        let is_sound = *classes >= 2
            && tallies.dim() == (*classes, layout.slots)
            && tallies.iter().all(|tally| (0.0..=f32::MAX).contains(tally))
            && [chosen.k, chosen.dim].iter().all(|count| (1..=4096).contains(count))
            && members.len() == chosen.restarts.max(1)
            && members.iter().all(|member| member.fit_together(layout, self.shape()))
            && (f32::MIN_POSITIVE..=f32::MAX).contains(&self.inverse_temperature)
            && self.repeats.iter().all(|repeats| repeats.is_valid(*classes))
            && importance.len() == layout.fields.len();
        check::parts(is_sound && chosen.restarts > 0, "k-metrics")?;
        Ok(self)
    }

    /// Rows × classes of calibrated logits, for rows that are `placed` already.
    pub fn scores(&self, placed: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let factor = self.inverse_temperature / self.members.len() as f32;
        Pass::over(placed).within(context).map(self.classes, |tile, mut out| {
            let mut scorer = Scorer::new(&self.layout, self.shape());
            let row = |at: usize| self.layout.split(tile.block.stored_row(at));
            let out = out.contiguous_mut();
            vectorize!(|| {
                for metrics in &self.members {
                    for (at, logits) in out.chunks_exact_mut(self.classes).enumerate() {
                        scorer.load(metrics, row(at));
                        scorer.add_logits(factor, logits);
                    }
                }
            });
            if let Some(repeats) = &self.repeats {
                let rows = out.chunks_exact_mut(self.classes).enumerate();
                rows.for_each(|(at, logits)| repeats.adjust(row(at).places, logits));
            }
            Ok(())
        })
    }
}

impl Model for TableModel {
    fn columns(&self) -> usize {
        self.layout.width()
    }

    fn label_count(&self) -> usize {
        self.classes
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let scores = || context.install(|| self.scores(&self.layout.view(x)?, context));
        match output {
            Output::Scores | Output::Features => scores(),
            Output::Probabilities => calibration::probabilities(scores()?, 1.0),
            _ => Err(output.missing()),
        }
    }

    fn answers(&self, formula: &mut Formula, x: Term) -> Option<Answers> {
        (self.layout.terms == 0).then(|| {
            let scores = self.formula(formula, x);
            formula.by_scores(scores, 1.0)
        })
    }

    fn fields(&self) -> Option<&[Field]> {
        Some(&self.layout.fields)
    }

    fn importance(&self) -> Option<&[f64]> {
        self.importance.as_slice()
    }

    fn histories(&self) -> Vec<&History> {
        vec![&self.history]
    }

    fn objective(&self) -> &'static str {
        "cross-entropy"
    }

    fn summary(&self) -> Fields {
        let repeats = if self.repeats.is_some() { ", counts of repeated rows" } else { "" };
        text_fields(&[("own_preprocessing", &format!("a curve for each column{repeats}"))])
    }
}
