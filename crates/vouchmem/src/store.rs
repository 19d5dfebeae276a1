//! The operator's handle. Its acts are in `operator/`.

use std::{fmt, path::Path, sync::Arc};

use crate::{Options, Result, Session, engine::Handle};

/// An open store. Whoever holds it is the operator; an agent should hold only a [`Session`].
///
/// Clones are cheap and share the store, which closes when the last clone or session is dropped.
#[derive(Clone)]
pub struct Store {
    pub(crate) engine: Arc<Handle>,
}

/// How far a long job has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, in a word or two.
    pub stage: &'static str,
    /// How many items of this stage are done.
    pub done: u64,
    /// How many there are, if that is known.
    pub total: Option<u64>,
}

impl Store {
    /// Opens the store in `directory` with the default [`Options`], creating it if need be.
    ///
    /// # Errors
    /// When the directory is not a store, is from a newer version, or is locked.
    pub fn open(directory: impl AsRef<Path>) -> Result<Self> {
        Self::options().open(directory)
    }

    /// The default options, to adjust and then [`open`](Options::open).
    pub fn options() -> Options {
        Options::default()
    }

    /// A new session for a source, or for a label written as `source:label`. A new store has the
    /// sources `user` (trusted), `agent` (standard) and `outside` (untrusted).
    ///
    /// # Errors
    /// When the source has not been granted.
    pub fn session(&self, source: &str) -> Result<Session> {
        Session::start(self.engine.clone(), source)
    }

    /// Finishes all background work: taking back space, building graphs and judging new records.
    ///
    /// # Errors
    /// When the judge's model or the disk fails.
    pub fn settle(&self) -> Result<()> {
        self.settle_with(|_| {})
    }

    /// [`settle`](Self::settle), with reports of progress.
    ///
    /// # Errors
    /// As for `settle`.
    pub fn settle_with(&self, mut progress: impl FnMut(Progress)) -> Result<()> {
        self.engine.reclaim_space(&mut progress)?;
        self.engine.build_graphs(&mut progress);
        self.engine.examine(usize::MAX, &mut progress)?;
        self.engine.snapshot_if_due(false)
    }

    /// Only builds the graphs that are due, which takes far less time than judging with a model.
    pub fn build_graphs(&self, mut progress: impl FnMut(Progress)) {
        self.engine.build_graphs(&mut progress);
    }

    /// Judges only the `records` newest of those that await it, as a short-lived process should
    /// after it has written.
    ///
    /// # Errors
    /// When the judge's model or the disk fails.
    pub fn settle_newest(&self, records: usize) -> Result<()> {
        self.engine.examine(records, &mut |_| {})
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Store").field(&self.engine.storage.root()).finish()
    }
}
