//! Formats and their dialects. The enums parse from, and display as, the words of their flags.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// Declares an enum whose variants each have one or more spellings, the first being displayed.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal $(| $alias:literal)*,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                match text.to_ascii_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)*
                    _ => Err(format!("expected one of {}", [$($word),*].join(", "))),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self {
                    $(Self::$variant => $word,)*
                })
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}

keywords! {
    /// A file format that can be read.
    Format {
        /// HDF5.
        Hdf5 = "hdf5" | "h5" | "h5ad",
        /// One NumPy array.
        Npy = "npy",
        /// A zip of NumPy arrays, or a SciPy sparse matrix.
        Npz = "npz",
        /// A MATLAB file of version 5 to 7.3.
        Mat = "mat",
        /// The format of the MNIST files.
        Idx = "idx",
        /// Delimited text.
        Table = "table" | "csv" | "tsv" | "txt",
        /// Sparse text: a label, then `index:value` pairs.
        Svmlight = "svmlight" | "svm" | "libsvm",
        /// Matrix Market text.
        MatrixMarket = "mtx" | "mm" | "matrixmarket",
        /// Apache Parquet.
        Parquet = "parquet" | "pq",
    }
}

keywords! {
    /// What stands between the cells of a table.
    Separator {
        /// `,`
        Comma = "comma" | ",",
        /// `;`
        Semicolon = "semicolon" | ";",
        /// One tab.
        Tab = "tab" | "\t" | "\\t",
        /// `|`
        Pipe = "pipe" | "|",
        /// Any run of spaces and tabs.
        Space = "space" | " " | "spaces" | "whitespace",
    }
}

keywords! {
    /// The mark between a number's whole part and its fraction.
    Decimal {
        /// `1.5`
        Point = "point" | ".",
        /// `1,5`
        Comma = "comma" | ",",
    }
}
