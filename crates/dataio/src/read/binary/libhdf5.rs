//! Reads through the system's HDF5 library, whose plugins supply filters that the Rust reader lacks.

use std::ops::Range;
use std::sync::Arc;

use hdf5::{Dataset, H5Type, Hyperslab, SliceOrIndex};
use ndarray::IxDyn;

use crate::array::{Scalar, Slabs};
use crate::error::{Fault, Outcome};
use crate::read::input::Seekable;

struct SystemSlabs {
    dataset: Dataset,
    scalar: Scalar,
    band: usize,
    filter: String,
    /// A temporary copy must outlive its reader.
    _input: Arc<Seekable>,
}

/// The dataset `name` as values of `scalar`. `filter` describes the filter that made this necessary.
pub(super) fn slabs(
    input: Arc<Seekable>,
    name: &str,
    scalar: Scalar,
    band: usize,
    filter: String,
) -> Outcome<Box<dyn Slabs>> {
    let dataset = hdf5::File::open(input.path())
        .and_then(|file| file.dataset(name))
        .map_err(|error| {
Fault::Invalid(format!("it needs {filter}, and the system's HDF5 library cannot open it ({error}); upgrade that"))
})?;
    Ok(Box::new(SystemSlabs { dataset, scalar, band, filter, _input: input }))
}

impl SystemSlabs {
    fn convert<T: H5Type + bytemuck::Pod>(
        &self,
        slabs: Range<usize>,
        bytes: &mut [u8],
    ) -> Outcome<()> {
        let mut axes = vec![SliceOrIndex::from(slabs)];
        axes.resize(self.dataset.ndim(), SliceOrIndex::from(..));
        let values =
            self.dataset.read_slice::<T, _, IxDyn>(Hyperslab::from(axes)).map_err(|error| {
                Fault::Invalid(format!(
                    "it needs {}; install that plugin and set HDF5_PLUGIN_PATH ({error})",
                    self.filter
                ))
            })?;
        let values = values
            .as_slice()
            .map(bytemuck::cast_slice)
            .filter(|values: &&[u8]| values.len() == bytes.len());
        bytes.copy_from_slice(
            values.ok_or_else(|| Fault::damaged("a dataset does not match its shape"))?,
        );
        Ok(())
    }
}

impl Slabs for SystemSlabs {
    fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        match self.scalar {
            Scalar::F32 => self.convert::<f32>(slabs, bytes),
            Scalar::F64 => self.convert::<f64>(slabs, bytes),
            Scalar::U8 => self.convert::<u8>(slabs, bytes),
            Scalar::U64 => self.convert::<u64>(slabs, bytes),
            _ => self.convert::<i64>(slabs, bytes),
        }
    }

    fn band(&self) -> usize {
        self.band
    }
}
