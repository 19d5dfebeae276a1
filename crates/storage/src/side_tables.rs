//! What is kept outside the chain: receipts of reads, and pairs that the judge found unrelated.

use rocksdb::{Direction, IteratorMode, WriteBatch};
use serde::{Deserialize, Serialize};
use vouchmem_types::{Conversation, ReceiptId, RecordId, SourceNo, Timestamp};

use crate::{Result, Storage, codec, database::Family, error::from_rocksdb};

const RECEIPTS_CUTOFF_KEY: &[u8] = b"receipts cutoff";

/// What one read served, to whom and when. Never the query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// The conversation in the high half, so that one conversation's receipts lie together.
    id: u128,
    /// Who read.
    pub source: SourceNo,
    /// When.
    pub at: Timestamp,
    served: Vec<u64>,
}

impl Receipt {
    /// A receipt with a fresh id.
    pub fn new(
        conversation: Conversation,
        source: SourceNo,
        at: Timestamp,
        served: impl Iterator<Item = RecordId>,
    ) -> Self {
        let id = u128::from(conversation.0) << 64 | u128::from(rand::random::<u64>());
        Self { id, source, at, served: served.map(|id| id.0).collect() }
    }

    /// Its id.
    pub fn id(&self) -> ReceiptId {
        ReceiptId(self.id)
    }

    /// The conversation of the session that read.
    pub fn conversation(&self) -> Conversation {
        Conversation((self.id >> 64) as u64)
    }

    /// The records served, best first.
    pub fn served(&self) -> impl DoubleEndedIterator<Item = RecordId> {
        self.served.iter().map(|&id| RecordId(id))
    }
}

impl Storage {
    /// Stores receipts, without a sync.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn put_receipts(&self, receipts: &[Receipt]) -> Result<()> {
        let mut batch = WriteBatch::default();
        for receipt in receipts {
            batch.put_cf(
                self.family(Family::Receipts),
                receipt.id.to_be_bytes(),
                codec::encode_after(&[], receipt),
            );
        }
        self.database.write(batch).map_err(from_rocksdb)
    }

    /// Looks a receipt up.
    ///
    /// # Errors
    /// When the database cannot be read.
    pub fn receipt(&self, id: ReceiptId) -> Result<Option<Receipt>> {
        let bytes = self.database.get_pinned_cf(self.family(Family::Receipts), id.0.to_be_bytes());
        Ok(bytes.map_err(from_rocksdb)?.and_then(|bytes| codec::decode(&bytes)))
    }

    /// Streams the receipts of one conversation, or all of them, in no useful order.
    pub fn receipts(
        &self,
        conversation: Option<Conversation>,
    ) -> impl Iterator<Item = Result<Receipt>> {
        let prefix =
            conversation.map_or(Vec::new(), |conversation| conversation.0.to_be_bytes().to_vec());
        self.database
            .iterator_cf(
                self.family(Family::Receipts),
                IteratorMode::From(&prefix, Direction::Forward),
            )
            .take_while(move |item| item.as_ref().map_or(true, |(key, _)| key.starts_with(&prefix)))
            .filter_map(|item| {
                item.map(|(_, bytes)| codec::decode(&bytes)).map_err(from_rocksdb).transpose()
            })
    }

    /// Drops the receipts from before `cutoff`. That reads them all, so it is done once a day.
    ///
    /// # Errors
    /// When the database fails.
    pub fn drop_receipts_before(&self, cutoff: Timestamp) -> Result<()> {
        let (notes, day) = (self.family(Family::Head), cutoff.day().to_be_bytes());
        if self
            .database
            .get_cf(notes, RECEIPTS_CUTOFF_KEY)
            .map_err(from_rocksdb)?
            .is_some_and(|last| last == day)
        {
            return Ok(());
        }
        for receipt in self.receipts(None) {
            let receipt = receipt?;
            if receipt.at < cutoff {
                self.database
                    .delete_cf(self.family(Family::Receipts), receipt.id.to_be_bytes())
                    .map_err(from_rocksdb)?;
            }
        }
        self.database.put_cf(notes, RECEIPTS_CUTOFF_KEY, day).map_err(from_rocksdb)
    }

    /// Remembers, without a sync, that `judge` found two records unrelated.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn put_unrelated(&self, judge: &str, pair: (RecordId, RecordId)) -> Result<()> {
        self.database
            .put_cf(self.family(Family::Verdicts), pair_key(pair), judge)
            .map_err(from_rocksdb)
    }

    /// Whether `judge` has found two records unrelated. An unreadable verdict counts as none.
    pub fn is_unrelated(&self, judge: &str, pair: (RecordId, RecordId)) -> bool {
        let stored = self.database.get_pinned_cf(self.family(Family::Verdicts), pair_key(pair));
        matches!(stored, Ok(Some(name)) if *name == *judge.as_bytes())
    }

    /// Forgets every "unrelated" verdict.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn clear_unrelated(&self) -> Result<()> {
        self.database
            .delete_range_cf(self.family(Family::Verdicts), &[0][..], &[u8::MAX; 17])
            .map_err(from_rocksdb)
    }
}

fn pair_key((older, newer): (RecordId, RecordId)) -> [u8; 16] {
    (u128::from(newer.0) << 64 | u128::from(older.0)).to_be_bytes()
}
