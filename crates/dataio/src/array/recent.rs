//! What all streamed files share, so that a thousand of them cost what one does.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::Outcome;

/// Empty until its first reader has filled it. Others wait for that reader instead of doing the same.
type Slot<T> = Arc<Mutex<Option<Arc<T>>>>;

struct Entry<T: ?Sized> {
    /// Its owner, and its number there.
    key: (u64, usize),
    weight: usize,
    slot: Slot<T>,
}

/// The most recently used items, the latest first.
pub(super) struct Recent<T: ?Sized>(Mutex<VecDeque<Entry<T>>>);

/// One user of a [`Recent`], whose items go when it does.
pub(super) struct Owner<T: ?Sized + 'static> {
    recent: &'static Recent<T>,
    number: u64,
}

impl<T: ?Sized> Recent<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(VecDeque::new()))
    }

    pub fn owner(&'static self) -> Owner<T> {
        static OWNERS: AtomicU64 = AtomicU64::new(0);
        Owner { recent: self, number: OWNERS.fetch_add(1, Ordering::Relaxed) }
    }
}

impl<T: ?Sized> Owner<T> {
    /// The item of this `number`, made if need be. Older ones go until all weigh at most `capacity`.
    pub fn get(
        &self,
        number: usize,
        (weight, capacity): (usize, usize),
        make: impl FnOnce() -> Outcome<Arc<T>>,
    ) -> Outcome<Arc<T>> {
        let (key, mut entries) =
            ((self.number, number), self.recent.0.lock().unwrap_or_else(PoisonError::into_inner));
        let known = entries
            .iter()
            .position(|entry| entry.key == key)
            .and_then(|place| entries.remove(place));
        let slot = known.map(|entry| entry.slot).unwrap_or_default();
        let mut total = weight;
        entries.retain(|entry| {
            total += entry.weight;
            total <= capacity
        });
        entries.push_front(Entry { key, weight, slot: Arc::clone(&slot) });
        drop(entries);
        match &mut *slot.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(item) => Ok(Arc::clone(item)),
            none => Ok(Arc::clone(none.insert(make()?))),
        }
    }
}

impl<T: ?Sized> Drop for Owner<T> {
    fn drop(&mut self) {
        self.recent
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|entry| entry.key.0 != self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_owners_together_stay_within_the_capacity() {
        static SHARED: Recent<u8> = Recent::new();
        let owners: Vec<_> = (0..40).map(|_| SHARED.owner()).collect();
        let items: Vec<_> = owners
            .iter()
            .map(|owner| Arc::downgrade(&owner.get(0, (3, 10), || Ok(0.into())).unwrap()))
            .collect();
        let alive = || items.iter().filter(|item| item.upgrade().is_some()).count();
        assert_eq!(alive(), 3);
        drop(owners);
        assert_eq!(alive(), 0);
    }
}
