//! Stands in for libc's `fsync`, `fdatasync` and `write`. The linker prefers an executable's own
//! definitions, for the standard library and for RocksDB, whether that is static or shared.
#![allow(unsafe_code)]

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
};

use parking_lot::Mutex;

use super::Recorder;

static RECORDER: Mutex<Option<Recorder>> = Mutex::new(None);
/// A folder, and how many more bytes may be written under it.
static SPACE: Mutex<Option<(PathBuf, usize)>> = Mutex::new(None);
static IS_SPACE_LIMITED: AtomicBool = AtomicBool::new(false);

/// Hands every sync to `recorder` instead of the disk, or stops that.
pub fn record_syncs(recorder: Option<Recorder>) {
    *RECORDER.lock() = recorder;
}

pub fn with_recorder<T>(work: impl FnOnce(&mut Recorder) -> T) -> Option<T> {
    RECORDER.lock().as_mut().map(work)
}

/// Fails writes under a folder once so many more bytes have been written, or stops that.
pub fn limit_space(limit: Option<(&Path, usize)>) {
    *SPACE.lock() = limit.map(|(folder, bytes)| (folder.to_owned(), bytes));
    IS_SPACE_LIMITED.store(limit.is_some(), Ordering::Relaxed);
}

#[cfg(target_os = "linux")]
mod calls {
    use libc::{c_int, c_long, c_void};

    use super::*;

    fn path_of(descriptor: c_int) -> PathBuf {
        format!("/proc/self/fd/{descriptor}").into()
    }

    fn fail(code: c_int) -> c_int {
        // SAFETY: the location is this thread's own `errno`.
        unsafe { *libc::__errno_location() = code };
        -1
    }

    fn sync(call: c_long, descriptor: c_int) -> c_int {
        match with_recorder(|recorder| recorder.sync(&path_of(descriptor))) {
            Some(true) => 0,
            Some(false) => fail(libc::EIO),
            // SAFETY: the call takes no pointer.
            None => unsafe { libc::syscall(call, descriptor) as c_int },
        }
    }

    /// How many of `wanted` bytes there is room for.
    fn take_space(descriptor: c_int, wanted: usize) -> usize {
        if IS_SPACE_LIMITED.load(Ordering::Relaxed)
            && let Ok(path) = fs::read_link(path_of(descriptor))
            && let Some((_, left)) = SPACE.lock().as_mut().filter(|(at, _)| path.starts_with(at))
        {
            let granted = wanted.min(*left);
            *left -= granted;
            return granted;
        }
        wanted
    }

    #[unsafe(no_mangle)]
    extern "C" fn fsync(descriptor: c_int) -> c_int {
        sync(libc::SYS_fsync, descriptor)
    }

    #[unsafe(no_mangle)]
    extern "C" fn fdatasync(descriptor: c_int) -> c_int {
        sync(libc::SYS_fdatasync, descriptor)
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn write(descriptor: c_int, bytes: *const c_void, count: usize) -> isize {
        match take_space(descriptor, count) {
            0 if count > 0 => fail(libc::ENOSPC) as isize,
            // SAFETY: the caller vouches for `count` bytes, and no more are read.
            granted => unsafe {
                libc::syscall(libc::SYS_write, descriptor, bytes, granted) as isize
            },
        }
    }
}
