//! Keeps the last few inflated bands of chunks, so that a band is not inflated once for each tile.

use std::ops::Range;
use std::sync::Arc;

use super::recent::{Owner, Recent};
use super::slabs::Slabs;
use crate::error::Outcome;
use crate::memory::{Budget, zeros};

/// Larger bands are read in parts, at the price of inflating their chunks again.
pub(crate) const LARGEST_BAND_BYTES: usize = 64 << 20;

/// Bands this thin waste little at the ends of a tile.
pub(super) const THIN_BAND: usize = 32;

static BANDS: Recent<Vec<u8>> = Recent::new();

struct BandCache {
    source: Box<dyn Slabs>,
    slab_count: usize,
    slab_bytes: usize,
    band_slabs: usize,
    capacity: usize,
    bands: Owner<Vec<u8>>,
}

/// Puts a cache before `source`, if it is compressed in thick bands. All caches together take at most
/// a quarter of `budget`.
pub(super) fn cached(
    source: Box<dyn Slabs>,
    slab_count: usize,
    slab_bytes: usize,
    budget: Budget,
) -> Box<dyn Slabs> {
    let cache_bytes = (budget.0 / 4).min(4 * LARGEST_BAND_BYTES as u64) as usize;
    let band_slabs = source.band().min(LARGEST_BAND_BYTES.min(cache_bytes / 2) / slab_bytes);
    if band_slabs <= THIN_BAND {
        return source;
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let capacity =
        cache_bytes.min((2 * threads + 2) * band_slabs * slab_bytes).max(cache_bytes / 16);
    Box::new(BandCache {
        source,
        slab_count,
        slab_bytes,
        band_slabs,
        capacity,
        bands: BANDS.owner(),
    })
}

impl BandCache {
    fn inflated(&self, number: usize) -> Outcome<Arc<Vec<u8>>> {
        let slabs = number * self.band_slabs..self.slab_count.min((number + 1) * self.band_slabs);
        let size = slabs.len() * self.slab_bytes;
        self.bands.get(number, (size, self.capacity), || {
            let mut bytes = zeros(size)?;
            self.source.read(slabs, &mut bytes)?;
            Ok(bytes.into())
        })
    }
}

impl Slabs for BandCache {
    fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        for number in slabs.start / self.band_slabs..slabs.end.div_ceil(self.band_slabs) {
            let band_start = number * self.band_slabs;
            let wanted = slabs.start.max(band_start)..slabs.end.min(band_start + self.band_slabs);
            let span = |origin: usize| {
                (wanted.start - origin) * self.slab_bytes..(wanted.end - origin) * self.slab_bytes
            };
            bytes[span(slabs.start)].copy_from_slice(&self.inflated(number)?[span(band_start)]);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    struct Counting(Arc<AtomicUsize>);

    impl Slabs for Counting {
        fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
            self.0.fetch_add(1, Ordering::Relaxed);
            bytes.iter_mut().zip(slabs).for_each(|(byte, slab)| *byte = (slab % 251) as u8);
            Ok(())
        }

        fn band(&self) -> usize {
            1000
        }
    }

    #[test]
    fn a_pass_in_tiles_inflates_each_band_once() {
        let reads = Arc::new(AtomicUsize::new(0));
        let cache = cached(Box::new(Counting(Arc::clone(&reads))), 9500, 1, Budget(1 << 20));
        for start in (0..9500).step_by(256) {
            let tile = start..9500.min(start + 256);
            let mut bytes = vec![0; tile.len()];
            cache.read(tile.clone(), &mut bytes).unwrap();
            assert!(bytes.into_iter().eq(tile.map(|slab| (slab % 251) as u8)));
        }
        assert_eq!(reads.load(Ordering::Relaxed), 10);
    }
}
