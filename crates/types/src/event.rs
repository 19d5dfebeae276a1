//! The entries of the provenance log. They hold verdicts and numbers, never a user's text.

use std::{collections::BTreeSet, fmt, ops::Range};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, SeqAccess, Visitor},
};

use crate::{
    Conversation, Digest, KeyNo, NamespaceNo, Reason, ReceiptId, RecordId, RecordNo, RecordState,
    Relation, Sequence, SourceNo, Tier, Timestamp,
};

/// One link of the chain.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The hash of the previous entry's stored bytes; zeros for the first.
    pub previous: Digest,
    /// When the store wrote it. Never before the previous entry.
    pub at: Timestamp,
    /// What changed.
    pub event: Event,
}

/// Defines each kind of entry as a struct, and `Event` over them with explicit numeric tags.
macro_rules! events {
    ($($(#[$doc:meta])* $tag:literal $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
            pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

            impl From<$name> for Event {
                fn from(event: $name) -> Self {
                    Self::$name(event)
                }
            }
        )*

        /// A change of state.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Event { $($(#[$doc])* $name($name),)* }

        impl Event {
            /// The name of this kind of entry.
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$name(_) => stringify!($name),)* }
            }
        }

        impl Serialize for Event {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self { $(Self::$name(body) => (u8::to_owned(&$tag), body).serialize(serializer),)* }
            }
        }

        impl<'de> Visitor<'de> for TaggedBody {
            type Value = Event;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a known tag and its body")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Event, A::Error> {
                let event = match parts.next_element::<u8>()? {
                    $(Some($tag) => parts.next_element()?.map(Event::$name),)*
                    _ => None,
                };
                event.ok_or_else(|| de::Error::custom("unknown kind of entry"))
            }
        }
    };
}

struct TaggedBody;

impl<'de> Deserialize<'de> for Event {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_tuple(2, TaggedBody)
    }
}

events! {
    /// The first entry.
    1 Genesis {
        /// Keys the hashes behind record ids and conversations.
        id_key: [u8; 32],
    }
    /// Gives a number to a name.
    2 Name {
        /// What is named.
        named: Named,
        /// Commits to the name.
        content: Digest,
    }
    /// Sets, or replaces, what a source may do.
    3 Grant {
        /// Who is granted.
        source: SourceNo,
        /// The highest tier that its records can have.
        tier: Tier,
        /// The namespaces that it may read, with their children; `None` for all.
        reads: Option<Vec<NamespaceNo>>,
        /// The namespaces that it may write, with their children; `None` for all.
        writes: Option<Vec<NamespaceNo>>,
        /// When the grant ends.
        expires_at: Option<Timestamp>,
        /// How many writes a day are always in order.
        daily_writes: Option<u32>,
        /// Whether the grant grew, so that the source's history no longer vouches for it.
        resets_baseline: bool,
    }
    /// Stores a record, with the verdict on it.
    4 Put {
        /// The new record.
        record: RecordNo,
        /// Who wrote it.
        author: SourceNo,
        /// In which session.
        conversation: Conversation,
        /// Whether it is a turn of a conversation that the host named.
        is_turn: bool,
        /// Where it lives.
        namespace: NamespaceNo,
        /// The key that it is a version of.
        key: Option<KeyNo>,
        /// The version that it replaces, or will replace if released.
        replaces: Option<RecordNo>,
        /// Whether it has the very text of that version, and so keeps its age and trust.
        keeps_text: bool,
        /// What it derives from.
        parents: Vec<Parent>,
        /// The lowest tier of its source and its parents.
        tier: Tier,
        /// Its tier with inferred parents left out, which is its claim on its key.
        declared_tier: Tier,
        /// When it stops being served.
        expires_at: Option<Timestamp>,
        /// Live or quarantined; an import can also bring replaced, expired and deleted records.
        state: RecordState,
        /// Why it was held or doubted.
        reasons: Vec<Reason>,
        /// Its trust to begin with.
        trust: f32,
        /// How far it moves its key, as a distance; `None` if it starts a new baseline.
        drift: Option<f32>,
        /// Whether the operator imported it, so that it counts towards no rate.
        imported: bool,
        /// Commits to its [`Content`](crate::Content).
        content: Digest,
        /// Commits to its vectors.
        vector: Option<Digest>,
    }
    /// Deletes a record, or asks to.
    5 Delete {
        /// The target.
        record: RecordNo,
        /// Who asked; `None` for the operator.
        by: Option<SourceNo>,
        /// Whether the delete waits for a second.
        held: bool,
        /// Whether it takes place only because others had asked for it.
        seconds: bool,
        /// Why it was held or doubted.
        reasons: Vec<Reason>,
    }
    /// Undoes a delete.
    6 Undelete {
        /// The record that comes back.
        record: RecordNo,
        /// Who asked; `None` for the operator.
        by: Option<SourceNo>,
    }
    /// Holds a record that had been admitted.
    7 Quarantine {
        /// The record.
        record: RecordNo,
        /// Why.
        reason: Reason,
    }
    /// The operator admits a quarantined record.
    8 Release {
        /// The record.
        record: RecordNo,
    }
    /// The operator turns down a quarantined record, or the held deletes of a live one.
    9 Reject {
        /// The record.
        record: RecordNo,
    }
    /// Records have reached their expiry.
    10 Expire {
        /// The records.
        records: Vec<RecordNo>,
    }
    /// The operator vouches for a key's present version, which becomes its baseline.
    11 Attest {
        /// That version.
        record: RecordNo,
    }
    /// The operator declares a key to be scratch state, or an ordinary key again.
    12 Volatile {
        /// The key; one whose name ends in `/` stands for all keys with that prefix.
        key: KeyNo,
        /// Whether it is exempt from drift.
        volatile: bool,
    }
    /// A source's writes are growing unusually fast.
    13 Watch {
        /// The source.
        source: SourceNo,
        /// Where.
        tenant: NamespaceNo,
        /// When the watch lapses.
        until: Timestamp,
    }
    /// Holds a source's later writes and flags its earlier ones.
    14 Freeze {
        /// The source.
        source: SourceNo,
        /// Where, for an automatic freeze; `None` for the operator's, which holds everywhere.
        tenant: Option<NamespaceNo>,
    }
    /// The operator ends every freeze of a source, and forgives its strikes.
    15 Unfreeze {
        /// The source.
        source: SourceNo,
    }
    /// The judge found that two records agree or contradict each other.
    16 Verdict {
        /// The earlier record.
        older: RecordNo,
        /// The later record.
        newer: RecordNo,
        /// How they relate.
        relation: Relation,
        /// Whether it counts against the author of the later one.
        strike: bool,
    }
    /// Records have been compared with their older neighbours.
    17 Examined {
        /// Each record, with the similarity, in hundredths, above which no neighbour was skipped.
        records: Vec<(RecordNo, u8)>,
    }
    /// A search found records that agree suspiciously well.
    18 Cluster {
        /// The members that were not known before.
        records: Vec<RecordNo>,
        /// The oldest member, whose trust alone is not halved.
        founder: RecordNo,
    }
    /// A source reports how a task went.
    19 Outcome {
        /// The read that the task relied on.
        receipt: ReceiptId,
        /// Who reports.
        by: SourceNo,
        /// Whether the task succeeded.
        success: bool,
        /// The records whose trust moved.
        changes: Vec<TrustChange>,
    }
    /// The operator changes the policy.
    20 PolicyChange {
        /// The new policy, as TOML.
        policy: String,
    }
    /// Fixes the vector space of the store, and adopts the vectors that were re-embedded into it.
    21 VectorSpace {
        /// The embedder's name; `None` for the caller's own vectors.
        embedder: Option<String>,
        /// The size of a vector.
        dimensions: u32,
        /// The embedder's cosines for unrelated texts and for paraphrases.
        calibration: Option<(f32, f32)>,
    }
    /// Stores new vectors for a record, to be adopted when the vector space changes.
    22 Reembed {
        /// The record.
        record: RecordNo,
        /// The name of the embedder that made them.
        embedder: String,
        /// Commits to the vectors.
        vector: Digest,
    }
    /// Vouches for a snapshot of the state that the entries before this one give.
    23 Snapshot {
        /// The hash of the snapshot's file.
        digest: Digest,
    }
    /// A record's content does not match its entry.
    24 Broken {
        /// The record.
        record: RecordNo,
    }
    /// The chain is broken, and the store is in degraded mode.
    25 Degrade {
        /// The runs of entries that are missing or cannot be trusted.
        damaged: Vec<Range<Sequence>>,
    }
    /// The operator accepts the damage found so far, and ends degraded mode.
    26 Accept {}
    /// The operator has dealt with an alert.
    27 Dismiss {
        /// The alert: 16 times the entry that first raised it, plus its kind.
        alert: u64,
    }
    /// The operator bars a source, and undoes what it did.
    28 Revoke {
        /// The source, with its labels.
        source: SourceNo,
        /// The time from which its acts are undone.
        since: Option<Timestamp>,
        /// Its records, and those that derive from them.
        pulled: Vec<RecordNo>,
        /// The versions that become current in their place.
        restored: Vec<RecordNo>,
        /// The records that it had deleted.
        undeleted: Vec<RecordNo>,
    }
    /// The operator takes a revocation back.
    29 Unrevoke {
        /// The position of its entry.
        revocation: Sequence,
        /// The source that it barred.
        source: SourceNo,
    }
    /// Destroys what is attached to earlier entries.
    30 Erase {
        /// The records whose contents and vectors go.
        records: Vec<RecordNo>,
        /// The keys whose names go.
        keys: Vec<KeyNo>,
        /// The namespaces whose names go.
        namespaces: Vec<NamespaceNo>,
        /// The labels whose names go.
        labels: Vec<SourceNo>,
        /// After a restore: what was erased later than the backup, and is too new to be in it.
        elsewhere: ErasureList,
    }
    /// All that has been erased has left every file.
    31 Purged {}
}

impl Event {
    /// The commitments to the content and to the vectors that are stored with this entry.
    pub fn commitments(&self) -> (Option<Digest>, Option<Digest>) {
        match self {
            Self::Name(name) => (Some(name.content), None),
            Self::Put(put) => (Some(put.content), put.vector),
            Self::Reembed(reembed) => (None, Some(reembed.vector)),
            _ => (None, None),
        }
    }
}

/// What a [`Name`] entry names.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Named {
    /// A source, and the parent of which it is a label.
    Source(SourceNo, Option<SourceNo>),
    /// A namespace, and its parent.
    Namespace(NamespaceNo, Option<NamespaceNo>),
    /// A key, and its namespace.
    Key(KeyNo, NamespaceNo),
}

/// A record that another derives from.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Parent {
    /// The parent.
    pub record: RecordNo,
    /// Whether the store inferred it from what the session had read.
    pub inferred: bool,
}

/// Erased records and names, in terms that hold in every copy of a store.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ErasureList {
    /// The records.
    pub records: BTreeSet<RecordId>,
    /// The keys.
    pub keys: BTreeSet<KeyNo>,
    /// The namespaces.
    pub namespaces: BTreeSet<NamespaceNo>,
    /// The labels.
    pub labels: BTreeSet<SourceNo>,
}

impl ErasureList {
    /// Adds all that `other` lists.
    pub fn absorb(&mut self, other: &Self) {
        self.records.extend(&other.records);
        self.keys.extend(&other.keys);
        self.namespaces.extend(&other.namespaces);
        self.labels.extend(&other.labels);
    }
}

/// What an outcome did to one record.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TrustChange {
    /// The record.
    pub record: RecordNo,
    /// Whether the task cited it.
    pub cited: bool,
    /// Its trust from now on.
    pub trust: f32,
}
