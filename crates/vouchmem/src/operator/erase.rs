//! `erase`: destroying records and names for good.

use serde::{Deserialize, Serialize};
use vouchmem_storage::Shelf;
use vouchmem_types::{RecordId, RecordState, event::Erase};

use super::erasure::{Erasure, Erasures};
use crate::{
    Error, Progress, Result, Store,
    engine::{Commit, Durability, Engine},
};

/// What an erasure destroyed or, in a dry run, would destroy.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Erased {
    /// Whether nothing was changed.
    pub dry_run: bool,
    /// The records that were asked for.
    pub records: Vec<RecordId>,
    /// The records that derive from those.
    pub derived: Vec<RecordId>,
    /// Records that stay, although the store inferred that they derive from erased ones.
    /// [`Erasure::with_inferred`] takes them too.
    pub kept_inferred: Vec<RecordId>,
    /// Other versions of an erased record, which stay. [`Erasure::key`] takes all of a key's.
    pub kept_versions: Vec<RecordId>,
    /// How many names of keys, namespaces and labels went with them.
    pub names: u64,
}

impl Store {
    /// Destroys records, with what derives from them. When this returns, their text, metadata and
    /// vectors are in no file of the directory, and the log still verifies. It cannot be undone,
    /// and does not reach earlier backups: see [`erasures`](Self::erasures).
    ///
    /// It rewrites the store's contents, so erase many records in one call. Reads and writes go on.
    ///
    /// ```
    /// use vouchmem::{Erasure, Store};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let store = Store::open(folder.path())?;
    /// store.session("user")?.within("acme/alice")?.put("I live at 12 Elm Street.")?;
    /// let erased = store.erase(Erasure::namespace("acme/alice"))?;
    /// assert_eq!(erased.records.len(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// When there is no such record, key, namespace or source, or the disk fails.
    /// [`Error::ErasureUnfinished`] if it fails after the records have gone from every read.
    pub fn erase(&self, erasure: Erasure) -> Result<Erased> {
        self.erase_with(erasure, |_| {})
    }

    /// [`erase`](Self::erase), with reports of progress.
    ///
    /// # Errors
    /// As for `erase`.
    pub fn erase_with(
        &self,
        erasure: Erasure,
        mut progress: impl FnMut(Progress),
    ) -> Result<Erased> {
        self.engine.erase(&erasure, &mut progress)
    }

    /// All that has been erased here, as a list that holds no text. Keep it with your backups,
    /// and give it to [`Restore::erasing`](crate::Restore::erasing).
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn erasures(&self) -> Result<Erasures> {
        Ok(Erasures::of(&self.engine.serving()?.state))
    }
}

impl Engine {
    fn erase(&self, erasure: &Erasure, progress: &mut dyn FnMut(Progress)) -> Result<Erased> {
        if erasure.is_dry_run {
            let (_, report) = erasure.plan(&self.serving()?.state, &self.storage)?;
            return Ok(report);
        }
        // No backup or snapshot may copy the files between the entry and the purge.
        let _files = self.derived_files.lock();
        let report = self.commit(Durability::Synced, |commit| {
            let (entry, report) = erasure.plan(commit.state(), &self.storage)?;
            if !entry.records.is_empty()
                || report.names > 0
                || entry.elsewhere != Default::default()
            {
                commit.erase(entry)?;
            }
            Ok(report)
        })?;
        self.purge_if_owed(progress).map_err(|cause| Error::ErasureUnfinished(Box::new(cause)))?;
        Ok(report)
    }

    /// Takes back the space of records that expired long ago, if there are enough of them.
    pub fn sweep_expired(&self, progress: &mut dyn FnMut(Progress)) -> Result<()> {
        let serving = self.serving()?;
        let (state, retention) = (&serving.state, &serving.policy.retention);
        let now = self.now(state);
        let is_due = |record: &&_| {
            let row = state.row(**record);
            // A key's later versions are still measured against its baseline.
            let is_needed = row.key.map(|key| &state.keys[key.0]).is_some_and(|key| {
                key.baseline == Some(**record) && (key.attested || key.head != key.baseline)
            });
            let expired_at = row.details().expires_at.filter(|_| row.state == RecordState::Expired);
            !is_needed && expired_at.is_some_and(|time| retention.is_due(time, now))
        };
        let irregular = state.tenants.values().flat_map(|tenant| &tenant.irregular);
        let due: Vec<_> = irregular.filter(is_due).map(|&record| state.row(record).id()).collect();
        if !retention.sweeps(due.len(), state.rows.len() - state.erased_records) {
            return Ok(());
        }
        drop(serving);
        self.erase(&Erasure::expired(due), progress).map(drop)
    }
}

impl Commit<'_> {
    fn erase(&mut self, entry: Erase) -> Result<()> {
        let (state, appender) = (&self.serving.state, &mut self.appender);
        for record in &entry.records {
            let row = state.row(*record);
            appender.detach(Shelf::Contents, row.sequence);
            for vector in row.vector.iter().chain(state.reembedded.1.get(record)) {
                appender.detach(Shelf::Vectors, vector.sequence);
            }
            self.serving.indexes.holding_erased.insert(row.tenant);
        }
        state.name_entries(&entry).for_each(|name| appender.detach(Shelf::Contents, name));
        self.push(entry)
    }
}
