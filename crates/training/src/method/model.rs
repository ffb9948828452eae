//! What every fitted model answers.

use std::any::Any;
use std::fmt::Debug;

use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::formula::{Answers, Formula, Term};
use crate::{Context, Error, Field, Fields, History, Result, RowGraph, Rows, Slice};

/// The values of a rows × labels result that are held at one time: 16 MB.
const BLOCK_VALUES: usize = 1 << 22;

/// A matrix that a model can make of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Rows × clusters or classes of squared reconstruction errors.
    Errors,
    /// Rows × classes, higher being better.
    Scores,
    /// Rows × clusters or classes, each row summing to 1.
    Probabilities,
    /// Each row's coordinates in its own subspace.
    Features,
    /// Each row in the coordinates in which it is labelled, where those are not its own.
    View,
    /// Rows × levels: each row's cluster in nested partitions, the coarsest first.
    Levels,
    /// One column, which is 1 for a row that belongs to no cluster and otherwise 0.
    Strays,
}

impl Output {
    /// The refusal of a model that has no such output.
    pub fn missing(self) -> Error {
        let problem = match self {
            Self::Errors => "has no reconstruction errors; --scores gives its class scores",
            Self::Scores => "has no class scores; --errors gives its reconstruction errors",
            Self::Probabilities => {
                "has no probabilities; it is of format version 1, or does not give each row one label"
            }
            Self::Features => "has no features",
            Self::View => "labels rows in their own columns",
            Self::Levels => "has no levels; fit it with `cluster krbm --levels`",
            Self::Strays => "cannot tell strays; fit it with `cluster krbm` or `cluster kflats`",
        };
        Error::setting("this model", problem)
    }
}

/// A fitted model. Callers hand it a block of rows at a time, so that none holds rows × classes.
pub trait Model: Any + Debug + Send + Sync {
    /// The width of the rows that it takes.
    fn columns(&self) -> usize;

    /// The number of labels that it can give.
    fn label_count(&self) -> usize;

    /// One of its matrices for `x`, or [`Output::missing`].
    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>>;

    /// Each row's label, and their mean reconstruction error where the model has one. Unless it is
    /// replaced, the label is the best of the [`Output::Scores`].
    fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        let (rows, step) = (x.row_count(), (BLOCK_VALUES / self.label_count()).max(1));
        let mut labels = Vec::with_capacity(rows);
        for first in (0..rows.max(1)).step_by(step) {
            let block = Slice::new(x, first..rows.min(first + step));
            let scores = self.output(Output::Scores, &block, context);
            labels.extend(best_classes(scores.map_err(|error| error.after_rows(first))?.view()));
        }
        Ok((labels, None))
    }

    /// Adds its answers for the row `x` to `formula`, unless it cannot be written as one.
    fn answers(&self, _formula: &mut Formula, _x: Term) -> Option<Answers> {
        None
    }

    /// What the columns of its rows are, if it takes a table [natively](crate::Tables::Native).
    fn fields(&self) -> Option<&[Field]> {
        None
    }

    /// For each of its fields, the rise in log-loss on held-out rows when that field is shuffled.
    fn importance(&self) -> Option<&[f64]> {
        None
    }

    /// For each cluster, the point that its centre, flat or machine lies around.
    fn centres(&self) -> Option<Array2<f32>> {
        None
    }

    /// The number of clusters at each of its [levels](Output::Levels).
    fn level_counts(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Hands over the graph that its fit built, if it was [asked](crate::Examples::keeps_graph) to keep one.
    fn take_graph(&mut self) -> Option<RowGraph> {
        None
    }

    /// The epochs of training: one history, one for each class, or none.
    fn histories(&self) -> Vec<&History> {
        Vec::new()
    }

    /// What those histories' errors are.
    fn objective(&self) -> &'static str {
        "reconstruction error"
    }

    /// Whether the cap on epochs, rather than a stopping rule, ended training.
    fn reached_its_cap(&self) -> bool {
        self.histories().iter().any(|history| !history.converged && !history.epochs.is_empty())
    }

    /// What else it has to say of its training, such as its seeding.
    fn summary(&self) -> Fields {
        Fields::new()
    }

    /// For each cluster or class, its weights as rows, the leading ones first. `count` are enough.
    fn weights(&self, _count: usize) -> Result<Vec<Array2<f32>>> {
        Ok(Vec::new())
    }
}

/// The column of each row's highest score; ties go to the lowest.
pub fn best_classes(scores: ArrayView2<f32>) -> Vec<usize> {
    let best = |row: ArrayView1<f32>| {
        (0..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
    };
    scores.rows().into_iter().map(best).collect()
}

/// Each row of `matrix` as a matrix of its own, for [`Model::weights`].
pub fn each_row(matrix: &Array2<f32>) -> Vec<Array2<f32>> {
    matrix.axis_chunks_iter(ndarray::Axis(0), 1).map(|row| row.to_owned()).collect()
}
