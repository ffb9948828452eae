//! A copy of an AnnData file, with a table of answers among the annotations of its rows.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use ndarray::{ArrayView1, ArrayView2};
use rust_hdf5::{H5Dataset, H5File, H5Group, H5Type, HBool, Hdf5Error, VarLenUnicode};

use super::hdf5::failed;
use super::table::ExtraColumn;
use super::whole::replace;
use crate::error::{Fault, Outcome, Result, guarded, refuse};
use crate::labels::Labels;
use crate::read::{list_arrays, open_hdf5};

/// What the names of the new columns of `obs` start with.
const PREFIX: &str = "ksub_";
/// The map's name in `obsm`.
const MAP: &str = "X_ksub";

type Written<T = ()> = std::result::Result<T, Hdf5Error>;

/// An `.h5ad` file that can be copied with more columns.
#[derive(Debug)]
pub struct AnnData {
    path: PathBuf,
    /// Those of `obs`, in order.
    columns: Vec<String>,
}

impl AnnData {
    /// Fails unless `path` is as anndata 0.8 or later writes it, with so many `rows` in `obs`.
    pub fn open(path: &Path, rows: usize) -> Result<Self> {
        let open = || {
            let file = open_hdf5(path).ok();
            let obs =
                file.as_ref().and_then(|file| guarded(|| file.root_group().group("obs")).ok());
            let is_current = |obs: &H5Group| {
                guarded(|| obs.attr_string("encoding-version")).is_ok_and(|own| own == "0.2.0")
            };
            let Some((file, obs)) = file.as_ref().zip(obs.filter(is_current)) else {
                refuse!(
                    "an .h5ad table is a copy of the input, which must be an .h5ad file of anndata 0.8 or later; save it with that, or end --table in .csv or .parquet"
                );
            };
            let index = format!("obs/{}", guarded(|| obs.attr_string("_index"))?);
            let index = guarded(|| {
                file.dataset(&index).or_else(|_| file.dataset(&format!("{index}/mask")))
            })?;
            if guarded(|| index.shape())? != [rows as u64] {
                refuse!(
                    "the {rows} rows are not those of its `obs`; end --table in .csv or .parquet"
                );
            }
            // Without columns it is an empty list of numbers.
            let order = guarded(|| obs.attr("column-order"))?;
            let is_empty = guarded(|| order.shape())?.contains(&0);
            let columns = if is_empty { Vec::new() } else { guarded(|| order.read_strings())? };
            Ok(Self { path: path.into(), columns })
        };
        open().map_err(|fault| fault.of(path.display()))
    }

    /// Why the file at `path` is no copy of this one with answers, if it is none.
    pub fn foreign_in(&self, path: &Path) -> Option<String> {
        let (own, other) =
            (list_arrays(&self.path).unwrap_or_default(), list_arrays(path).unwrap_or_default());
        let is_answer = |name: &str| {
            name.starts_with(&format!("obs/{PREFIX}")) || name == format!("obsm/{MAP}")
        };
        if !other.iter().any(|array| is_answer(&array.name)) {
            return Some("it holds no answers".into());
        }
        let is_copied = |name: &str| own.iter().any(|array| array.name == name);
        let foreign = other.iter().find(|array| !is_answer(&array.name) && !is_copied(&array.name));
        Some(format!("it holds `{}`", foreign?.name))
    }

    /// Writes the copy, whole or not at all. `obs` gains each of `columns` and of `measures` as
    /// `ksub_NAME`, and `obsm` any `map` as `X_ksub`. They replace what had those names.
    pub fn write_with(
        &self,
        path: &Path,
        columns: &[(&str, ExtraColumn)],
        measures: &[(&str, ArrayView1<f32>)],
        map: Option<ArrayView2<f32>>,
    ) -> Result<()> {
        let annotate = |file: &H5File| -> Written {
            let (root, mut order) = (file.root_group(), self.columns.clone());
            let obs = root.group("obs")?;
            let mut free = |name: &str| -> Written<String> {
                let name = format!("{PREFIX}{name}");
                order.extend((!order.contains(&name)).then(|| name.clone()));
                clear(&obs, &name).map(|()| name)
            };
            for (name, column) in columns {
                match (free(name)?, column) {
                    (name, ExtraColumn::Labels(labels)) => put_categories(&obs, &name, labels)?,
                    (name, ExtraColumn::Flags(flags)) => put_array(
                        &obs,
                        &name,
                        &[flags.len()],
                        flags.iter().map(|&is| HBool::from(is)),
                    )?,
                }
            }
            for (name, values) in measures {
                put_array(&obs, &free(name)?, values.shape(), values.iter().copied())?;
            }
            obs.set_attr_string_array(
                "column-order",
                &Vec::from_iter(order.iter().map(String::as_str)),
            )?;
            let Some(map) = map else { return Ok(()) };
            let obsm =
                root.group("obsm").or_else(|_| new_group(&root, "obsm", ["dict", "0.1.0"]))?;
            clear(&obsm, MAP)?;
            put_array(&obsm, MAP, map.shape(), map.iter().copied())
        };
        let written = replace(path, |copy| -> Outcome<()> {
            let mut input = File::open(&self.path)
                .map_err(|error| Fault::from(error).within(self.path.display()))?;
            io::copy(&mut input, &mut copy.as_file()).map_err(Fault::Write)?;
            let file =
                guarded(|| H5File::options().no_locking().open_rw(copy.path()).map_err(failed))?;
            let annotated = guarded(|| annotate(&file).map_err(failed));
            annotated.and(guarded(|| file.close_no_sync().map_err(failed)))
        });
        written.map_err(|fault| fault.of(path.display()))
    }
}

const ENCODING: [&str; 2] = ["encoding-type", "encoding-version"];

fn clear(group: &H5Group, name: &str) -> Written {
    if group.link_names()?.iter().any(|link| link == name) {
        group.delete_link(name)
    } else {
        Ok(())
    }
}

fn new_group(parent: &H5Group, name: &str, encoding: [&str; 2]) -> Written<H5Group> {
    let group = parent.create_group(name)?;
    ENCODING.iter().zip(encoding).try_for_each(|(key, value)| group.set_attr_string(key, value))?;
    Ok(group)
}

fn mark(dataset: &H5Dataset, kind: &str) -> Written {
    ENCODING.iter().zip([kind, "0.2.0"]).try_for_each(|(key, value)| {
        dataset.new_attr::<VarLenUnicode>().shape(()).create(key)?.write_string(value)
    })
}

fn put_array<T: H5Type>(
    group: &H5Group,
    name: &str,
    shape: &[usize],
    values: impl Iterator<Item = T>,
) -> Written {
    let shape = Vec::from_iter(shape.iter().map(|&side| side as u64));
    let dataset = group.new_dataset::<T>().shape(shape).create(name)?;
    dataset.write_raw(&Vec::from_iter(values))?;
    mark(&dataset, "array")
}

/// As scanpy keeps its clusters. The empty label is a missing value.
fn put_categories(obs: &H5Group, name: &str, labels: &Labels) -> Written {
    let group = new_group(obs, name, ["categorical", "0.2.0"])?;
    group.set_attr_numeric("ordered", &HBool::from(false))?;
    let names =
        Vec::from_iter(labels.names().iter().map(String::as_str).filter(|name| !name.is_empty()));
    mark(&group.write_vlen_strings("categories", &names)?, "string-array")?;
    let codes: HashMap<&str, i32> = names.into_iter().zip(0..).collect();
    let codes = labels.texts().map(|text| codes.get(text).copied().unwrap_or(-1));
    put_array(&group, "codes", &[labels.ids().len()], codes)
}
