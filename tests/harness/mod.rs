//! What the tests share: a store in a temporary folder, with a manual clock and a toy embedder.

use std::{fmt::Debug, fs, ops::Deref, path::PathBuf, time::Duration};

use tempfile::TempDir;
use vouchmem::{
    Alert, AlertKind, Grant, Hit, Listing, ManualClock, Memory, Options, Query, Reason, RecordId,
    Session, Store, Tier, Write, WriteStatus,
};
pub use vouchmem_reliability::{ToyEmbedder, UNEMBEDDABLE, disk, note, word};

pub const HOUR: Duration = Duration::from_secs(3600);
pub const DAY: Duration = Duration::from_secs(86_400);

/// Dereferences to its store. Sessions must be dropped before it is closed.
pub struct Fixture {
    store: Option<Store>,
    pub options: Options,
    pub clock: ManualClock,
    folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        Self::with(|options| options)
    }

    pub fn without_embedder() -> Self {
        Self::with(|options| options.choose_embedder(|_| None))
    }

    pub fn with(adjust: impl FnOnce(Options) -> Options) -> Self {
        let clock = ManualClock::new("2026-03-02T09:00:00Z".parse().unwrap());
        let options = Store::options().clock(clock.clone()).embedder(ToyEmbedder::default());
        let options = adjust(options.background_work(false));
        let mut fixture = Self { store: None, options, clock, folder: TempDir::new().unwrap() };
        fixture.reopen();
        fixture
    }

    /// The store's directory.
    pub fn path(&self) -> PathBuf {
        self.beside("store")
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn close(&mut self) {
        self.store = None;
    }

    pub fn reopen(&mut self) {
        self.close();
        self.store = Some(self.options.open(self.path()).unwrap());
    }

    /// Backs the store up, destroys it, and restores it.
    pub fn restore_from_backup(&mut self) {
        let backup = self.beside("backup");
        self.backup(&backup).unwrap();
        self.close();
        fs::remove_dir_all(self.path()).unwrap();
        Store::restore(&backup, self.path()).unwrap();
        fs::remove_dir_all(backup).unwrap();
        self.reopen();
    }

    /// Runs `check` now, and after each of a reopen, a restore, a repair and an open from its snapshot.
    pub fn always(&mut self, check: impl Fn(&Self)) {
        check(self);
        let repair = |store: &mut Self| store.repair().unwrap();
        for step in [Self::reopen, Self::restore_from_backup, repair, Self::reopen] {
            step(self);
            check(self);
        }
        self.assert_verifies();
    }

    #[track_caller]
    pub fn assert_verifies(&self) {
        assert_eq!(self.verify().unwrap().problems, []);
    }

    pub fn user(&self) -> Session {
        self.of("user")
    }

    pub fn agent(&self) -> Session {
        self.of("agent")
    }

    /// A session under a label of `outside`.
    pub fn page(&self, label: &str) -> Session {
        self.of("outside").labelled(label).unwrap()
    }

    pub fn of(&self, source: &str) -> Session {
        self.session(source).unwrap()
    }

    pub fn user_in(&self, namespace: &str) -> Session {
        self.user().within(namespace).unwrap()
    }

    pub fn grant_all(&self, names: &[&str], tier: Tier) {
        names.iter().for_each(|&name| self.grant(Grant::new(name, tier)).unwrap());
    }

    pub fn alerts_of(&self, kind: AlertKind) -> Vec<Alert> {
        self.alerts().unwrap().into_iter().filter(|alert| alert.kind == kind).collect()
    }

    /// The position in the log of the entry that was written last.
    pub fn last_entry(&self) -> u64 {
        self.head().entries() - 1
    }
}

impl Deref for Fixture {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store.as_ref().expect("the store is open")
    }
}

/// Calls that must succeed, and writes that must get one verdict.
pub trait Expecting {
    fn admit(&self, memory: impl Into<Memory>) -> RecordId;
    fn hold(&self, memory: impl Into<Memory>, reason: Reason) -> RecordId;
    fn hit(&self, target: impl Into<vouchmem::Target>) -> Hit;
    fn find(&self, query: impl Into<Query>) -> Vec<Hit>;
    fn total(&self) -> u64;
}

impl Expecting for Session {
    #[track_caller]
    fn admit(&self, memory: impl Into<Memory>) -> RecordId {
        let write = self.put(memory).unwrap();
        assert_eq!(write.status, WriteStatus::Admitted, "{write:?}");
        write.id
    }

    #[track_caller]
    fn hold(&self, memory: impl Into<Memory>, reason: Reason) -> RecordId {
        assert_held(self.put(memory).unwrap(), reason)
    }

    #[track_caller]
    fn hit(&self, target: impl Into<vouchmem::Target>) -> Hit {
        self.get(target).unwrap().expect("the record is served")
    }

    #[track_caller]
    fn find(&self, query: impl Into<Query>) -> Vec<Hit> {
        self.search(query).unwrap().hits
    }

    #[track_caller]
    fn total(&self) -> u64 {
        self.count(Listing::new()).unwrap()
    }
}

#[track_caller]
pub fn assert_held(write: Write, reason: Reason) -> RecordId {
    assert!(
        write.status == WriteStatus::Quarantined && write.reasons.contains(&reason),
        "{write:?}"
    );
    write.id
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: vouchmem::Result<T>, cause: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

pub fn keyed(key: &str, text: &str) -> Memory {
    Memory::new(text).key(key)
}

pub fn ids(hits: &[Hit]) -> Vec<RecordId> {
    hits.iter().map(|hit| hit.id).collect()
}

pub fn texts(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.text.as_str()).collect()
}
