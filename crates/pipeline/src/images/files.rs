//! Image files as [`Images`]: decoded when asked for, and skipped if they cannot be used.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use bow::Images;
use imageio::{Allowance, Picture};
use ndarray::{Array3, ArrayView3, CowArray, Ix2, Ix3};
use rayon::prelude::*;
use training::{Context, Recipients};
use vision_features::{grey_levels, have_colour};

use super::Intake;
use crate::Result;

/// The most bytes of decoded images that are kept between passes.
const CACHE_BYTES: u64 = 256 << 20;

/// A list of image files. One that cannot be used reads as an image without pixels, and is noted.
pub struct ImageFiles<'a> {
    paths: &'a [PathBuf],
    intake: Intake,
    decoding: Allowance,
    cache: Vec<OnceLock<Array3<u8>>>,
    skipped: Mutex<BTreeMap<usize, imageio::Error>>,
}

impl<'a> ImageFiles<'a> {
    /// With `strict`, every file is decoded now, and the first that cannot be used is an error.
    pub fn new(
        paths: &'a [PathBuf],
        intake: Intake,
        strict: bool,
        context: &Context,
    ) -> Result<Self> {
        let mut files = Self::unread(paths, intake, context.budget());
        if files.intake.colour.is_none() {
            let mut probed = Self::unread(paths, files.intake.clone(), context.budget());
            probed.intake.settle_colour(true);
            files.intake.settle_colour(have_colour(&probed)?);
        }
        if strict {
            files.screen(context)?;
        }
        files.skipped().into_iter().next().map_or(Ok(files), |error| Err(error.into()))
    }

    /// Images of height × width × channels that are in memory already; `names` stand for them in
    /// errors. One that cannot be used is an error.
    pub fn of_pixels(
        names: &'a [PathBuf],
        images: &[ArrayView3<u8>],
        mut intake: Intake,
    ) -> Result<Self> {
        let colour = intake.colour.map_or_else(|| have_colour(&Lent(images)), Ok)?;
        intake.settle_colour(colour);
        let hold = |(name, pixels): (&PathBuf, &ArrayView3<u8>)| {
            let picture = Picture::of_channels(pixels.view(), intake.longest, colour)
                .ok_or_else(|| imageio::Error::new(name, "it is too large"))?;
            Ok(OnceLock::from(intake.admit(picture, name)?.into_channels()))
        };
        let cache = names.iter().zip(images).map(hold).collect::<Result<_>>()?;
        Ok(Self { cache, ..Self::unread(names, intake, u64::MAX) })
    }

    fn unread(paths: &'a [PathBuf], intake: Intake, budget: u64) -> Self {
        let cache = vec![OnceLock::new(); paths.len()];
        Self { paths, intake, decoding: Allowance::new(budget), cache, skipped: Mutex::default() }
    }

    /// Whether the images are seen in colour.
    pub(super) fn has_colour(&self) -> bool {
        self.intake.colour == Some(true)
    }

    /// The files.
    pub fn paths(&self) -> &'a [PathBuf] {
        self.paths
    }

    /// Why each file that was skipped so far was, in order.
    pub fn skipped(&self) -> Vec<imageio::Error> {
        self.faults().values().cloned().collect()
    }

    pub(super) fn is_skipped(&self, index: usize) -> bool {
        self.faults().contains_key(&index)
    }

    /// The files that can be used. All are decoded, and kept while the budget allows.
    pub(super) fn screen(&self, context: &Context) -> Result<Vec<usize>> {
        let held = self.cache.iter().filter_map(OnceLock::get).map(|pixels| pixels.len() as u64);
        let (held, done) = (AtomicU64::new(held.sum()), AtomicU64::new(0));
        let load = |(index, slot): (usize, &OnceLock<Array3<u8>>)| {
            if let Some(picture) = slot.get().is_none().then(|| self.picture(index)).flatten() {
                let pixels = picture.into_channels();
                let bytes =
                    held.fetch_add(pixels.len() as u64, Ordering::Relaxed) + pixels.len() as u64;
                if bytes <= CACHE_BYTES && context.can_hold(bytes) {
                    slot.get_or_init(|| pixels);
                }
            }
            context.report(
                "decoding",
                done.fetch_add(1, Ordering::Relaxed) as usize + 1,
                self.paths.len(),
                None,
            )
        };
        let own = context.share(self.paths.len());
        context.install(|| own.clone().into_par_iter().zip(&self.cache[own]).try_for_each(load))?;
        self.usable(context)
    }

    /// The files that no rank has skipped so far.
    pub(super) fn usable(&self, context: &Context) -> Result<Vec<usize>> {
        let faults = self
            .faults()
            .iter()
            .map(|(&index, error)| (index, error.problem().to_owned()))
            .collect();
        for (index, problem) in context.gather_lists::<(usize, String)>(faults, Recipients::All)? {
            self.faults().insert(index, imageio::Error::new(&self.paths[index], problem));
        }
        Ok((0..self.paths.len()).filter(|&index| !self.is_skipped(index)).collect())
    }

    /// `None` for a file that is skipped.
    pub fn picture(&self, index: usize) -> Option<Picture> {
        let path = &self.paths[index];
        let read = self.decoding.read(path, self.intake.longest, self.has_colour());
        let read = read.and_then(|picture| self.intake.admit(picture, path));
        read.map_err(|error| self.faults().insert(index, error)).ok()
    }

    /// Height × width × channels in any colours that the file has, to be shown.
    pub fn portrait(&self, index: usize) -> Option<Array3<u8>> {
        let read = || self.decoding.read(&self.paths[index], self.intake.longest, true).ok();
        self.cache[index].get().cloned().or_else(|| read().map(Picture::into_channels))
    }

    fn faults(&self) -> std::sync::MutexGuard<'_, BTreeMap<usize, imageio::Error>> {
        self.skipped.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Images for ImageFiles<'_> {
    fn count(&self) -> usize {
        self.paths.len()
    }

    fn image(&self, index: usize) -> training::Result<CowArray<'_, u8, Ix2>> {
        Ok(match self.cache[index].get() {
            Some(pixels) => grey_levels(pixels.view()),
            None => self.picture(index).map(|picture| picture.pixels).unwrap_or_default().into(),
        })
    }

    fn channels(&self, index: usize) -> training::Result<CowArray<'_, u8, Ix3>> {
        Ok(match self.cache[index].get() {
            Some(pixels) => pixels.view().into(),
            None => self.picture(index).map(Picture::into_channels).unwrap_or_default().into(),
        })
    }
}

struct Lent<'a, 'b>(&'a [ArrayView3<'b, u8>]);

impl Images for Lent<'_, '_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn image(&self, index: usize) -> training::Result<CowArray<'_, u8, Ix2>> {
        Ok(grey_levels(self.0[index].view()))
    }

    fn channels(&self, index: usize) -> training::Result<CowArray<'_, u8, Ix3>> {
        Ok(self.0[index].view().into())
    }
}

impl From<imageio::Error> for crate::Error {
    fn from(error: imageio::Error) -> Self {
        Self::Unsupported(error.to_string())
    }
}
