//! How much memory there is, and allocation that fails without aborting.

use std::fmt;
use std::fs::read_to_string;
use std::path::Path;

use bytemuck::Zeroable;

use crate::error::{Fault, Outcome};

/// The bytes this process may use: the least of the machine's memory, the limits of its control
/// groups and its address-space limit. It is `u64::MAX` where none of them is known.
pub fn available_memory() -> u64 {
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = [
        physical_memory(),
        cgroup_limit(Path::new("/sys/fs/cgroup"), &groups),
        address_space_limit(),
    ];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

fn physical_memory() -> Option<u64> {
    let table = read_to_string("/proc/meminfo").ok()?;
    let total = table.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    total.split_whitespace().next()?.parse::<u64>().ok()?.checked_mul(1024)
}

/// The tightest limit on the process's group or any group above it, under cgroup v1 or v2.
fn cgroup_limit(root: &Path, groups: &str) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => (root.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (root.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = |group: &Path| {
            read_to_string(mount.join(group).join(file)).ok()?.trim().parse::<u64>().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

fn address_space_limit() -> Option<u64> {
    cfg_select! {
        unix => { rustix::process::getrlimit(rustix::process::Resource::As).current }
        _ => { None }
    }
}

/// A number of bytes, displayed in binary units.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size(pub u64);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog2() / 10) as usize {
            0 => write!(f, "{} bytes", self.0),
            power => {
                let unit = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][power - 1];
                write!(f, "{:.1} {unit}", self.0 as f64 / 1024f64.powi(power as i32))
            }
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_enclosing_cgroup_sets_the_limit() {
        let root = tempfile::tempdir().unwrap();
        let files = [
            ("a/memory.max", "700\n"),
            ("a/b/memory.max", "max\n"),
            ("memory/c/memory.limit_in_bytes", "90\n"),
        ];
        for (file, limit) in files {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, limit).unwrap();
        }
        assert_eq!(cgroup_limit(root.path(), "0::/a/b\n"), Some(700));
        assert_eq!(cgroup_limit(root.path(), "3:cpu:/a\n2:memory:/c\n"), Some(90));
        assert_eq!(cgroup_limit(root.path(), "0::/\n"), None);
    }
}
