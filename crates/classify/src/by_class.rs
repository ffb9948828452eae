//! Classifiers made of one unsupervised model for each class.

use ndarray::Array2;
use training::{
    Assigner, Context, Error, Examples, Fields, History, Model, Output, Pass, Record, Result, Rows,
    Stored, Subset, check, group_by_label,
};

/// For `--tune`: factors on the number of subspaces and on their dimension, the default first.
const SUBSPACE_STEPS: [[f32; 2]; 9] = [
    [1.0, 1.0],
    [1.0, 0.5],
    [1.0, 0.75],
    [1.0, 1.5],
    [1.0, 2.5],
    [0.5, 1.0],
    [0.25, 1.5],
    [2.0, 0.75],
    [4.0, 0.5],
];

/// A model with an error for each of its components.
pub trait Reconstructs: Model {
    fn assigner(&self, context: &Context) -> Assigner<'_>;
}

/// One model for each class. A row goes to the class that reconstructs it best.
#[derive(Clone, Debug, PartialEq)]
pub struct ByClass<M> {
    classes: Vec<M>,
}

impl<M: Reconstructs> ByClass<M> {
    /// Each class's model.
    pub fn classes(&self) -> &[M] {
        &self.classes
    }

    /// The class of each row; ties go to the lowest.
    pub fn predict(&self, x: &impl Rows) -> Result<Vec<usize>> {
        self.predict_with(x, &Context::new())
    }

    /// [`predict`](Self::predict), run as `context` says.
    pub fn predict_with(&self, x: &impl Rows, context: &Context) -> Result<Vec<usize>> {
        Ok(self.labels(x, context)?.0)
    }

    /// Rows × classes: minus the least squared error among each class's flats or machines.
    pub fn scores(&self, x: &impl Rows) -> Result<Array2<f32>> {
        self.scores_with(x, &Context::new())
    }

    /// [`scores`](Self::scores), run as `context` says.
    pub fn scores_with(&self, x: &impl Rows, context: &Context) -> Result<Array2<f32>> {
        scores_by_error(
            &self.classes.iter().map(|class| class.assigner(context)).collect::<Vec<_>>(),
            x,
            context,
        )
    }
}

impl<M: Reconstructs> Model for ByClass<M> {
    fn columns(&self) -> usize {
        self.classes[0].columns()
    }

    fn label_count(&self) -> usize {
        self.classes.len()
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        match output {
            Output::Errors => Ok(-self.scores_with(&x, context)?),
            Output::Scores | Output::Features => self.scores_with(&x, context),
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

    fn weights(&self, count: usize) -> Result<Vec<Array2<f32>>> {
        self.classes.iter().map(|class| Ok(class.weights(count)?.swap_remove(0))).collect()
    }
}

fn scores_by_error(classes: &[Assigner], x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
    classes.iter().try_for_each(|class| check::width(x, class.frame().columns()))?;
    context.install(|| {
        Pass::over(x).within(context).map(classes.len(), |tile, mut scores| {
            let rows = tile.block.into_dense();
            for (class, mut scores) in classes.iter().zip(scores.columns_mut()) {
                for (score, best) in
                    scores.iter_mut().zip(class.tile(rows.view(), tile.first_row, None)?)
                {
                    *score = -(class.frame().unscale_squared(f64::from(best.error)) as f32)
                        .min(f32::MAX);
                }
            }
            Ok(())
        })
    })
}

impl<M: Stored> Stored for ByClass<M> {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "classes", &self.classes);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let classes: Vec<M> = record.get_at(at, "classes")?;
        check::parts(classes.len() > 1, "supervised")?;
        Ok(Self { classes })
    }
}

training::serde_as_stored!(impl<M> ByClass<M>);

/// The rows of each class. Fails unless every row has a label, there are two classes or more, and
/// they are numbered from 0 without a gap.
pub fn rows_by_class(x: &dyn Rows, labels: &[usize]) -> Result<Vec<Vec<usize>>> {
    check::not_empty(x)?;
    let refuse = |problem: String| Err(Error::setting("the labels", problem));
    if labels.len() != x.row_count() {
        return refuse(format!(
            "number {}, but there are {} rows; give one for each row",
            labels.len(),
            x.row_count()
        ));
    }
    if labels.iter().all(|&label| label == labels[0]) {
        return refuse("name only one class; a classifier needs at least two".into());
    }
    // A number past the rows leaves a gap below it, which is found without a list that long.
    let last = labels.iter().max().map_or(0, |&last| last.min(labels.len()));
    let groups = group_by_label(labels.iter().map(|&label| label.min(last)), last + 1);
    match groups.iter().position(Vec::is_empty) {
        Some(class) => {
            refuse(format!("have no row of class {class}; number the classes from 0 without a gap"))
        }
        None => Ok(groups),
    }
}

/// Training that starts from a model of `known` classes needs rows of each of them, and of no other.
pub fn same_classes(known: usize, classes: &[Vec<usize>]) -> Result<()> {
    let problem = || {
        format!(
            "name {} classes, but the starting model has {known}; give rows of each of its classes",
            classes.len()
        )
    };
    if known == classes.len() { Ok(()) } else { Err(Error::setting("the labels", problem())) }
}

/// Fits a model to each class's rows, side by side. `fit` gets the class and its rows.
pub fn fit_each_class<M: Stored + Send>(
    x: &dyn Rows,
    classes: &[Vec<usize>],
    context: &Context,
    fit: impl Fn(usize, &dyn Rows, &Context) -> Result<M> + Sync,
) -> Result<ByClass<M>> {
    let done = std::sync::atomic::AtomicUsize::new(0);
    let fit_one = |class: usize, inner: &Context| {
        let rows = Subset::new(x, &classes[class]);
        // Scattered rows are slow to visit, so they are copied if that is affordable.
        let bytes = 4
            * rows.row_count() as u64
            * rows.column_count() as u64
            * rayon::current_num_threads().min(classes.len()) as u64;
        let copy = (!x.is_sparse() && context.can_hold(bytes))
            .then(|| Pass::over(&rows).collect())
            .transpose()?;
        let model = fit(class, copy.as_ref().map_or(&rows as &dyn Rows, |copy| copy), inner)?;
        context.report(
            "classes",
            1 + done.fetch_add(1, std::sync::atomic::Ordering::Relaxed),
            classes.len(),
            None,
        )?;
        Ok(model)
    };
    Ok(ByClass { classes: context.each(classes.len(), fit_one)? })
}

/// The subspaces for each class and their dimension, where the user gave none: as many as leave
/// each subspace about fifteen rows for each of its dimensions.
pub fn subspace_shape(
    k: Option<usize>,
    dim: Option<usize>,
    classes: &[Vec<usize>],
    columns: usize,
) -> (usize, usize) {
    let rows = classes.iter().map(Vec::len).sum::<usize>() / classes.len();
    let dim = dim.unwrap_or((2 * columns / 5).min(rows / 10).min(40));
    (k.unwrap_or((rows / (15 * (dim + 1))).clamp(1, 32)), dim)
}

/// The shapes that `--tune` tries, around [`subspace_shape`]. What is given stays.
pub fn subspace_variants(
    k: Option<usize>,
    dim: Option<usize>,
    least_dim: usize,
    examples: Examples,
) -> Result<[(Option<usize>, Option<usize>); 9]> {
    let (classes, columns) =
        (rows_by_class(examples.rows, examples.classes()?)?, examples.rows.column_count());
    let usual = subspace_shape(k, dim, &classes, columns);
    Ok(SUBSPACE_STEPS.map(|[more, wider]| {
        let varied = ((usual.1 as f32 * wider) as usize).min(columns - 1);
        (k.or(Some(scaled(usual.0, more))), dim.or((varied >= least_dim).then_some(varied)))
    }))
}

/// `count` times `factor`, and at least 1.
pub fn scaled(count: usize, factor: f32) -> usize {
    ((count as f32 * factor).round() as usize).max(1)
}
