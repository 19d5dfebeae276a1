//! The one way to change a store: decide under the lock, chain the entries, share the sync.

use foldhash::HashMap;
use vouchmem_storage::{Appender, Attachment, Shelf};
use vouchmem_types::{
    Content, KeyNo, NamespaceNo, RecordNo, Sequence, Timestamp,
    event::{Event, Expire, Name, Named},
};

use super::{Engine, Serving, load, view::View};
use crate::{Alert, Policy, Result, StorageError, state::State};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Durability {
    /// On disk before the call returns, and announced first. For what a caller asked for.
    Synced,
    /// On disk with the next sync. For what the store can work out again.
    Lazy,
}

/// A change in the making. Each pushed entry is applied at once, so later decisions see it.
///
/// Whatever can be refused should be refused before the first push: undoing a push means reading
/// the state back from disk.
pub(crate) struct Commit<'a> {
    pub engine: &'a Engine,
    pub serving: &'a mut Serving,
    pub now: Timestamp,
    /// The position of its first entry.
    pub start: Sequence,
    pub appender: Appender<'a>,
    /// The contents of this commit's records, until storage has them.
    unstored: HashMap<RecordNo, Content>,
}

impl Engine {
    pub fn commit<T: serde::Serialize>(
        &self,
        durability: Durability,
        work: impl FnOnce(&mut Commit<'_>) -> Result<T>,
    ) -> Result<T> {
        loop {
            let appender = self.storage.append();
            let mut serving = self.serving.write();
            serving.check_fresh()?;
            let now = self.now(&serving.state);
            let due = serving.state.expiries.iter().take_while(|&&(time, _)| time <= now);
            let records: Vec<_> = due.map(|&(_, record)| record).collect();
            let start = appender.next_sequence();
            let commit = Commit {
                engine: self,
                serving: &mut serving,
                now,
                start,
                appender,
                unstored: HashMap::default(),
            };
            // Expiries go in a commit of their own, which a refusal of `work` does not undo.
            if !records.is_empty() {
                commit.run(|commit| commit.push(Expire { records }))?;
                continue;
            }
            let (value, length) = commit.run(|commit| {
                let value = work(commit)?;
                if durability == Durability::Synced && commit.appender.next_sequence() > start {
                    crate::operator::hosting::announce(commit.appender.head(), &value)?;
                }
                Ok(value)
            })?;
            let opened = serving
                .state
                .alerts
                .opened_since(start)
                .filter(|_| self.options.on_alert.is_some());
            let alerts: Vec<_> =
                opened.map(|(&id, alert)| Alert::new(&serving.state, id, alert)).collect();
            self.signals.raise(&serving, length - start);
            drop(serving);

            // Also when nothing was pushed: a duplicate is acknowledged only once its twin is on disk.
            if durability == Durability::Synced {
                self.storage.sync(length)?;
            }
            self.options.on_alert.iter().for_each(|callback| alerts.iter().for_each(&**callback));
            return Ok(value);
        }
    }
}

impl Commit<'_> {
    fn run<T>(mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, u64)> {
        // Stays set if `work` panics.
        self.serving.is_stale = true;
        let value = work(&mut self);
        let Self { engine, serving, start, appender, .. } = self;
        let has_pushed = appender.next_sequence() > start;
        let result = value.and_then(|value| Ok((value, appender.commit()?)));
        if result.is_err() && has_pushed {
            *serving = load::load(&engine.storage, engine.options.index)?.serving;
        }
        serving.is_stale = false;
        result
    }

    pub fn state(&self) -> &State {
        &self.serving.state
    }

    pub fn policy(&self) -> &Policy {
        &self.serving.policy
    }

    /// The tenant that holds `namespace`, with what this commit has written so far.
    pub fn view(&self, namespace: NamespaceNo) -> View<'_> {
        let mut view = View::new(&self.engine.storage, self.serving, Some(namespace));
        view.unstored = Some(&self.unstored);
        view
    }

    pub fn push(&mut self, event: impl Into<Event>) -> Result<()> {
        self.push_with(event.into(), &[], None)?;
        self.serving.indexes.follow(&mut self.serving.state);
        Ok(())
    }

    /// Chains and applies an entry. The indexes have yet to follow it.
    pub fn push_with(
        &mut self,
        event: Event,
        attachments: &[&Attachment],
        name: Option<&str>,
    ) -> Result<()> {
        let sequence = self.appender.next_sequence();
        let entry = self.appender.push(self.now, event, attachments)?;
        self.serving.state.apply(sequence, &entry, name.map(str::to_owned)).map_err(|_| {
            StorageError::Damaged(format!(
                "a new {} entry refers to something that the log has lost",
                entry.event.kind()
            ))
            .into()
        })
    }

    pub fn keep_content(&mut self, record: RecordNo, content: Content) {
        let is_stored =
            |record: &RecordNo| self.appender.is_stored(self.serving.state.row(*record).sequence);
        if self.unstored.keys().next().is_some_and(is_stored) {
            self.unstored.clear();
        }
        self.unstored.insert(record, content);
    }

    pub fn content(&self, record: RecordNo) -> Result<Option<Content>> {
        match self.unstored.get(&record) {
            Some(content) => Ok(Some(content.clone())),
            None => self.state().row(record).read_content(&self.engine.storage),
        }
    }

    pub fn name(&mut self, named: Named, name: &str) -> Result<()> {
        let attachment = Attachment::new(Shelf::Contents, &name);
        self.push_with(
            Name { named, content: attachment.commitment() }.into(),
            &[&attachment],
            Some(name),
        )
    }

    /// The number of a namespace, which is created with its parents if need be.
    pub fn namespace(&mut self, path: &str) -> Result<NamespaceNo> {
        if let Some(namespace) = self.state().namespace_named(path) {
            return Ok(namespace);
        }
        let parent = path.rsplit_once('/').map(|(parent, _)| self.namespace(parent)).transpose()?;
        let namespace = NamespaceNo(self.state().namespaces.len());
        self.name(Named::Namespace(namespace, parent), path)?;
        Ok(namespace)
    }

    /// The number of a key, which is created if need be.
    pub fn key(&mut self, namespace: NamespaceNo, name: &str) -> Result<KeyNo> {
        if let Some(key) = self.state().key_named(namespace, name) {
            return Ok(key);
        }
        let key = KeyNo(self.state().keys.len());
        self.name(Named::Key(key, namespace), name)?;
        Ok(key)
    }
}
