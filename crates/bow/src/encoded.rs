//! Images as rows. Each thread holds one image's descriptors at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use classify::ChiSquaredMap;
use ndarray::{Array2, s};
use rayon::prelude::*;
use tensor::Contiguous;
use training::{Context, Recipients, Result, Rows, Tensor};
use vision_features::Images;

use crate::codebook::Coder;
use crate::encoder::CHI_SQUARED_ORDER;
use crate::pooling::Pooling;
use crate::{Encoder, Encoding};

/// Ranks exchange their vectors after this many each, which bounds the copies in flight.
const IMAGES_FOR_EACH_RANK: usize = 128;

impl Encoder {
    /// A row for each image; zeros for one without descriptors.
    pub fn encode(&self, images: &dyn Images, context: &Context) -> Result<Array2<f32>> {
        training::stage!("encode", images = images.count());
        let encoded = self.view(images, context)?;
        let block = |range| Ok(encoded.block(range)?.into_dense().into_owned());
        let (count, ranks) = (images.count(), context.place().1);
        context.install(|| {
            if ranks == 1 {
                return block(0..count);
            }
            let (mut rows, mut filled) = (Array2::zeros((count, self.columns())), 0);
            while filled < count {
                let own = context.share((count - filled).min(IMAGES_FOR_EACH_RANK * ranks));
                for part in
                    context.gather(block(filled + own.start..filled + own.end)?, Recipients::All)?
                {
                    rows.slice_mut(s![filled..filled + part.nrows(), ..]).assign(&part);
                    filled += part.nrows();
                }
            }
            Ok(rows)
        })
    }

    /// The same rows, computed whenever they are read.
    pub fn view<'a>(&'a self, images: &'a dyn Images, context: &'a Context) -> Result<Encoded<'a>> {
        Encoded::new(self, images, context)
    }
}

/// Images seen through an [`Encoder`]. A block's images are encoded in parallel.
pub struct Encoded<'a> {
    encoder: &'a Encoder,
    images: &'a dyn Images,
    context: &'a Context,
    coder: Box<dyn Coder + 'a>,
    pooling: Pooling,
    map: ChiSquaredMap,
    done: AtomicUsize,
}

impl<'a> Encoded<'a> {
    pub(crate) fn new(
        encoder: &'a Encoder,
        images: &'a dyn Images,
        context: &'a Context,
    ) -> Result<Self> {
        let recipe = &encoder.recipe;
        context.chosen_backend().check()?;
        Ok(Self {
            encoder,
            images,
            context,
            coder: encoder.codebook.coder(recipe, context),
            pooling: Pooling::new(recipe.levels, recipe.bands),
            map: ChiSquaredMap::new(CHI_SQUARED_ORDER)?,
            done: AtomicUsize::new(0),
        })
    }

    fn encode(&self, index: usize, sums: &mut Vec<f32>, out: &mut [f32]) -> Result<()> {
        let found = self.encoder.descriptors(self.images.image(index)?.view());
        let found = self.encoder.front.prepare(found, self.context)?;
        let cells: Vec<usize> = found.centres.iter().map(|&at| self.pooling.cell_of(at)).collect();
        sums.clear();
        sums.resize(self.pooling.cells() * self.encoder.code_length, 0.0);
        self.coder.add(found.values.view(), &cells, sums)?;
        match self.encoder.recipe.encoding {
            Encoding::Words => {
                out.copy_from_slice(&self.map.apply(&self.pooling.histogram(sums, cells.len())));
            }
            Encoding::Fisher => self.pooling.fisher_vector(
                sums,
                self.encoder.codebook.size(),
                self.encoder.recipe.balance,
                out,
            ),
        }
        let done = self.done.fetch_add(1, Ordering::Relaxed) % self.images.count() + 1;
        self.context.report("encoding", done, self.images.count(), None)
    }
}

impl Rows for Encoded<'_> {
    fn row_count(&self) -> usize {
        self.images.count()
    }

    fn column_count(&self) -> usize {
        self.encoder.columns()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let mut rows = Array2::zeros((range.len(), self.column_count()));
        let outs = rows.contiguous_mut().par_chunks_mut(self.column_count());
        outs.zip(range)
            .try_for_each_init(Vec::new, |sums, (out, index)| self.encode(index, sums, out))?;
        Ok(Tensor::Dense(rows.into()))
    }
}
