//! What an erasure is aimed at, and which records that comes to.

use serde::{Deserialize, Serialize};
use vouchmem_storage::Storage;
use vouchmem_types::{
    KeyNo, NamespaceNo, RecordId, RecordNo, RecordState, SourceNo,
    event::{Erase, ErasureList},
};

use super::{erase::Erased, unused_names::Candidates};
use crate::{Error, Result, api::namespace, state::State};

/// What [`Store::erase`](crate::Store::erase) is to destroy. Records that were declared to derive
/// from it go too, and so does a key's name once it has no version left.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Erasure {
    aim: Aim,
    takes_inferred: bool,
    pub(super) is_dry_run: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Aim {
    Records(Vec<RecordId>),
    Key { namespace: String, key: String },
    Namespace(String),
    Source(String),
    Deleted,
    Expired(Vec<RecordId>),
    Again(Erasures),
}

/// The erasures of one store, by opaque numbers. See [`Store::erasures`](crate::Store::erasures).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Erasures {
    store: String,
    #[serde(flatten)]
    list: ErasureList,
}

impl Erasures {
    pub(super) fn of(state: &State) -> Self {
        let erased = state.rows.iter().filter(|row| row.state == RecordState::Erased);
        let mut list = ErasureList {
            records: erased.map(|row| row.id()).collect(),
            keys: state.keys.erased().map(KeyNo).collect(),
            namespaces: state.namespaces.erased().map(NamespaceNo).collect(),
            labels: state.sources.erased().map(SourceNo).collect(),
        };
        list.absorb(&state.erased_elsewhere);
        Self { store: identity(state), list }
    }

    /// The erased records.
    pub fn records(&self) -> impl ExactSizeIterator<Item = RecordId> {
        self.list.records.iter().copied()
    }

    /// What a store restored from an older backup never held, but must remember for a newer one.
    fn unknown_to(&self, state: &State) -> ErasureList {
        let mut list = self.list.clone();
        list.records.retain(|&id| state.find(id).is_none());
        list.keys.retain(|key| key.0 >= state.keys.len());
        list.namespaces.retain(|namespace| namespace.0 >= state.namespaces.len());
        list.labels.retain(|label| label.0 >= state.sources.len());
        list
    }

    pub(super) fn are_from(&self, state: &State) -> bool {
        self.store == identity(state)
    }
}

fn identity(state: &State) -> String {
    format!("{:016x}", state.keyed_hash(&[b"store"]))
}

impl Erasure {
    fn of(aim: Aim) -> Self {
        Self { aim, takes_inferred: false, is_dry_run: false }
    }

    /// One record, and any other version of it that has the same text. One that is held, rejected
    /// or revoked takes no admitted version with it.
    pub fn record(id: RecordId) -> Self {
        Self::records([id])
    }

    /// Several [`record`](Self::record)s, for the cost of one.
    pub fn records(ids: impl IntoIterator<Item = RecordId>) -> Self {
        Self::of(Aim::Records(ids.into_iter().collect()))
    }

    /// Every version of a key, held ones too.
    pub fn key(namespace: impl Into<String>, key: impl Into<String>) -> Self {
        Self::of(Aim::Key { namespace: namespace.into(), key: key.into() })
    }

    /// Everything in a namespace and below it. Their names go too, unless a grant holds them.
    pub fn namespace(path: impl Into<String>) -> Self {
        Self::of(Aim::Namespace(path.into()))
    }

    /// All that a source and its labels wrote. A label's name goes too, unless it is frozen,
    /// revoked or has a grant of its own. A root keeps its name and its grant.
    pub fn source(name: impl Into<String>) -> Self {
        Self::of(Aim::Source(name.into()))
    }

    /// Every deleted or rejected record, but nothing that derives from one.
    pub fn deleted() -> Self {
        Self::of(Aim::Deleted)
    }

    pub(super) fn expired(ids: Vec<RecordId>) -> Self {
        Self::of(Aim::Expired(ids))
    }

    pub(super) fn again(erasures: Erasures) -> Self {
        Self::of(Aim::Again(erasures))
    }

    /// Also takes the records that the store only inferred to derive from these.
    pub fn with_inferred(self) -> Self {
        Self { takes_inferred: true, ..self }
    }

    /// Only says what would go.
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    pub(super) fn plan(&self, state: &State, storage: &Storage) -> Result<(Erase, Erased)> {
        let mut names = Candidates::default();
        let (mut asked, versions) = self.aim.select(state, storage, &mut names)?;
        asked.sort_unstable();
        asked.dedup();
        let (mut derived, mut inferred) = match self.aim {
            Aim::Deleted | Aim::Expired(_) | Aim::Again(_) => Default::default(),
            _ => (state.descendants(&asked, self.takes_inferred), state.descendants(&asked, true)),
        };
        let is_stored = |record: &RecordNo| state.row(*record).is_stored();
        for records in [&mut asked, &mut derived, &mut inferred] {
            records.retain(is_stored);
        }
        let mut records = [&asked[..], &derived[..]].concat();
        records.sort_unstable();

        // After an expiry a key keeps its name, and with it the tier that may write it.
        if !matches!(self.aim, Aim::Expired(_) | Aim::Again(_)) {
            names.keys.extend(records.iter().filter_map(|&record| state.row(record).key));
        }
        let kept = |others: Vec<RecordNo>| {
            state.ids(others.into_iter().filter(|other| records.binary_search(other).is_err()))
        };
        let (kept_inferred, kept_versions) = (kept(inferred), kept(versions));
        let mut entry = names.unused_after(state, records);
        if let Aim::Again(erasures) = &self.aim {
            entry.elsewhere = erasures.unknown_to(state);
        }
        let report = Erased {
            dry_run: self.is_dry_run,
            records: state.ids(asked),
            derived: state.ids(derived),
            kept_inferred,
            kept_versions,
            names: state.name_entries(&entry).count() as u64,
        };
        Ok((entry, report))
    }
}

impl Aim {
    /// The records aimed at, and their other versions. Adds the names aimed at to `names`.
    fn select(
        &self,
        state: &State,
        storage: &Storage,
        names: &mut Candidates,
    ) -> Result<(Vec<RecordNo>, Vec<RecordNo>)> {
        let records = match self {
            Self::Records(ids) => return with_copies(state, storage, ids),
            Self::Key { namespace, key } => {
                let number = state.namespace_named(namespace).and_then(|n| state.key_named(n, key));
                let number = number.ok_or_else(|| Error::NotFound(key.as_str().into()))?;
                names.keys.insert(number);
                state.records_where(|row| row.key == Some(number))
            }
            Self::Namespace(path) => {
                namespace::check(path)?;
                let outer = state
                    .namespace_named(path)
                    .ok_or_else(|| Error::Invalid(format!("there is no namespace {path:?}")))?;
                let is_inside = |inner: &NamespaceNo| state.covers(outer, *inner);
                names.namespaces =
                    (0..state.namespaces.len()).map(NamespaceNo).filter(is_inside).collect();
                let keys = (0..state.keys.len()).map(KeyNo);
                names.keys = keys.filter(|key| is_inside(&state.keys[key.0].namespace)).collect();
                state.records_where(|row| is_inside(&row.namespace))
            }
            Self::Source(name) => {
                let source = state.source(name)?;
                let labels = (0..state.sources.len()).map(SourceNo);
                names.labels = labels.filter(|&label| state.is_under(label, source)).collect();
                state.records_where(|row| state.is_own(source, row))
            }
            Self::Deleted => state.records_where(|row| {
                matches!(row.state, RecordState::Deleted | RecordState::Rejected)
            }),
            Self::Expired(ids) => ids.iter().filter_map(|&id| state.find(id)).collect(),
            Self::Again(erasures) => {
                if !erasures.are_from(state) {
                    return Err(Error::invalid("the list of erasures is from another store"));
                }
                names.keys.extend(&erasures.list.keys);
                names.namespaces.extend(&erasures.list.namespaces);
                names.labels.extend(&erasures.list.labels);
                erasures.records().filter_map(|id| state.find(id)).collect()
            }
        };
        Ok((records, Vec::new()))
    }
}

/// An update of metadata, or a rollback, copies a text into another version.
fn with_copies(
    state: &State,
    storage: &Storage,
    ids: &[RecordId],
) -> Result<(Vec<RecordNo>, Vec<RecordNo>)> {
    let mut records = ids.iter().map(|&id| state.existing(id)).collect::<Result<Vec<_>>>()?;
    let text_of = |record| -> Result<_> {
        let content = state.row(record).read_content(storage)?;
        Ok(content.map(|content| (state.line_of(record), blake3::hash(content.text.as_bytes()))))
    };
    // Or cleaning up a lie that changed only a field would destroy the honest version too.
    let is_barred = |record| {
        matches!(
            state.row(record).state,
            RecordState::Quarantined | RecordState::Rejected | RecordState::Revoked
        )
    };
    let mut takes_admitted = foldhash::HashMap::default();
    for &record in &records {
        if let Some(text) = text_of(record)? {
            *takes_admitted.entry(text).or_insert(false) |= !is_barred(record);
        }
    }
    let lines: foldhash::HashSet<_> = records.iter().map(|&record| state.line_of(record)).collect();
    let mut versions = Vec::new();
    for record in state.records_where(|row| row.is_stored()) {
        if lines.contains(&state.line_of(record)) {
            let is_copy = text_of(record)?
                .and_then(|text| takes_admitted.get(&text))
                .is_some_and(|&takes_admitted| takes_admitted || is_barred(record));
            if is_copy { &mut records } else { &mut versions }.push(record);
        }
    }
    Ok((records, versions))
}
