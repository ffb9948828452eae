//! Descriptors of several sizes, all centred on the points of one grid that covers the image.

use ndarray::{Array2, ArrayView2, Axis};
use training::{Error, Result, check};
use vision_features::{DensePatches, DenseSift};

use crate::Recipe;

#[derive(Clone, Debug, PartialEq)]
pub struct Surroundings {
    patches: Option<DensePatches>,
    sifts: Vec<DenseSift>,
}

impl Surroundings {
    pub fn new(recipe: &Recipe) -> Result<Self> {
        recipe.check()?;
        check::within("the number of bin sizes", recipe.bin_sizes.len(), 0..=16, "at most 16")?;
        if recipe.patch_size == 0 && recipe.bin_sizes.is_empty() {
            return Err(Error::setting(
                "the patch size",
                "is 0, and there is no bin size; give one",
            ));
        }
        let patches =
            (recipe.patch_size > 0).then(|| DensePatches::new(recipe.patch_size, recipe.step));
        let sift = |&bin: &usize| Ok(DenseSift::new(&[bin], recipe.step)?.root(true));
        let sifts = recipe.bin_sizes.iter().map(sift).collect::<Result<_>>()?;
        Ok(Self { patches: patches.transpose()?, sifts })
    }

    pub fn columns(&self) -> usize {
        self.patches
            .iter()
            .map(DensePatches::columns)
            .chain(self.sifts.iter().map(DenseSift::columns))
            .sum()
    }

    /// A row for each point, row by row. Each descriptor in it has about unit length.
    pub fn describe(&self, image: ArrayView2<u8>) -> Result<Array2<f32>> {
        check::at_least("an image's shorter side", image.nrows().min(image.ncols()), 1)?;
        let patches = self.patches.iter().map(|patches| {
            let size = patches.least_side();
            patches.describe(mirrored(image, size).view()).values / size as f32
        });
        let sifts = self
            .sifts
            .iter()
            .map(|sift| sift.describe(mirrored(image, sift.least_side()).view()).values);
        let parts: Vec<Array2<f32>> = patches.chain(sifts).collect();
        let mut rows = Array2::zeros((parts[0].nrows(), self.columns()));
        let mut rest = rows.view_mut();
        for part in parts {
            let (mut own, others) = rest.split_at(Axis(1), part.ncols());
            own.assign(&part);
            rest = others;
        }
        Ok(rows)
    }
}

/// The image, reflected outwards until a window of `span` pixels can be centred on any of its pixels.
fn mirrored(image: ArrayView2<u8>, span: usize) -> Array2<u8> {
    let sources = |side: usize| -> Vec<usize> {
        let source = |at: usize| {
            let turned = (at as isize - (span / 2) as isize).rem_euclid(2 * side as isize) as usize;
            turned.min(2 * side - 1 - turned)
        };
        (0..side + span - 1).map(source).collect()
    };
    let (ys, xs) = (sources(image.nrows()), sources(image.ncols()));
    Array2::from_shape_fn((ys.len(), xs.len()), |(y, x)| image[(ys[y], xs[x])])
}
