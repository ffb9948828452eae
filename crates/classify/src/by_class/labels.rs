//! Rows by their class.

use training::{Error, Result, Rows, check, group_by_label};

/// Every classifier's time, and the scores that it is calibrated on, grow with rows times classes.
const MOST_CLASSES: usize = 10_000;

/// The rows of each class. Fails unless every row has a label, there are 2 to 10,000 classes, and
/// they are numbered from 0 without a gap.
pub fn rows_by_class(x: &dyn Rows, labels: &[usize]) -> Result<Vec<Vec<usize>>> {
    classes_after(0, x, labels)
}

/// As [`rows_by_class`], for an update of a model whose `known` classes need have no row.
pub fn classes_after(known: usize, x: &dyn Rows, labels: &[usize]) -> Result<Vec<Vec<usize>>> {
    check::not_empty(x)?;
    let refuse = |problem: String| Err(Error::setting("the labels", problem));
    if labels.len() != x.row_count() {
        return refuse(format!(
            "number {}, but there are {} rows; give one for each row",
            labels.len(),
            x.row_count()
        ));
    }
    if known == 0 && labels.iter().all(|&label| label == labels[0]) {
        return refuse("name only one class; a classifier needs at least two".into());
    }
    // A number past the rows leaves a gap below it, which is found without a list that long.
    let last = labels.iter().max().map_or(0, |&last| last.min(known + labels.len()));
    let groups = group_by_label(labels.iter().map(|&label| label.min(last)), known.max(last + 1));
    match (known..groups.len()).find(|&class| groups[class].is_empty()) {
        Some(class) => {
            refuse(format!("have no row of class {class}; number the classes from 0 without a gap"))
        }
        None if groups.len() > MOST_CLASSES => refuse(format!(
            "name {} classes, and a classifier takes at most {MOST_CLASSES}; check that they are no ids, or merge rare classes",
            groups.len()
        )),
        None => Ok(groups),
    }
}
