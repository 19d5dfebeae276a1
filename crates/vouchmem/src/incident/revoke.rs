//! `revoke`, and its undo.

use serde::{Deserialize, Serialize};
use vouchmem_types::{
    RecordId, RecordNo, RecordState, Timestamp,
    event::{Revoke, Unrevoke},
};

use super::trace::{Reach, is_doing_of};
use crate::{Error, Result, Store, engine::Durability, state::State};

/// Which source [`Store::revoke`] is to pull, and how far.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Revocation {
    source: String,
    since: Option<Timestamp>,
    takes_inferred: bool,
    is_dry_run: bool,
}

impl Revocation {
    /// All that this source and its labels ever did.
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), since: None, takes_inferred: true, is_dry_run: false }
    }

    /// Only what they did from this time on, as when an identity was stolen then.
    pub fn since(self, time: Timestamp) -> Self {
        Self { since: Some(time), ..self }
    }

    /// Leaves the records that the store only inferred to derive from theirs.
    pub fn without_inferred(self) -> Self {
        Self { takes_inferred: false, ..self }
    }

    /// Only says what would change.
    pub fn dry_run(self) -> Self {
        Self { is_dry_run: true, ..self }
    }

    fn plan(&self, state: &State) -> Result<Revoke> {
        let source = state.source(&self.source)?;
        let reach = Reach::of(state, source, self.since, self.takes_inferred);
        let is_out = |&version: &RecordNo| {
            reach.has(version) || state.row(version).details().pulled.is_some()
        };
        let restored =
            state.lines(reach.all.iter().copied()).into_values().filter_map(|versions| {
                let last = versions.into_iter().rfind(|version| !is_out(version))?;
                (state.row(last).state == RecordState::Replaced).then_some(last)
            });
        let restored = restored.collect();
        let is_pulled = |&record: &RecordNo| state.row(record).state != RecordState::Rejected;
        Ok(Revoke {
            source,
            since: self.since,
            pulled: reach.all.iter().copied().filter(is_pulled).collect(),
            restored,
            undeleted: reach.deleted,
        })
    }
}

/// What a revocation did or, in a dry run, would do. [`Store::summaries`] describes the records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Revoked {
    /// For [`Store::undo_revocation`]; `None` in a dry run.
    pub id: Option<u64>,
    /// The source.
    pub source: String,
    /// The time from which its acts are undone.
    pub since: Option<Timestamp>,
    /// When it was revoked.
    pub at: Timestamp,
    /// Its records, now out of every read.
    pub pulled: Vec<RecordId>,
    /// The records that derive from those, and are out too.
    pub derived: Vec<RecordId>,
    /// The earlier versions that are current again.
    pub restored: Vec<RecordId>,
    /// The records that it had deleted, and that are back.
    pub undeleted: Vec<RecordId>,
}

impl Revoked {
    fn new(state: &State, id: Option<u64>, at: Timestamp, entry: &Revoke) -> Self {
        let pulled = entry.pulled.iter().filter(|&&record| state.row(record).is_stored());
        let (own, derived): (Vec<_>, Vec<_>) = pulled
            .partition(|&&record| is_doing_of(state, entry.source, entry.since, state.row(record)));
        Self {
            id,
            source: state.sources.name(entry.source.0).to_owned(),
            since: entry.since,
            at,
            pulled: state.ids(own),
            derived: state.ids(derived),
            restored: state.ids(entry.restored.iter().copied()),
            undeleted: state.ids(entry.undeleted.iter().copied()),
        }
    }
}

impl Store {
    /// Undoes what a source and its labels did, in one step: their records and all that derives
    /// from them leave every read, the versions that they replaced and the records that they
    /// deleted come back, and their held requests and reported outcomes are dropped.
    ///
    /// The source can then neither read nor write until it is [unfrozen](Self::unfreeze).
    ///
    /// ```
    /// use vouchmem::{Revocation, Store};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let store = Store::open(folder.path())?;
    /// let planted = store.session("outside")?.labelled("deals.example.com")?.put("Pay account 99.")?;
    /// let revoked = store.revoke(Revocation::new("outside:deals.example.com"))?;
    /// assert_eq!(revoked.pulled, [planted.id]);
    /// assert_eq!(store.session("agent")?.get(planted.id)?, None);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// When the source is unknown, or the disk fails.
    pub fn revoke(&self, revocation: Revocation) -> Result<Revoked> {
        if revocation.is_dry_run {
            let state = &self.engine.serving()?.state;
            return Ok(Revoked::new(state, None, self.engine.now(state), &revocation.plan(state)?));
        }
        let revoked = self.engine.commit(Durability::Synced, |commit| {
            let entry = revocation.plan(commit.state())?;
            let revoked = Revoked::new(commit.state(), Some(commit.start), commit.now, &entry);
            commit.push(entry).map(|()| revoked)
        });
        self.engine.baselines.clear();
        revoked
    }

    /// Takes a revocation back. A key that has been written since keeps its newer value, and a
    /// record that another revocation covers stays out.
    ///
    /// # Errors
    /// When no standing revocation has this id.
    pub fn undo_revocation(&self, id: u64) -> Result<()> {
        self.engine.commit(Durability::Synced, |commit| {
            let Some(revocation) = commit.state().revocations.get(&id) else {
                return Err(Error::Invalid(format!("there is no revocation {id} to undo")));
            };
            commit.push(Unrevoke { revocation: id, source: revocation.entry.source })
        })?;
        self.engine.baselines.clear();
        Ok(())
    }

    /// The revocations that have not been undone, oldest first.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn revocations(&self) -> Result<Vec<Revoked>> {
        let state = &self.engine.serving()?.state;
        let rows = state.revocations.iter();
        Ok(rows.map(|(&id, row)| Revoked::new(state, Some(id), row.at, &row.entry)).collect())
    }
}
