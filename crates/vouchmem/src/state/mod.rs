//! The serving state: all that the log and its names imply, and no record's text.
//!
//! It changes only through [`State::apply`], which serves commit, open, verify and repair alike.

mod alerts;
mod apply;
mod conduct;
mod erasure;
mod fits;
mod lifecycle;
mod lineage;
mod names;
mod revocations;
mod row;
mod sources;
mod versions;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use vouchmem_index::Doc;
use vouchmem_policy::drift::Spent;
use vouchmem_types::{
    Conversation, Digest, KeyNo, NamespaceNo, Reason, RecordId, RecordNo, Sequence, SourceNo, Tier,
    Timestamp,
    event::{Erase, ErasureList, VectorSpace},
};

pub(crate) use alerts::{AlertRow, Alerts};
pub(crate) use conduct::Conduct;
use names::Names;
pub(crate) use row::{Row, StoredVector, UNEXAMINED};
pub(crate) use sources::{AGENT, BUILT_IN, Source};

/// The version of this module's encoding in a snapshot. Raise it with any change to a field.
pub(crate) const LAYOUT: u8 = 5;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub id_key: [u8; 32],
    /// The time of the last entry.
    pub now: Timestamp,
    /// As TOML; `None` for the defaults.
    pub policy: Option<String>,
    pub space: Option<VectorSpace>,
    pub rows: Vec<Row>,
    pub sources: Names<Source>,
    pub namespaces: Names<Namespace>,
    pub keys: Names<Key>,
    pub tenants: HashMap<NamespaceNo, Tenant>,
    last_turns: HashMap<(NamespaceNo, Conversation), RecordNo>,
    /// Live records that the judge has yet to compare with their neighbours.
    pub unexamined: BTreeSet<RecordNo>,
    pub expiries: BTreeSet<(Timestamp, RecordNo)>,
    pub quarantined: BTreeSet<RecordNo>,
    pub held_deletes: BTreeMap<RecordNo, Vec<HeldDelete>>,
    pub alerts: Alerts,
    /// By the position of their entries.
    pub revocations: BTreeMap<Sequence, revocations::RevocationRow>,
    pub erased_records: usize,
    pub erased_elsewhere: ErasureList,
    /// While erased bytes may still be in some file: the tenants whose indexes held them.
    pub unpurged: Option<BTreeSet<NamespaceNo>>,
    /// The receipts that have been reported on.
    pub reported: BTreeSet<u128>,
    /// How often each root has moved each record's trust, on the day of the last report.
    pub moves: (i32, HashMap<(SourceNo, RecordNo), u32>),
    /// The vectors of a re-embedding that is under way, and the embedder that made them.
    pub reembedded: (String, HashMap<RecordNo, StoredVector>),
    /// The damage that the log itself records.
    pub damaged: Vec<Range<Sequence>>,
    /// How many of those runs the operator has accepted.
    pub accepted_damage: usize,
    pub degraded: bool,
    /// Whether a record has been found broken since the operator last accepted damage.
    pub has_unaccepted_break: bool,
    /// Records whose state has changed since the indexes last caught up.
    #[serde(skip)]
    pub changed: Vec<RecordNo>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Namespace {
    pub parent: Option<NamespaceNo>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Key {
    pub namespace: NamespaceNo,
    /// The last version that was admitted, whatever has become of it.
    pub head: Option<RecordNo>,
    pub baseline: Option<RecordNo>,
    /// The highest tier that has written it.
    pub tier: Tier,
    pub attested: bool,
    pub volatile: bool,
    pub spent: Spent,
}

impl Key {
    fn within(namespace: NamespaceNo) -> Self {
        Self { namespace, ..Self::default() }
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tenant {
    /// Its records. A record's place here is its document number in the tenant's index.
    pub records: Vec<RecordNo>,
    /// Those that were live for some span other than from their writing until now.
    pub irregular: BTreeSet<RecordNo>,
    pub conduct: HashMap<SourceNo, Conduct>,
    /// A spread of the documents that were admitted, from which similarities are calibrated.
    pub samples: Vec<Doc>,
    admitted: u32,
}

impl Tenant {
    const SAMPLES: u32 = 32;

    /// Keeps the first documents, and then replaces them ever more slowly as the tenant grows.
    fn sample(&mut self, doc: Doc) {
        let stride = (self.admitted / Self::SAMPLES + 1).next_power_of_two();
        if self.admitted < Self::SAMPLES {
            self.samples.push(doc);
        } else if self.admitted.is_multiple_of(stride) {
            self.samples[(self.admitted / stride % Self::SAMPLES) as usize] = doc;
        }
        self.admitted += 1;
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct HeldDelete {
    pub by: SourceNo,
    pub at: Timestamp,
    pub reasons: Vec<Reason>,
}

impl State {
    pub fn row(&self, record: RecordNo) -> &Row {
        &self.rows[record.0 as usize]
    }

    fn row_mut(&mut self, record: RecordNo) -> &mut Row {
        &mut self.rows[record.0 as usize]
    }

    pub fn next_record(&self) -> RecordNo {
        RecordNo(self.rows.len() as u32)
    }

    /// An id is 32 random bits, taken from the salted commitment, and the record's number under a
    /// mask that they key. So it needs no table to look up, and tells an outsider nothing.
    fn make_id(&self, record: RecordNo, content: Digest) -> u64 {
        let [a, b, c, d, ..] = content.0;
        let random = u32::from_le_bytes([a, b, c, d]);
        u64::from(random) << 32 | u64::from(record.0 ^ self.id_mask(random))
    }

    pub fn find(&self, id: RecordId) -> Option<RecordNo> {
        let record = RecordNo(id.0 as u32 ^ self.id_mask((id.0 >> 32) as u32));
        self.rows
            .get(record.0 as usize)
            .filter(|row| row.id() == id && row.exists())
            .map(|_| record)
    }

    fn id_mask(&self, random: u32) -> u32 {
        self.keyed_hash(&[b"id", &random.to_le_bytes()]) as u32
    }

    /// A hash that only this store can compute.
    pub fn keyed_hash(&self, parts: &[&[u8]]) -> u64 {
        let mut hasher = blake3::Hasher::new_keyed(&self.id_key);
        for part in parts {
            hasher.update(&(part.len() as u32).to_le_bytes()).update(part);
        }
        let [a, b, c, d, e, f, g, h, ..] = *hasher.finalize().as_bytes();
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }

    pub fn namespace_named(&self, path: &str) -> Option<NamespaceNo> {
        self.namespaces.number(path).map(NamespaceNo)
    }

    /// The tenant of a namespace that may not exist yet.
    pub fn tenant_named(&self, path: &str) -> Option<NamespaceNo> {
        self.namespace_named(path.split_once('/').map_or(path, |(tenant, _)| tenant))
    }

    /// A namespace, then its parent, and so on up to its tenant.
    pub fn namespace_chain(&self, namespace: NamespaceNo) -> impl Iterator<Item = NamespaceNo> {
        std::iter::successors(Some(namespace), |namespace| self.namespaces[namespace.0].parent)
    }

    pub fn tenant_of(&self, namespace: NamespaceNo) -> NamespaceNo {
        self.namespace_chain(namespace).last().unwrap_or(namespace)
    }

    pub fn covers(&self, outer: NamespaceNo, inner: NamespaceNo) -> bool {
        self.namespace_chain(inner).any(|namespace| namespace == outer)
    }

    pub fn key_named(&self, namespace: NamespaceNo, name: &str) -> Option<KeyNo> {
        self.keys.number(&qualified_key(namespace, name)).map(KeyNo)
    }

    pub fn key_name(&self, key: KeyNo) -> &str {
        self.keys.name(key.0).split_once(' ').map_or(names::NAMELESS, |(_, name)| name)
    }

    /// The entries to which the names that `erase` destroys are attached.
    pub fn name_entries(&self, erase: &Erase) -> impl Iterator<Item = Sequence> {
        (erase.keys.iter().filter_map(|key| self.keys.entry(key.0)))
            .chain(erase.namespaces.iter().filter_map(|inner| self.namespaces.entry(inner.0)))
            .chain(erase.labels.iter().filter_map(|label| self.sources.entry(label.0)))
    }

    /// Whether the key, or a prefix of it that ends in `/`, has been declared volatile.
    pub fn is_volatile(&self, namespace: NamespaceNo, name: &str) -> bool {
        let prefixes = name.match_indices('/').map(|(end, _)| &name[..=end]).chain([name]);
        prefixes
            .filter_map(|prefix| self.key_named(namespace, prefix))
            .any(|key| self.keys[key.0].volatile)
    }

    /// Whether the record's author has since said otherwise, so that saying it again is news.
    pub fn is_outdated(&self, record: RecordNo) -> bool {
        let row = self.row(record);
        let later = row
            .details()
            .opponents
            .iter()
            .filter(|&&opponent| opponent > record)
            .map(|&opponent| self.row(opponent));
        later.into_iter().any(|later| {
            later.is_live() && later.author == row.author && later.tier > Tier::Untrusted
        })
    }

    /// Whether the log holds a verdict on the pair.
    pub fn are_linked(&self, a: RecordNo, b: RecordNo) -> bool {
        let details = self.row(a).details();
        details.opponents.binary_search(&b).is_ok() || details.allies.binary_search(&b).is_ok()
    }

    pub fn is_attested(&self, row: &Row) -> bool {
        row.key.is_some_and(|key| self.keys[key.0].attested)
    }
}

fn qualified_key(namespace: NamespaceNo, name: &str) -> String {
    format!("{} {name}", namespace.0)
}
