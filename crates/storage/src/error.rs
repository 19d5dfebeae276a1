//! What can go wrong with a store's directory.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The result of a storage operation.
pub type Result<T> = std::result::Result<T, Error>;

/// A store's directory could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no store at the path, and none was to be created.
    #[error("there is no store at {0}")]
    Missing(PathBuf),
    /// The path holds something else.
    #[error("{0} is not a vouchmem store, and is not an empty directory: choose another path")]
    NotAStore(PathBuf),
    /// A later release wrote the store.
    #[error(
        "{path} is from a newer version of vouchmem (format {found}; this one reads format {}): upgrade to open it",
        crate::FORMAT_VERSION
    )]
    NewerFormat {
        /// The store.
        path: PathBuf,
        /// Its format version.
        found: u32,
    },
    /// Another handle or process has the store open.
    #[error("{0} is locked: another process or handle has the store open")]
    Locked(PathBuf),
    /// The destination of a backup or a restore is taken.
    #[error("{0} already exists and is not empty: choose another path, or move it away first")]
    Occupied(PathBuf),
    /// One of a store and its copy is inside the other, where no erasure would reach it and a
    /// restore would delete it.
    #[error("a backup and its store must lie apart, but one is inside {0}: choose another path")]
    Nested(PathBuf),
    /// Replacing a store would delete a file that is no part of it.
    #[error("{0} is no part of the store, and would be deleted with it: move it out first")]
    ForeignFile(PathBuf),
    /// Resealing would take a seal from another store.
    #[error("the seal {seal} belongs to the store at {owner}: name another file for this one")]
    SealTaken {
        /// The seal's file.
        seal: PathBuf,
        /// The store that it seals.
        owner: PathBuf,
    },
    /// The directory does not match its seal.
    #[error(
        "the store does not match its seal {seal}: {problem}. Restore a backup or, to accept the store as it is, reseal it"
    )]
    SealBroken {
        /// The seal's file.
        seal: PathBuf,
        /// What was found.
        problem: &'static str,
    },
    /// Stored bytes are not what was written.
    #[error("the store is damaged: {0}. Restore a backup")]
    Damaged(String),
    /// An earlier sync failed, so nothing more can be promised to be on disk.
    #[error(
        "an earlier write could not be synced, so the disk is full or failing; reads go on, and reopening the store allows writes again"
    )]
    SyncFailed,
    /// The file system refused.
    #[error("{path}: {cause}")]
    File {
        /// The file or directory.
        path: PathBuf,
        /// The system's error.
        cause: io::Error,
    },
    /// RocksDB refused, as it does when the disk is full.
    #[error("the database failed: {0}")]
    Database(String),
}

pub(crate) fn from_rocksdb(error: rocksdb::Error) -> Error {
    match error.kind() {
        rocksdb::ErrorKind::Corruption => Error::Damaged(error.into_string()),
        // RocksDB has no code for this. It goes on by itself once a write buffer would fit.
        _ if error.as_ref().contains("No space left") => Error::Database(format!(
            "{error}. Free at least {} MiB, and try again in a few seconds",
            crate::database::WRITE_BUFFER_BYTES >> 20
        )),
        _ => Error::Database(error.into_string()),
    }
}

/// For `map_err`: names the path that an I/O error is about.
pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause }
}
