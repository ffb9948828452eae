//! How much memory there is, and allocation that fails without aborting.

use std::sync::LazyLock;

use bytemuck::Zeroable;

use crate::error::{Fault, Outcome, Size};

/// The bytes this process may use: the least of the machine's memory, the limits of its control
/// groups and its address-space limit. It is `u64::MAX` where none of them is known.
pub fn available_memory() -> u64 {
    static SYSTEM_LIMIT: LazyLock<Option<u64>> = LazyLock::new(system_limit);
    SYSTEM_LIMIT.into_iter().chain(address_space_limit()).min().unwrap_or(u64::MAX)
}

#[cfg(not(target_os = "linux"))]
fn system_limit() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.total_memory()).filter(|&bytes| bytes > 0)
}

#[cfg(target_os = "linux")]
fn system_limit() -> Option<u64> {
    let machine = rustix::system::sysinfo();
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let total = (machine.totalram as u64).saturating_mul(machine.mem_unit.into());
    cgroup_limit(&groups, "/sys/fs/cgroup".as_ref()).into_iter().chain([total]).min()
}

/// The least limit of the `groups` under `root` and of their ancestors. Past `memory.high` a process
/// is not killed, but throttled until it hardly moves.
#[cfg(target_os = "linux")]
fn cgroup_limit(groups: &str, root: &std::path::Path) -> Option<u64> {
    let mut files = Vec::new();
    for line in groups.lines() {
        let (group, names) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => (root.join(group.trim_start_matches('/')), &["max", "high"][..]),
            [_, "memory", group] => (root.join(format!("memory{group}")), &["limit_in_bytes"][..]),
            _ => continue,
        };
        for folder in group.ancestors().take_while(|folder| folder.starts_with(root)) {
            files.extend(names.iter().map(|name| folder.join(format!("memory.{name}"))));
        }
    }
    files.iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok()).min()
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
    tensor::zeros(count).ok_or_else(|| out_of_memory::<T>(count))
}

/// For work that allocates and frees a few megabytes again and again. glibc hands freed pages back, to
/// be faulted in anew, unless it has seen a block of half their size freed.
#[cfg(feature = "parquet")]
pub(crate) fn keep_freed_pages() {
    let mut block = Vec::<u8>::new();
    _ = block.try_reserve_exact(4 << 20);
    std::hint::black_box(block);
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn the_least_limit_of_a_group_and_its_ancestors_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("job/memory.max", "9000\n"),
            ("job/memory.high", "4000\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/old/memory.limit_in_bytes", "7000\n"),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        let limit = |groups| super::cgroup_limit(groups, root.path());
        assert_eq!(limit("0::/job/step\n"), Some(4000));
        assert_eq!(limit("4:memory:/old\n1:cpu:/job\n"), Some(7000));
        assert_eq!(limit("0::/\n"), None);
    }
}
