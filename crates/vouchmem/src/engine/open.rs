//! Opening and closing a store.

use std::{
    ops::{Deref, Range},
    path::Path,
    sync::{Arc, atomic::Ordering},
    thread::{self, JoinHandle},
};

use parking_lot::RwLock;
use vouchmem_storage::Storage;
use vouchmem_types::{
    RecordNo, Sequence,
    event::{Broken, Degrade, Genesis},
};

use super::{Durability, Engine, background, load, space};
use crate::{Grant, Options, Result, VectorSpace, state::BUILT_IN};

/// Owns the engine and its threads on behalf of a store and its sessions.
pub(crate) struct Handle {
    engine: Arc<Engine>,
    threads: Vec<JoinHandle<()>>,
}

impl Handle {
    pub fn open(directory: &Path, options: Options) -> Result<Self> {
        options.policy.iter().try_for_each(crate::Policy::check)?;
        let engine = Arc::new(Engine::open(directory, options)?);
        if let Some(policy) = &engine.options.policy {
            engine.set_policy(policy)?;
        }
        let threads =
            if engine.options.background { background::spawn(&engine) } else { Vec::new() };
        Ok(Self { engine, threads })
    }
}

impl Engine {
    fn open(directory: &Path, options: Options) -> Result<Self> {
        let storage = Storage::open(directory, &options.storage)?;
        let load::Loaded { serving, mut damaged, broken } = load::load(&storage, options.index)?;
        if !damaged.is_empty() {
            storage.refuse_break_if_sealed()?;
        }
        damaged.extend(storage.lost_entries().filter(|lost| !damaged.contains(lost)));
        let space = serving.state.space.as_ref();
        let embedder = (options.choose_embedder)(space.map(VectorSpace::from).as_ref());
        if let (Some(space), Some(embedder)) = (space, &embedder) {
            space::check_embedder(space, Some(embedder.name()))?;
        }
        let engine = Self {
            storage,
            options,
            embedder: RwLock::new(embedder),
            serving: RwLock::new(serving),
            baselines: Default::default(),
            judge_failure: Default::default(),
            examining: Default::default(),
            derived_files: Default::default(),
            closing: Default::default(),
            receipts: Default::default(),
            building: Default::default(),
            signals: Default::default(),
        };
        if engine.storage.head().entries() == 0 {
            engine.begin_log()?;
        }
        engine.record_damage(damaged, &broken)?;
        // Reads are served all the same, and no read can find what was erased.
        if let Err(error) = engine.purge_if_owed(&mut |_| {}) {
            tracing::warn!(%error, "an erasure is still unfinished");
        }
        engine.signals.raise(&engine.serving.read(), 0);
        Ok(engine)
    }

    fn begin_log(&self) -> Result<()> {
        self.commit(Durability::Synced, |commit| {
            commit.push(Genesis { id_key: rand::random() })?;
            BUILT_IN
                .into_iter()
                .try_for_each(|(name, tier)| commit.grant(&Grant::new(name, tier), None).map(drop))
        })?;
        Ok(self.storage.mark()?)
    }

    /// Puts what was found damaged into the log, so that it outlives the evidence.
    pub fn record_damage(&self, damaged: Vec<Range<Sequence>>, broken: &[RecordNo]) -> Result<()> {
        if damaged.is_empty() && broken.is_empty() {
            return Ok(());
        }
        self.commit(Durability::Lazy, |commit| {
            if !damaged.is_empty() {
                commit.push(Degrade { damaged })?;
            }
            for &record in broken {
                if commit
                    .state()
                    .rows
                    .get(record.0 as usize)
                    .is_some_and(|row| row.is_stored() && !row.broken)
                {
                    commit.push(Broken { record })?;
                }
            }
            Ok(())
        })?;
        Ok(self.storage.sync(self.storage.head().entries())?)
    }

    fn close(&self) -> Result<()> {
        self.storage.mark()?;
        self.tidy_receipts()?;
        self.snapshot_if_due(true)?;
        Ok(self.storage.flush_if_worthwhile()?)
    }
}

impl Deref for Handle {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.engine.closing.store(true, Ordering::Relaxed);
        self.engine.signals.wake_all();
        // An alert callback can drop the last handle on one of these very threads.
        for worker in
            self.threads.drain(..).filter(|worker| worker.thread().id() != thread::current().id())
        {
            _ = worker.join();
        }
        // Acknowledged writes are on disk already. All this can cost is a slower next open.
        if let Err(error) = self.engine.close() {
            tracing::warn!(%error, "could not close the store cleanly");
        }
    }
}
