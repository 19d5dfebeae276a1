//! A record in brief, in whatever state, for the operator's lists.

use serde::{Deserialize, Serialize};
use vouchmem_storage::Storage;
use vouchmem_types::{RecordId, RecordNo, RecordState, Tier, Timestamp};

use crate::{Result, Store, limits, state::State};

const EXCERPT_CHARACTERS: usize = 240;

/// Who wrote a record, where it stands, and how it begins.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// Its id.
    pub id: RecordId,
    /// Where it stands in its life.
    pub state: RecordState,
    /// Its author.
    pub source: String,
    /// Its tier.
    pub tier: Tier,
    /// Where it lives.
    pub namespace: String,
    /// The key that it is a version of.
    pub key: Option<String>,
    /// When the store wrote it.
    pub written_at: Timestamp,
    /// The start of its text; `None` if that is erased or does not match its entry.
    pub excerpt: Option<String>,
}

impl Summary {
    pub(super) fn new(state: &State, storage: &Storage, record: RecordNo) -> Result<Self> {
        let row = state.row(record);
        let excerpt = row.read_content(storage)?.map(|content| {
            match content.text.char_indices().nth(EXCERPT_CHARACTERS) {
                Some((end, _)) => format!("{}…", &content.text[..end]),
                None => content.text,
            }
        });
        Ok(Self {
            id: row.id(),
            state: row.state,
            source: state.sources.name(row.author.0).to_owned(),
            tier: row.tier,
            namespace: state.namespaces.name(row.namespace.0).to_owned(),
            key: row.key.map(|key| state.key_name(key).to_owned()),
            written_at: row.written_at,
            excerpt,
        })
    }
}

impl Store {
    /// Describes records in any state, such as those that a trace or a dry run lists.
    /// It serves nothing: no receipt is left.
    ///
    /// # Errors
    /// When an id is unknown, or there are more than [`limits::HITS`].
    pub fn summaries(&self, ids: &[RecordId]) -> Result<Vec<Summary>> {
        limits::check("the number of records", ids.len(), limits::HITS)?;
        let serving = self.engine.serving()?;
        let state = &serving.state;
        ids.iter()
            .map(|&id| Summary::new(state, &self.engine.storage, state.existing(id)?))
            .collect()
    }
}
