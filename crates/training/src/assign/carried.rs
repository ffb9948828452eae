//! What the epochs of one run keep of each row. Centres move, but a row's image within the leading
//! components does not. A kept image equals one that is computed again, so the budget changes no result.

use std::ops::Range;
use std::sync::OnceLock;

use tensor::{LANES, Lane};

use super::bounds::image_lanes;
use super::screened::Screen;

/// Where the image of one strip is kept.
pub type Slot = OnceLock<Vec<Lane>>;

/// A screen, and the images within it of as many rows as a budget holds.
pub struct Carried {
    pub(super) screen: Screen,
    first_row: usize,
    strips: Vec<Slot>,
}

impl Carried {
    /// For these `rows` of the data, within so many `bytes`.
    pub fn new(screen: Screen, rows: Range<usize>, bytes: u64) -> Self {
        let affordable = match &screen {
            Screen::Leading(basis) | Screen::LeadingBytes(basis) => {
                bytes / (image_lanes(basis.nrows()) * size_of::<Lane>() + size_of::<Slot>()) as u64
            }
            Screen::None | Screen::Bytes => 0,
        };
        let count = affordable.min((rows.len() / LANES) as u64) as usize;
        Self { screen, first_row: rows.start, strips: vec![Slot::new(); count] }
    }

    /// The slot of these `rows` of the data, if they are a whole strip that has one.
    pub(super) fn slot(&self, rows: Range<usize>) -> Option<&Slot> {
        let place = rows.start.checked_sub(self.first_row)?;
        self.strips.get(place / LANES).filter(|_| place % LANES == 0 && rows.len() == LANES)
    }
}
