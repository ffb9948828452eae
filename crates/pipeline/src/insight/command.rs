//! A model's settings, spelt as the command that gives them.

use serde_json::Value;

use crate::Fields;

/// Settings whose flag takes `yes` or `no`.
const YES_OR_NO: [&str; 3] = ["root", "positions", "bands"];

/// Capitals stand for the files, which a model does not remember.
pub fn spell(method: &str, settings: &Fields) -> String {
    let start = match method {
        "kmeans" | "kflats" | "krbm" | "krbm-words" => {
            format!("cluster {} DATA", method.trim_end_matches("-words"))
        }
        "rbm" => "train rbm DATA".into(),
        "bow" => "train bow IMAGES".into(),
        "pixels" => "train pixels --positive IMAGES --negative OTHERS".into(),
        classifier => {
            format!("train {} DATA --labels LABELS", classifier.trim_end_matches("-classifier"))
        }
    };
    let flags = settings.iter().filter_map(|(name, value)| flag(name, value));
    ["ksub".into(), start]
        .into_iter()
        .chain(flags)
        .chain(["--model MODEL".into()])
        .collect::<Vec<_>>()
        .join(" ")
}

/// The flag that sets `name` to `value`, unless leaving it out does.
pub fn flag(name: &str, value: &Value) -> Option<String> {
    let flag = if name == "k" { "-k".into() } else { format!("--{}", name.replace('_', "-")) };
    Some(match value {
        Value::Bool(is_on) if YES_OR_NO.contains(&name) => {
            format!("{flag} {}", if *is_on { "yes" } else { "no" })
        }
        Value::Bool(is_on) => return is_on.then_some(flag),
        Value::String(text) => format!("{flag} {text}"),
        Value::Array(items) => {
            format!("{flag} {}", items.iter().map(Value::to_string).collect::<Vec<_>>().join(","))
        }
        number => format!("{flag} {number}"),
    })
}
