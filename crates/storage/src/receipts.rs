//! Receipts of reads. They are kept outside the chain, many to a key, so that a read costs the
//! database next to nothing.

use foldhash::HashMap;
use rocksdb::{Direction, IteratorMode, WriteBatch};
use serde::{Deserialize, Serialize};
use vouchmem_types::{Conversation, ReceiptId, RecordId, SourceNo, Timestamp};

use crate::{Result, Storage, codec, database::Family, error::from_rocksdb};

const CUTOFF_KEY: &[u8] = b"receipts cutoff";

/// What one read served, to whom and when. Never the query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    /// Who read.
    pub source: SourceNo,
    /// When.
    pub at: Timestamp,
    served: Vec<u64>,
}

impl Receipt {
    /// A receipt for these records, best first.
    pub fn new(source: SourceNo, at: Timestamp, served: impl Iterator<Item = RecordId>) -> Self {
        Self { source, at, served: served.map(|id| id.0).collect() }
    }

    /// The records served, best first.
    pub fn served(&self) -> impl DoubleEndedIterator<Item = RecordId> {
        self.served.iter().map(|&id| RecordId(id))
    }
}

/// Receipts that have their ids, and wait to be stored.
///
/// An id is the conversation, 48 random bits for its bundle, and 16 for the place in that bundle.
#[derive(Default)]
pub struct Bundles {
    by_conversation: HashMap<Conversation, (u128, Vec<Receipt>)>,
    receipts: usize,
}

const PLACE_BITS: u128 = 0xffff;

impl Bundles {
    /// How many receipts wait. The caller must store or drop them before there are 65,536.
    pub fn receipts(&self) -> usize {
        self.receipts
    }

    /// Adds a receipt, and gives it its id.
    pub fn add(&mut self, conversation: Conversation, receipt: Receipt) -> ReceiptId {
        let (key, bundle) = self.by_conversation.entry(conversation).or_insert_with(|| {
            let key = u128::from(conversation.0) << 64 | u128::from(rand::random::<u64>());
            (key & !PLACE_BITS, Vec::new())
        });
        self.receipts += 1;
        bundle.push(receipt);
        ReceiptId(*key | (bundle.len() - 1) as u128)
    }

    /// Those of one conversation.
    pub fn of(&self, conversation: Conversation) -> &[Receipt] {
        self.by_conversation.get(&conversation).map_or(&[], |(_, bundle)| bundle)
    }
}

impl Storage {
    /// Stores receipts, without a sync.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn put_receipts(&self, bundles: &Bundles) -> Result<()> {
        let mut batch = WriteBatch::default();
        for (key, bundle) in bundles.by_conversation.values() {
            let bytes = codec::encode_after(&[], bundle);
            batch.put_cf(self.family(Family::Receipts), key.to_be_bytes(), bytes);
        }
        self.database.write(batch).map_err(from_rocksdb)
    }

    /// Looks a receipt up.
    ///
    /// # Errors
    /// When the database cannot be read.
    pub fn receipt(&self, id: ReceiptId) -> Result<Option<Receipt>> {
        let key = (id.0 & !PLACE_BITS).to_be_bytes();
        let bytes = self.database.get_pinned_cf(self.family(Family::Receipts), key);
        let bundle = bytes.map_err(from_rocksdb)?.map(|bytes| decode(&bytes));
        Ok(bundle.into_iter().flatten().nth((id.0 & PLACE_BITS) as usize))
    }

    /// Shows `visit` the receipts of one conversation, or all of them, in no useful order.
    ///
    /// # Errors
    /// When the database cannot be read.
    pub fn visit_receipts(
        &self,
        conversation: Option<Conversation>,
        mut visit: impl FnMut(ReceiptId, Receipt),
    ) -> Result<()> {
        for bundle in self.bundles(conversation) {
            let (key, receipts) = bundle?;
            (0..).zip(receipts).for_each(|(place, each)| visit(ReceiptId(key | place), each));
        }
        Ok(())
    }

    fn bundles(
        &self,
        conversation: Option<Conversation>,
    ) -> impl Iterator<Item = Result<(u128, Vec<Receipt>)>> {
        let prefix = conversation.map_or(Vec::new(), |named| named.0.to_be_bytes().to_vec());
        let start = IteratorMode::From(&prefix, Direction::Forward);
        let stored = self.database.iterator_cf(self.family(Family::Receipts), start);
        let read = |(key, bytes): (Box<[u8]>, Box<[u8]>)| {
            Some((u128::from_be_bytes((*key).try_into().ok()?), decode(&bytes)))
        };
        stored
            .take_while(move |item| item.as_ref().map_or(true, |(key, _)| key.starts_with(&prefix)))
            .filter_map(move |item| item.map(read).map_err(from_rocksdb).transpose())
    }

    /// Drops the receipts from before `cutoff`. That reads them all, so it is done once a day.
    ///
    /// # Errors
    /// When the database fails.
    pub fn drop_receipts_before(&self, cutoff: Timestamp) -> Result<()> {
        let (notes, day) = (self.family(Family::Head), cutoff.day().to_be_bytes());
        let last_day = self.database.get_cf(notes, CUTOFF_KEY).map_err(from_rocksdb)?;
        if last_day.is_some_and(|last_day| last_day == day) {
            return Ok(());
        }
        for bundle in self.bundles(None) {
            let (key, receipts) = bundle?;
            if receipts.iter().all(|receipt| receipt.at < cutoff) {
                let receipts = self.family(Family::Receipts);
                self.database.delete_cf(receipts, key.to_be_bytes()).map_err(from_rocksdb)?;
            }
        }
        self.database.put_cf(notes, CUTOFF_KEY, day).map_err(from_rocksdb)
    }
}

/// A bundle that cannot be read is lost, as it could have been in a crash.
fn decode(bytes: &[u8]) -> Vec<Receipt> {
    codec::decode(bytes).unwrap_or_default()
}
