//! Asking the operating system for huge pages.

/// Buffers of at least this many bytes are sure to hold a whole 2 MiB page.
pub(crate) const HUGE: usize = 4 << 20;

/// Asks for huge pages behind an allocation. Filling a fresh large buffer is ruled by page faults,
/// and this makes 512 times fewer.
#[cfg(all(feature = "std", target_os = "linux", not(miri)))]
pub(crate) fn advise_huge(start: *mut u8, bytes: usize) {
    // SAFETY: `sysconf` has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    // Covering the first, partly used page too keeps the mapping in one piece for `mremap`.
    let before = start.addr() % page;
    // SAFETY: this advice changes no memory's contents or protection, whatever the range. If the
    // kernel refuses it, ordinary pages serve.
    unsafe {
        libc::madvise(start.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE)
    };
}

#[cfg(not(all(feature = "std", target_os = "linux", not(miri))))]
pub(crate) fn advise_huge(_start: *mut u8, _bytes: usize) {}
