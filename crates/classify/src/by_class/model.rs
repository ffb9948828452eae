//! One model for each class, and the scores that they give.

use ndarray::{Array1, Array2};
use preprocess::Transform;
use training::formula::{Answers, Binary, Formula, Reduction, Term};
use training::{
    Assigner, Context, Fields, History, Mapped, Model, Output, Pass, Result, Rows, View, check,
};

use crate::calibration::probabilities;

/// A model with an error for each of its components.
pub trait Reconstructs: Model {
    /// Assigns rows to those components.
    fn assigner(&self, context: &Context) -> Assigner<'_>;
}

/// One model for each class. A row goes to the class that reconstructs it best.
#[derive(Clone, Debug, PartialEq)]
pub struct ByClass<M> {
    pub(super) preparation: Transform,
    /// The models that label rows, after the preparation.
    pub(super) classes: Vec<M>,
    /// If there is a preparation, one subspace for each class among the rows as they are.
    pub(super) raw: Vec<M>,
    /// The factor on the [`logits`]; 0 in a model of format version 1.
    pub(super) inverse_temperature: f32,
    /// Absent where no class needs one, and before format version 3.
    pub(super) handicaps: Option<Handicaps>,
}

/// A factor of 1 or more on each class's error, which is a bias on its logit.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Handicaps {
    factors: Array1<f32>,
}

training::stored_by_field!(Handicaps { factors });

impl Handicaps {
    /// The logarithm of the largest factor, which leaves errors well within `f32`.
    const MOST: f32 = 30.0;

    /// The handicaps that add `biases` to the logits, with their inverse temperature. That is raised
    /// where the errors tell so little that the factors would overflow.
    pub(super) fn of(inverse_temperature: f32, biases: &[f32]) -> (f32, Option<Self>) {
        let most = biases.iter().copied().fold(f32::MIN, f32::max);
        let spread = biases.iter().map(|bias| most - bias).fold(0.0, f32::max);
        let raised = inverse_temperature.max(spread / Self::MOST);
        let factors = biases.iter().map(|bias| ((most - bias) / raised).exp()).collect();
        (raised, (spread > 0.0).then_some(Self { factors }))
    }

    /// For so many `classes`, of which the new ones have no handicap.
    pub(super) fn widened(&self, classes: usize) -> Self {
        let factor = |class: usize| self.factors.get(class).copied().unwrap_or(1.0);
        Self { factors: (0..classes).map(factor).collect() }
    }
}

impl<M: Reconstructs> ByClass<M> {
    /// Each class's model, which takes the rows as they are. If rows are labelled in another
    /// [`view`](Self::view), it is one subspace that describes the class, and labels no row.
    pub fn classes(&self) -> &[M] {
        if self.raw.is_empty() { &self.classes } else { &self.raw }
    }

    /// Whether rows are prepared before they are labelled.
    pub fn view(&self) -> View {
        if self.preparation.is_identity() { View::Raw } else { View::Auto }
    }

    /// The models that label rows, in the [`view`](Self::view).
    pub fn labelling_models(&self) -> &[M] {
        &self.classes
    }

    /// The class of each row; ties go to the lowest.
    pub fn predict(&self, x: &dyn Rows) -> Result<Vec<usize>> {
        Ok(self.labels(x, &Context::new())?.0)
    }

    /// Rows × classes: minus the least squared error among each class's flats or machines, times a
    /// factor for the class that fits the probabilities to the classes' rates.
    pub fn scores(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.output(Output::Scores, x, &Context::new())
    }

    /// Rows × classes of calibrated probabilities. Fails for a model of format version 1.
    pub fn probabilities(&self, x: &dyn Rows) -> Result<Array2<f32>> {
        self.output(Output::Probabilities, x, &Context::new())
    }
}

impl<M: Reconstructs> Model for ByClass<M> {
    fn columns(&self) -> usize {
        self.preparation.columns()
    }

    fn label_count(&self) -> usize {
        self.classes.len()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let classes = assigners(&self.classes, context);
        let mut scores = scores_by_error(&classes, &self.preparation.view(x, context)?, context)?;
        if let Some(handicaps) = self.handicaps.as_ref().filter(|_| output != Output::Errors) {
            // An exact fit is handicapped too.
            scores.zip_mut_with(&handicaps.factors, |score, factor| {
                *score = (score.min(-f32::MIN_POSITIVE) * factor).max(f32::MIN);
            });
        }
        match output {
            Output::Errors => Ok(-scores),
            Output::Scores | Output::Features => Ok(scores),
            Output::Probabilities => probabilities(logits(scores), self.inverse_temperature),
            _ => Err(output.missing()),
        }
    }

    fn histories(&self) -> Vec<&History> {
        self.classes.iter().flat_map(M::histories).collect()
    }

    fn summary(&self) -> Fields {
        self.classes[0]
            .summary()
            .into_iter()
            .filter(|(key, _)| key == "own_preprocessing")
            .collect()
    }

    fn answers(&self, formula: &mut Formula, x: Term) -> Option<Answers> {
        let x = self.preparation.formula(formula, x);
        let least = |class: &M| {
            let errors = class.assigner(&Context::new()).formula(formula, x);
            formula.reduce(Reduction::Min, errors, errors.width)
        };
        let errors = self.classes.iter().map(least).collect();
        let mut errors = formula.join(errors);
        if let Some(handicaps) = &self.handicaps {
            let positive = formula.with(Binary::Max, errors, &[f32::MIN_POSITIVE]);
            errors = formula.with(Binary::Mul, positive, &handicaps.factors);
        }
        Some(formula.by_errors(errors, self.inverse_temperature.into()))
    }

    fn weights(&self, count: usize) -> Result<Vec<Array2<f32>>> {
        self.classes().iter().map(|class| Ok(class.weights(count)?.swap_remove(0))).collect()
    }
}

/// `−ln(error)`, since it is the ratio of two errors that says how sure a row is.
pub(super) fn logits(scores: Array2<f32>) -> Array2<f32> {
    scores.mapv_into(|score| -(-score).max(f32::MIN_POSITIVE).ln())
}

pub(super) fn assigners<'a>(
    classes: &'a [impl Reconstructs],
    context: &Context,
) -> Vec<Assigner<'a>> {
    classes.iter().map(|class| class.assigner(context)).collect()
}

pub(super) fn scores_by_error(
    classes: &[Assigner],
    x: &dyn Rows,
    context: &Context,
) -> Result<Array2<f32>> {
    classes.iter().try_for_each(|class| check::width(x, class.frame().columns()))?;
    let x = &Mapped::dense_unless_wide(x)?;
    context.install(|| {
        Pass::over(x).within(context).map(classes.len(), |tile, mut scores| {
            for (class, mut scores) in classes.iter().zip(scores.columns_mut()) {
                for (score, best) in
                    scores.iter_mut().zip(class.block(&tile.block, tile.first_row, None)?)
                {
                    *score = -(class.frame().unscale_squared(f64::from(best.error)) as f32)
                        .min(f32::MAX);
                }
            }
            Ok(())
        })
    })
}

impl<M> ByClass<M> {
    fn checked(self) -> Result<Self> {
        let classes = self.classes.len();
        let fits = self.handicaps.iter().all(|Handicaps { factors }| {
            factors.len() == classes && factors.iter().all(|v| (1.0..=f32::MAX).contains(v))
        });
        check::parts(fits && classes > 1 && [0, classes].contains(&self.raw.len()), "supervised")?;
        Ok(self)
    }
}

training::stored_by_field!(ByClass<M> {
    classes, raw, preparation, handicaps, inverse_temperature = "sharpness"
}.checked());

training::serde_as_stored!(impl<M> ByClass<M>);
