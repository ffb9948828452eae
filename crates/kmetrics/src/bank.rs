//! All metrics of a model, and the scores that they give unit rows.
//!
//! A metric's score is `z = ‖Bx‖² + b`. A class has the largest of its metrics' scores, or under the
//! softmax loss their smooth maximum `ln Σ exp(Sz) / S`.

use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayViewMut2, Axis, s};
use tensor::vector::{dot, exp};
use tensor::{
    Backend, Contiguous, LANES, Lane, Matrix, Projector, Tensor, load_strips, stacked, vectorize,
};
use training::formula::{Binary, Formula, Reduction, Term};
use training::{Context, Pass, Record, Result, Rows, Stored, best_classes, check};

use crate::{Chosen, Join, Loss};

/// `S`, which turns scores into logits: flats that hold 90% and 70% of a row start 4 nats apart.
pub const LOGIT_SCALE: f32 = 20.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Bank {
    /// The matrices `B`, one above the other: by restart, then class, then metric.
    pub metrics: Array2<f32>,
    /// Each one's `b`; the hinge has none.
    pub biases: Array1<f32>,
    pub chosen: Chosen,
    pub join: Join,
}

impl Bank {
    pub fn new(
        metrics: Array2<f32>,
        biases: Array1<f32>,
        chosen: Chosen,
        join: Join,
    ) -> Result<Self> {
        let height = chosen.restarts.saturating_mul(chosen.k).saturating_mul(chosen.dim);
        let biased_rows = if chosen.loss == Loss::Hinge { 0 } else { metrics.nrows() };
        let fits = metrics.nrows() > 0
            && metrics.nrows().is_multiple_of(height)
            && biases.len() * chosen.dim == biased_rows;
        check::parts(fits && metrics.iter().chain(&biases).all(|v| v.is_finite()), "k-metrics")?;
        Ok(Self { metrics, biases, chosen, join })
    }

    pub fn stacked<'a>(
        parts: impl Iterator<Item = ArrayView2<'a, f32>>,
        biases: Array1<f32>,
        chosen: Chosen,
        join: Join,
    ) -> Result<Self> {
        Self::new(stacked(&parts.collect::<Vec<_>>()), biases, chosen, join)
    }

    pub fn classes(&self) -> usize {
        self.metrics.nrows() / (self.chosen.restarts * self.chosen.k * self.chosen.dim)
    }

    /// A class's matrices in one restart, and their biases.
    pub fn class(&self, restart: usize, class: usize) -> (Array2<f32>, Vec<f32>) {
        let (Chosen { k, dim, .. }, number) = (self.chosen, restart * self.classes() + class);
        let biases = self.biases.iter().skip(number * k).take(k).copied().collect();
        (self.metrics.slice(s![number * k * dim..(number + 1) * k * dim, ..]).to_owned(), biases)
    }

    /// Rows × classes, with the restarts joined.
    pub fn scores(&self, unit: &dyn Rows, context: &Context) -> Result<Array2<f32>> {
        let scorer = Scorer::new(self, unit.is_sparse(), context.chosen_backend());
        context.install(|| {
            Pass::over(unit).within(context).map(self.classes(), |tile, mut scores| {
                scores.copy_from(self.score_tile(&scorer, tile.block).view());
                Ok(())
            })
        })
    }

    /// Adds [`scores`](Self::scores) for the unit row `x` to `formula`.
    pub fn formula(&self, formula: &mut Formula, x: Term) -> Term {
        let (Chosen { k, dim, restarts, loss, .. }, classes) = (self.chosen, self.classes());
        let outputs = formula.linear(x, self.metrics.view());
        let norms = formula.reduce(Reduction::SumSquare, outputs, dim);
        let members = if loss == Loss::Hinge {
            formula.reduce(Reduction::Max, norms, k)
        } else {
            let scores = formula.with(Binary::Add, norms, &self.biases);
            let logits = formula.with(Binary::Mul, scores, &[LOGIT_SCALE]);
            let smooth = formula.reduce(Reduction::LogSumExp, logits, k);
            formula.with(Binary::Div, smooth, &[LOGIT_SCALE])
        };
        let members: Vec<Term> = (0..restarts)
            .map(|restart| formula.pick(members, restart * classes..(restart + 1) * classes))
            .collect();
        self.join.formula(formula, &members)
    }

    pub fn labels(&self, unit: &dyn Rows, context: &Context) -> Result<Vec<usize>> {
        training::stage!("score", rows = unit.row_count());
        let scorer = Scorer::new(self, unit.is_sparse(), context.chosen_backend());
        let mut labels = vec![0; unit.row_count()];
        context.install(|| {
            Pass::over(unit).within(context).sum_with(&mut labels, 0, |tile, labels, _| {
                labels.copy_from_slice(&best_classes(self.score_tile(&scorer, tile.block).view()));
                Ok(())
            })
        })?;
        Ok(labels)
    }

    fn score_tile(&self, scorer: &Scorer, rows: Tensor) -> Array2<f32> {
        let (Chosen { k, dim, restarts, .. }, (count, columns)) = (self.chosen, rows.dim());
        let mut scores = Array3::zeros((restarts * self.classes(), count.div_ceil(LANES), LANES));
        let (mut norms, classes) = (vec![Lane::ZERO; k], scores.outer_iter_mut().enumerate());
        match scorer {
            Scorer::Dense(projectors) => {
                let strips = load_strips(rows.into_dense().contiguous(), columns);
                let mut outputs = vec![Lane::ZERO; k * dim];
                for (number, scores) in classes {
                    self.fill(number, scores, &mut norms, &mut |strip, norms| {
                        projectors[number]
                            .project(&strips[strip * columns..][..columns], &mut outputs);
                        vectorize!(|| for (norm, outputs) in
                            norms.iter_mut().zip(outputs.chunks_exact(dim))
                        {
                            tensor::lane_by_lane();
                            *norm = Lane::squared_norms(outputs);
                        });
                    });
                }
            }
            Scorer::Sparse(weights) => {
                for (number, scores) in classes {
                    let outputs = rows.product(weights[number].view(), Backend::Auto);
                    self.fill(number, scores, &mut norms, &mut |strip, norms| {
                        let rows =
                            outputs.contiguous()[strip * LANES * k * dim..].chunks_exact(k * dim);
                        vectorize!(|| for (lane, outputs) in rows.take(LANES).enumerate() {
                            for (norm, y) in norms.iter_mut().zip(outputs.chunks_exact(dim)) {
                                norm.0[lane] = dot(y, y);
                            }
                        });
                    });
                }
            }
        }
        let shape = (restarts, self.classes(), count.next_multiple_of(LANES));
        let scores = scores.into_shape_with_order(shape).expect("whole strips");
        let members =
            scores.outer_iter().map(|member| member.slice_move(s![.., ..count]).reversed_axes());
        self.join.apply(&members.collect::<Vec<_>>())
    }

    /// Fills strips × lanes with the scores of class `number`, from the `‖Bx‖²` that `measure` finds.
    fn fill(
        &self,
        number: usize,
        mut scores: ArrayViewMut2<f32>,
        norms: &mut [Lane],
        measure: &mut dyn FnMut(usize, &mut [Lane]),
    ) {
        let biases = self.biases.contiguous().get(number * norms.len()..).unwrap_or(&[]);
        vectorize!(|| {
            for (strip, target) in scores.contiguous_mut().chunks_exact_mut(LANES).enumerate() {
                measure(strip, norms);
                for (norm, &bias) in norms.iter_mut().zip(biases) {
                    tensor::lane_by_lane();
                    *norm = *norm + Lane::splat(bias);
                }
                let mut best = norms[0];
                for &norm in &norms[1..] {
                    best = best.zip(norm, f32::max);
                }
                if self.chosen.loss == Loss::Softmax && norms.len() > 1 {
                    let mut total = Lane::ZERO;
                    for &norm in norms.iter() {
                        total = total
                            + (norm - best).map(
                                #[inline(always)]
                                |gap| exp(LOGIT_SCALE * gap),
                            );
                    }
                    best = best + total.map(|total| total.ln() / LOGIT_SCALE);
                }
                target.copy_from_slice(&best.0);
            }
        });
    }
}

impl Stored for Bank {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "metrics", &self.metrics);
        record.put_at(at, "biases", &self.biases);
        record.put_at(at, "chosen", &self.chosen);
        record.put_at(at, "votes", &(self.join == Join::Vote));
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let join = if record.get_at(at, "votes")? { Join::Vote } else { Join::Average };
        let (metrics, biases) = (record.get_at(at, "metrics")?, record.get_at(at, "biases")?);
        Self::new(metrics, biases, record.get_at(at, "chosen")?, join)
    }
}

/// The weights of each restart and class, laid out for the rows at hand.
enum Scorer {
    Dense(Vec<Projector>),
    /// Columns × outputs.
    Sparse(Vec<Array2<f32>>),
}

impl Scorer {
    fn new(bank: &Bank, is_sparse: bool, backend: Backend) -> Self {
        let zeros = vec![0.0; bank.chosen.k * bank.chosen.dim];
        let classes = bank.metrics.axis_chunks_iter(Axis(0), zeros.len());
        match is_sparse {
            true => Self::Sparse(classes.map(|class| class.t().to_row_major()).collect()),
            false => {
                Self::Dense(classes.map(|class| Projector::new(backend, class, &zeros)).collect())
            }
        }
    }
}
