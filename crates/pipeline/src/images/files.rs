//! Image files as [`Images`]: decoded when asked for, and skipped if they cannot be used.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use bow::Images;
use imageio::{Allowance, Picture};
use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use rayon::prelude::*;
use training::{Context, Recipients};

use crate::Result;

/// The most bytes of decoded images that are kept between passes.
const CACHE_BYTES: u64 = 256 << 20;

training::settings! {
    /// The setting that every method of images has.
    pub struct Scaling: "Reading images" {
        /// Scale images down until no side is longer.
        longest_side: usize = Self::DEFAULT_SIDE => value("PIXELS"),
    }
}

impl Scaling {
    /// The longest side of the papers' images is about this.
    pub const DEFAULT_SIDE: usize = 500;

    pub(super) fn sides(&self, least: usize) -> Result<Sides> {
        training::check::within("--longest-side", self.longest_side, 16..=4096, "from 16 to 4096")?;
        Ok(Sides { least, longest: self.longest_side })
    }
}

/// The sizes at which a model sees images.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sides {
    pub(super) least: usize,
    pub(super) longest: usize,
}

impl Sides {
    fn admit(self, picture: Picture, path: &Path) -> imageio::Result<Picture> {
        let ((height, width), least) = (picture.pixels.dim(), self.least);
        let problem =
            format!("at {width} × {height} pixels it is too small; each side needs {least}");
        if height.min(width) < least {
            Err(imageio::Error::new(path, problem))
        } else {
            Ok(picture)
        }
    }
}

/// A list of image files. One that cannot be used reads as an image without pixels, and is noted.
pub struct ImageFiles<'a> {
    paths: &'a [PathBuf],
    sides: Sides,
    decoding: Allowance,
    cache: Vec<OnceLock<Array2<u8>>>,
    skipped: Mutex<BTreeMap<usize, imageio::Error>>,
}

impl<'a> ImageFiles<'a> {
    /// With `strict`, every file is decoded now, and the first that cannot be used is an error.
    pub fn new(
        paths: &'a [PathBuf],
        sides: Sides,
        strict: bool,
        context: &Context,
    ) -> Result<Self> {
        let cache = vec![OnceLock::new(); paths.len()];
        let files = Self {
            paths,
            sides,
            decoding: Allowance::new(context.budget()),
            cache,
            skipped: Mutex::default(),
        };
        if strict {
            files.screen(context)?;
        }
        files.skipped().into_iter().next().map_or(Ok(files), |error| Err(error.into()))
    }

    /// Images that are in memory already; `names` stand for them in errors. One that is too small is an error.
    pub fn of_pixels(
        names: &'a [PathBuf],
        images: &[ArrayView2<u8>],
        sides: Sides,
    ) -> Result<Self> {
        let hold = |(name, pixels): (&PathBuf, &ArrayView2<u8>)| {
            let picture = Picture::new(pixels.view(), sides.longest)
                .ok_or_else(|| imageio::Error::new(name, "it is too large"))?;
            Ok(OnceLock::from(sides.admit(picture, name)?.pixels))
        };
        Ok(Self {
            paths: names,
            decoding: Allowance::new(u64::MAX),
            sides,
            cache: names.iter().zip(images).map(hold).collect::<Result<_>>()?,
            skipped: Mutex::default(),
        })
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
        let load = |(index, slot): (usize, &OnceLock<Array2<u8>>)| {
            if let Some(Picture { pixels, .. }) =
                slot.get().is_none().then(|| self.picture(index)).flatten()
            {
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
        let read = self
            .decoding
            .read_grey(path, self.sides.longest)
            .and_then(|picture| self.sides.admit(picture, path));
        read.map_err(|error| self.faults().insert(index, error)).ok()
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
            Some(pixels) => pixels.view().into(),
            None => self.picture(index).map(|picture| picture.pixels).unwrap_or_default().into(),
        })
    }
}

impl From<imageio::Error> for crate::Error {
    fn from(error: imageio::Error) -> Self {
        Self::Unsupported(error.to_string())
    }
}
