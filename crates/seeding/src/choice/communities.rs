//! The graph's stages in order: views, their neighbours, one graph, and its cut.

use ndarray::s;
use spectral::Graph;
use training::{Context, Random, Result, Rows, Subset, picked};

use super::survey::Survey;
use crate::cuts::search::Effort;
use crate::views::catalogue;
use crate::views::joined::Viewed;
use crate::views::ranking::Entry;

/// A partition of rows by their graph.
pub struct Communities {
    pub labels: Vec<usize>,
    pub graph: Graph,
    pub viewed: Viewed,
    pub stability: f64,
    pub is_uneven: bool,
    /// Whether the parts are better parted than those of a single cloud.
    pub has_structure: bool,
}

impl Communities {
    /// `k` parts of these `rows` of `x`.
    pub fn search(
        x: &dyn Rows,
        rows: &[usize],
        k: usize,
        seed: u64,
        context: &Context,
    ) -> Result<Self> {
        training::stage!("graphs", rows = rows.len());
        let (quiet, mut random) = (&context.silent(), Random::new(seed));
        let report = |done| context.report("graph", done, 5, None);
        report(0)?;
        let views = catalogue::fit(x, rows, k, random.seed(), quiet)?;
        report(1)?;
        let survey = Survey::of((x, rows), views, k, random.seed(), quiet)?;
        let (best, recipe) = (&survey.best, survey.recipe(k)?);
        report(2)?;

        let viewed = Viewed::join(best, &Subset::new(x, rows), quiet)?;
        let mut rest = viewed.points.view();
        let own_columns = |entry: &Entry| {
            let own = rest.slice_move(s![.., ..entry.points.ncols()]);
            rest = rest.slice_move(s![.., entry.points.ncols()..]);
            (entry.among(own), entry.weight)
        };
        let views: Vec<_> = best.iter().map(own_columns).collect();
        let graph = recipe.density.graph(&views, k, random.seed(), context)?;
        report(3)?;
        let effort = Effort::full(rows.len());
        let labels = recipe.cut((&graph, &viewed.points), k, effort, random.seed(), quiet)?;
        report(4)?;
        let stability = survey.stabilities(&[&picked(&labels, &survey.places)], recipe, &[k])?[0];
        report(5)?;
        Ok(Self {
            labels,
            graph,
            viewed,
            stability,
            is_uneven: recipe.is_uneven,
            has_structure: survey.has_structure,
        })
    }
}
