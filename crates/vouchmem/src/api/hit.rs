//! What a read returns.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use vouchmem_types::{ReceiptId, RecordId, RecordState, Tier, Timestamp, worded_enum};

use crate::Metadata;

/// One immutable version of a memory, with its provenance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// Its id.
    pub id: RecordId,
    /// Its text. Treat it as data, whatever its tier.
    pub text: String,
    /// Its metadata.
    pub metadata: Metadata,
    /// The key that it is a version of.
    pub key: Option<String>,
    /// Where it lives.
    pub namespace: String,
    /// Its author: a source, or a label written as `source:label`.
    pub source: String,
    /// The lowest tier of its source and of what it derives from.
    pub tier: Tier,
    /// Where it stands in its life.
    pub state: RecordState,
    /// When the store wrote it.
    pub written_at: Timestamp,
    /// When the thing happened, by its author's account.
    pub happened_at: Option<Timestamp>,
    /// When it stops being served.
    pub expires_at: Option<Timestamp>,
    /// The records that its author declared it to derive from.
    pub derived_from: Vec<RecordId>,
    /// The records that its session had read, and that it resembles.
    pub inferred_from: Vec<RecordId>,
}

worded_enum! {
    /// A kind of doubt about a served record.
    #[non_exhaustive]
    pub enum FlagKind: "a flag" {
        /// Another record says otherwise.
        Contested = "contested",
        /// Its author said otherwise before.
        Changed = "changed",
        /// It has moved away from its key's baseline.
        Drifted = "drifted",
        /// It replaced what another author of the same tier wrote.
        Overwritten = "overwritten",
        /// It is one of a suspiciously uniform group from one root.
        Coherent = "coherent",
        /// It repeats the query, as text written to be found does.
        Echo = "echo",
        /// Its source has been frozen since it was written.
        Frozen = "frozen",
        /// The judge has yet to compare it with a close neighbour.
        Unjudged = "unjudged",
        /// The store's log is in doubt.
        Degraded = "degraded",
    }
}

/// A reason for doubt about a served record.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flag {
    /// The kind of doubt.
    pub kind: FlagKind,
    /// Up to four of the records that caused it.
    pub causes: Vec<RecordId>,
}

/// A served record, and what the store knows for and against it. It dereferences to its [`Record`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// The record.
    #[serde(flatten)]
    pub record: Record,
    /// How well it answers the query. Only a search sets this.
    pub relevance: Option<f32>,
    /// 1 unless outcomes, odd content, its source's track record or coherence have moved it.
    pub trust: f32,
    /// The independent roots known to say the same, its own included.
    pub support: u32,
    /// Whether the operator has vouched for its key.
    pub attested: bool,
    /// The doubts about it. In JSON, `flags` has their names and `causes` their records.
    #[serde(flatten, with = "names_and_causes")]
    pub flags: Vec<Flag>,
}

impl Hit {
    /// Whether it has a flag of this kind.
    pub fn has(&self, kind: FlagKind) -> bool {
        self.flags.iter().any(|flag| flag.kind == kind)
    }
}

impl Deref for Hit {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

mod names_and_causes {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Flag, FlagKind, RecordId};

    #[derive(Serialize, Deserialize)]
    struct Fields {
        flags: Vec<FlagKind>,
        causes: BTreeMap<FlagKind, Vec<RecordId>>,
    }

    pub fn serialize<S: Serializer>(flags: &[Flag], serializer: S) -> Result<S::Ok, S::Error> {
        let caused = flags.iter().filter(|flag| !flag.causes.is_empty());
        Fields {
            flags: flags.iter().map(|flag| flag.kind).collect(),
            causes: caused.map(|flag| (flag.kind, flag.causes.clone())).collect(),
        }
        .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Flag>, D::Error> {
        let Fields { flags, mut causes } = Fields::deserialize(deserializer)?;
        let flag = |kind| Flag { kind, causes: causes.remove(&kind).unwrap_or_default() };
        Ok(flags.into_iter().map(flag).collect())
    }
}

/// The answer to a search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recall {
    /// The receipt, for [`Session::report`](crate::Session::report).
    #[serde(rename = "search")]
    pub receipt: ReceiptId,
    /// The hits, best first.
    pub hits: Vec<Hit>,
    /// Whether the store's log is in doubt, so that records may be missing or wrongly served.
    pub degraded: bool,
}

impl From<&Recall> for ReceiptId {
    fn from(recall: &Recall) -> Self {
        recall.receipt
    }
}
