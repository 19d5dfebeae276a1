//! Searching.

use rig_core::{
    DynModel,
    embeddings::Embedding,
    operation,
    vector_store::{
        VectorSearchIdResult, VectorSearchRequest, VectorSearchResult, VectorStoreError,
        VectorStoreIndex, request::Filter,
    },
};
use serde::de::DeserializeOwned;
use serde_json::Value;
use vouchmem::{Hit, Query, SearchMode, Session, limits};

use crate::{document, filter};

/// A session as a rig vector store: an agent's dynamic context, its search tool, or the target of
/// [`insert_documents`](rig_core::vector_store::InsertDocuments::insert_documents).
///
/// Read as a `Value` or a `String`, which is what reaches a model, a document is the memory fenced
/// with its source, tier, date and flags. Read as a struct, it is the stored fields, and the whole
/// [`Hit`] under `vouchmem`.
///
/// Calls to the store run on a pool of blocking threads, under any async runtime.
#[derive(Clone)]
#[must_use]
pub struct SessionIndex {
    session: Session,
    pub(crate) model: Option<DynModel<operation::Embedding>>,
    mode: SearchMode,
}

impl SessionIndex {
    /// Reads and writes as this session. Texts are embedded by the store's embedder; if it has
    /// none, search is by keyword.
    pub fn new(session: Session) -> Self {
        Self { session, model: None, mode: SearchMode::default() }
    }

    /// Embeds queries with this rig model, and stores the embeddings that documents come with.
    /// All of the store's vectors must be this model's.
    pub fn embedding_model(self, model: impl Into<DynModel<operation::Embedding>>) -> Self {
        Self { model: Some(model.into()), ..self }
    }

    /// Chooses what to rank by, and so what a score and a threshold measure. Hybrid by default.
    pub fn mode(self, mode: SearchMode) -> Self {
        Self { mode, ..self }
    }

    pub(crate) async fn with_session<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Session) -> vouchmem::Result<T> + Send + 'static,
    ) -> Result<T, VectorStoreError> {
        let session = self.session.clone();
        blocking::unblock(move || call(&session)).await.map_err(VectorStoreError::datastore)
    }

    async fn hits(&self, request: VectorSearchRequest) -> Result<Vec<Hit>, VectorStoreError> {
        let (requested, max) = (request.samples(), limits::HITS as u64);
        if requested > max {
            return Err(VectorStoreError::SamplesOutOfRange { requested, max });
        }
        // An agent searches with its whole prompt, and a long prompt should not end its run.
        let text = &request.query()[..request.query().floor_char_boundary(limits::QUERY_BYTES)];
        let mut query = Query::new(text).limit(requested as usize).mode(self.mode);
        if let Some(filter) = request.filter() {
            query = query.filter(filter::translate(filter)?);
        }
        if let Some(model) = self.model.as_ref().filter(|_| self.mode != SearchMode::Keyword) {
            query = query.vector(vector_of(&model.embed_text(text).await?));
        }
        let mut hits = self.with_session(|session| session.search(query)).await?.hits;
        hits.retain(|hit| request.threshold().is_none_or(|least| score_of(hit) >= least));
        Ok(hits)
    }
}

/// Results come in the store's order, which weighs trust as well as the score.
impl VectorStoreIndex for SessionIndex {
    type Filter = Filter<Value>;

    async fn top_n<T: DeserializeOwned + Send>(
        &self,
        request: VectorSearchRequest,
    ) -> Result<Vec<VectorSearchResult<T>>, VectorStoreError> {
        let result = |hit: &Hit| {
            let document = document::from_hit(hit)?;
            Ok(VectorSearchResult { score: score_of(hit), id: hit.id.to_string(), document })
        };
        self.hits(request).await?.iter().map(result).collect()
    }

    async fn top_n_ids(
        &self,
        request: VectorSearchRequest,
    ) -> Result<Vec<VectorSearchIdResult>, VectorStoreError> {
        let result =
            |hit: &Hit| VectorSearchIdResult { score: score_of(hit), id: hit.id.to_string() };
        Ok(self.hits(request).await?.iter().map(result).collect())
    }
}

fn score_of(hit: &Hit) -> f64 {
    hit.relevance.unwrap_or_default().into()
}

pub(crate) fn vector_of(embedding: &Embedding) -> Vec<f32> {
    embedding.vec.iter().map(|&component| component as f32).collect()
}
