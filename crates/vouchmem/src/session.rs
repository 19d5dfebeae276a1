//! The agent's handle. Its reads are in `read/` and its writes in `write/`.

use std::{fmt, sync::Arc};

use vouchmem_policy::provenance::Standing;
use vouchmem_types::{Conversation, Reason, RecordNo, SourceNo, Timestamp};

use crate::{
    Error, Result,
    api::namespace,
    engine::{Durability, Handle, receipts::Reading},
    limits,
    state::{BUILT_IN, State},
};

/// A handle bound to one source and one namespace. Nothing passed to it can raise its tier or
/// widen its reach.
///
/// It remembers what it was served, and what it then writes in like words takes the tier of what
/// it read. So keep one session for one task. Clones are cheap and share that memory.
#[derive(Clone)]
pub struct Session {
    pub(crate) engine: Arc<Handle>,
    pub(crate) source: SourceNo,
    /// Where it writes. It reads here and below.
    pub(crate) namespace: Arc<str>,
    /// Whether the host has chosen the namespace, so that it can only be narrowed.
    pub(crate) confined: bool,
    pub(crate) conversation: Conversation,
    pub(crate) in_named_conversation: bool,
    pub(crate) reading: Arc<Reading>,
    /// Its content baseline is made from the records before this one.
    pub(crate) started_before: RecordNo,
    /// The operator's own view, for reads that are no agent's.
    pub(crate) is_onlooker: bool,
}

impl Session {
    pub(crate) fn start(engine: Arc<Handle>, name: &str) -> Result<Self> {
        let serving = engine.serving()?;
        let state = &serving.state;
        let source =
            state.source_named(name).ok_or_else(|| Error::UnknownSource(name.to_owned()))?;
        let granted = state.source_chain(source).find_map(|source| {
            let grant = state.sources[source.0].grant.as_ref()?;
            grant.writes.iter().chain(&grant.reads).flatten().next().copied()
        });
        let standing = |access| state.standing(source, namespace::DEFAULT, access, state.now);
        let home = match granted {
            Some(granted)
                if standing(|grant| &grant.writes).out_of_scope
                    || standing(|grant| &grant.reads).out_of_scope =>
            {
                state.namespaces.name(granted.0)
            }
            _ => namespace::DEFAULT,
        };
        let (namespace, started_before) = (home.into(), state.next_record());
        drop(serving);
        Ok(Self {
            engine,
            source,
            namespace,
            confined: false,
            conversation: Conversation(rand::random()),
            in_named_conversation: false,
            reading: Arc::default(),
            started_before,
            is_onlooker: false,
        })
    }

    pub(crate) fn onlooker(engine: Arc<Handle>, path: &str) -> Result<Self> {
        Self { is_onlooker: true, ..Self::start(engine, BUILT_IN[0].0)? }.within(path)
    }

    /// The same session, writing under a label such as a URL or a sender. A label has its
    /// source's tier and is never an extra vote.
    ///
    /// # Errors
    /// When the label is empty, holds a control character or is past a limit.
    pub fn labelled(&self, label: &str) -> Result<Self> {
        let known = self.engine.serving()?.state.label_named(self.source, label)?;
        let source = match known {
            Some(source) => source,
            // The first write under the label syncs it.
            None => {
                self.engine.commit(Durability::Lazy, |commit| commit.label(self.source, label))?
            }
        };
        Ok(Self { source, ..self.clone() })
    }

    /// The same session in a namespace, such as `acme/alice`. It writes there, and reads there
    /// and below. The session that this returns can be narrowed further, but never moved.
    ///
    /// # Errors
    /// When the path is malformed, or outside a namespace that was chosen before.
    pub fn within(&self, path: &str) -> Result<Self> {
        namespace::check(path)?;
        if self.confined && !namespace::covers(&self.namespace, path) {
            return Err(self.denied(&self.engine.serving()?.state, path, Reason::OutOfScope));
        }
        Ok(Self { namespace: path.into(), confined: true, ..self.clone() })
    }

    /// The same session as part of a conversation, which sessions of several sources can share.
    /// Its writes are turns, so a search finds an answer by the question before it. What the
    /// source was served in the conversation is remembered across sessions and restarts: in
    /// the namespace chosen by [`within`](Self::within) if that came first, and otherwise in all.
    ///
    /// # Errors
    /// When the name is empty, holds a control character or is too long.
    pub fn in_conversation(&self, name: &str) -> Result<Self> {
        limits::check_name("conversation's name", name)?;
        let (conversation, root) = {
            let serving = self.engine.serving()?;
            (
                Conversation(serving.state.keyed_hash(&[b"conversation", name.as_bytes()])),
                serving.state.root_of(self.source),
            )
        };
        let reading = self.engine.reading_of(
            root,
            conversation,
            self.confined.then(|| self.namespace.clone()),
        )?;
        reading.absorb(&self.reading);
        Ok(Self { conversation, in_named_conversation: true, reading, ..self.clone() })
    }

    /// The namespace that it writes to.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub(crate) fn writing_standing(&self, state: &State, path: &str, now: Timestamp) -> Standing {
        state.standing(self.source, path, |grant| &grant.writes, now)
    }

    /// A frozen source may still read.
    pub(crate) fn check_reading(&self, state: &State, now: Timestamp) -> Result<()> {
        if self.is_onlooker {
            return Ok(());
        }
        let standing = Standing {
            frozen: false,
            ..state.standing(self.source, &self.namespace, |grant| &grant.reads, now)
        };
        standing
            .faults()
            .next()
            .map_or(Ok(()), |reason| Err(self.denied(state, &self.namespace, reason)))
    }

    pub(crate) fn denied(&self, state: &State, path: &str, reason: Reason) -> Error {
        Error::Denied {
            source_name: state.sources.name(self.source.0).to_owned(),
            namespace: path.to_owned(),
            reason,
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Session")
            .field("namespace", &self.namespace)
            .finish_non_exhaustive()
    }
}
