//! How a model takes images, and which it cannot use.

use std::path::Path;
use std::sync::Arc;

use imageio::Picture;
use ndarray::Axis;

use crate::Result;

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

    pub(super) fn checked(&self) -> Result<usize> {
        training::check::within("--longest-side", self.longest_side, 16..=4096, "from 16 to 4096")?;
        Ok(self.longest_side)
    }
}

/// The sizes and the colours in which a model sees images.
#[derive(Clone, Debug, PartialEq)]
pub struct Intake {
    least: usize,
    pub(super) longest: usize,
    /// `None` leaves it to the images.
    pub(super) colour: Option<bool>,
    /// For whole images: the recipe that must find a descriptor in each.
    recipe: Option<Arc<bow::Recipe>>,
}

impl Intake {
    pub(super) fn of_recipe(recipe: bow::Recipe, longest: usize) -> Result<Self> {
        Ok(Self {
            least: recipe.least_side()?,
            longest,
            colour: recipe.colour,
            recipe: Some(recipe.into()),
        })
    }

    pub(super) fn of_pixels(colour: Option<bool>, longest: usize) -> Self {
        Self { least: pixels::Recipe::LEAST_SIDE, longest, colour, recipe: None }
    }

    pub(super) fn settle_colour(&mut self, colour: bool) {
        self.colour = Some(colour);
        self.recipe.iter_mut().for_each(|recipe| Arc::make_mut(recipe).colour = Some(colour));
    }

    pub(super) fn admit(&self, picture: Picture, path: &Path) -> imageio::Result<Picture> {
        let ((height, width), least) = (picture.pixels.dim(), self.least);
        let grey = picture.pixels.view().insert_axis(Axis(2));
        let problem = if height.min(width) < least {
            format!("at {width} × {height} pixels it is too small; each side needs {least}")
        } else if self.recipe.as_ref().is_some_and(|recipe| !recipe.describes(grey)) {
            "it is blank: no part has the contrast for a descriptor".into()
        } else {
            return Ok(picture);
        };
        Err(imageio::Error::new(path, problem))
    }
}
