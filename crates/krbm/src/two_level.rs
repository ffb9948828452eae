//! Two-level clustering: a K-RBM, then k-means within each machine's hidden space.

use kmeans::{KMeans, KMeansModel};
use ndarray::{Array2, s};
use tensor::Matrix;
use training::formula::{Answers, Binary, Formula, Term};
use training::{
    Context, Error, Estimator, Examples, Fields, History, Model, Output, Pass, Result, Role, Rows,
    Warning, check, group_by_label, lean_sample, members, substream,
};

use crate::{KRbm, KRbmModel};

/// The second level is fitted on at most this many rows for each word, or [`LEAST_ROWS`] in all.
const ROWS_PER_WORD: usize = 256;
const LEAST_ROWS: usize = 20_000;

training::settings! {
    /// Two-level clustering: a K-RBM, then k-means within each machine's hidden space.
    pub struct TwoLevel: "K-RBM" {
        /// Two-level clustering: cut each cluster into this many words, by k-means on its hidden units.
        pub(crate) words: usize => value("K2").fixed(),
    }
    including { first: KRbm, }
}

impl TwoLevel {
    /// Cuts each of the clusters of `first` into `words` more.
    pub fn new(first: KRbm, words: usize) -> Self {
        Self { first, words: Some(words) }
    }

    /// Fails as [`KRbm::fit`] does, or if there are more words in all than rows.
    pub fn fit(&self, x: &dyn Rows) -> Result<TwoLevelModel> {
        self.fit_with(x, &Context::new())
    }

    /// [`fit`](Self::fit), run as `context` says.
    pub fn fit_with(&self, x: &dyn Rows, context: &Context) -> Result<TwoLevelModel> {
        self.fit_examples(Examples::of(x), context)
    }
}

impl Estimator for TwoLevel {
    type Model = TwoLevelModel;
    const ROLE: Role = Role::Clusterer;

    fn tables(&self) -> training::Tables {
        training::Tables::IfNeeded
    }

    fn fit_examples(&self, examples: Examples, context: &Context) -> Result<Self::Model> {
        let x = examples.rows;
        training::stage!("two-level");
        let (k, words, rows) =
            (self.first.k.0.unwrap_or(1), self.words.unwrap_or(0), x.row_count());
        check::cluster_count(x, k)?;
        check::at_least("words", words, 1)?;
        if self.first.levels {
            return Err(Error::setting("levels", "does not go with --words; leave one out"));
        }
        if k.saturating_mul(words) > rows {
            return Err(Error::setting(
                "words",
                format!("is {words} for each of {k} machines, but the data has only {rows} rows"),
            ));
        }
        context.install(|| {
            let first = self.first.for_weights().without_pieces().fit_with(x, context)?;
            let k = first.k();
            let seed = substream(self.first.seed, u64::MAX);
            let chosen = &lean_sample(x, (ROWS_PER_WORD * k * words).max(LEAST_ROWS), seed)?;
            let hidden = first.output(Output::Features, chosen, context)?;
            let members = group_by_label(first.labels(chosen, context)?.0, k);
            let dims = first.dims();
            let vocabularies = context.each(k, |machine, context| {
                let (members, dim) = (&members[machine], dims[machine]);
                let rows = hidden.slice(s![.., ..dim]).rows_at(members);
                // A machine without rows still needs a word, for new rows that it may win.
                let rows = if members.is_empty() { Array2::from_elem((1, dim), 0.5) } else { rows };
                let kmeans =
                    KMeans::new(words.min(rows.nrows())).seed(substream(seed, machine as u64));
                kmeans.restarts(1).tolerance(1e-3).fit_with(&rows, context)
            })?;
            Ok(TwoLevelModel { first, words, vocabularies })
        })
    }

    fn settle(&mut self, model: &Self::Model) -> Vec<Warning> {
        self.first = self.first.for_weights();
        self.first.settle(&model.first)
    }

    fn warm_start(self, model: Self::Model) -> Result<Self> {
        Ok(Self::new(self.first.start_from(model.first), model.words))
    }
}

/// A K-RBM with words in each hidden space. Word `w` of machine `m` has the label `m · words + w`.
#[derive(Clone, Debug, PartialEq)]
pub struct TwoLevelModel {
    first: KRbmModel,
    words: usize,
    vocabularies: Vec<KMeansModel>,
}

training::stored_by_field!(TwoLevelModel { first = "", words, vocabularies }.checked());
training::serde_as_stored!(TwoLevelModel);

impl TwoLevelModel {
    /// The K-RBM.
    pub fn first_level(&self) -> &KRbmModel {
        &self.first
    }

    /// The labels set aside for each machine. One with fewer rows than that leaves some unused.
    pub fn words(&self) -> usize {
        self.words
    }

    /// The word of each row.
    pub fn predict(&self, x: &dyn Rows) -> Result<Vec<usize>> {
        Ok(self.labels(x, &Context::new())?.0)
    }

    fn checked(self) -> Result<Self> {
        let has_widths = self.vocabularies.iter().map(Model::columns).eq(self.first.dims());
        let have_room = self.vocabularies.iter().all(|vocabulary| vocabulary.k() <= self.words);
        check::parts(has_widths && have_room, "two-level")?;
        Ok(self)
    }

    /// The words of each machine, in its hidden space.
    pub fn vocabularies(&self) -> &[KMeansModel] {
        &self.vocabularies
    }

    /// Each machine's probability goes to the word of its own that is nearest to the row.
    fn probabilities(&self, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let (frame, machines) = self.first.parts();
        let of_machines = self.first.output(Output::Probabilities, x, context)?;
        let second: Vec<_> =
            self.vocabularies.iter().map(|words| words.assigner(context)).collect();
        context.install(|| {
            Pass::over(x).within(context).map(self.label_count(), |tile, mut out| {
                let rows = frame.standardise_block(tile.block);
                for (index, (machine, words)) in machines.iter().zip(&second).enumerate() {
                    let hidden = machine.probabilities(rows.clone(), context.chosen_backend());
                    for (row, word) in words.tile(hidden.view(), 0, None)?.into_iter().enumerate() {
                        out[(row, index * self.words + word.label as usize)] =
                            of_machines[(tile.first_row + row, index)];
                    }
                }
                Ok(())
            })
        })
    }

    /// The word of each row, and the rows' mean reconstruction error at the first level.
    fn quantise(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, f64)> {
        let (frame, machines) = self.first.parts();
        check::width(x, frame.columns())?;
        let first = self.first.labeller(context);
        let second: Vec<_> =
            self.vocabularies.iter().map(|vocabulary| vocabulary.assigner(context)).collect();
        let mut labels = vec![0; x.row_count()];
        // Large tiles give each machine whole strips of rows.
        let pass = Pass::over(x).tile_rows(1024).within(context);
        let error = context.install(|| {
            pass.sum_with(&mut labels, 1, |tile, labels, error| {
                let rows = tile.block.into_dense();
                let assignments = first.tile(rows.view(), tile.first_row, None, context)?;
                error[0] += assignments.iter().map(|best| f64::from(best.error)).sum::<f64>();
                for (machine, members) in members(&assignments, machines.len()) {
                    let hidden = machines[machine].probabilities(
                        frame.standardise_chosen(rows.view(), &members),
                        context.chosen_backend(),
                    );
                    for (row, word) in
                        members.into_iter().zip(second[machine].tile(hidden.view(), 0, None)?)
                    {
                        labels[row] = machine * self.words + word.label as usize;
                    }
                }
                Ok(())
            })
        })?;
        Ok((labels, first.unscale_squared(error[0] / x.row_count().max(1) as f64)))
    }
}

impl Model for TwoLevelModel {
    fn columns(&self) -> usize {
        self.first.columns()
    }

    fn label_count(&self) -> usize {
        self.first.k() * self.words
    }

    fn output(&self, output: Output, x: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        match output {
            Output::Probabilities => self.probabilities(x, context),
            _ => self.first.output(output, x, context),
        }
    }

    fn labels(&self, x: &dyn Rows, context: &Context) -> Result<(Vec<usize>, Option<f64>)> {
        self.quantise(x, context).map(|(words, error)| (words, Some(error)))
    }

    fn histories(&self) -> Vec<&History> {
        self.first.histories()
    }

    fn summary(&self) -> Fields {
        self.first.summary()
    }

    fn answers(&self, formula: &mut Formula, x: Term) -> Option<Answers> {
        let Answers::Labels { probabilities: Some(shares), .. } = self.first.answers(formula, x)?
        else {
            return None;
        };
        let (frame, machines) = self.first.parts();
        let x = formula.standardise(x, frame);
        let mut nearest = Vec::new();
        for (machine, vocabulary) in machines.iter().zip(&self.vocabularies) {
            let hidden = machine.formula(formula, x);
            let Answers::Labels { scores, .. } = vocabulary.answers(formula, hidden)? else {
                return None;
            };
            // A word that the vocabulary lacks repeats its first, which wins the tie.
            let scores = formula.pick(
                scores,
                (0..self.words).map(|word| if word < scores.width { word } else { 0 }),
            );
            nearest.push(formula.hardmax(scores));
        }
        let (nearest, shares) = (
            formula.join(nearest),
            formula.pick(shares, (0..self.label_count()).map(|label| label / self.words)),
        );
        let scores = formula.binary(Binary::Mul, nearest, shares);
        Some(Answers::Labels { scores, probabilities: Some(scores) })
    }

    fn weights(&self, _: usize) -> Result<Vec<Array2<f32>>> {
        Ok(self.first.weights())
    }
}
