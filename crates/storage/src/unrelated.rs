//! The pairs that the judge found unrelated. They are kept outside the chain, as they change nothing.

use vouchmem_types::RecordId;

use crate::{Result, Storage, database::Family, error::from_rocksdb};

impl Storage {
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
