//! A set of images as [`Images`]: decoded when asked for, and skipped if they cannot be used.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use imageio::{Allowance, Picture};
use ndarray::{Array3, CowArray, Ix3};
use rayon::prelude::*;
use training::{Context, Recipients};
use vision_features::{Images, have_colour};

use super::intake::Intake;
use super::set::ImageSet;
use crate::error::{Error, Result};
use crate::features::Skipped;

/// The most bytes of decoded images that are kept between passes.
const CACHE_BYTES: u64 = 256 << 20;

/// An image that cannot be used reads as one without pixels, and is noted in `skipped`.
pub struct Decoder<'a> {
    pub set: &'a ImageSet<'a>,
    pub skipped: Arc<Skipped>,
    intake: Intake,
    allowance: Allowance,
    cache: Vec<OnceLock<Array3<u8>>>,
}

impl<'a> Decoder<'a> {
    /// The images of a strict set are all decoded now, and the first that cannot be used is an error.
    pub fn new(set: &'a ImageSet, mut intake: Intake, context: &Context) -> Result<Self> {
        let unread = |intake| Self {
            set,
            skipped: Arc::default(),
            intake,
            allowance: Allowance::new(context.budget()),
            cache: vec![OnceLock::new(); set.paths.len()],
        };
        if intake.colour.is_none() {
            let colour =
                context.install(|| have_colour(&unread(intake.clone().in_colour(true))))?;
            intake = intake.in_colour(colour);
        }
        let decoder = unread(intake);
        if set.is_strict {
            decoder.screen(context)?;
        }
        let first = decoder.skipped.causes().values().next().cloned();
        first.map_or(Ok(decoder), |cause| Err(Error::Image(cause)))
    }

    /// Whether the images are seen in colour.
    pub fn has_colour(&self) -> bool {
        self.intake.colour == Some(true)
    }

    /// The images that can be used. All are decoded, and kept while the budget allows.
    pub fn screen(&self, context: &Context) -> Result<Vec<usize>> {
        let held = self.cache.iter().filter_map(OnceLock::get).map(|pixels| pixels.len() as u64);
        let (held, done) = (AtomicU64::new(held.sum()), AtomicUsize::new(0));
        let load = |index: usize| {
            let slot = &self.cache[index];
            if let Some(picture) = slot.get().is_none().then(|| self.picture(index)).flatten() {
                let pixels = picture.into_channels();
                let size = pixels.len() as u64;
                let bytes = held.fetch_add(size, Ordering::Relaxed) + size;
                if bytes <= CACHE_BYTES && context.can_hold(bytes) {
                    slot.get_or_init(|| pixels);
                }
            }
            context.report("decoding", done.fetch_add(1, Ordering::Relaxed) + 1, self.count(), None)
        };
        context.install(|| context.share(self.count()).into_par_iter().try_for_each(load))?;
        let own = self.skipped.causes().clone().into_iter().collect();
        let all = context.gather_lists::<(usize, String)>(own, Recipients::All)?;
        self.skipped.causes().extend(all);
        Ok(self.skipped.usable(self.count()))
    }

    /// `None` for an image that is skipped.
    pub fn picture(&self, index: usize) -> Option<Picture> {
        let (path, side, colour) =
            (&self.set.paths[index], self.intake.longest_side, self.has_colour());
        let decoded = match &self.set.arrays {
            Some(arrays) => Picture::of_channels(arrays[index].view(), side, colour)
                .ok_or_else(|| imageio::Error::new(path, "it is too large")),
            None => self.allowance.read(path, side, colour),
        };
        let usable = decoded.and_then(|picture| match self.intake.fault_of(&picture) {
            Some(fault) => Err(imageio::Error::new(path, fault)),
            None => Ok(picture),
        });
        usable.map_err(|error| self.skipped.causes().insert(index, error.to_string())).ok()
    }
}

impl Images for Decoder<'_> {
    fn count(&self) -> usize {
        self.cache.len()
    }

    fn channels(&self, index: usize) -> training::Result<CowArray<'_, u8, Ix3>> {
        Ok(match self.cache[index].get() {
            Some(pixels) => pixels.view().into(),
            None => self.picture(index).map(Picture::into_channels).unwrap_or_default().into(),
        })
    }
}
