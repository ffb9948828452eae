//! All that a report shows, before it is drawn.

use ndarray::Array3;
use pipeline::Fields;

/// All that a report shows.
#[derive(Clone, Debug, Default)]
pub struct Insight {
    /// What it is about.
    pub title: String,
    /// A command with every setting of the model.
    pub command: String,
    /// Named figures, with rates as fractions.
    pub figures: Fields,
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

/// Named series of points.
pub type Series = Vec<(String, Vec<(f64, f64)>)>;

/// What a [`Panel`] shows.
#[derive(Clone, Debug)]
pub enum Content {
    /// Curves, with the names of the x and the y axis.
    Lines([&'static str; 2], Series),
    /// Points without axes, with a colour for each series.
    Points(Series),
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

    /// Curves of a figure by epoch; `None` if no series has a value.
    pub fn by_epoch(
        title: &str,
        note: &str,
        figure: &'static str,
        series: Vec<(String, Vec<f64>)>,
    ) -> Option<Self> {
        let numbered =
            |(name, values): (String, Vec<f64>)| (name, (1..).map(f64::from).zip(values).collect());
        let series: Series =
            series.into_iter().filter(|(_, values)| !values.is_empty()).map(numbered).collect();
        (!series.is_empty())
            .then(|| Self::new(title, note, Content::Lines(["epoch", figure], series)))
    }
}

/// The figures that are single values; the lists have panels of their own.
pub fn single_figures(figures: Fields) -> impl Iterator<Item = (String, serde_json::Value)> {
    figures.into_iter().filter(|(_, value)| !value.is_array())
}
