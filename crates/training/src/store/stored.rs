//! Values that can be put into a [`Record`] and taken out again, checked.
//!
//! The entries of models are the model file's: a change to any needs a migration.

use ndarray::{Array, Ix0, Ix1, Ix2, arr0};

use crate::{Record, Result};

/// No stored summary of rows, such as a mean or a median, is of fewer than so many, since it would
/// give those rows away.
pub const LEAST_SUMMARY_ROWS: usize = 5;

/// A value that lives under one name, or in one group, of a [`Record`].
pub trait Stored: Sized {
    /// Stores it at `at`.
    fn put(&self, record: &mut Record, at: &str);

    /// Fails if what lies at `at` is incomplete or contradicts itself.
    fn get(record: &Record, at: &str) -> Result<Self>;
}

impl Record {
    /// Puts a list of whole numbers, as one array.
    pub fn put_indices(&mut self, at: &str, name: &str, indices: &[usize]) {
        self.put_at(at, name, &Array::from_iter(indices.iter().map(|&index| index as i64)));
    }

    /// What [`put_indices`](Self::put_indices) put.
    pub fn get_indices(&self, at: &str, name: &str) -> Result<Vec<usize>> {
        let values: Array<i64, Ix1> = self.get_at(at, name)?;
        let index = |value: i64| {
            value.try_into().map_err(|_| Self::invalid(name, format!("holds {value}")))
        };
        values.into_iter().map(index).collect()
    }

    /// Stores a member of the group `at`.
    pub fn put_at(&mut self, at: &str, name: &str, value: &impl Stored) {
        value.put(self, &member(at, name));
    }

    /// A member of the group `at`.
    pub fn get_at<T: Stored>(&self, at: &str, name: &str) -> Result<T> {
        T::get(self, &member(at, name))
    }

    /// Stores a slice as a member that can be read as a `Vec`.
    pub fn put_list<T: Stored>(&mut self, at: &str, name: &str, items: &[T]) {
        put_items(self, &member(at, name), items);
    }
}

/// The member without a name is the group itself.
fn member(at: &str, name: &str) -> String {
    if name.is_empty() { at.into() } else { format!("{at}/{name}") }
}

/// Stores a struct as a group with one member for each field.
///
/// `field = "name"` stores a field under another name, and `field = ""` in the struct's own group.
/// A trailing `.check()` passes what was read through a method that returns `Result<Self>`.
#[macro_export]
macro_rules! stored_by_field {
    ($type:ident $(<$part:ident>)? { $($field:ident $(= $name:literal)?),* $(,)? } $(.$check:ident())?) => {
        impl$(<$part: $crate::Stored>)? $crate::Stored for $type$(<$part>)? {
            fn put(&self, record: &mut $crate::Record, at: &str) {
                $(record.put_at(at, [$($name,)? stringify!($field)][0], &self.$field);)*
            }

            fn get(record: &$crate::Record, at: &str) -> $crate::Result<Self> {
                let read = Self { $($field: record.get_at(at, [$($name,)? stringify!($field)][0])?),* };
                $(let read = read.$check()?;)?
                Ok(read)
            }
        }
    };
}

/// An optional value is a group that may be missing.
impl<T: Stored> Stored for Option<T> {
    fn put(&self, record: &mut Record, at: &str) {
        self.iter().for_each(|value| value.put(record, at));
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        record.has_group(at).then(|| T::get(record, at)).transpose()
    }
}

fn put_items<T: Stored>(record: &mut Record, at: &str, items: &[T]) {
    record.put_at(at, "count", &items.len());
    for (index, item) in items.iter().enumerate() {
        record.put_at(at, &index.to_string(), item);
    }
}

/// A list is the members `0`, `1`, … and their `count`.
impl<T: Stored> Stored for Vec<T> {
    fn put(&self, record: &mut Record, at: &str) {
        put_items(record, at, self);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let mut items = Vec::new();
        for index in 0..record.get_at::<usize>(at, "count")? {
            items.push(record.get_at(at, &index.to_string())?);
        }
        Ok(items)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_at(at, "0", &self.0);
        record.put_at(at, "1", &self.1);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Ok((record.get_at(at, "0")?, record.get_at(at, "1")?))
    }
}

// Spelt out for each number of axes, so that they are compiled once, here.
macro_rules! stored_arrays {
    ($($type:ty: $put:ident, $get:ident, [$($axes:ty),*];)*) => {$(
        $(impl Stored for Array<$type, $axes> {
            fn put(&self, record: &mut Record, at: &str) {
                record.$put(at, self);
            }

            fn get(record: &Record, at: &str) -> Result<Self> {
                record.$get(at)
            }
        })*

        impl Stored for $type {
            fn put(&self, record: &mut Record, at: &str) {
                record.$put(at, &arr0(*self));
            }

            fn get(record: &Record, at: &str) -> Result<Self> {
                Ok(record.$get::<Ix0>(at)?.into_scalar())
            }
        }
    )*};
}

stored_arrays! {
    f32: put_f32, get_f32, [Ix1, Ix2];
    f64: put_f64, get_f64, [Ix1, Ix2];
    i64: put_i64, get_i64, [Ix1, Ix2];
    u8: put_u8, get_u8, [Ix1];
}

impl Stored for usize {
    fn put(&self, record: &mut Record, at: &str) {
        (*self as i64).put(record, at);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let value = i64::get(record, at)?;
        value.try_into().map_err(|_| Record::invalid(at, format!("is {value}")))
    }
}

impl Stored for bool {
    fn put(&self, record: &mut Record, at: &str) {
        usize::from(*self).put(record, at);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Ok(usize::get(record, at)? != 0)
    }
}

impl Stored for String {
    fn put(&self, record: &mut Record, at: &str) {
        record.put_text(at, self);
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        Ok(record.get_text(at)?.to_owned())
    }
}
