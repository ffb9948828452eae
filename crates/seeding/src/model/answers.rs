//! What a model's findings say of rows, and how they are measured once it is trained.

use ndarray::Array2;
use spectral::{Affinity, Graph};
use tensor::vector::squared_distance;
use tensor::{Contiguous, order, vectorize};
use training::{Context, Output, Random, Result, Rows, Subset};

use super::extents::Extents;
use super::findings::Findings;
use super::labeller::Labeller;
use super::levels::Levels;
use crate::copies;
use crate::neighbours::Points;
use crate::sample::{FLAT_ROWS, dense_rows};

/// The rows that set the extents: so many, or so many for each cluster.
const MEASURED_ROWS: (usize, usize) = (1024, 30);
/// No row is a stray whose error is below this share of a usual row's squared distance from the centre.
const SLIGHT_ERROR: f32 = 0.01;

/// What a fit was asked for beside the clusters.
#[derive(Clone, Copy, Debug)]
pub struct Asked {
    /// Nested partitions.
    pub levels: bool,
    /// The seeding's graph.
    pub keeps_graph: bool,
    /// Seeds the levels.
    pub seed: u64,
}

impl<C: Sync> Findings<C> {
    /// The extents and any levels of a model that has been trained on `x`.
    pub fn measure(
        &self,
        labeller: &Labeller,
        x: &dyn Rows,
        asked: Asked,
        context: &Context,
    ) -> Result<(Extents, Option<Levels>)> {
        context.install(|| {
            let levels =
                asked.levels.then(|| self.measure_levels(labeller, x, asked.seed, context));
            Ok((self.measure_extents(labeller, x, context)?, levels.transpose()?))
        })
    }

    /// Takes in what [`measure`](Self::measure) gave, and drops the graph unless it was asked for.
    pub fn complete(&mut self, (extents, levels): (Extents, Option<Levels>), asked: Asked) {
        (self.extents, self.levels) = (Some(extents), levels);
        self.graph.take_if(|_| !asked.keeps_graph);
    }

    /// Any `output` but the features, of the model that `labeller` stands for.
    pub fn output(
        &self,
        output: Output,
        labeller: &Labeller,
        x: &dyn Rows,
        context: &Context,
    ) -> Result<Array2<f32>> {
        match (output, &self.pieces, &self.levels, &self.extents) {
            (Output::Errors, ..) => labeller.errors(x, context),
            (Output::Probabilities, ..) => labeller.probabilities(x, context),
            (Output::View, Some(pieces), ..) if !pieces.view.is_identity() => {
                pieces.view.apply_with(x, context)
            }
            (Output::Levels, _, Some(levels), _) => labeller.map(
                x,
                levels.counts().len(),
                false,
                context,
                &|points, best, _, mut out| {
                    let points = points.contiguous().chunks(points.ncols());
                    for ((point, best), mut out) in points.zip(best).zip(out.outer_iter_mut()) {
                        let numbers = levels.of_row(point, best.label as usize);
                        out.iter_mut().zip(numbers).for_each(|(out, number)| *out = number as f32);
                    }
                },
            ),
            (Output::Strays, .., Some(extents)) => {
                labeller.map(x, 1, false, context, &|_, best, _, mut out| {
                    for (out, best) in out.iter_mut().zip(best) {
                        *out = f32::from(
                            labeller.unscaled(best.error) > extents.errors[best.label as usize],
                        );
                    }
                })
            }
            _ => Err(output.missing()),
        }
    }

    /// The rows of `x` that are no strays by the extents so far, if some are and each cluster can have one.
    pub fn members(
        &self,
        labeller: &Labeller,
        x: &dyn Rows,
        context: &Context,
    ) -> Result<Option<Vec<usize>>> {
        if self.extents.is_none() {
            return Ok(None);
        }
        let strays = self.output(Output::Strays, labeller, x, &context.silent())?;
        let members = Vec::from_iter((0..x.row_count()).filter(|&row| strays[(row, 0)] == 0.0));
        Ok((labeller.k..x.row_count()).contains(&members.len()).then_some(members))
    }

    /// The extents that some rows of `x` ask for, and no lower than any so far.
    fn measure_extents(
        &self,
        labeller: &Labeller,
        x: &dyn Rows,
        context: &Context,
    ) -> Result<Extents> {
        let count = MEASURED_ROWS.0.max(MEASURED_ROWS.1 * labeller.k);
        let rows = Random::new(0).subset(x.row_count(), count);
        let best = labeller.map(
            &Subset::new(x, &rows),
            3,
            false,
            &context.silent(),
            &|points, best, _, mut out| {
                let centre = labeller.centre();
                for ((mut out, best), point) in
                    out.outer_iter_mut().zip(best).zip(points.contiguous().chunks(centre.len()))
                {
                    out[2] = vectorize!(|| squared_distance(point, centre)).min(f32::MAX);
                    (out[0], out[1]) = (best.label as f32, labeller.unscaled(best.error));
                }
            },
        )?;
        let labels = Vec::from_iter(best.column(0).iter().map(|&label| label as usize));
        let errors = best.column(1).to_vec();
        let least = SLIGHT_ERROR * order::nth(&mut best.column(2).to_vec(), rows.len() / 2);
        let mut extents =
            Extents::shared(errors.clone(), labeller.k).raised(&errors, &labels, least);
        if let Some(earlier) = &self.extents {
            extents.errors.zip_mut_with(&earlier.errors, |own, &earlier| *own = own.max(earlier));
        }
        Ok(extents)
    }

    /// Levels around the clusters of `x`, on the seeding's graph or else on a new one.
    fn measure_levels(
        &self,
        labeller: &Labeller,
        x: &dyn Rows,
        seed: u64,
        context: &Context,
    ) -> Result<Levels> {
        let (context, k) = (&context.silent(), labeller.k);
        let rows = match &self.graph {
            Some(graph) => graph.rows.clone(),
            None => copies::distinct(x, &[], FLAT_ROWS.min(dense_rows(x)), k, seed, context)?,
        };
        let x = &Subset::new(x, &rows);
        let points = match &self.pieces {
            Some(pieces) => pieces.view.apply_with(x, context)?,
            None => x.block(0..rows.len())?.into_dense().into_owned(),
        };
        let graph = match &self.graph {
            Some(graph) => Graph::from(graph.links.clone()),
            None => Points { rows: points.view(), affinity: Affinity::Fuzzy }
                .graph_for(k, seed, context)?,
        };
        Levels::fit((&graph, points.view()), &labeller.labels(x, context)?.0, k, seed, context)
    }
}
