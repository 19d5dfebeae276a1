//! The ids, records, log entries and traits that the vouchmem crates share.

pub mod event;
mod ids;
mod models;
mod parse;
mod reason;
mod record;
mod time;

pub use ids::{
    Conversation, Digest, KeyNo, NamespaceNo, ReceiptId, RecordId, RecordNo, Sequence, SourceNo,
};
pub use models::{Embedder, Entailment, Inference, Judge, ModelError, Pair, Purpose, Relation};
pub use parse::ParseError;
pub use reason::Reason;
pub use record::{Content, RecordState, Tier};
pub use time::{Clock, DAY, ManualClock, SystemClock, Timestamp};
