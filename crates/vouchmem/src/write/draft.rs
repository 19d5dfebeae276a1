//! All that can be done for a write before the lock is taken: checking, embedding and encoding.

use std::sync::Arc;

use vouchmem_index::Document;
use vouchmem_policy::anomaly::{Baseline, Features};
use vouchmem_storage::{Attachment, Shelf};
use vouchmem_types::{Content, Reason, RecordId, RecordState, Tier, event::VectorSpace};

use super::passages;
use crate::{
    Error, Expect, Memory, Result,
    api::memory::Expiry,
    engine::{Commit, Engine, indexes, space, view::vector_attachment},
};

/// A memory that is ready to commit.
pub(crate) struct Draft {
    pub namespace: Arc<str>,
    pub key: Option<String>,
    pub content: Content,
    pub expiry: Option<Expiry>,
    pub parents: Vec<RecordId>,
    pub expect: Option<Expect>,
    pub untrusted: bool,
    /// The record without a key that this is an update of.
    pub updates: Option<RecordId>,
    /// Whether it is an update that changes the vector, and so no duplicate whatever its content.
    pub moves_vector: bool,
    /// The tier and state that an imported record had, which it cannot rise above.
    pub imported: Option<(Tier, RecordState)>,
    /// Why an imported record had been doubted.
    pub old_reasons: Vec<Reason>,
    /// The baseline that the judge compared the text with, and whether it is restated.
    pub restates: Option<(RecordId, bool)>,
    pub anomaly: Option<(Arc<Baseline>, Features)>,
    pub document: Document,
    pub stored_content: Attachment,
    pub stored_vectors: Option<Attachment>,
}

impl Draft {
    pub fn new(
        memory: Memory,
        vectors: &[Vec<f32>],
        namespace: Arc<str>,
        baseline: Option<Arc<Baseline>>,
    ) -> Self {
        let content = Content {
            text: memory.text,
            metadata: memory.metadata.0,
            happened_at: memory.happened_at,
        };
        Self {
            namespace,
            key: memory.key,
            expiry: memory.expiry,
            parents: memory.parents,
            expect: memory.expect,
            untrusted: memory.untrusted,
            updates: None,
            moves_vector: false,
            imported: None,
            old_reasons: Vec::new(),
            restates: None,
            anomaly: baseline.zip(vectors.first()).map(|(baseline, vector)| {
                (baseline, Features::new(vector, content.text.len(), &content.metadata))
            }),
            document: indexes::document(&content, vectors),
            stored_content: Attachment::new(Shelf::Contents, &content),
            stored_vectors: (!vectors.is_empty()).then(|| vector_attachment(vectors)),
            content,
        }
    }
}

impl Engine {
    /// Checks memories and gives each its vectors: its own, the embedder's, or none. `space`
    /// becomes the space that they are in, if it is not known yet.
    pub fn vectors_for(
        &self,
        memories: &mut [Memory],
        space: &mut Option<VectorSpace>,
    ) -> Result<Vec<Vec<Vec<f32>>>> {
        memories
            .iter()
            .enumerate()
            .try_for_each(|(n, memory)| memory.check().map_err(|error| error.at_item(n)))?;
        let mut vectors: Vec<Vec<_>> =
            memories.iter_mut().map(|memory| memory.vector.take().into_iter().collect()).collect();
        let embedder = self.embedder.read().clone().filter(|_| !memories.is_empty());
        if space.is_none() {
            space.clone_from(&self.serving()?.state.space);
        }
        if let Some(embedder) = &embedder {
            let space = match space {
                Some(space) => space,
                None => space.insert(space::measure(&**embedder)?),
            };
            space::check_embedder(space, Some(embedder.name()))?;
            let lacking: Vec<_> = (0..memories.len()).filter(|&n| vectors[n].is_empty()).collect();
            let texts: Vec<_> = lacking.iter().map(|&n| memories[n].text.as_str()).collect();
            let embedded = passages::embed(&**embedder, &texts).map_err(|error| match error {
                Error::Item { index, cause } => cause.at_item(lacking[index]),
                other => other,
            })?;
            lacking.into_iter().zip(embedded).for_each(|(n, embedded)| vectors[n] = embedded);
        }
        for (n, vector) in
            vectors.iter().enumerate().filter_map(|(n, vectors)| Some((n, vectors.first()?)))
        {
            let space = space.get_or_insert(VectorSpace {
                embedder: None,
                dimensions: vector.len() as u32,
                calibration: None,
            });
            space::check_dimensions(space, vector.len()).map_err(|error| error.at_item(n))?;
        }
        Ok(vectors)
    }
}

impl Commit<'_> {
    /// Makes `space` the store's, or checks that it still is.
    pub fn enter_space(&mut self, space: Option<VectorSpace>) -> Result<()> {
        match (&self.state().space, space) {
            (_, None) => Ok(()),
            (None, Some(space)) => self.push(space),
            (Some(stored), Some(space)) => {
                space::check_embedder(stored, space.embedder.as_deref())?;
                space::check_dimensions(stored, space.dimensions as usize)
            }
        }
    }
}
