//! Errors, in a form that reads the same in every process.

use serde::{Deserialize, Serialize};
use vouchmem::StorageError;

/// The result of a request.
pub type Result<T> = std::result::Result<T, Error>;

/// A request failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// What a program needs to know.
    pub kind: ErrorKind,
    /// What happened, and what to do. It may quote hostile text.
    pub message: String,
}

/// The kinds of error that a program treats differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request makes no sense, or is past a limit.
    Invalid,
    /// There is no such record, source or receipt.
    NotFound,
    /// A compare-and-set found another version.
    Conflict,
    /// The policy refused.
    Refused,
    /// A model failed.
    Model,
    /// The directory holds no store.
    NoStore,
    /// Another process has the store, and cannot be used.
    Unreachable,
    /// The holder left in mid-change, and no other could be asked whether the change was made.
    InDoubt,
    /// The disk, or anything else.
    Failed,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string() }
    }
}

impl From<vouchmem::Error> for Error {
    fn from(error: vouchmem::Error) -> Self {
        Self::new(kind_of(&error), error)
    }
}

fn kind_of(error: &vouchmem::Error) -> ErrorKind {
    use vouchmem::Error as Cause;

    match error {
        Cause::Line { cause, .. } | Cause::Item { cause, .. } => kind_of(cause),
        Cause::Invalid(_)
        | Cause::TooLarge { .. }
        | Cause::Dimensions { .. }
        | Cause::Parse(_)
        | Cause::Policy(_) => ErrorKind::Invalid,
        Cause::NotFound(_) | Cause::UnknownSource(_) | Cause::UnknownReceipt(_) => {
            ErrorKind::NotFound
        }
        Cause::Conflict { .. } => ErrorKind::Conflict,
        Cause::QuarantineFull | Cause::Denied { .. } => ErrorKind::Refused,
        Cause::Model(_) => ErrorKind::Model,
        Cause::Storage(StorageError::Missing(_)) => ErrorKind::NoStore,
        Cause::Storage(StorageError::Locked(_)) => ErrorKind::Unreachable,
        _ => ErrorKind::Failed,
    }
}
