//! All that a report shows, before it is drawn.

use ndarray::Array3;
use serde_json::Value;

/// All that a report shows.
#[derive(Clone, Debug, Default)]
pub struct Insight {
    /// What it is about.
    pub title: String,
    /// A command with every setting of the model.
    pub command: String,
    /// The command that made it.
    pub typed_command: Option<String>,
    /// The release and the inputs that it was made from.
    pub origin: Option<String>,
    /// Named figures, with rates as fractions.
    pub figures: serde_json::Map<String, Value>,
    /// The charts and pictures, in order.
    pub panels: Vec<Panel>,
}

/// One chart or set of pictures.
#[derive(Clone, Debug)]
pub struct Panel {
    /// Its heading.
    pub title: String,
    /// How to read it.
    pub note: String,
    /// What it shows.
    pub content: Content,
}

/// Series of points, each with its name and the label whose colour it has.
pub type Series = Vec<(String, Option<usize>, Vec<(f64, f64)>)>;

/// A row or an image, as the page shows it.
#[derive(Clone, Debug)]
pub struct Example {
    /// Its id.
    pub name: String,
    /// What it says, which is shown in place of its id; may be empty.
    pub text: String,
    /// Height × width × 1 or 3 channels.
    pub picture: Option<Array3<u8>>,
}

/// A cell of a [`Content::Table`].
#[derive(Clone, Debug)]
pub enum Cell {
    /// A figure.
    Text(String),
    /// A label's number, and its name.
    Label(usize, String),
    /// The same in that group's own line, to which the map leads. First comes its [`Layer`]'s number.
    Group(usize, usize, String),
    /// Names, each with a remark.
    Facts(Vec<(String, String)>),
    /// Rows or images.
    Examples(Vec<Example>),
}

/// Rows with their places.
#[derive(Clone, Debug, Default)]
pub struct Map {
    /// Each row's x and y.
    pub places: Vec<[f32; 2]>,
    /// Each row's id.
    pub ids: Vec<String>,
    /// Each row's text, or none at all.
    pub texts: Vec<String>,
    /// The rows that belong to no group.
    pub strays: Vec<usize>,
    /// The ways to colour the rows. There is at least one.
    pub layers: Vec<Layer>,
    /// The one of those that is shown first.
    pub first: usize,
}

/// A partition of the rows of a [`Map`].
#[derive(Clone, Debug)]
pub struct Layer {
    /// What it is chosen by.
    pub title: String,
    /// Each row's group.
    pub labels: Vec<usize>,
    /// Each group's name.
    pub names: Vec<String>,
}

/// What a [`Panel`] shows.
#[derive(Clone, Debug)]
pub enum Content {
    /// Curves, with the names of the x and the y axis.
    Lines([&'static str; 2], Series),
    /// Rows in two dimensions, to be explored. A page has at most one.
    Map(Map),
    /// Rows of cells under these headings. A column without content is left out.
    Table(Vec<&'static str>, Vec<Vec<Cell>>),
    /// A count for each name.
    Bars(Vec<(String, u64)>),
    /// Named rows of counts, under named columns.
    Counts(Vec<String>, Vec<(String, Vec<u64>)>),
    /// Named rows of pictures, each height × width × 1 or 3 channels.
    Gallery(Vec<(String, Vec<Array3<u8>>)>),
}

impl Panel {
    /// A panel with this heading and note.
    pub fn new(title: impl Into<String>, note: impl Into<String>, content: Content) -> Self {
        Self { title: title.into(), note: note.into(), content }
    }

    /// Curves of a figure by epoch; `None` if no series has three values.
    pub fn by_epoch(
        title: &str,
        note: &str,
        figure: &'static str,
        series: Vec<(String, Vec<f64>)>,
    ) -> Option<Self> {
        let are_labels = series.len() > 1;
        let numbered = |(label, (name, values)): (usize, (String, Vec<f64>))| {
            (name, are_labels.then_some(label), (1..).map(f64::from).zip(values).collect())
        };
        let series: Series = series
            .into_iter()
            .enumerate()
            .filter(|(_, (_, values))| values.len() > 2)
            .map(numbered)
            .collect();
        (!series.is_empty())
            .then(|| Self::new(title, note, Content::Lines(["epoch", figure], series)))
    }
}
