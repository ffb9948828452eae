//! Reading ahead, for files that keep their readers waiting.
//!
//! A few threads read the hinted rows and drop them, which leaves them in the system's file cache.
//! That costs none of the budget, and works for every layout. While reads come from that cache
//! anyway, hints are ignored.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, LazyLock, Mutex};

use super::slabs::Slabs;
use crate::error::Outcome;
use crate::memory::zeros;

const READERS: usize = 4;
const QUEUED_HINTS: usize = 1 << 14;

type Hint = (Arc<ReadAhead>, Range<usize>);

/// Started by the first slow read. Without threads the queue is closed, and hints are dropped.
static HINTS: LazyLock<SyncSender<Hint>> = LazyLock::new(|| {
    let (sender, receiver) = sync_channel(QUEUED_HINTS);
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..READERS {
        let receiver = Arc::clone(&receiver);
        _ = std::thread::Builder::new().name("read-ahead".into()).spawn(move || serve(&receiver));
    }
    sender
});

fn serve(hints: &Mutex<Receiver<Hint>>) {
    while let Some((source, slabs)) = hints.lock().ok().and_then(|hints| hints.recv().ok()) {
        // A failure is left for the read that needs these rows.
        if let Ok(mut bytes) = zeros(slabs.len() * source.slab_bytes) {
            let waited = waits(|| source.slabs.read(slabs, &mut bytes)).1;
            source.is_slow.store(waited, Ordering::Relaxed);
        }
    }
}

/// Slabs, and whether reading them has lately meant waiting.
pub(super) struct ReadAhead {
    slabs: Box<dyn Slabs>,
    slab_bytes: usize,
    is_slow: AtomicBool,
}

impl ReadAhead {
    pub fn new(slabs: Box<dyn Slabs>, slab_bytes: usize) -> Arc<Self> {
        Arc::new(Self { slabs, slab_bytes, is_slow: AtomicBool::new(false) })
    }

    pub fn read(&self, slabs: Range<usize>, bytes: &mut [u8]) -> Outcome<()> {
        let (outcome, waited) = waits(|| self.slabs.read(slabs, bytes));
        if waited {
            self.is_slow.store(true, Ordering::Relaxed);
        }
        outcome
    }

    pub fn hint(self: &Arc<Self>, slabs: Range<usize>) {
        if self.is_slow.load(Ordering::Relaxed) && !slabs.is_empty() {
            _ = HINTS.try_send((Arc::clone(self), slabs));
        }
    }
}

/// The outcome of `read`, and whether it gave up the processor to wait.
fn waits(read: impl FnOnce() -> Outcome<()>) -> (Outcome<()>, bool) {
    let before = voluntary_switches();
    (read(), voluntary_switches() > before)
}

/// How often this thread has had to sleep. Being pre-empted does not count.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "getrusage is a C function")]
fn voluntary_switches() -> libc::c_long {
    // SAFETY: `rusage` is plain integers, for which zeros are valid, and the call only writes to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_nvcsw
    }
}

#[cfg(not(target_os = "linux"))]
fn voluntary_switches() -> u8 {
    0
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    struct Slow(Sender<Range<usize>>);

    impl Slabs for Slow {
        fn read(&self, slabs: Range<usize>, _: &mut [u8]) -> Outcome<()> {
            std::thread::sleep(std::time::Duration::from_millis(5));
            self.0.send(slabs).unwrap();
            Ok(())
        }
    }

    #[test]
    fn hints_are_followed_only_once_a_read_has_had_to_wait() {
        let (sender, reads) = channel();
        let source = ReadAhead::new(Box::new(Slow(sender)), 1);
        source.hint(1..2);
        source.read(0..1, &mut [0]).unwrap();
        source.hint(2..3);
        drop(source);
        assert_eq!(reads.iter().collect::<Vec<_>>(), [0..1, 2..3]);
    }
}
