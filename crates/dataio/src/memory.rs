//! How much memory there is, and allocation that fails without aborting.

use std::sync::LazyLock;

use bytemuck::Zeroable;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Fault, Outcome, Size};

/// The bytes this process may use: the least of the machine's memory, the limits of its control
/// groups and its address-space limit. It is `u64::MAX` where none of them is known.
pub fn available_memory() -> u64 {
    static SYSTEM_LIMIT: LazyLock<Option<u64>> = LazyLock::new(system_limit);
    SYSTEM_LIMIT.into_iter().chain(address_space_limit()).min().unwrap_or(u64::MAX)
}

fn system_limit() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let only_itself = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_itself);
    let group = system.process(pid).and_then(sysinfo::Process::cgroup_limits);
    let groups = group.into_iter().chain(system.cgroup_limits()).map(|group| group.total_memory);
    groups.chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()
}

fn address_space_limit() -> Option<u64> {
    cfg_select! {
        unix => { rustix::process::getrlimit(rustix::process::Resource::As).current }
        _ => { None }
    }
}

/// The bytes that one read may hold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(pub u64);

impl Budget {
    pub fn new(limit: Option<u64>) -> Self {
        Self(available_memory().min(limit.unwrap_or(u64::MAX)))
    }

    /// Refuses `count` items of `item_bytes` each unless they fit.
    pub fn check(self, count: usize, item_bytes: usize) -> Outcome<()> {
        match (count as u64).saturating_mul(item_bytes as u64) {
            needed if needed > self.0 => {
                Err(Fault::TooLarge { needed: Size(needed), limit: Size(self.0) })
            }
            _ => Ok(()),
        }
    }
}

fn out_of_memory<T>(count: usize) -> Fault {
    Fault::OutOfMemory(Size((count as u64).saturating_mul(size_of::<T>() as u64)))
}

/// `count` zeros, whose pages cost nothing until they are written.
pub(crate) fn zeros<T: Zeroable>(count: usize) -> Outcome<Vec<T>> {
    let mut items =
        bytemuck::allocation::try_zeroed_vec(count).map_err(|()| out_of_memory::<T>(count))?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(items.as_mut_slice());
    Ok(items)
}

/// Faulting in small pages takes longer than reading a large matrix does.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "madvise is a system call without a safe wrapper")]
fn prefer_huge_pages<T>(items: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (items.as_mut_ptr().cast::<u8>(), size_of_val(items));
    if bytes >= 16 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let length = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range is page-aligned and lies inside `items`, and this advice changes no contents.
        _ = unsafe {
            rustix::mm::madvise(
                start.add(skipped).cast(),
                length,
                rustix::mm::Advice::LinuxHugepage,
            )
        };
    }
}

/// Makes room for `more` items. Growing by a quarter, not double, keeps the peak near the final size.
pub(crate) fn make_room<T>(items: &mut Vec<T>, more: usize) -> Outcome<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let growth = more.max(items.len() / 4).max(64);
    items
        .try_reserve_exact(growth)
        .map_err(|_| out_of_memory::<T>(items.len().saturating_add(growth)))
}
