//! What training remembers of each row.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{Array1, Array2};
use tensor::vector::prefetch;
use training::{Record, Result, Stored, check};

use super::shortlist::{PLACES, Shortlist};

/// Fills the places that a shortlist leaves.
const NONE: u32 = u32::MAX;

/// A row belongs to one shard at a time, so threads never meet at it; the atomics only let them share the list.
pub struct Memory {
    /// The bits of how unsure the model lately was of each row, from 0 to 1; 1 before it is seen.
    difficulties: Vec<AtomicU32>,
    shortlists: Vec<[AtomicU32; PLACES]>,
}

impl Memory {
    pub fn new(rows: usize) -> Self {
        Self {
            difficulties: (0..rows).map(|_| 1.0_f32.to_bits().into()).collect(),
            shortlists: (0..rows).map(|_| [NONE; PLACES].map(Into::into)).collect(),
        }
    }

    pub fn suits(&self, rows: usize, metrics: usize) -> bool {
        let is_known = |&metric: &u32| (metric as usize) < metrics;
        self.shortlists.len() == rows
            && (0..rows).all(|row| self.shortlist(row).metrics().iter().all(is_known))
    }

    #[inline(always)]
    pub fn difficulty(&self, row: usize) -> f32 {
        f32::from_bits(self.difficulties[row].load(Relaxed))
    }

    pub fn set_difficulty(&self, row: usize, difficulty: f32) {
        self.difficulties[row].store(difficulty.to_bits(), Relaxed);
    }

    /// Asks for a row's shortlist to be brought into cache.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let list = &self.shortlists[row];
        prefetch(list);
        prefetch(&list[PLACES - 1..]);
    }

    /// Empty before the row is seen.
    #[inline(always)]
    pub fn shortlist(&self, row: usize) -> Shortlist {
        Shortlist::up_to(
            NONE,
            std::array::from_fn(|place| self.shortlists[row][place].load(Relaxed)),
        )
    }

    pub fn set_shortlist(&self, row: usize, metrics: impl Iterator<Item = u32>) {
        let metrics = metrics.chain(std::iter::repeat(NONE));
        self.shortlists[row]
            .iter()
            .zip(metrics)
            .for_each(|(place, metric)| place.store(metric, Relaxed));
    }
}

impl Clone for Memory {
    fn clone(&self) -> Self {
        let copy = |cell: &AtomicU32| cell.load(Relaxed).into();
        Self {
            difficulties: self.difficulties.iter().map(copy).collect(),
            shortlists: self.shortlists.iter().map(|list| list.each_ref().map(copy)).collect(),
        }
    }
}

impl Stored for Memory {
    fn put(&self, record: &mut Record, at: &str) {
        let difficulty = Array1::from_shape_fn(self.shortlists.len(), |row| self.difficulty(row));
        let metric =
            |(row, place): (usize, usize)| i64::from(self.shortlists[row][place].load(Relaxed));
        record.put_at(at, "difficulty", &difficulty);
        record.put_at(
            at,
            "shortlists",
            &Array2::from_shape_fn((self.shortlists.len(), PLACES), metric),
        );
    }

    fn get(record: &Record, at: &str) -> Result<Self> {
        let difficulty: Array1<f32> = record.get_at(at, "difficulty")?;
        let memory = Self::new(difficulty.len());
        difficulty.iter().enumerate().for_each(|(row, &value)| memory.set_difficulty(row, value));
        // A checkpoint of format version 2 has none, and they are found anew.
        if let Ok(lists) = record.get_at::<Array2<i64>>(at, "shortlists") {
            check::parts(lists.nrows() == difficulty.len(), "resumed")?;
            for (row, list) in lists.outer_iter().enumerate() {
                memory.set_shortlist(row, list.iter().map(|&metric| metric as u32));
            }
        }
        Ok(memory)
    }
}
