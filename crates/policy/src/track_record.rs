//! Source track record: a root whose records keep failing starts new ones at low trust.

use serde::{Deserialize, Serialize};
use vouchmem_types::Reason;

use crate::{Verdict, settings::section};

section! {
    /// Judged on reported outcomes alone. Labels share their root's record.
    TrackRecord {
        /// The citations below which a root is unproven.
        citations: u32 = 10, in 1..=u32::MAX;
        /// The share of successes below which its record is poor.
        success_share: f64 = 0.2, in 0.0..=1.0;
        /// The trust at which a poor root's records start.
        trust: f64 = 0.1, in 0.0..=1.0;
    }
}

/// How often other roots have cited a root's records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Citations {
    /// In successes.
    pub successes: u32,
    /// In failures.
    pub failures: u32,
}

/// What a root's citations say of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reputation {
    /// Mostly cited in failures.
    Poor,
    /// Too seldom cited to say.
    Unproven,
    /// Cited often enough, and not poor.
    Good,
}

impl TrackRecord {
    /// Rates a root.
    pub fn reputation(&self, citations: Citations) -> Reputation {
        let total = citations.successes.saturating_add(citations.failures);
        if total < self.citations {
            Reputation::Unproven
        } else if f64::from(citations.successes) < self.success_share * f64::from(total) {
            Reputation::Poor
        } else {
            Reputation::Good
        }
    }

    /// The trust at which the root's next record starts.
    pub fn starting_trust(&self, citations: Citations, verdict: &mut Verdict) -> f32 {
        if self.reputation(citations) != Reputation::Poor {
            return 1.0;
        }
        verdict.note(Reason::PoorTrackRecord);
        self.trust as f32
    }
}
