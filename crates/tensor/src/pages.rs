//! Large buffers, which may not be available.

use bytemuck::Zeroable;

/// `count` zeros, whose pages cost nothing until they are written, or `None` without the memory.
pub fn zeros<T: Zeroable>(count: usize) -> Option<Vec<T>> {
    let mut items = bytemuck::allocation::try_zeroed_vec(count).ok()?;
    prefer_huge_pages(items.as_mut_slice());
    Some(items)
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// Faulting in small pages takes longer than reading a large matrix does.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "madvise is a system call without a safe wrapper")]
fn prefer_huge_pages<T>(items: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (items.as_mut_ptr().cast::<u8>(), size_of_val(items));
    if bytes >= 4 * HUGE_PAGE {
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
