//! An experiment's results: Markdown that is printed as it grows, and a page of curves.

use std::fmt;
use std::path::Path;

use report::{Insight, Panel};

use crate::Outcome;
use crate::data::Missing;

pub struct Sheet {
    name: &'static str,
    text: String,
    pub curves: Vec<Panel>,
    missing: Vec<String>,
}

impl Sheet {
    pub fn new(name: &'static str) -> Self {
        let mut sheet = Self { name, text: String::new(), curves: Vec::new(), missing: Vec::new() };
        sheet.paragraph(format!("# {name}"));
        sheet
    }

    fn line(&mut self, line: String) {
        println!("{line}");
        self.text += &(line + "\n");
    }

    pub fn paragraph(&mut self, text: impl fmt::Display) {
        self.line(format!("\n{text}"));
    }

    /// `columns`, like a row's cells, have ` | ` between them.
    pub fn table(&mut self, caption: &str, columns: &str) {
        self.paragraph(caption);
        self.paragraph(format!("| {columns} |\n{}|", "|---".repeat(columns.split(" | ").count())));
    }

    pub fn row(&mut self, cells: String) {
        self.line(format!("| {cells} |"));
    }

    pub fn claim(&mut self, holds: bool, claim: impl fmt::Display) {
        self.paragraph(format!("**{}:** {claim}", if holds { "Holds" } else { "Does not hold" }));
    }

    /// Notes a data set that is missing, and passes other errors on.
    pub fn unless_missing<T>(&mut self, outcome: Outcome<T>) -> Outcome<Option<T>> {
        match outcome {
            Err(error) if error.is::<Missing>() => {
                self.missing.push(error.to_string());
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    pub fn lacks_data(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn save(mut self, folder: &Path) -> Outcome {
        for missing in self.missing.clone() {
            self.paragraph(format!("**Not run:** {missing}"));
        }
        let file = folder.join(self.name);
        dataio::write_whole(&file.with_extension("md"), |out| {
            out.write_all(self.text.trim_start().as_bytes())
        })?;
        if !self.curves.is_empty() {
            let insight = Insight {
                title: self.name.into(),
                command: format!("cargo xtask reproduce {}", self.name),
                panels: self.curves,
                ..Insight::default()
            };
            dataio::write_whole(&file.with_extension("html"), |out| {
                out.write_all(report::page(&insight)?.as_bytes())
            })?;
        }
        Ok(())
    }
}

/// One figure over seeds or splits. It is shown as its mean and sample deviation.
#[derive(Clone, Default)]
pub struct Spread(pub Vec<f64>);

impl Spread {
    pub fn over(
        seeds: impl Iterator<Item = u64>,
        figure: impl FnMut(u64) -> Outcome<f64>,
    ) -> Outcome<Self> {
        seeds.map(figure).collect::<Outcome<_>>().map(Self)
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(1);
        write!(f, "{:.digits$}", self.mean())?;
        if self.0.len() > 1 {
            write!(f, " ± {:.digits$}", ndarray::aview1(&self.0).std(1.0))
        } else {
            Ok(())
        }
    }
}
