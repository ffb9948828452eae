//! Training that starts from an earlier model.

use dataio::Labels;
use serde_json::Value;
use training::{Declaration, Settings};

use crate::{Error, FitRequest, Pipeline, Preprocessing, Result};

/// The settings that only choose where training starts.
const STARTING: [&str; 3] = ["start", "sample", "restarts"];

impl Pipeline {
    /// `request` with the settings that this model's weights fix. Refuses one that contradicts them.
    pub(crate) fn continued_by(&self, request: &FitRequest) -> Result<FitRequest> {
        let refuse =
            |problem: String| Err(Error::Unsupported(format!("the model of --init {problem}")));
        let (own, asked) = (self.method, request.method);
        let declared = [(own.declarations)(), Preprocessing::declarations()].concat();
        let is_known = |key: &String| declared.iter().any(|(known, _)| known.name == key);
        if own.command != asked.command || !request.given.keys().all(is_known) {
            return refuse(format!(
                "is a {} model, not {}; name the same method",
                own.name, asked.name
            ));
        }
        if self.images.is_some() {
            return refuse("takes images; name one that was trained on rows".into());
        }
        if request.tune {
            return refuse("fixes what --tune would search; leave one of them out".into());
        }
        let (complete, mut given) = (request.complete()?, request.given.clone());
        let chooses_start = |(setting, default): &&(Declaration, Value)| {
            let wanted = given.get(setting.name).and(complete.get(setting.name));
            STARTING.contains(&setting.name)
                && !setting.is_fixed
                && wanted.is_some_and(|value| value != default)
        };
        if let Some((setting, _)) = declared.iter().find(chooses_start) {
            return refuse(format!(
                "is the start, so {} would have no effect; leave one of them out",
                setting.flag()
            ));
        }
        for key in
            declared.iter().filter(|(setting, _)| setting.is_fixed).map(|(setting, _)| setting.name)
        {
            let (wanted, held) = (given.get(key).and(complete.get(key)), self.settings.get(key));
            if let Some(value) = wanted.filter(|&value| *value != false && Some(value) != held) {
                let held = held.map_or("none".into(), ToString::to_string);
                return refuse(format!("has {key} {held}, not {value}; leave that setting out"));
            }
            given.extend(held.map(|value| (key.to_owned(), value.clone())));
        }
        Ok(FitRequest { method: own, given, tune: false, init: None })
    }

    /// `labels` under this model's numbers for the classes. New classes follow its own.
    pub(crate) fn renumber(&self, labels: &Labels) -> Result<Labels> {
        let (mut names, mut added) = (self.names.clone(), vec![None; labels.names().len()]);
        let number = |(known, &own): (Option<usize>, &usize)| {
            known.or(added[own]).unwrap_or_else(|| {
                names.push(labels.names()[own].clone());
                *added[own].insert(names.len() - 1)
            })
        };
        let ids = labels.ids_among(&self.names).into_iter().zip(labels.ids()).map(number).collect();
        Ok(Labels::new(names, ids)?)
    }
}
