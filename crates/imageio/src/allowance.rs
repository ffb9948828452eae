//! One memory budget for all the images that are being decoded.

use std::sync::{Condvar, Mutex, PoisonError};

/// The bytes that decoding may take at a time. An image that needs more is decoded alone.
#[doc(hidden)]
#[derive(Debug)]
pub struct Allowance {
    limit: u64,
    used: Mutex<u64>,
    freed: Condvar,
}

/// Part of an [`Allowance`], until it is dropped.
pub(crate) struct Share<'a>(&'a Allowance, u64);

impl Allowance {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: Mutex::new(0), freed: Condvar::new() }
    }

    pub(crate) fn wait_for(&self, bytes: u64) -> Share<'_> {
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let is_short = |used: &mut u64| *used > 0 && *used + bytes > self.limit;
        *self.freed.wait_while(used, is_short).unwrap_or_else(PoisonError::into_inner) += bytes;
        Share(self, bytes)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        *self.0.used.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_stay_within_the_limit_and_a_large_image_goes_alone() {
        let allowance = &Allowance::new(10);
        std::thread::scope(|scope| {
            for bytes in [4, 4, 4, 6, 25] {
                scope.spawn(move || {
                    for _ in 0..200 {
                        let _share = allowance.wait_for(bytes);
                        std::thread::yield_now();
                        assert!(*allowance.used.lock().unwrap() <= bytes.max(10));
                    }
                });
            }
        });
    }
}
