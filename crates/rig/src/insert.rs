//! Inserting documents.

use rig_core::{
    Embed,
    embeddings::{Embedding, to_texts},
    vector_store::{InsertDocuments, VectorStoreError},
};
use serde::Serialize;
use serde_json::Value;
use vouchmem::{Memory, Metadata, Write, WriteStatus};

use crate::{SessionIndex, index::vector_of};

/// The policy held some of an insert's memories for review. The others are stored and served.
///
/// It arrives in a [`VectorStoreError::DatastoreError`], from which it can be downcast.
#[derive(Debug, thiserror::Error)]
#[error(
    "{} of {total} memories were held, and are not served unless the operator releases them: {}",
    held.len(),
    first_reasons(held)
)]
#[non_exhaustive]
pub struct WritesHeld {
    /// Each held write, after the position of its document in the insert.
    pub held: Vec<(usize, Write)>,
    /// How many memories the insert made.
    pub total: usize,
}

fn first_reasons(held: &[(usize, Write)]) -> String {
    let reasons = held.iter().take(1).flat_map(|(_, write)| &write.reasons);
    reasons.map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

/// Each embedded text of a document becomes a memory, with the document's fields as its metadata.
/// The insert is one atomic batch, and fails with [`WritesHeld`] if any of it is held.
///
/// Without an [`embedding_model`](SessionIndex::embedding_model) the store embeds the texts itself,
/// so the embeddings are not used and may be empty.
impl InsertDocuments for SessionIndex {
    async fn insert_documents<Doc: Serialize + Embed + Send>(
        &self,
        documents: Vec<(Doc, Vec<Embedding>)>,
    ) -> Result<(), VectorStoreError> {
        let (mut positions, mut memories) = (Vec::new(), Vec::new());
        for (position, (document, embeddings)) in documents.into_iter().enumerate() {
            let made = self.memories_of(&document, &embeddings)?;
            if made.is_empty() {
                let problem = format!("document {position} has nothing embedded; none was stored");
                return Err(VectorStoreError::DatastoreError(problem.into()));
            }
            memories.extend(made);
            positions.resize(memories.len(), position);
        }
        let writes = self.with_session(|session| session.put_batch(memories)).await?;
        let total = writes.len();
        let mut held: Vec<_> = positions.into_iter().zip(writes).collect();
        held.retain(|(_, write)| {
            !matches!(write.status, WriteStatus::Admitted | WriteStatus::Duplicate)
        });
        if held.is_empty() {
            Ok(())
        } else {
            Err(VectorStoreError::datastore(WritesHeld { held, total }))
        }
    }
}

impl SessionIndex {
    fn memories_of(
        &self,
        document: &(impl Serialize + Embed),
        embeddings: &[Embedding],
    ) -> Result<Vec<Memory>, VectorStoreError> {
        let metadata = match serde_json::to_value(document)? {
            Value::Object(fields) => Metadata::new(fields).map_err(VectorStoreError::datastore)?,
            _ => Metadata::default(),
        };
        let memory = |text: &str| Memory::new(text).metadata(metadata.clone());
        Ok(if self.model.is_some() {
            embeddings
                .iter()
                .map(|given| memory(&given.document).vector(vector_of(given)))
                .collect()
        } else {
            let texts = to_texts(document).map_err(VectorStoreError::datastore)?;
            texts.iter().map(|text| memory(text)).collect()
        })
    }
}
