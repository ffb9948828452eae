//! What is exported of images, as rows that are computed while they are written.

use std::ops::Range;

use bow::{Encoded, Encoder, Images};
use ndarray::{Array2, ArrayViewMut2, Axis, concatenate, s};
use rayon::prelude::*;
use training::{Context, Error, Result, Rows, Tensor};

use super::ImageFiles;

/// Fills with NaN the rows of skipped images; `rows` starts at image `first`.
pub fn blank_skipped(mut rows: ArrayViewMut2<f32>, first: usize, files: &ImageFiles) {
    let skipped =
        (first..).zip(rows.outer_iter_mut()).filter(|(image, _)| files.is_skipped(*image));
    skipped.for_each(|(_, mut row)| row.fill(f32::NAN));
}

/// A row for each image.
pub struct FeatureRows<'a> {
    pub encoded: Encoded<'a>,
    pub files: &'a ImageFiles<'a>,
}

impl Rows for FeatureRows<'_> {
    fn row_count(&self) -> usize {
        self.encoded.row_count()
    }

    fn column_count(&self) -> usize {
        self.encoded.column_count()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let mut rows = self.encoded.block(range.clone())?.into_dense();
        blank_skipped(rows.view_mut(), range.start, self.files);
        Ok(Tensor::Dense(rows))
    }
}

/// A row for each descriptor.
pub struct DescriptorRows<'a> {
    encoder: &'a Encoder,
    images: &'a dyn Images,
    /// Each image's first row, and then the number of rows.
    starts: Vec<usize>,
}

impl<'a> DescriptorRows<'a> {
    /// Describes every image once, to count the rows.
    pub fn new(encoder: &'a Encoder, images: &'a dyn Images, context: &Context) -> Result<Self> {
        let count = |image| {
            context.check_cancelled()?;
            Ok(encoder.descriptors_of(images.channels(image)?.view()).centres.len())
        };
        let counts: Vec<usize> =
            context.install(|| (0..images.count()).into_par_iter().map(count).collect())?;
        let mut starts = vec![0];
        counts.into_iter().for_each(|count| starts.push(starts[starts.len() - 1] + count));
        Ok(Self { encoder, images, starts })
    }

    pub fn image_of_each(&self) -> Vec<usize> {
        let counts = self.starts.windows(2).map(|ends| ends[1] - ends[0]).enumerate();
        counts.flat_map(|(image, count)| std::iter::repeat_n(image, count)).collect()
    }
}

impl Rows for DescriptorRows<'_> {
    fn row_count(&self) -> usize {
        self.starts[self.images.count()]
    }

    fn column_count(&self) -> usize {
        self.encoder.descriptor_columns()
    }

    fn block(&self, range: Range<usize>) -> Result<Tensor<'_>> {
        let first = self.starts.partition_point(|&start| start <= range.start) - 1;
        let end = self.starts.partition_point(|&start| start < range.end);
        let describe =
            |image| Ok(self.encoder.descriptors_of(self.images.channels(image)?.view()).values);
        let parts: Vec<Array2<f32>> =
            (first..end).into_par_iter().map(describe).collect::<Result<_>>()?;
        let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
        let rows = concatenate(Axis(0), &views)
            .unwrap_or_else(|_| Array2::zeros((0, self.column_count())));
        if rows.nrows() != self.starts[end.max(first)] - self.starts[first] {
            return Err(Error::Compute(
                "an image changed while its descriptors were written".into(),
            ));
        }
        let wanted = s![range.start - self.starts[first]..range.end - self.starts[first], ..];
        Ok(Tensor::Dense(rows.slice_move(wanted).into()))
    }
}
