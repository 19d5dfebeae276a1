//! What was served: receipts for outcomes, and each session's memory of what it has read.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use indexmap::IndexSet;
use parking_lot::Mutex;
use vouchmem_storage::Receipt;
use vouchmem_types::{Conversation, DAY, ReceiptId, RecordNo, SourceNo, Tier};

use super::Engine;
use crate::Result;

const RECEIPTS_PER_WRITE: usize = 512;
/// How many records of each tier a session is sure to remember.
const REMEMBERED: usize = 1024;

#[derive(Default)]
pub(super) struct Receipts {
    unwritten: Mutex<Vec<Receipt>>,
    /// The memories of the conversations that have a session open.
    readings: Mutex<HashMap<(SourceNo, Conversation), Weak<Reading>>>,
}

/// The records that a session has been served. They are kept by tier, so that reading much that
/// is trusted does not push out the little that is not.
#[derive(Default)]
pub(crate) struct Reading(Mutex<[IndexSet<RecordNo, foldhash::fast::RandomState>; 3]>);

impl Reading {
    pub fn add(&self, served: impl IntoIterator<Item = (RecordNo, Tier)>) {
        let mut tiers = self.0.lock();
        for (record, tier) in served {
            let records = &mut tiers[tier as usize];
            if records.len() >= 2 * REMEMBERED {
                records.drain(..REMEMBERED);
            }
            if let (place, false) = records.insert_full(record)
                && place < REMEMBERED
                && records.len() > REMEMBERED
            {
                // Read again, so no longer among the next to be forgotten.
                records.swap_indices(place, records.len() - 1);
            }
        }
    }

    /// Lowest tier first, and within a tier the latest first.
    pub fn records(&self) -> Vec<(RecordNo, Tier)> {
        let tiers = self.0.lock();
        let tiered = tiers.iter().zip([Tier::Untrusted, Tier::Standard, Tier::Trusted]);
        tiered
            .flat_map(|(records, tier)| records.iter().rev().map(move |&record| (record, tier)))
            .collect()
    }

    pub fn absorb(&self, other: &Self) {
        self.add(other.records().into_iter().rev());
    }
}

impl Engine {
    pub fn leave_receipt(&self, receipt: Receipt) {
        let mut unwritten = self.receipts.unwritten.lock();
        unwritten.push(receipt);
        if unwritten.len() >= RECEIPTS_PER_WRITE {
            // A read does not fail because the disk is full.
            if let Err(error) = self.storage.put_receipts(&std::mem::take(&mut *unwritten)) {
                tracing::warn!(%error, "receipts were lost");
            }
        }
    }

    pub fn receipt(&self, id: ReceiptId) -> Result<Option<Receipt>> {
        self.write_receipts()?;
        Ok(self.storage.receipt(id)?)
    }

    pub fn write_receipts(&self) -> Result<()> {
        let mut unwritten = self.receipts.unwritten.lock();
        if !unwritten.is_empty() {
            self.storage.put_receipts(&unwritten)?;
            unwritten.clear();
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

    /// What a root and its labels have been served in a conversation.
    pub fn reading_of(&self, root: SourceNo, conversation: Conversation) -> Result<Arc<Reading>> {
        let serving = self.serving()?;
        let state = &serving.state;
        let mut readings = self.receipts.readings.lock();
        if let Some(reading) = readings.get(&(root, conversation)).and_then(Weak::upgrade) {
            return Ok(reading);
        }
        let mut receipts = self.receipts.unwritten.lock().clone();
        for stored in self.storage.receipts(Some(conversation)) {
            receipts.push(stored?);
        }
        receipts.retain(|receipt| {
            receipt.conversation() == conversation
                && receipt.source.0 < state.sources.len()
                && state.root_of(receipt.source) == root
        });
        receipts.sort_by_key(|receipt| receipt.at);
        let reading = Arc::new(Reading::default());
        reading.add(
            receipts
                .iter()
                .flat_map(Receipt::served)
                .filter_map(|id| state.find(id))
                .map(|record| (record, state.row(record).tier)),
        );
        if readings.len() == readings.capacity() {
            readings.retain(|_, reading| reading.strong_count() > 0);
        }
        readings.insert((root, conversation), Arc::downgrade(&reading));
        Ok(reading)
    }
}
