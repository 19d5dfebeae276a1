//! How a store is opened.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use vouchmem_judge::ClaimJudge;
use vouchmem_types::{Clock, Embedder, Judge, SystemClock};

use crate::{Alert, Policy, Result, Store, VectorSpace, engine::Handle};

type OnAlert = dyn Fn(&Alert) + Send + Sync;
type ChooseEmbedder = dyn Fn(Option<&VectorSpace>) -> Option<Arc<dyn Embedder>> + Send + Sync;

/// Options for opening a store. By default it has no model: search is by keyword, or by the
/// caller's vectors, and the judge compares claims.
///
/// ```
/// use vouchmem::{Policy, Store};
///
/// # let folder = tempfile::tempdir()?;
/// let store = Store::options()
///     .policy(Policy::strict())
///     .on_alert(|alert| eprintln!("{}: {}", alert.kind, alert.explanation))
///     .open(folder.path())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(crate) storage: vouchmem_storage::Options,
    pub(crate) index: vouchmem_index::Options,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) choose_embedder: Arc<ChooseEmbedder>,
    pub(crate) judge: Arc<dyn Judge>,
    pub(crate) policy: Option<Policy>,
    pub(crate) on_alert: Option<Arc<OnAlert>>,
    pub(crate) background: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            storage: vouchmem_storage::Options {
                create: true,
                check_copy: Some(crate::operator::backup::is_sound),
                ..Default::default()
            },
            index: vouchmem_index::Options::default(),
            clock: Arc::new(SystemClock),
            choose_embedder: Arc::new(|_| None),
            judge: Arc::new(ClaimJudge),
            policy: None,
            on_alert: None,
            background: true,
        }
    }
}

impl Options {
    /// Opens the store in `directory`, creating it if need be.
    ///
    /// # Errors
    /// When the directory is not a store, is from a newer version, is locked, does not match its
    /// seal, or holds another embedder's vectors.
    pub fn open(&self, directory: impl AsRef<Path>) -> Result<Store> {
        Ok(Store { engine: Arc::new(Handle::open(directory.as_ref(), self.clone())?) })
    }

    /// Uses the local models, which are downloaded when first needed: the embedder that the store
    /// already holds, or else all-MiniLM-L6-v2, and an entailment model for the judge.
    #[cfg(feature = "models")]
    pub fn local_models(self) -> Self {
        use vouchmem_models::{LocalEmbedder, LocalEntailment, Model};

        self.judge(crate::ModelJudge::new(LocalEntailment::new(Model::default_entailment())))
            .choose_embedder(|space| {
                let model = match space {
                    Some(space) => Model::named(space.embedder.as_deref()?),
                    None => Model::default_embedder(),
                };
                Some(Arc::new(LocalEmbedder::new(model)))
            })
    }

    /// Embeds memories and queries with this embedder. Vectors that you supply must be its too.
    pub fn embedder(self, embedder: impl Embedder + 'static) -> Self {
        let embedder: Arc<dyn Embedder> = Arc::new(embedder);
        self.choose_embedder(move |_| Some(embedder.clone()))
    }

    /// Picks the embedder, or none, once it is known what vectors the store holds.
    pub fn choose_embedder(
        self,
        choose: impl Fn(Option<&VectorSpace>) -> Option<Arc<dyn Embedder>> + Send + Sync + 'static,
    ) -> Self {
        Self { choose_embedder: Arc::new(choose), ..self }
    }

    /// Compares memories with this judge.
    pub fn judge(self, judge: impl Judge + 'static) -> Self {
        Self { judge: Arc::new(judge), ..self }
    }

    /// Takes the time from this clock.
    pub fn clock(self, clock: impl Clock + 'static) -> Self {
        Self { clock: Arc::new(clock), ..self }
    }

    /// Makes this the store's policy. Without it, a store keeps the one that it has.
    pub fn policy(self, policy: Policy) -> Self {
        Self { policy: Some(policy), ..self }
    }

    /// Calls this for each new alert, but not for repeats. It may run on a background thread.
    pub fn on_alert(self, callback: impl Fn(&Alert) + Send + Sync + 'static) -> Self {
        Self { on_alert: Some(Arc::new(callback)), ..self }
    }

    /// Whether to create the store if there is none. On by default.
    pub fn create(mut self, create: bool) -> Self {
        self.storage.create = create;
        self
    }

    /// Checks the store against this seal, a file kept where an attacker who can write the
    /// directory cannot read. A new store makes its seal; an existing one needs
    /// [`reseal`](Self::reseal) once.
    pub fn seal(mut self, file: impl Into<PathBuf>) -> Self {
        self.storage.seal = Some(file.into());
        self
    }

    /// The file that [`seal`](Self::seal) named.
    pub fn seal_file(&self) -> Option<&Path> {
        self.storage.seal.as_deref()
    }

    /// Accepts the store as it is and makes its [`seal`](Self::seal) anew. Not for every open:
    /// it skips the check.
    pub fn reseal(mut self) -> Self {
        self.storage.reseal = true;
        self
    }

    /// Whether threads judge new records, build graphs and take snapshots. On by default.
    /// Without them, reads judge what they serve, and [`Store::settle`] does the rest.
    pub fn background_work(self, background: bool) -> Self {
        Self { background, ..self }
    }

    /// How many vectors a tenant's index scans before it builds a graph over them.
    pub fn segment_size(mut self, vectors: usize) -> Self {
        self.index.segment_size = vectors;
        self
    }
}
