//! The hash-chained provenance log and erasable contents of vouchmem, on RocksDB.
//!
//! This crate knows no policy. `docs/format.md` describes the bytes.

mod append;
mod attachment;
mod backup;
mod chain;
mod checked;
pub mod codec;
mod database;
mod directory;
mod error;
mod head;
mod heap;
mod purge;
mod receipts;
mod record_types;
mod recovery;
mod seal;
mod snapshot;
mod unrelated;

pub use append::Appender;
pub use attachment::{Attachment, Shelf};
pub use backup::PendingCopy;
pub use chain::Link;
pub use database::{Options, Storage};
pub use directory::FORMAT_VERSION;
pub use error::{Error, Result};
pub use head::Checkpoint;
pub use heap::release_freed_memory;
pub use receipts::{Bundles, Receipt};
pub use recovery::CheckCopy;
