//! What stands behind a store and its sessions: storage, the serving state, and the locks.
//!
//! Locks are taken in this order: a job's own (`examining`, `building`, `derived_files`), the
//! log's appender, then `serving`. No model runs under the last two.

mod background;
mod commit;
pub(crate) mod indexes;
pub(crate) mod load;
mod open;
mod purge;
pub(crate) mod receipts;
mod snapshot;
pub(crate) mod space;
pub(crate) mod view;

use std::sync::{Arc, atomic::AtomicBool};

use parking_lot::{Mutex, ReentrantMutex, RwLock, RwLockReadGuard};
use vouchmem_policy::Policy;
use vouchmem_storage::Storage;
use vouchmem_types::{Embedder, Sequence, Timestamp};

pub(crate) use commit::{Commit, Durability};
pub(crate) use indexes::Indexes;
pub(crate) use open::Handle;

use crate::{
    Options, Result, StorageError, judging::JudgeFailure, state::State, write::baselines::Baselines,
};

pub(crate) struct Engine {
    pub storage: Storage,
    pub options: Options,
    /// Changes when the store is re-embedded.
    pub embedder: RwLock<Option<Arc<dyn Embedder>>>,
    pub baselines: Baselines,
    pub judge_failure: JudgeFailure,
    /// Reentrant, since an alert callback that judging sets off may settle the store.
    pub examining: ReentrantMutex<()>,
    /// Held while the derived files are written or copied, and for the whole of an erasure.
    pub derived_files: ReentrantMutex<()>,
    pub closing: AtomicBool,
    serving: RwLock<Serving>,
    receipts: receipts::Receipts,
    building: Mutex<()>,
    signals: background::Signals,
}

/// All that a read needs, at one point in the log.
pub(crate) struct Serving {
    pub state: State,
    pub policy: Policy,
    pub indexes: Indexes,
    /// How many entries the last snapshot covers.
    snapshot_length: Sequence,
    /// A commit failed, and the state could not be read back from disk.
    is_stale: bool,
}

impl Engine {
    /// The serving state, with all that has expired by now retired.
    pub fn serving(&self) -> Result<RwLockReadGuard<'_, Serving>> {
        let mut serving = self.serving.read();
        if serving.state.expiries.first().is_some_and(|&(time, _)| time <= self.now(&serving.state))
        {
            drop(serving);
            // Reads go on if this cannot be written: the gate checks expiry too.
            if let Err(error) = self.commit(Durability::Lazy, |_| Ok(())) {
                tracing::warn!(%error, "could not record expiries");
            }
            serving = self.serving.read();
        }
        serving.check_fresh()?;
        Ok(serving)
    }

    /// The clock's time, unless the log is already past it.
    pub fn now(&self, state: &State) -> Timestamp {
        self.options.clock.now().max(state.now)
    }
}

impl Serving {
    fn check_fresh(&self) -> Result<()> {
        if self.is_stale {
            return Err(StorageError::Database(
                "a write failed and the store could not be read back; reopen it".to_owned(),
            )
            .into());
        }
        Ok(())
    }
}
