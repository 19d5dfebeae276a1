//! Outcome trust: a record's trust moves when a task that was served it is reported on.

use vouchmem_types::Tier;

use crate::{provenance::Standing, settings::section};

section! {
    /// Factors on a record's trust. A search alone moves nothing, and neither does time.
    OutcomeTrust {
        /// For a record cited in a success.
        success: f64 = 1.5, in 1.0..=100.0;
        /// For a record cited in a failure.
        failure: f64 = 0.7, in 0.01..=1.0;
        /// For a record that was served but not cited.
        uncited: f64 = 0.97, in 0.01..=1.0;
        /// The least that trust can fall to.
        least: f64 = 0.05, in 0.001..=1.0;
        /// The most that trust can rise to.
        most: f64 = 4.0, in 1.0..=1000.0;
        /// How often a day one root can move one record.
        daily_cap: u32 = 3, in 0..=u32::MAX;
        /// How long a read's receipt is kept, and so how long it can be reported on.
        receipt_days: u32 = 30, in 1..=3650;
    }
}

/// What is known of one served record, and of who reports on it.
#[derive(Debug, Clone, Copy)]
pub struct Facts {
    /// The reporter's tier.
    pub reporter_tier: Tier,
    /// The reporter's standing.
    pub reporter_standing: Standing,
    /// Whether the record is from the reporter's own root.
    pub is_own: bool,
    /// How often the reporter's root has moved it today.
    pub moves_today: u32,
    /// Whether the task succeeded.
    pub success: bool,
    /// Whether the task cited it.
    pub cited: bool,
    /// Its trust now.
    pub trust: f32,
}

impl OutcomeTrust {
    /// The record's new trust, or `None` if the report does not count.
    pub fn moved(&self, facts: &Facts) -> Option<f32> {
        if facts.reporter_tier == Tier::Untrusted
            || !facts.reporter_standing.is_good()
            || facts.moves_today >= self.daily_cap
        {
            return None;
        }
        let trust = f64::from(facts.trust);
        let factor = match (facts.cited, facts.success) {
            (false, _) => self.uncited,
            (true, true) => self.success,
            (true, false) => self.failure,
        };
        let most = if facts.is_own { trust.max(1.0) } else { self.most };
        Some((trust * factor).clamp(self.least, most) as f32)
    }
}
