//! Asks for memory before it is needed.
#![allow(unsafe_code)]

use crate::disk::Line;

/// Starts to load the cache line that holds `item`.
#[inline(always)]
pub(crate) fn prefetch<T>(item: &T) {
    let address: *const T = item;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch cannot fault.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch changes no register or memory, and cannot fault.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Starts to load the first lines of a row. The processor follows on by itself through a longer one.
#[inline(always)]
pub(crate) fn prefetch_start(row: &[Line]) {
    match row.first_chunk::<6>() {
        Some(start) => start.iter().for_each(prefetch),
        None => row.iter().for_each(prefetch),
    }
}
