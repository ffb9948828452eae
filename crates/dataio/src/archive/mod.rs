//! The container of model files and checkpoints.

mod file;
mod seal;

use std::collections::BTreeMap;

use ndarray::{Array, ArrayD, ArrayRef, Dimension};

use crate::error::{Fault, Result};

/// Named arrays and texts, stored as one HDF5 file that detects its own damage.
///
/// A `/` in a name makes a group. Putting a name again replaces its value.
///
/// ```
/// use dataio::Archive;
/// use ndarray::{Array2, array};
///
/// let mut archive = Archive::new();
/// archive.put_f32("flats/means", &array![[1.0, 2.0]]);
/// archive.put_text("method", "kflats");
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("model.h5");
/// archive.save(&path, "model", 1)?;
///
/// let (loaded, version) = Archive::load(&path, "model", 1)?;
/// let means: Array2<f32> = loaded.get_f32("flats/means")?;
/// assert_eq!((means, version), (array![[1.0, 2.0]], 1));
/// # Ok::<(), dataio::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Archive {
    entries: BTreeMap<String, Value>,
    /// The file that it was loaded from, for errors.
    origin: Option<String>,
}

/// Arrays are kept in standard layout.
#[derive(Clone, Debug, PartialEq)]
enum Value {
    F32(ArrayD<f32>),
    F64(ArrayD<f64>),
    I64(ArrayD<i64>),
    Text(String),
    Texts(Vec<String>),
}

macro_rules! array_accessors {
    ($put:ident, $get:ident, $variant:ident, $type:ident) => {
        #[doc = concat!("Stores a copy of an array of `", stringify!($type), "`, of any shape.")]
        pub fn $put<D: Dimension>(&mut self, name: &str, array: &ArrayRef<$type, D>) {
            self.entries.insert(name.to_owned(), Value::$variant(array.as_standard_layout().into_owned().into_dyn()));
        }

        #[doc = concat!("A copy of an array of `", stringify!($type), "`. Fails unless it exists and has the axes of `D`.")]
        pub fn $get<D: Dimension>(&self, name: &str) -> Result<Array<$type, D>> {
            self.get(name, concat!("an array of ", stringify!($type), " with the right axes"), |value| match value {
                Value::$variant(array) => array.clone().into_dimensionality().ok(),
                _ => None,
            })
        }
    };
}

impl Archive {
    /// An empty archive.
    pub fn new() -> Self {
        Self::default()
    }

    /// All names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Whether `name` has a value.
    pub fn contains(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    array_accessors!(put_f32, get_f32, F32, f32);
    array_accessors!(put_f64, get_f64, F64, f64);
    array_accessors!(put_i64, get_i64, I64, i64);

    /// Stores one text, which may not hold NUL.
    pub fn put_text(&mut self, name: &str, text: impl Into<String>) {
        self.entries.insert(name.to_owned(), Value::Text(text.into()));
    }

    /// One text. Fails unless it exists.
    pub fn get_text(&self, name: &str) -> Result<&str> {
        self.get(name, "a text", |value| {
            if let Value::Text(text) = value { Some(text.as_str()) } else { None }
        })
    }

    /// Stores a list of texts, which may not hold NUL.
    pub fn put_texts(&mut self, name: &str, texts: impl IntoIterator<Item = impl Into<String>>) {
        self.entries
            .insert(name.to_owned(), Value::Texts(texts.into_iter().map(Into::into).collect()));
    }

    /// A list of texts. Fails unless it exists.
    pub fn get_texts(&self, name: &str) -> Result<&[String]> {
        self.get(name, "a list of texts", |value| {
            if let Value::Texts(texts) = value { Some(&texts[..]) } else { None }
        })
    }

    /// An error that names this archive's file, for contents that make no sense together.
    pub fn invalid(&self, problem: impl std::fmt::Display) -> crate::Error {
        let fault = Fault::Invalid(format!(
            "{problem}; it was not written by this version of ksub, so make it again"
        ));
        fault.of(self.origin.as_deref().unwrap_or("archive"))
    }

    fn get<'a, T>(
        &'a self,
        name: &str,
        what: &str,
        take: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T> {
        let value =
            self.entries.get(name).ok_or_else(|| self.invalid(format!("it lacks `{name}`")))?;
        take(value).ok_or_else(|| self.invalid(format!("`{name}` is not {what}")))
    }
}

/// Compares the contents.
impl PartialEq for Archive {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}
