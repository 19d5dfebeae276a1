//! Hands freed memory back to the system.

/// glibc keeps what is freed, in an arena for each thread. After work that briefly needs a second
/// copy of an index or a store, each thread that has done it would otherwise hold on to that much.
#[cfg_attr(target_env = "gnu", expect(unsafe_code, reason = "std has no call for this"))]
pub fn release_freed_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, locks each arena itself, and touches only free chunks.
    unsafe {
        libc::malloc_trim(0);
    }
}
