//! `import`: any number of records, all or nothing, in bounded memory.
//!
//! Rows are first checked and embedded into a spool file, with no lock held. One commit then
//! reads the spool back.

use std::{
    fs::File,
    io::{BufReader, BufWriter, Seek},
    sync::Arc,
};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use vouchmem_storage::codec;
use vouchmem_types::{Content, Reason, RecordId, RecordState, Tier};

use crate::{
    Error, Exported, Memory, Metadata, Progress, Result, Session, Store, WriteStatus,
    api::{memory::Expiry, namespace},
    engine::{Commit, Durability},
    limits,
    write::draft::Draft,
};

const ROWS_PER_CHUNK: usize = 256;

/// One row of an import. A [`Memory`] or an [`Exported`] record converts to one.
#[derive(Debug, Clone)]
#[must_use]
pub struct Imported {
    memory: Memory,
    origin: Origin,
    line: Option<u64>,
}

/// Where a row stood in the store that it comes from.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Origin {
    id: Option<RecordId>,
    namespace: Option<String>,
    tier: Tier,
    state: RecordState,
    source: Option<String>,
    reasons: Vec<Reason>,
}

impl Imported {
    /// The line of its file, for errors to name.
    pub fn line(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// The id by which later rows name it as their parent.
    pub fn id(mut self, id: RecordId) -> Self {
        self.origin.id = Some(id);
        self
    }

    /// Its namespace. If the importing session was confined to another, it goes below that one.
    pub fn namespace(mut self, namespace: impl Into<String>) -> Self {
        self.origin.namespace = Some(namespace.into());
        self
    }

    /// Its author in the store that it comes from. It is written under that name as a label of
    /// the importing source, so that two authors' claims are not taken for one's change of mind.
    pub fn source(mut self, source: impl Into<String>) -> Self {
        self.origin.source = Some(source.into());
        self
    }

    /// Why it had been doubted. Drift stays flagged, and what a frozen source wrote is held.
    pub fn reasons(mut self, reasons: Vec<Reason>) -> Self {
        self.origin.reasons = reasons;
        self
    }

    /// The highest tier that it may get.
    pub fn tier(mut self, tier: Tier) -> Self {
        self.origin.tier = tier;
        self
    }

    /// Its state. What was held is held again, and replaced and expired versions go into
    /// history. Rows in any other state but live are skipped.
    pub fn state(mut self, state: RecordState) -> Self {
        self.origin.state = state;
        self
    }
}

impl From<Memory> for Imported {
    fn from(memory: Memory) -> Self {
        Self {
            memory,
            origin: Origin {
                id: None,
                namespace: None,
                tier: Tier::Trusted,
                state: RecordState::Live,
                source: None,
                reasons: Vec::new(),
            },
            line: None,
        }
    }
}

impl From<Exported> for Imported {
    fn from(Exported { record, vector, reasons, .. }: Exported) -> Self {
        let mut memory =
            Memory::new(record.text).metadata(record.metadata).derived_from(record.derived_from);
        (memory.key, memory.vector, memory.happened_at, memory.expiry) =
            (record.key, vector, record.happened_at, record.expires_at.map(Expiry::At));
        Self::from(memory)
            .id(record.id)
            .namespace(record.namespace)
            .tier(record.tier)
            .source(record.source)
            .reasons(reasons)
            .state(record.state)
    }
}

/// What became of an import's rows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// Stored and served.
    pub admitted: u64,
    /// Stored as replaced or expired versions.
    pub history: u64,
    /// Already there.
    pub duplicate: u64,
    /// Stored, and waiting for review.
    pub quarantined: u64,
    /// Left out, because they had been deleted or rejected.
    pub skipped: u64,
}

#[derive(Serialize, Deserialize)]
struct Spooled {
    content: Content,
    key: Option<String>,
    expiry: Option<Expiry>,
    parents: Vec<RecordId>,
    vectors: Vec<Vec<f32>>,
    origin: Origin,
}

impl Store {
    /// Writes rows as `session`'s source, all or nothing. They pass the same defenses as any write,
    /// but as the operator's act they count towards no rate. Reads wait while they are
    /// committed, so `progress` must not call the store.
    ///
    /// # Errors
    /// The first error among the rows, or in one of them, with its line or position.
    pub fn import(
        &self,
        session: &Session,
        rows: impl IntoIterator<Item = Result<Imported>>,
        mut progress: impl FnMut(Progress),
    ) -> Result<ImportReport> {
        if !Arc::ptr_eq(&self.engine, &session.engine) {
            return Err(Error::invalid("the session belongs to another store"));
        }
        let folder = self.engine.storage.root();
        let file_error = |cause| Error::file(folder, cause);
        let mut spool = BufWriter::new(tempfile::tempfile_in(folder).map_err(file_error)?);
        let (mut rows, mut report, mut space) =
            (rows.into_iter().enumerate().peekable(), ImportReport::default(), None);
        let mut spooled = 0;
        while rows.peek().is_some() {
            let (mut memories, mut origins, mut places) = (Vec::new(), Vec::new(), Vec::new());
            for (index, row) in rows.by_ref().take(ROWS_PER_CHUNK) {
                let Imported { memory, mut origin, line } = row?;
                if !matches!(
                    origin.state,
                    RecordState::Live
                        | RecordState::Quarantined
                        | RecordState::Replaced
                        | RecordState::Expired
                ) {
                    report.skipped += 1;
                    continue;
                }
                let locate = move |error: Error| match line {
                    Some(line) => Error::Line { line, cause: Box::new(error) },
                    None => error.at_item(index),
                };
                if memory.expect.is_some() {
                    return Err(locate(Error::invalid("an import cannot compare and set")));
                }
                origin.namespace = Some(destination(session, origin.namespace).map_err(locate)?);
                origin
                    .source
                    .iter()
                    .try_for_each(|name| limits::check_name("source", name))
                    .map_err(locate)?;
                memories.push(memory);
                origins.push(origin);
                places.push(locate);
            }
            let vectors =
                self.engine.vectors_for(&mut memories, &mut space).map_err(
                    |error| match error {
                        Error::Item { index, cause } => places[index](*cause),
                        other => other,
                    },
                )?;
            for ((memory, vectors), origin) in memories.into_iter().zip(vectors).zip(origins) {
                let content = Content {
                    text: memory.text,
                    metadata: memory.metadata.0,
                    happened_at: memory.happened_at,
                };
                let row = Spooled {
                    content,
                    key: memory.key,
                    expiry: memory.expiry,
                    parents: memory.parents,
                    vectors,
                    origin,
                };
                codec::write_to(&mut spool, &row).map_err(file_error)?;
                spooled += 1;
            }
            progress(Progress { stage: "reading", done: spooled, total: None });
        }

        let mut file: File =
            spool.into_inner().map_err(|failure| file_error(failure.into_error()))?;
        file.rewind().map_err(file_error)?;
        let mut spool = BufReader::new(file);
        self.engine.commit(Durability::Synced, |commit| {
            commit.enter_space(space)?;
            let mut new_ids = HashMap::default();
            for done in 1..=spooled {
                commit.import_row(
                    session,
                    codec::read_from(&mut spool).map_err(file_error)?,
                    &mut new_ids,
                    &mut report,
                )?;
                if done % ROWS_PER_CHUNK as u64 == 0 {
                    progress(Progress { stage: "writing", done, total: Some(spooled) });
                }
            }
            Ok(report)
        })
    }
}

fn destination(session: &Session, own: Option<String>) -> Result<String> {
    let path = match own {
        Some(own) if !session.confined || namespace::covers(&session.namespace, &own) => own,
        Some(own) if own != namespace::DEFAULT => format!("{}/{own}", session.namespace),
        _ => session.namespace.to_string(),
    };
    namespace::check(&path).map(|()| path)
}

impl Commit<'_> {
    fn author_of_import(&mut self, session: &Session, name: Option<String>) -> Result<Session> {
        let importer = self.state().sources.name(session.source.0);
        let Some(name) = name.filter(|name| name != importer) else { return Ok(session.clone()) };
        let label =
            name.strip_prefix(importer).and_then(|rest| rest.strip_prefix(':')).unwrap_or(&name);
        Ok(Session { source: self.label(session.source, label)?, ..session.clone() })
    }

    fn import_row(
        &mut self,
        session: &Session,
        row: Spooled,
        new_ids: &mut HashMap<RecordId, RecordId>,
        report: &mut ImportReport,
    ) -> Result<()> {
        let Spooled { content, key, expiry, parents, vectors, origin } = row;
        let parents =
            parents.into_iter().map(|parent| new_ids.get(&parent).copied().unwrap_or(parent));
        let mut memory =
            Memory::new(content.text).metadata(Metadata(content.metadata)).derived_from(parents);
        (memory.key, memory.expiry, memory.happened_at) = (key, expiry, content.happened_at);
        let has_expired = origin.state == RecordState::Live
            && expiry.is_some_and(|expiry| expiry.time(self.now) <= self.now);
        let state = if has_expired { RecordState::Expired } else { origin.state };
        let draft = Draft::new(memory, &vectors, origin.namespace.unwrap_or_default().into(), None);
        let author = self.author_of_import(session, origin.source)?;
        let write = self.put(
            &author,
            Draft { imported: Some((origin.tier, state)), old_reasons: origin.reasons, ..draft },
        )?;
        new_ids.extend(origin.id.map(|old| (old, write.id)));
        *match write.status {
            WriteStatus::Admitted if state == RecordState::Live => &mut report.admitted,
            WriteStatus::Admitted => &mut report.history,
            WriteStatus::Duplicate => &mut report.duplicate,
            WriteStatus::Quarantined => &mut report.quarantined,
        } += 1;
        Ok(())
    }
}
