//! Moving a store to another embedder.

use std::sync::Arc;

use vouchmem_storage::{Attachment, Shelf};
use vouchmem_types::{Embedder, RecordNo, event::Reembed};

use crate::{
    Error, Progress, Result, Store,
    engine::{Commit, Durability, space, view::vector_attachment},
    state::State,
    write::passages,
};

const RECORDS_PER_COMMIT: usize = 256;

impl Store {
    /// Gives every record a vector from `embedder`, and then makes it the store's. Until that last
    /// step the store serves from its old vectors, and a run that is cut short goes on where it stopped.
    ///
    /// # Errors
    /// When the embedder or the disk fails.
    pub fn reembed(
        &self,
        embedder: impl Embedder + 'static,
        mut progress: impl FnMut(Progress),
    ) -> Result<()> {
        let (engine, embedder) = (&self.engine, Arc::new(embedder));
        let (space, name) = (space::measure(&*embedder)?, embedder.name());
        let mut next = 0;
        loop {
            let (records, texts, total) = {
                let serving = engine.serving()?;
                let state = &serving.state;
                let (mut records, mut texts) = (Vec::new(), Vec::new());
                while next < state.next_record().0 && records.len() < RECORDS_PER_COMMIT {
                    if needs_vector(state, RecordNo(next), name)
                        && let Some(content) =
                            state.row(RecordNo(next)).read_content(&engine.storage)?
                    {
                        records.push(RecordNo(next));
                        texts.push(content.text);
                    }
                    next += 1;
                }
                (records, texts, state.rows.len() as u64)
            };
            let vectors =
                passages::embed(&*embedder, &texts.iter().map(String::as_str).collect::<Vec<_>>())
                    .map_err(Error::without_item)?;
            vectors
                .iter()
                .flatten()
                .try_for_each(|vector| space::check_dimensions(&space, vector.len()))?;
            let _files = engine.derived_files.lock();
            let is_done = engine.commit(Durability::Synced, |commit| {
                records.iter().zip(&vectors).try_for_each(|(&record, vectors)| {
                    commit.stage_vector(record, name, &vector_attachment(vectors))
                })?;
                // Otherwise there is more to do, or writers have added to it.
                let is_done = records.is_empty() && next == commit.state().next_record().0;
                if is_done {
                    for stored in commit.serving.state.rows.iter().filter_map(|row| row.vector) {
                        commit.appender.detach(Shelf::Vectors, stored.sequence);
                    }
                    commit.push(space.clone())?;
                    commit.serving.indexes.clear();
                    commit.serving.indexes.catch_up(&engine.storage, &mut commit.serving.state)?;
                }
                Ok(is_done)
            })?;
            progress(Progress { stage: "embedding", done: next.into(), total: Some(total) });
            if is_done {
                break;
            }
        }
        *engine.embedder.write() = Some(embedder);
        engine.baselines.clear();
        engine.snapshot()
    }
}

fn needs_vector(state: &State, record: RecordNo, embedder: &str) -> bool {
    let (staged_by, staged) = &state.reembedded;
    state.row(record).is_stored() && !(staged_by == embedder && staged.contains_key(&record))
}

impl Commit<'_> {
    fn stage_vector(
        &mut self,
        record: RecordNo,
        embedder: &str,
        vectors: &Attachment,
    ) -> Result<()> {
        if !self.state().row(record).is_stored() {
            return Ok(());
        }
        let (staged_by, abandoned) = &self.serving.state.reembedded;
        if staged_by != embedder {
            abandoned
                .values()
                .for_each(|stored| self.appender.detach(Shelf::Vectors, stored.sequence));
        }
        self.push_with(
            Reembed { record, embedder: embedder.to_owned(), vector: vectors.commitment() }.into(),
            &[vectors],
            None,
        )
    }
}
