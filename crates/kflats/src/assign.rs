//! The errors of many flats.

use seeding::Flat;
use tensor::Backend;
use training::{Assigner, Frame};

/// Assigns rows to `flats`, which live in `frame`.
pub fn assigner<'a>(frame: &'a Frame, flats: &'a [Flat], backend: Backend) -> Assigner<'a> {
    let flats: Vec<_> = flats.iter().map(|flat| (flat.anchor.view(), flat.basis.view())).collect();
    Assigner::new(frame, flats, backend)
}
