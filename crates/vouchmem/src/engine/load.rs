//! Builds the serving state from disk: the last snapshot, then the log's tail.

use std::{collections::BTreeSet, ops::Range};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use vouchmem_storage::{Checkpoint, Link, Shelf, Storage};
use vouchmem_types::{
    NamespaceNo, RecordNo, Sequence,
    event::{Entry, Event},
};

use super::{Engine, Indexes, Serving};
use crate::{
    Policy, Result,
    state::{LAYOUT, State},
};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Snapshot<S> {
    pub state: S,
    /// What each tenant's index needs to load itself, the hashes of its files included.
    pub manifests: Vec<(NamespaceNo, ByteBuf)>,
}

pub(crate) struct Loaded {
    pub serving: Serving,
    /// Damage to the chain that the log does not yet record.
    pub damaged: Vec<Range<Sequence>>,
    /// Records whose contents were found not to match.
    pub broken: Vec<RecordNo>,
}

impl Engine {
    /// Replaces the serving state with what the whole log gives. Returns the damage found.
    pub fn rebuild(&self) -> Result<(Vec<Range<Sequence>>, Vec<RecordNo>)> {
        let _writers = self.storage.append();
        let Loaded { serving, damaged, broken } =
            load_from(&self.storage, self.options.index, Snapshot::default(), 0)?;
        if !damaged.is_empty() {
            self.storage.refuse_break_if_sealed()?;
        }
        *self.serving.write() = serving;
        self.baselines.clear();
        Ok((damaged, broken))
    }
}

/// Falls back on the whole log if the snapshot is missing, damaged or not vouched for.
pub(super) fn load(storage: &Storage, options: vouchmem_index::Options) -> Result<Loaded> {
    if let Some((sequence, digest)) = storage.last_snapshot()?
        && matches!(storage.chain(sequence, storage.head()).next(), Some(Ok(Link::Sound(..))))
        && let Some(snapshot) = storage.read_snapshot(LAYOUT, digest)
    {
        return load_from(storage, options, snapshot, sequence + 1);
    }
    load_from(storage, options, Snapshot::default(), 0)
}

fn load_from(
    storage: &Storage,
    options: vouchmem_index::Options,
    snapshot: Snapshot<State>,
    from: Sequence,
) -> Result<Loaded> {
    let Snapshot { mut state, mut manifests } = snapshot;
    let damaged = replay(storage, &mut state, from, storage.head(), |_, entry| {
        if matches!(entry.event, Event::VectorSpace(_)) {
            manifests.clear();
        }
    })?;
    manifests.retain(|(tenant, _)| !state.unpurged.iter().any(|owed| owed.contains(tenant)));
    let mut indexes = Indexes::load(storage, options, &manifests);
    let broken = indexes.catch_up(storage, &mut state)?;
    let policy = state.policy.as_deref().map(Policy::from_toml).transpose()?.unwrap_or_default();
    Ok(Loaded {
        serving: Serving { state, policy, indexes, snapshot_length: from, is_stale: false },
        damaged,
        broken,
    })
}

/// Applies the entries from `from` up to `head`, showing each to `visit` just before. Returns the
/// runs of entries that had to be skipped, less those that a later entry already records.
pub(crate) fn replay(
    storage: &Storage,
    state: &mut State,
    from: Sequence,
    head: Checkpoint,
    mut visit: impl FnMut(Sequence, &Entry),
) -> Result<Vec<Range<Sequence>>> {
    let mut damaged: Vec<Range<Sequence>> = Vec::new();
    // A missing name is damage, unless a later entry says that it was erased.
    let mut nameless = BTreeSet::new();
    for link in storage.chain(from, head) {
        let (sequence, entry) = match link? {
            Link::Sound(sequence, entry) => (sequence, entry),
            Link::Damaged(run) => {
                extend(&mut damaged, run);
                continue;
            }
        };
        visit(sequence, &entry);
        let mut name = None;

        match &entry.event {
            Event::Name(event) => {
                name = storage.attachment(Shelf::Contents, sequence, event.content)?;
                nameless.extend(name.is_none().then_some(sequence));
            }
            Event::Erase(erase) => {
                state.name_entries(erase).for_each(|name| _ = nameless.remove(&name))
            }
            Event::Degrade(degrade) => {
                damaged.retain(|run| {
                    !degrade
                        .damaged
                        .iter()
                        .chain(&state.damaged)
                        .any(|known| known.start <= run.start && run.end <= known.end)
                });
            }
            _ => {}
        }
        // After a loss, an entry that refers to what was lost is no further damage.
        let follows_loss = !(damaged.is_empty() && state.damaged.is_empty());
        if state.apply(sequence, &entry, name).is_err() && !follows_loss {
            extend(&mut damaged, sequence..sequence + 1);
        }
    }
    nameless.retain(|name| !state.damaged.iter().chain(&damaged).any(|known| known.contains(name)));
    nameless.into_iter().for_each(|name| extend(&mut damaged, name..name + 1));
    Ok(damaged)
}

fn extend(runs: &mut Vec<Range<Sequence>>, run: Range<Sequence>) {
    match runs.last_mut() {
        Some(last) if last.end == run.start => last.end = run.end,
        _ => runs.push(run),
    }
}
