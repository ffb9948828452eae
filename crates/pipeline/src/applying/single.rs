//! The whole pipeline as one formula, which labels a single row in microseconds.

use training::formula::{Answers, Formula};

use crate::Pipeline;

/// A lead of this share of the best score is more than the rounding of any path.
const CLEAR_LEAD: f64 = 1e-3;

impl Pipeline {
    /// It is made when it is first needed. A model of images has none.
    pub(crate) fn formula(&self) -> Option<&(Formula, Answers)> {
        let make = || {
            let (mut formula, row) = Formula::of(self.transform.columns());
            let prepared = self.transform.formula(&mut formula, row);
            let answers = self.model.answers(&mut formula, prepared)?;
            Some((formula, answers))
        };
        self.formula.get_or_init(make).as_ref().filter(|_| self.images.is_none())
    }

    /// The label that [`predict`](Self::predict) gives `row`. A near tie, and a row that has values
    /// which are not finite or the wrong width, are left to that.
    pub fn label_of(&self, row: &[f32]) -> Option<usize> {
        let is_sound =
            row.len() == self.transform.columns() && row.iter().all(|value| value.is_finite());
        let (formula, Answers::Labels { scores, .. }) = self.formula().filter(|_| is_sound)? else {
            return None;
        };
        let scores = formula.evaluate(row, *scores);
        let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
        let bound = scores[best] - CLEAR_LEAD * scores[best].abs().max(1.0);
        (scores.iter().filter(|&&score| score < bound).count() + 1 == scores.len()).then_some(best)
    }
}
