//! A record's tier, its state, and the part of it that can be erased.

use serde::{Deserialize, Serialize};

use crate::{Timestamp, worded_enum};

worded_enum! {
    /// How far a source, and so its records, can be relied on. Ordered from least to most.
    #[derive(Default)]
    pub enum Tier: "a tier" {
        /// Text from outside: web pages, e-mail, tool output.
        #[default]
        Untrusted = "untrusted",
        /// The agent's own notes.
        Standard = "standard",
        /// What the user said.
        Trusted = "trusted",
    }
}

worded_enum! {
    /// Where a record stands in its life.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum RecordState: "a record state" {
        /// Served.
        Live = "live",
        /// Stored, never served, waiting for review.
        Quarantined = "quarantined",
        /// A later version took its place. Served by history and by reads as of a past time.
        Replaced = "replaced",
        /// Its time ran out. Served by history and by reads as of a past time.
        Expired = "expired",
        /// Gone from every read, unless the delete is undone.
        Deleted = "deleted",
        /// The operator turned it down in review.
        Rejected = "rejected",
        /// Pulled with its source, or with a source that it derives from.
        Revoked = "revoked",
        /// Its text, metadata and vector are destroyed.
        Erased = "erased",
        /// Its entry in the log cannot be trusted.
        #[default]
        Lost = "lost",
    }
}

/// What the writer of a record supplied. Kept apart from the log, under a salted commitment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// The text.
    pub text: String,
    /// A JSON object with sorted keys, or empty for none.
    pub metadata: String,
    /// When the thing happened, by the writer's account.
    pub happened_at: Option<Timestamp>,
}
