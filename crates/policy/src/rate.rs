//! Rate anomaly: holds the part of a day's writes, or deletes, that is far above the usual.

use serde::{Deserialize, Serialize};
use vouchmem_types::{Reason, Tier};

use crate::{Verdict, settings::section};

section! {
    /// A day's limit is the highest of the floor, the multiple and the z-score.
    Rate {
        /// Requests a day that are always in order, unless the grant names a number.
        floor: u32 = 100, in 1..=u32::MAX;
        /// The floor of the built-in `agent`, through which a whole deployment may write.
        agent_floor: u32 = 20_000, in 1..=u32::MAX;
        /// The limit of every source below the trusted tier while the store is degraded.
        degraded_limit: u32 = 10, in 0..=u32::MAX;
        /// How many times its usual day a source may reach.
        multiple: f64 = 6.0, in 1.0..=1e6;
        /// How many standard deviations above its usual day a source may reach.
        z_score: f64 = 2.0, in 0.0..=100.0;
    }
}

/// Records this many derivations deep, or deeper, share one count.
pub const DEPTH_BUCKETS: usize = 3;

/// Admitted requests per active day. Held ones are never counted, so they raise no baseline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DailyCounts {
    last_day: i32,
    on_last_day: u32,
    earlier_days: u32,
    earlier_sum: u64,
    earlier_squares: u64,
}

impl DailyCounts {
    /// Counts one request.
    pub fn add(&mut self, day: i32) {
        *self = self.on(day);
        self.on_last_day = self.on_last_day.saturating_add(1);
    }

    fn on(&self, day: i32) -> Self {
        if day == self.last_day {
            return self.clone();
        }
        let finished = u64::from(self.on_last_day);
        Self {
            last_day: day,
            on_last_day: 0,
            earlier_days: self.earlier_days + u32::from(finished > 0),
            earlier_sum: self.earlier_sum + finished,
            earlier_squares: self.earlier_squares.saturating_add(finished * finished),
        }
    }

    fn limit(&self, rate: &Rate, floor: u32) -> u32 {
        let days = f64::from(self.earlier_days.max(1));
        let usual = self.earlier_sum as f64 / days;
        let deviation = (self.earlier_squares as f64 / days - usual * usual).max(0.0).sqrt();
        floor.max((usual * rate.multiple).max(usual + rate.z_score * deviation) as u32)
    }
}

/// What is known of the source of one more request.
#[derive(Debug)]
pub struct Facts<'a> {
    /// Today.
    pub day: i32,
    /// The source's tier.
    pub tier: Tier,
    /// Whether its root is the built-in `agent`.
    pub is_agent: bool,
    /// The daily number in its grant.
    pub granted_daily: Option<u32>,
    /// Its own requests of this kind.
    pub own: &'a DailyCounts,
    /// Those of its root and all the root's labels.
    pub family: &'a DailyCounts,
    /// Whether the store's log is in doubt.
    pub degraded: bool,
}

impl Rate {
    /// Holds a request that is over the day's limit. A trusted source is only alerted on.
    pub fn check(&self, facts: &Facts<'_>, verdict: &mut Verdict) {
        let (own, family) = (facts.own.on(facts.day), facts.family.on(facts.day));
        let floor = facts.granted_daily.unwrap_or(if facts.is_agent {
            self.agent_floor
        } else {
            self.floor
        });
        let (own_limit, family_limit) = (own.limit(self, floor), family.limit(self, floor));
        // While its root is flooded, an author goes on at the pace that its own history vouches for.
        let is_vouched_for = own.on_last_day < own.limit(self, 0);
        let reason = if facts.degraded && family.on_last_day >= self.degraded_limit {
            Reason::Degraded
        } else if own.on_last_day >= own_limit {
            Reason::UnusualRate { limit: own_limit }
        } else if family.on_last_day >= family_limit && !is_vouched_for {
            Reason::UnusualRootRate { limit: family_limit }
        } else {
            return;
        };
        if facts.tier == Tier::Trusted { verdict.note(reason) } else { verdict.hold(reason) }
    }
}
