//! Short marks that tell one job's inputs from another's. Checkpoints store them, so they are part
//! of that format.

use std::path::{Path, PathBuf};

use crc32fast::{Hasher, hash};
use dataio::Labels;
use imageio::{ImageSet, Truth};
use rayon::prelude::*;
use training::{Context, Contiguous, Pass, Rows, Tensor};

use super::model_file::MODEL;
use crate::Result;

/// The shape and a checksum of all values, whatever files they come from.
pub fn of_rows(x: &dyn Rows, context: &Context) -> Result<String> {
    let total = context.install(|| {
        Pass::over(x).tile_rows(256).across(context).sum(1, |tile, total| {
            let mut hasher = Hasher::new();
            hasher.update(&(tile.first_row as u64).to_le_bytes());
            match tile.block {
                Tensor::Sparse(rows) => {
                    (0..rows.nrows()).map(|row| rows.row(row)).for_each(|(columns, values)| {
                        hasher.update(bytemuck::cast_slice(columns));
                        hasher.update(bytemuck::cast_slice(values));
                    })
                }
                dense => hasher.update(bytemuck::cast_slice(dense.into_dense().contiguous())),
            }
            // Sums of 26 bits are exact, in any order, up to 3·10¹⁰ rows.
            total[0] += f64::from(hasher.finalize() >> 6);
            Ok(())
        })
    })?;
    Ok(format!("{} × {}, checksum {:x}", x.row_count(), x.column_count(), total[0] as u64))
}

pub fn of_labels(labels: &Labels) -> String {
    let mut hasher = Hasher::new_with_initial(hash(labels.names().join("\n").as_bytes()));
    labels.ids().iter().for_each(|&id| hasher.update(&(id as u32).to_le_bytes()));
    format!("checksum {:x}", hasher.finalize())
}

/// The entries as the file has them, so that no migration changes the mark.
pub fn of_model_file(path: &Path) -> Result<String> {
    Ok(of_text(&serde_json::to_vec(&MODEL.load(path)?.0).expect("a record has text keys")))
}

fn of_text(text: &[u8]) -> String {
    format!("checksum {:x}", hash(text))
}

/// The number of images, and a checksum of their files and classes.
pub fn of_images(set: &ImageSet, context: &Context) -> Result<String> {
    let own = context.share(set.paths.len());
    let mark = |(index, path): (usize, &PathBuf)| {
        let mut hasher = Hasher::new_with_initial(index as u32);
        // A file that cannot be read is reported when it is decoded.
        hasher.update(&std::fs::read(path).unwrap_or_default());
        f64::from(hasher.finalize() >> 6)
    };
    let mut total = [own.clone().into_par_iter().zip(&set.paths[own]).map(mark).sum()];
    context.sum_across(&mut total)?;
    let classes = match &set.truth {
        Truth::Classes { names, ids } => serde_json::json!([names, ids]),
        Truth::Flags { names, flags } => {
            serde_json::json!([names, flags.iter().collect::<Vec<_>>()])
        }
        _ => serde_json::Value::Null,
    };
    Ok(format!(
        "{} images, checksum {:x}, classes' {}",
        set.paths.len(),
        total[0] as u64,
        of_text(classes.to_string().as_bytes())
    ))
}
