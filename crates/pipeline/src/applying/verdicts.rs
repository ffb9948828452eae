//! What a pipeline makes of each row: how sure it is, and how new the row looks.

use std::path::Path;

use dataio::{Labels, RowIds};
use ndarray::{Array2, ArrayView1};
use training::{Context, Output, Pass, Rows, Tensor};

use crate::{Pipeline, Result};

/// Each tile prepares the model anew, so they hold as many values as this.
const TILE_VALUES: usize = 1 << 20;

/// One row's measures. Those that were not asked for, or that the model lacks, are NaN.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    /// The second most probable label, or the only one.
    pub rival: u32,
    /// The largest probability.
    pub confidence: f32,
    /// The log-odds of the most probable label against its rival; negative if that has the higher number.
    pub margin: f32,
    /// The probability of the true class.
    pub of_truth: f32,
    /// The share of the training rows that were more ordinary.
    pub novelty: f32,
    /// What that ranks, which also orders the rows beyond all training rows.
    pub strangeness: f32,
    /// The same share by distance alone, which no classifier's fit to its training rows shifts.
    pub remoteness: f32,
}

impl Verdict {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self {
        rival: 0,
        confidence: f32::NAN,
        margin: f32::NAN,
        of_truth: f32::NAN,
        novelty: f32::NAN,
        strangeness: f32::NAN,
        remoteness: f32::NAN,
    };

    /// From a row's probabilities, and its true class if the model has that.
    pub fn of(shares: ArrayView1<f32>, truth: Option<usize>) -> Self {
        let best_but = |taken: Option<usize>| {
            (0..shares.len())
                .filter(|&label| Some(label) != taken)
                .reduce(|best, label| if shares[label] > shares[best] { label } else { best })
        };
        let best = best_but(None).unwrap_or(0);
        let rival = best_but(Some(best)).unwrap_or(best);
        let odds = shares[best].ln() - shares[rival].max(f32::MIN_POSITIVE).ln();
        Self {
            rival: rival as u32,
            confidence: shares[best].min(1.0),
            margin: if best > rival { odds } else { -odds },
            of_truth: truth.map_or(0.0, |class| shares[class]),
            ..Self::UNKNOWN
        }
    }
}

/// The measures to take.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    /// Those that follow from the probabilities.
    pub confidence: bool,
    /// Novelty and remoteness.
    pub novelty: bool,
    /// Each row's true class among the model's.
    pub truth: Option<&'a [Option<usize>]>,
}

impl Asked<'_> {
    /// Confidence and novelty.
    pub const ALL: Self = Self { confidence: true, novelty: true, truth: None };
    /// Novelty alone.
    pub const NOVELTY: Self = Self { confidence: false, ..Self::ALL };
}

/// Lends `block` as rows.
pub(crate) fn with_rows<T>(block: &Tensor, work: impl FnOnce(&dyn Rows) -> T) -> T {
    match block {
        Tensor::Dense(dense) => work(&dense.view()),
        Tensor::Sparse(sparse) => work(sparse),
    }
}

impl Pipeline {
    /// Whether it has probabilities; one RBM, and a classifier of format version 1, have none.
    pub fn has_probabilities(&self, context: &Context) -> bool {
        self.model
            .output(Output::Probabilities, &Array2::zeros((0, self.model.columns())), context)
            .is_ok()
    }

    /// Each row's measures, in one pass.
    pub fn verdicts(&self, x: &dyn Rows, asked: Asked, context: &Context) -> Result<Vec<Verdict>> {
        training::check::width(x, self.transform.columns())?;
        let (mut verdicts, quiet) = (vec![Verdict::UNKNOWN; x.row_count()], &context.silent());
        let (has_confidence, novelty) = (
            asked.confidence && self.has_probabilities(quiet),
            self.novelty.as_ref().filter(|_| asked.novelty),
        );
        let width = self.names.len().max(if x.is_sparse() {
            x.column_count().min(2048)
        } else {
            x.column_count()
        });
        let pass = Pass::over(x).tile_rows((TILE_VALUES / width).clamp(16, 4096)).within(quiet);
        context.install(|| {
            pass.sum_with(&mut verdicts, 0, |tile, verdicts, _| {
                let mut assess = || {
                    if has_confidence {
                        let shares = with_rows(&tile.block, |rows| {
                            self.model.output(
                                Output::Probabilities,
                                &self.transform.view(rows, quiet)?,
                                quiet,
                            )
                        })?;
                        for ((verdict, shares), row) in
                            verdicts.iter_mut().zip(shares.outer_iter()).zip(tile.first_row..)
                        {
                            *verdict =
                                Verdict::of(shares, asked.truth.and_then(|truth| truth[row]));
                        }
                    }
                    novelty.map_or(Ok(()), |novelty| {
                        novelty.assess(self, &tile.block, verdicts, quiet)
                    })
                };
                assess().map_err(|error| error.after_rows(tile.first_row))
            })
        })?;
        Ok(verdicts)
    }

    /// Says which columns of a table it must leave empty.
    pub fn gaps_in_table(&self, context: &Context) -> Option<String> {
        let gaps = [
            ("confidence", self.gives_labels() && !self.has_probabilities(context)),
            ("novelty", !self.has_novelty()),
        ];
        let gaps: Vec<&str> =
            gaps.into_iter().filter_map(|(name, is_missing)| is_missing.then_some(name)).collect();
        (!gaps.is_empty()).then(|| format!("the model has no {}, which the table gives as NaN; one of format version 1 gains them when it is trained again", gaps.join(" or ")))
    }
}

/// Writes each row's id, label, confidence and novelty, as `.csv` or `.parquet`.
pub fn write_table(
    path: &Path,
    ids: Option<&RowIds>,
    labels: &Labels,
    verdicts: &[Verdict],
) -> Result<()> {
    let measures: Vec<[f32; 2]> =
        verdicts.iter().map(|verdict| [verdict.confidence, verdict.novelty]).collect();
    Ok(dataio::write_table(
        path,
        ids,
        labels,
        (&["confidence".into(), "novelty".into()], &Array2::from(measures)),
    )?)
}
