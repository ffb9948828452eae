//! What the clusters are called, and what sets them apart.

use std::borrow::Cow;

use dataio::{Labels, Levels};
use naming::{Group, Marker, Partition, Traits};
use serde::{Deserialize, Serialize};
use tables::Kind;
use training::{Model, Role};

use crate::error::{About, Result, refuse};
use crate::pipeline::Pipeline;
use crate::predict::prediction::Prediction;

/// One of a model's nested partitions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Level {
    /// Its number from 1, which is the coarsest.
    pub level: usize,
    /// The number of its clusters.
    pub k: usize,
    /// What is said of each.
    pub groups: Vec<Group>,
}

/// What a pipeline keeps of its training rows' clusters.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Names {
    pub groups: Vec<Group>,
    pub levels: Vec<Level>,
    pub are_words: bool,
    /// The column of the training file that `--describe-by` named.
    pub column: Option<String>,
}

impl Names {
    pub fn suit(&self, model: &dyn Model) -> bool {
        self.groups.len() == model.label_count()
            && self.levels.iter().map(|level| level.groups.len()).eq(model.level_counts())
    }
}

impl Pipeline {
    /// Each cluster's size among the training rows, its name, and its most telling words, genes or
    /// columns. Classifiers, and models before format version 3, have none.
    pub fn groups(&self) -> &[Group] {
        self.cluster_names.as_ref().map_or(&[], |names| &names.groups)
    }

    /// The same for each of its levels, the coarsest first.
    pub fn levels(&self) -> &[Level] {
        self.cluster_names.as_ref().map_or(&[], |names| &names.levels)
    }

    /// Whether its clusters are named by words of texts.
    pub fn is_named_by_texts(&self) -> bool {
        self.cluster_names.as_ref().is_some_and(|names| names.are_words)
    }

    /// Whether its clusters' names say more than the numbers of columns.
    pub fn has_telling_names(&self) -> bool {
        let is_named = |names: &Vec<String>| names.first().is_some_and(|name| name != "data_0");
        self.is_named_by_texts()
            || !self.groups().is_empty() && self.schema.names.as_ref().is_some_and(is_named)
    }

    /// The column of its training file whose texts named the clusters, though they were no feature.
    pub fn described_by(&self) -> Option<&str> {
        self.cluster_names.as_ref()?.column.as_deref()
    }
}

impl Prediction<'_> {
    /// A text for each row: the one that describes it, or else that of its columns of free text.
    pub fn texts(&self) -> Result<Option<Cow<'_, Levels>>> {
        match &self.data.texts {
            Some(texts) => Ok(Some(Cow::Borrowed(texts))),
            None => Ok(self.own_texts()?.map(Cow::Owned)),
        }
    }

    /// For each cluster, up to 100 columns, levels or words that set its rows apart from the others,
    /// the strongest first. Counts are compared at equal depth.
    pub fn markers(&self) -> Result<Vec<Marker>> {
        self.data.check_has_columns()?;
        if self.pipeline.method.role != Role::Clusterer {
            refuse!("only clusters have markers, and this model has none; leave them out");
        }
        let texts = self.own_texts()?;
        let partition = Partition { labels: self.best.ids(), count: self.pipeline.names.len() };
        let found = self.context.install(|| {
            let words = texts.as_ref().map(|texts| Traits::of_texts(&Vec::from_iter(texts.iter())));
            let traits = Vec::from_iter([self.traits()?].into_iter().chain(words));
            naming::markers(&traits, partition, &self.context)
        });
        found.about(self.data.name())
    }

    /// Each row's cluster by its name, if the model has names.
    pub(crate) fn named_labels(&self) -> Result<Labels> {
        let (labels, groups) = (self.labels(), self.pipeline.groups());
        let name = |label| groups.get(label).map_or(String::new(), |own: &Group| own.name.clone());
        Ok(Labels::new((0..labels.names().len()).map(name).collect(), labels.ids().to_vec())?)
    }

    /// The names of its clusters, by the texts if there are any, and otherwise by the columns.
    pub(crate) fn find_names(&self) -> Result<Names> {
        training::stage!("names");
        let (pipeline, texts) = (&self.pipeline, self.texts()?);
        let levels = self.levels()?.iter().zip(pipeline.level_counts());
        let all = [(&self.best, pipeline.names.len())].into_iter().chain(levels);
        let all =
            Vec::from_iter(all.map(|(labels, count)| Partition { labels: labels.ids(), count }));
        let mut found = self.context.install(|| match &texts {
            Some(texts) => naming::by_words(&Vec::from_iter(texts.iter()), &all),
            None if self.data.has_images() => {
                Ok(all.iter().copied().map(Group::numbered).collect())
            }
            None => naming::by_columns(&self.traits()?, &all),
        })?;
        let level = |(level, groups): (usize, Vec<Group>)| Level { level, k: groups.len(), groups };
        Ok(Names {
            groups: found.remove(0),
            levels: (1..).zip(found).map(level).collect(),
            are_words: texts.is_some(),
            column: self.data.origin.text_column.clone(),
        })
    }

    fn own_texts(&self) -> Result<Option<Levels>> {
        let kinds = self.pipeline.kinds().unwrap_or_default();
        let columns = Vec::from_iter((0..kinds.len()).filter(|&at| kinds[at] == Kind::Text));
        (!columns.is_empty())
            .then(|| self.data.texts_in(&self.pipeline.schema, &columns))
            .transpose()
    }

    fn traits(&self) -> training::Result<Traits<'_>> {
        let (rows, names) = (&*self.features.rows, self.pipeline.schema.names.as_deref());
        match self.pipeline.featurizer.coder().zip(names) {
            Some((coder, names)) => Traits::of_table(rows, coder, names),
            None => Traits::of_matrix(rows, names),
        }
    }
}
