//! The best views as one, in which a model labels new rows.

use ndarray::{Array1, Array2};
use preprocess::{Stage, Transform};
use training::{Context, Result, Rows};

use super::ranking::Entry;

/// Rows in the view that was chosen for them.
pub struct Viewed {
    /// The names of the views that it joins.
    pub name: String,
    /// From the data's columns to the view's.
    pub transform: Transform,
    /// The rows.
    pub points: Array2<f32>,
}

impl Viewed {
    /// `points` as they are.
    pub fn raw(points: Array2<f32>) -> Self {
        Self { name: "raw".into(), transform: Transform::identity(points.ncols()), points }
    }

    /// The views side by side, each with a variance in proportion to its weight.
    pub(crate) fn join(best: &[Entry], x: &dyn Rows, context: &Context) -> Result<Self> {
        training::stage!("join views");
        let chain = |entry: &Entry| {
            let scale = Stage::Scale(Array1::from_elem(entry.points.ncols(), entry.factor()));
            [entry.view.transform.stages(), &[scale]].concat()
        };
        let stages = vec![Stage::Join(best.iter().map(chain).collect())];
        let transform = Transform::from_stages(x.column_count(), stages)?;
        let names: Vec<&str> = best.iter().map(|entry| entry.view.name).collect();
        Ok(Self { name: names.join(" + "), points: transform.apply_with(x, context)?, transform })
    }
}
