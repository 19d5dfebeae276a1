//! What can go wrong. A verdict of the policy is never an error: it is a status.

use vouchmem_policy::InvalidPolicy;
use vouchmem_types::{ModelError, ParseError, Reason, ReceiptId, RecordId};

use crate::{StorageError, Target};

/// The result of a call on a store.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A call failed. It changed nothing, unless the disk failed: then it may have taken effect, whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input makes no sense. The message names the cause.
    #[error("{0}")]
    Invalid(String),
    /// The input is past one of the [`limits`](crate::limits).
    #[error("{what} is {size}, past the limit of {limit}")]
    TooLarge {
        /// What was measured.
        what: &'static str,
        /// Its size.
        size: usize,
        /// The most that is allowed.
        limit: usize,
    },
    /// No source has this name.
    #[error("there is no source {0:?}: the operator must grant it first")]
    UnknownSource(String),
    /// The session is served no such record.
    #[error("there is no record with {0} here")]
    NotFound(Target),
    /// The session's source has no such receipt.
    #[error("there is no receipt {0} for this source: it is another's, or too old")]
    UnknownReceipt(ReceiptId),
    /// The session may not do this.
    #[error("{source_name:?} may not do this in {namespace:?}: {reason}")]
    Denied {
        /// The session's source.
        source_name: String,
        /// The namespace.
        namespace: String,
        /// Why not.
        reason: Reason,
    },
    /// The record or key is not at the version that the call expected.
    #[error("the record has changed: it now has {}", current.map_or("no value".to_owned(), |id| format!("version {id}")))]
    Conflict {
        /// The version that is served now.
        current: Option<RecordId>,
    },
    /// The write would be held, and the source has too many held already.
    #[error(
        "the write was refused: its source has {} writes waiting for review",
        crate::limits::QUARANTINED
    )]
    QuarantineFull,
    /// A vector is not of the size that the store holds.
    #[error("the vector has {found} dimensions, but this store's vectors have {expected}")]
    Dimensions {
        /// The store's size.
        expected: usize,
        /// The vector's.
        found: usize,
    },
    /// The store's vectors are not from the embedder in use.
    #[error(
        "the store holds vectors from {stored}, not from {given}: open it with that embedder or with none, or re-embed it"
    )]
    EmbedderMismatch {
        /// What made the store's vectors.
        stored: String,
        /// The embedder in use.
        given: String,
    },
    /// One line of an import failed, so none was written.
    #[error("line {line}: {cause}")]
    Line {
        /// The line of the file, from 1.
        line: u64,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// One item of a batch failed, so none was written.
    #[error("item {}: {cause}", index + 1)]
    Item {
        /// The item's position, from 0.
        index: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },
    /// The records are erased from every read, but their bytes may still be in a file.
    #[error(
        "the erasure is recorded, but its bytes may still be on disk ({0}); the next open, settle or erase finishes it"
    )]
    ErasureUnfinished(Box<Error>),
    /// A copy of a store did not verify, and was thrown away.
    #[error("the store does not verify, so no copy was made: {0}")]
    Unverified(crate::Problem),
    /// A text could not be read as an id, a tier or a time.
    #[error(transparent)]
    Parse(#[from] ParseError),
    /// The policy could not be read.
    #[error(transparent)]
    Policy(#[from] InvalidPolicy),
    /// A model failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The directory or the database failed.
    #[error(transparent)]
    Storage(#[from] StorageError),
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub(crate) fn at_item(self, index: usize) -> Self {
        Self::Item { index, cause: Box::new(self) }
    }

    /// For a call with one item, which needs no number.
    pub(crate) fn without_item(self) -> Self {
        match self {
            Self::Item { cause, .. } => *cause,
            other => other,
        }
    }

    pub(crate) fn file(path: &std::path::Path, cause: std::io::Error) -> Self {
        StorageError::File { path: path.to_owned(), cause }.into()
    }
}
