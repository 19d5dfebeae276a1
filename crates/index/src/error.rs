use std::io;
use std::path::PathBuf;

/// Why an index could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be written.
    #[error("cannot write the index to {}: {source}; check free space and permissions", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
    /// A file is missing or unreadable.
    #[error("cannot read the index file {}: {source}; rebuild the index", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system reported.
        source: io::Error,
    },
    /// A file was truncated or edited.
    #[error("the index file {} does not match its checksum; rebuild the index", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
    },
    /// The manifest is damaged, or is of another format.
    #[error("the index manifest is damaged or from another version; rebuild the index")]
    Manifest,
}
