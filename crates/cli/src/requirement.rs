//! Bounds on the figures of a summary, as `eval --require` takes them.

use std::str::FromStr;

use ksub::Fields;
use ksub::serde_json::Value;

use crate::failure::{Failure, Outcome};

/// `KEY<VALUE`, or with `>`, `<=` or `>=`.
#[derive(Clone)]
pub struct Requirement {
    key: String,
    sign: &'static str,
    bound: f64,
}

impl FromStr for Requirement {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |sign| {
            let (key, bound) = text.split_once(sign)?;
            let bound = bound.trim().parse().ok().filter(|bound: &f64| bound.is_finite())?;
            Some(Self { key: key.trim().into(), sign, bound })
        };
        let found = ["<", ">", "<=", ">="].into_iter().find_map(parse);
        found.ok_or("expected a key of --json and a bound, in quotes, such as 'error<0.05'")
    }
}

/// A truth counts as 0 or 1.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or(value.as_bool().map(f64::from))
}

impl Requirement {
    /// How `figures` miss it, if they do. Dots in its key lead into objects and lists.
    pub fn miss(&self, figures: &Fields) -> Outcome<Option<String>> {
        let Self { key, sign, bound } = self;
        let all = Value::from(figures.clone());
        let Some(value) = all.pointer(&format!("/{}", key.replace('.', "/"))).and_then(number)
        else {
            let known = figures.iter().filter(|(_, value)| number(value).is_some());
            let known = Vec::from_iter(known.map(|(key, _)| key.as_str())).join(", ");
            return Err(Failure::usage(format!(
                "--require: this run has no figure `{key}`; it has {known}, and those that score the answers need labels"
            )));
        };
        let is_met = match *sign {
            "<" => value < *bound,
            ">" => value > *bound,
            "<=" => value <= *bound,
            _ => value >= *bound,
        };
        Ok((!is_met).then(|| format!("{key} is {value}, and must be {sign} {bound}")))
    }
}
