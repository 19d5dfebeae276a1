//! What was served: receipts for outcomes, and each session's memory of what it has read.

use std::sync::{Arc, Weak};

use foldhash::HashMap;

use parking_lot::Mutex;
use vouchmem_index::{Doc, DocSet};
use vouchmem_storage::{Bundles, Receipt};
use vouchmem_types::{Conversation, DAY, NamespaceNo, ReceiptId, SourceNo};

use super::Engine;
use crate::{Result, api::namespace};

const RECEIPTS_PER_WRITE: usize = 512;

/// A root in a conversation, and the namespace that it is confined to there.
type Reader = (SourceNo, Conversation, Option<Arc<str>>);

#[derive(Default)]
pub(super) struct Receipts {
    unwritten: Mutex<Bundles>,
    /// The memories of the conversations that have a session open.
    readings: Mutex<HashMap<Reader, Weak<Reading>>>,
}

/// The documents that a session has been served, by namespace. Nothing is forgotten, or reading
/// much would be a way to shed taint.
#[derive(Default)]
pub(crate) struct Reading(Mutex<HashMap<NamespaceNo, DocSet>>);

impl Reading {
    pub fn add(&self, served: impl IntoIterator<Item = (NamespaceNo, Doc)>) {
        let mut read = self.0.lock();
        for (namespace, doc) in served {
            read.entry(namespace).or_default().insert(doc);
        }
    }

    /// What was read in the namespaces that `includes` picks, which must be of one tenant.
    pub fn docs(&self, includes: impl Fn(NamespaceNo) -> bool) -> DocSet {
        self.0
            .lock()
            .iter()
            .filter(|&(&namespace, _)| includes(namespace))
            .fold(DocSet::new(), |all, (_, docs)| all | docs)
    }

    pub fn absorb(&self, other: &Self) {
        let other = other.0.lock().clone();
        let mut read = self.0.lock();
        other.into_iter().for_each(|(namespace, docs)| *read.entry(namespace).or_default() |= docs);
    }
}

impl Engine {
    pub fn leave_receipt(&self, conversation: Conversation, receipt: Receipt) -> ReceiptId {
        let mut unwritten = self.receipts.unwritten.lock();
        let id = unwritten.add(conversation, receipt);
        if unwritten.receipts() >= RECEIPTS_PER_WRITE {
            // A read does not fail because the disk is full.
            if let Err(error) = self.storage.put_receipts(&std::mem::take(&mut *unwritten)) {
                tracing::warn!(%error, "receipts were lost");
            }
        }
        id
    }

    pub fn receipt(&self, id: ReceiptId) -> Result<Option<Receipt>> {
        self.write_receipts()?;
        Ok(self.storage.receipt(id)?)
    }

    pub fn write_receipts(&self) -> Result<()> {
        let mut unwritten = self.receipts.unwritten.lock();
        if unwritten.receipts() > 0 {
            self.storage.put_receipts(&unwritten)?;
            *unwritten = Bundles::default();
        }
        Ok(())
    }

    pub(super) fn tidy_receipts(&self) -> Result<()> {
        self.write_receipts()?;
        let serving = self.serving.read();
        let cutoff = self.now(&serving.state) - DAY * serving.policy.outcome.receipt_days;
        drop(serving);
        Ok(self.storage.drop_receipts_before(cutoff)?)
    }

    /// What a root and its labels have been served in a conversation. Two namespaces may use one
    /// name for their conversations, and must not learn of each other through it.
    pub fn reading_of(
        &self,
        root: SourceNo,
        conversation: Conversation,
        within: Option<Arc<str>>,
    ) -> Result<Arc<Reading>> {
        let serving = self.serving()?;
        let state = &serving.state;
        let mut readings = self.receipts.readings.lock();
        if let Some(reading) =
            readings.get(&(root, conversation, within.clone())).and_then(Weak::upgrade)
        {
            return Ok(reading);
        }
        let mut receipts = self.receipts.unwritten.lock().of(conversation).to_vec();
        self.storage.visit_receipts(Some(conversation), |_, stored| receipts.push(stored))?;
        receipts.retain(|receipt| {
            receipt.source.0 < state.sources.len() && state.root_of(receipt.source) == root
        });

        let reading = Arc::new(Reading::default());
        reading.add(
            receipts
                .iter()
                .flat_map(Receipt::served)
                .filter_map(|id| state.find(id))
                .map(|record| (state.row(record).namespace, state.row(record).doc))
                .filter(|(inner, _)| {
                    within.as_deref().is_none_or(|outer| {
                        namespace::covers(outer, state.namespaces.name(inner.0))
                    })
                }),
        );
        if readings.len() == readings.capacity() {
            readings.retain(|_, reading| reading.strong_count() > 0);
        }
        readings.insert((root, conversation, within), Arc::downgrade(&reading));
        Ok(reading)
    }
}
