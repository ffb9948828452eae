//! What a model keeps beside its one flat or machine for each cluster.

use preprocess::Transform;
use training::serde_json::json;
use training::{
    Assigner, Fields, Frame, Record, Result, RowGraph, Stored, View, Warning, fields, text_fields,
};

use super::cores::Cores;
use super::extents::Extents;
use super::labeller::Labeller;
use super::levels::Levels;
use super::support::Support;
use crate::sample::FLAT_ROWS;

/// Several flats or machines for each cluster, in a view of the rows. They label rows in place of the
/// clusters' own.
#[derive(Clone, Debug, PartialEq)]
pub struct Pieces<C> {
    /// From the data's columns to the view's; it has no stage if the view is raw.
    pub view: Transform,
    /// A few words on it.
    pub view_name: String,
    /// The components' frame, within the view.
    pub frame: Frame,
    /// The flats or machines, in the order of their clusters.
    pub components: Vec<C>,
    /// The cluster of each.
    pub owners: Vec<usize>,
    /// The most that a cluster was allowed.
    pub count: usize,
    /// A cluster's odds are its error to minus this power.
    pub exponent: f64,
    /// What makes the odds fall towards a cluster's border, unless the model is of format version 2.
    pub cores: Option<Cores>,
}

impl<C> Pieces<C> {
    /// The same pieces, as other `components` in another `frame`.
    pub fn as_other<D>(&self, frame: Frame, components: Vec<D>) -> Pieces<D> {
        let (view, view_name, owners) =
            (self.view.clone(), self.view_name.clone(), self.owners.clone());
        let Self { count, exponent, .. } = *self;
        Pieces {
            view,
            view_name,
            frame,
            components,
            owners,
            count,
            exponent,
            cores: self.cores.clone(),
        }
    }

    /// Labels rows by an `assigner` of the components.
    pub fn labeller<'a>(&'a self, assigner: Assigner<'a>) -> Labeller<'a> {
        Labeller::of_pieces(assigner, &self.view, &self.owners, self.exponent, self.cores.as_ref())
    }
}

impl<C: Stored> Stored for Pieces<C> {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "view", &self.view);
        record.put_at(at, "view_name", &self.view_name);
        record.put_at(at, "frame", &self.frame);
        record.put_at(at, "components", &self.components);
        record.put_indices(at, "owners", &self.owners);
        record.put_at(at, "count", &self.count);
        record.put_at(at, "exponent", &self.exponent);
        record.put_at(at, "cores", &self.cores);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Ok(Self {
            view: record.get_at(at, "view")?,
            view_name: record.get_at(at, "view_name")?,
            frame: record.get_at(at, "frame")?,
            components: record.get_at(at, "components")?,
            owners: record.get_indices(at, "owners")?,
            count: record.get_at(at, "count")?,
            exponent: record.get_at(at, "exponent")?,
            cores: record.get_at(at, "cores")?,
        })
    }
}

/// What a model holds beyond the papers' model.
#[derive(Clone, Debug, PartialEq)]
pub struct Findings<C> {
    /// How far the data bore the clusters out, if a wide search found them.
    pub support: Option<Support>,
    /// The pieces, if one component does not hold a cluster.
    pub pieces: Option<Pieces<C>>,
    /// What tells strays.
    pub extents: Option<Extents>,
    /// The nested partitions, if they were asked for.
    pub levels: Option<Levels>,
    /// The seeding's graph, for as long as the levels or a map need it.
    pub graph: Option<RowGraph>,
}

impl<C: Clone> Findings<C> {
    /// What still holds when training goes on with other rows.
    pub fn for_update(&self) -> Self {
        let pieces = self.pieces.clone();
        // Only pieces keep their clusters' numbers and places.
        let extents = self.extents.clone().filter(|_| pieces.is_some());
        Self { support: None, pieces, extents, levels: None, graph: None }
    }
}

impl<C> Findings<C> {
    /// The number of clusters at each level.
    pub fn level_counts(&self) -> Vec<usize> {
        self.levels.as_ref().map_or_else(Vec::new, Levels::counts)
    }

    /// Whether all suits rows of so many `columns` in `k` clusters, and each piece `fits` its view.
    pub fn is_valid(&self, columns: usize, k: usize, fits: fn(&C, usize) -> bool) -> bool {
        let width = self.pieces.as_ref().map_or(columns, |pieces| pieces.view.output_columns());
        self.levels.iter().all(|levels| levels.is_valid(width, k))
            && self.extents.iter().all(|extents| extents.errors.len() == k)
            && self.pieces.iter().all(
                |Pieces { view, frame, components, owners, exponent, cores, .. }| {
                    let clusters = owners.chunk_by(|a, b| a == b).map(|same| same[0]);
                    view.columns() == columns
                        && cores.iter().all(|cores| cores.is_valid(width, k))
                        && (frame.is_valid() && frame.columns() == view.output_columns())
                        && (owners.len() == components.len() && clusters.eq(0..k))
                        && (*exponent > 0.0 && exponent.is_finite())
                        && components.iter().all(|component| fits(component, view.output_columns()))
                },
            )
    }

    /// The settings `pieces` and `view` that describe the model.
    pub fn layout(&self) -> (usize, View) {
        let view = |pieces: &Pieces<C>| {
            if pieces.view.is_identity() { View::Raw } else { View::Auto }
        };
        self.pieces.as_ref().map_or((1, View::Raw), |pieces| (pieces.count, view(pieces)))
    }

    /// A few words on the view.
    pub fn view_name(&self) -> &str {
        self.pieces.as_ref().map_or("raw", |pieces| &pieces.view_name)
    }

    /// The setting `sample` that was used, where this one was `given`.
    pub fn sample(&self, given: Option<usize>) -> usize {
        self.support.as_ref().map(|support| support.sample).or(given).unwrap_or(FLAT_ROWS)
    }

    /// The mean agreement of the clusters with those of resamples, if it was measured.
    pub fn stability(&self) -> Option<f64> {
        self.support.as_ref().map(|support| support.stability)
    }

    /// Keeps for a restart what only the `first` run found out.
    pub fn follow(&mut self, first: &Self) {
        if let Some((own, first)) = self.support.as_mut().zip(first.support.as_ref()) {
            *own = Support { stability: own.stability, ..first.clone() };
        }
    }

    /// What restarts compare, the least being best. Errors in different views do not compare, so among
    /// models with pieces the most stable wins.
    pub fn rank(&self, error: f64) -> f64 {
        self.pieces.as_ref().and(self.support.as_ref()).map_or(error, |support| -support.stability)
    }

    /// A model's summary: its own `texts`, and then these figures.
    pub fn summary(&self, texts: &[(&str, &str)]) -> Fields {
        let runners_up = self.support.iter().flat_map(|support| &support.runners_up);
        let runners_up: Vec<_> =
            runners_up.map(|(k, stability)| json!({ "k": k, "stability": stability })).collect();
        let mut summary = text_fields(texts);
        summary.extend(fields(json!({
            "view": self.view_name(),
            "stability": self.stability(),
            "runners_up": (!runners_up.is_empty()).then_some(runners_up),
        })));
        summary
    }

    /// A warning, if the data does not support `k` clusters.
    pub fn warning(&self, k: usize) -> Option<Warning> {
        self.support.as_ref()?.warning(k)
    }
}

training::stored_by_field!(Findings<C> { support, pieces, extents, levels, graph });
