//! Columns as warnings name them.

/// A warning names at most so many columns or cells.
pub const LISTED: usize = 5;

/// The names of the columns, and their numbers in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Naming<'a> {
    pub names: Option<&'a [String]>,
    pub numbers: Option<&'a [usize]>,
}

impl Naming<'_> {
    pub fn name(&self, column: usize) -> Option<&str> {
        Some(self.names?.get(column)?.as_str()).filter(|name| !name.is_empty())
    }

    fn number(&self, column: usize) -> usize {
        self.numbers.and_then(|numbers| numbers.get(column).copied()).unwrap_or(column + 1)
    }

    pub fn one(&self, column: usize) -> String {
        match self.name(column) {
            Some(name) => format!("column {} (`{}`)", self.number(column), name.escape_debug()),
            None => format!("column {}", self.number(column)),
        }
    }

    pub fn several(&self, columns: &[usize]) -> String {
        listed(columns.iter().map(|&column| self.one(column)), columns.len())
    }

    /// The flag that leaves `columns` out, safe to paste into a shell.
    pub fn drop_flag(&self, columns: &[usize]) -> String {
        let is_plain = |name: &&str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
        };
        let word = |&column: &usize| {
            self.name(column)
                .filter(is_plain)
                .map_or_else(|| self.number(column).to_string(), Into::into)
        };
        match columns.len() {
            ..=LISTED => {
                format!("--drop-column {}", columns.iter().map(word).collect::<Vec<_>>().join(","))
            }
            _ => "--drop-column".into(),
        }
    }
}

/// The first few of `count` items.
pub fn listed(items: impl Iterator<Item = String>, count: usize) -> String {
    let shown = items.take(LISTED).collect::<Vec<_>>().join("; ");
    if count > LISTED { format!("{shown} and {} more", count - LISTED) } else { shown }
}
