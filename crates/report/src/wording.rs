//! Figures, as people read them.

use serde_json::Value;

/// Figures that people read as percentages.
const RATES: [&str; 5] = ["error", "novel_share", "mean_class_accuracy", "map", "validation_error"];
/// People are shown this many items of a list; JSON has them all.
const LISTED_ITEMS: usize = 40;

/// The first items of a list, and how many there are if that is not all.
pub fn listed(items: &[Value], show: impl Fn(&Value) -> String) -> Vec<String> {
    let more = (items.len() > LISTED_ITEMS).then(|| format!("  … {} in all", items.len()));
    items.iter().take(LISTED_ITEMS).map(show).chain(more).collect()
}

/// `value`, in the form that suits its `key`.
pub fn figure(key: &str, value: &Value) -> String {
    match value {
        Value::Number(value) if value.is_f64() => {
            let value = value.as_f64().unwrap_or_default();
            if RATES.contains(&key) || key == "accuracy" {
                format!("{:.2}%", 100.0 * value)
            } else {
                number(value)
            }
        }
        Value::Bool(value) => if *value { "yes" } else { "no" }.into(),
        // Names come from users' files, and must not steer the terminal.
        Value::String(text) => printable(text),
        Value::Array(items) => listed(items, |item| figure(key, item)).join(" "),
        Value::Object(entries) => {
            let is_shown = |value: &Value| {
                key != "settings" || !matches!(value, Value::Bool(false) | Value::Null)
            };
            let entries = entries.iter().filter(|(_, value)| is_shown(value));
            let are_columns = ["importance", "kinds"].contains(&key);
            entries
                .map(|(key, value)| match are_columns {
                    true => format!("{} {}", printable(key), figure("", value)),
                    false => format!("{} {}", key.replace('_', "-"), figure(key, value)),
                })
                .collect::<Vec<_>>()
                .join(", ")
        }
        _ => value.to_string(),
    }
}

/// `text` with its control characters written out.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// At most the first so many characters of `text`, and an ellipsis if it has more.
pub fn shortened(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.into(), |(cut, _)| format!("{}…", &text[..cut]))
}

/// `value` to four significant digits.
pub fn number(value: f64) -> String {
    let rounded = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
