//! How long an expired record stays in history before its space is taken back.

use vouchmem_types::{DAY, Timestamp};

use crate::settings::section;

/// A sweep rewrites the store, so it waits until this share of the records is due.
const WORTH_A_SWEEP: usize = 16;

section! {
    /// Expired records are erased after a time. Replaced and deleted ones never are, unasked.
    Retention {
        /// The days for which an expired record stays in history, at least.
        expired_days: u32 = 30, in 0..=u32::MAX;
    }
}

impl Retention {
    /// Whether a record that expired at `expired_at` may go.
    pub fn is_due(&self, expired_at: Timestamp, now: Timestamp) -> bool {
        expired_at + DAY * self.expired_days <= now
    }

    /// Whether to sweep when `due` of the `stored` records may go.
    pub fn sweeps(&self, due: usize, stored: usize) -> bool {
        due > 0 && due * WORTH_A_SWEEP >= stored
    }
}
