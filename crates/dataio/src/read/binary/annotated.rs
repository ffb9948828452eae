//! HDF5 as AnnData (`.h5ad`) and its kin use it: groups that stand for one sparse matrix or one
//! categorical vector, and tables `obs` and `var` that describe the rows and columns.

use rust_hdf5::H5Group;

use super::container::{ArrayInfo, Container, Contents, Kind, margins_beside};
use super::hdf5::Hdf5;
use crate::error::{Outcome, guarded, refuse};
use crate::memory::Budget;
use crate::read::sparse::{Compressed, SparseArray};

pub(super) struct Annotated {
    hdf5: Hdf5,
    arrays: Vec<ArrayInfo>,
    is_anndata: bool,
}

impl Annotated {
    pub fn new(hdf5: Hdf5) -> Self {
        let mut file = Self { hdf5, arrays: Vec::new(), is_anndata: false };
        for array in file.hdf5.arrays() {
            let group = array.name.rsplit_once('/').and_then(|(group, _)| file.encoded(group));
            let array = group.unwrap_or_else(|| array.clone());
            if file.arrays.last() != Some(&array) {
                file.arrays.push(array);
            }
        }
        let holds =
            |name: &str| file.arrays.iter().any(|array| array.name.split('/').next() == Some(name));
        file.is_anndata =
            holds("obs") && holds("var") && (holds("X") || file.text("obs", "_index").is_some());
        file
    }

    fn group(&self, name: &str) -> Option<H5Group> {
        guarded(|| self.hdf5.file.root_group().group(name)).ok()
    }

    fn text(&self, group: &str, attribute: &str) -> Option<String> {
        let group = self.group(group)?;
        guarded(|| group.attr_string(attribute)).ok()
    }

    fn part(&self, group: &str, part: &str) -> Option<ArrayInfo> {
        let name = format!("{group}/{part}");
        self.hdf5.arrays().iter().find(|array| array.name == name).cloned()
    }

    /// The array that the group `name` encodes, if it does.
    fn encoded(&self, name: &str) -> Option<ArrayInfo> {
        if let (Some(codes), Some(_)) = (self.part(name, "codes"), self.part(name, "categories")) {
            return Some(ArrayInfo::new(name, codes.shape, "categorical", Kind::Text));
        }
        if let (Some(values), Some(_)) = (self.part(name, "values"), self.part(name, "mask")) {
            let is_nullable = self.text(name, "encoding-type")?.starts_with("nullable");
            return is_nullable.then(|| ArrayInfo::new(name, values.shape, "nullable", Kind::Text));
        }
        let (data, _, group) =
            (self.part(name, "data")?, self.part(name, "indptr")?, self.group(name)?);
        let shape = guarded(|| {
            group.attr("shape").or_else(|_| group.attr("h5sparse_shape"))?.read_numeric_as::<u64>()
        });
        let shape = shape.ok()?.into_iter().map(|length| length as usize).collect();
        Some(ArrayInfo::new(name, shape, format!("sparse {}", data.stored_type), data.kind))
    }

    fn sparse(&self, array: &ArrayInfo, budget: Budget) -> Outcome<SparseArray> {
        let part = |part: &str| self.hdf5.numbers(&format!("{}/{part}", array.name));
        let compressed = |shape| {
            let (starts, rows) =
                (part("indptr")?.into_positions(budget)?, part("indices")?.into_positions(budget)?);
            Compressed { shape, starts, rows, values: part("data")?.into_values(budget)? }.expand()
        };
        let encoding =
            ["encoding-type", "h5sparse_format"].iter().find_map(|key| self.text(&array.name, key));
        match (encoding.as_deref().and_then(|name| name.get(..3)), &array.shape[..]) {
            (Some("csr"), &[rows, columns]) => Ok(compressed([columns, rows])?.transposed()),
            (Some("csc"), &[rows, columns]) => compressed([rows, columns]),
            _ => refuse!(
                "{} does not say whether it is CSR or CSC; save it with anndata or scipy.sparse.save_npz",
                array.summary()
            ),
        }
    }

    fn texts(&self, name: &str, budget: Budget) -> Outcome<Vec<String>> {
        match self.hdf5.open(&self.hdf5.info(name)?, budget)? {
            Contents::Texts(texts) => Ok(texts),
            _ => self.hdf5.numbers(name)?.into_texts(budget),
        }
    }

    /// The code −1, for a missing value, gives an empty text.
    fn categorical(&self, codes: &str, categories: &str, budget: Budget) -> Outcome<Vec<String>> {
        let (codes, categories) =
            (self.hdf5.numbers(codes)?.into_positions(budget)?, self.texts(categories, budget)?);
        budget.check(
            codes.len(),
            size_of::<String>() + categories.iter().map(String::len).max().unwrap_or(0),
        )?;
        Ok(codes
            .into_iter()
            .map(|code| categories.get(code as usize).cloned().unwrap_or_default())
            .collect())
    }

    fn index_of(&self, table: &str) -> String {
        format!("{table}/{}", self.text(table, "_index").as_deref().unwrap_or("_index"))
    }
}

impl Container for Annotated {
    fn arrays(&self) -> &[ArrayInfo] {
        &self.arrays
    }

    fn unlisted(&self, name: &str) -> Option<ArrayInfo> {
        self.hdf5.unlisted(name)
    }

    fn open(&self, array: &ArrayInfo, budget: Budget) -> Outcome<Contents> {
        let within = |part: &str| format!("{}/{part}", array.name);
        // AnnData 0.7 kept a table's categories in a group of their own.
        let apart = array
            .name
            .rsplit_once('/')
            .and_then(|(table, column)| self.part(table, &format!("__categories/{column}")));
        Ok(match (array.stored_type.as_str(), apart) {
            (_, Some(categories)) => {
                Contents::Texts(self.categorical(&array.name, &categories.name, budget)?)
            }
            ("categorical", _) => Contents::Texts(self.categorical(
                &within("codes"),
                &within("categories"),
                budget,
            )?),
            ("nullable", _) => {
                let mask = self.hdf5.numbers(&within("mask"))?.into_positions(budget)?;
                let values = self.texts(&within("values"), budget)?.into_iter().zip(mask);
                Contents::Texts(
                    values
                        .map(|(text, masked)| if masked == 0 { text } else { String::new() })
                        .collect(),
                )
            }
            (name, _) if name.starts_with("sparse") => {
                Contents::Sparse(self.sparse(array, budget)?)
            }
            _ => self.hdf5.open(array, budget)?,
        })
    }

    fn main_array(&self) -> Option<&str> {
        self.is_anndata.then_some("X")
    }

    fn margins_of(&self, array: &str) -> [String; 2] {
        match array.split('/').next().filter(|_| self.is_anndata) {
            Some("X" | "layers") => [self.index_of("obs"), self.index_of("var")],
            Some("raw") => [self.index_of("obs"), self.index_of("raw/var")],
            Some("obs" | "obsm" | "obsp") => [self.index_of("obs"), String::new()],
            Some("var" | "varm" | "varp") => [self.index_of("var"), String::new()],
            _ => margins_beside(array),
        }
    }

    fn heading_of(&self, name: &str) -> Option<String> {
        if self.is_anndata {
            return Some(name.rsplit_once('/')?.1.to_owned()).filter(|name| name != "_index");
        }
        let ids = self.hdf5.dataset(name).ok()?;
        guarded(|| ids.attr("name")?.read_string()).ok()
    }
}
