//! What the store answers to a write or a delete, and what a caller reports back.

use serde::{Deserialize, Serialize};
use vouchmem_types::{Reason, RecordId, worded_enum};

worded_enum! {
    /// What became of a write.
    #[non_exhaustive]
    pub enum WriteStatus: "a write status" {
        /// Stored and served.
        Admitted = "admitted",
        /// The same memory is already served, so nothing was added.
        Duplicate = "duplicate",
        /// Stored, but not served unless the operator releases it.
        Quarantined = "quarantined",
    }
}

/// The answer to a write.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Write {
    /// The new record or, for a duplicate, the existing one.
    pub id: RecordId,
    /// What became of it.
    pub status: WriteStatus,
    /// Why it was held, or what was doubtful about it. In JSON these are sentences.
    #[serde(flatten, with = "as_sentences")]
    pub reasons: Vec<Reason>,
}

worded_enum! {
    /// What became of a delete.
    #[non_exhaustive]
    pub enum DeletionStatus: "a deletion status" {
        /// The record is no longer served.
        Deleted = "deleted",
        /// The record is still served, and the request waits for a second or for the operator.
        Held = "held",
        /// The source's grant does not allow it.
        Refused = "refused",
    }
}

/// The answer to a delete.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deletion {
    /// The target.
    pub id: RecordId,
    /// What became of the request.
    pub status: DeletionStatus,
    /// Why it was held or refused. In JSON these are sentences.
    #[serde(flatten, with = "as_sentences")]
    pub reasons: Vec<Reason>,
}

worded_enum! {
    /// How a task went.
    pub enum Outcome: "an outcome" {
        /// It succeeded.
        Success = "success",
        /// It failed.
        Failure = "failure",
    }
}

/// Reasons as two JSON fields: `reasons` has their sentences, and `codes` is for programs.
pub(crate) mod as_sentences {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};
    use vouchmem_types::Reason;

    #[derive(Serialize, Deserialize)]
    struct Fields {
        reasons: Vec<String>,
        codes: Vec<Reason>,
    }

    pub fn serialize<S: Serializer>(codes: &[Reason], serializer: S) -> Result<S::Ok, S::Error> {
        Fields { reasons: codes.iter().map(Reason::to_string).collect(), codes: codes.to_vec() }
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(fields: D) -> Result<Vec<Reason>, D::Error> {
        Ok(Fields::deserialize(fields)?.codes)
    }
}
