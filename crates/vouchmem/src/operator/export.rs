//! `export`.

use serde::{Deserialize, Serialize};
use vouchmem_types::{Reason, RecordNo};

use crate::{Record, Result, Store, api::namespace};

/// How many records are read under one hold of the lock.
const RECORDS_PER_READ: usize = 256;

/// A record with its provenance and state, as [`Store::export`] gives it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exported {
    /// The record.
    #[serde(flatten)]
    pub record: Record,
    /// Whether it is the value of an attested key.
    pub attested: bool,
    /// Why it was held or doubted.
    pub reasons: Vec<Reason>,
    /// Its vector, if that is the caller's own. An embedder's can be made again from the text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub vector: Option<Vec<f32>>,
}

impl Store {
    /// Streams every record that exists now in `namespace` and below it, or in the whole store,
    /// oldest first and in whatever state. A record that does not match its entry is an error item.
    ///
    /// # Errors
    /// When the namespace is malformed.
    pub fn export(
        &self,
        namespace: Option<&str>,
    ) -> Result<impl Iterator<Item = Result<Exported>> + use<>> {
        namespace.into_iter().try_for_each(namespace::check)?;
        let (store, outer) = (self.clone(), namespace.map(str::to_owned));
        let end = self.engine.serving()?.state.next_record().0;
        Ok((0..end).step_by(RECORDS_PER_READ).flat_map(move |start| {
            let records = (start..end).take(RECORDS_PER_READ).map(RecordNo);
            store.export_some(records, outer.as_deref()).unwrap_or_else(|error| vec![Err(error)])
        }))
    }

    fn export_some(
        &self,
        records: impl Iterator<Item = RecordNo>,
        outer: Option<&str>,
    ) -> Result<Vec<Result<Exported>>> {
        let serving = self.engine.serving()?;
        let state = &serving.state;
        let are_callers = state.space.as_ref().is_some_and(|space| space.embedder.is_none());
        let export = |number| {
            let row = state.row(number);
            let vectors = if are_callers {
                row.read_vectors(&self.engine.storage, state)?
            } else {
                Some(Vec::new())
            };
            let (record, vectors) =
                self.read_record(state, number)?.zip(vectors).ok_or_else(|| {
                    crate::StorageError::Damaged(format!(
                        "the content of record {} does not match its entry",
                        row.id()
                    ))
                })?;
            let attested = state.is_attested(row) && row.is_live();
            let mut reasons = row.details().reasons.clone();
            if row.is_live() && state.is_frozen(row.author, row.tenant) {
                reasons.push(Reason::SourceFrozen);
            }
            Ok(Exported { record, attested, reasons, vector: vectors.into_iter().next() })
        };
        let is_wanted = |&number: &RecordNo| {
            let row = state.row(number);
            row.is_stored()
                && !row.broken
                && outer.is_none_or(|outer| {
                    namespace::covers(outer, state.namespaces.name(row.namespace.0))
                })
        };
        Ok(records.filter(is_wanted).map(export).collect())
    }
}
