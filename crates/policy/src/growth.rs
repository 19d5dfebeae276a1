//! Cluster growth: fast growth puts a source on watch, and a second signal freezes it.

use std::collections::{HashSet, VecDeque};

use serde::{Deserialize, Serialize};
use vouchmem_types::{RecordNo, SourceNo, Tier};

use crate::{Policy, rivals::Candidate, settings::section};

const WEEK_DAYS: i32 = 7;
const BASELINE_DAYS: i32 = 30;

/// How long writes and strikes are remembered.
pub const MEMORY_DAYS: i32 = WEEK_DAYS + BASELINE_DAYS;

section! {
    /// A freeze needs a watch, and either strikes or a suspect delete.
    Growth {
        /// How many times its usual week a source may write before it is watched.
        multiple: f64 = 3.0, in 1.0..=1e6;
        /// The usual week of a source with less history than that.
        prior_weekly: f64 = 2.0, in 0.0..=1e9;
        /// How long a watch lasts.
        watch_days: u32 = 14, in 1..=3650;
        /// The strikes that a freeze needs.
        strikes: u32 = 4, in 1..=u32::MAX;
        /// The share of the source's recent writes that must be strikes, since the judge errs.
        strike_share: f64 = 0.2, in 0.0..=1.0;
    }
}

/// Admitted writes on each recent day.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecentWrites(VecDeque<(i32, u32)>);

impl RecentWrites {
    /// Counts one write.
    pub fn add(&mut self, day: i32) {
        match self.0.back_mut() {
            Some((last, count)) if *last == day => *count = count.saturating_add(1),
            _ => {
                self.0.retain(|&(earlier, _)| day - earlier < MEMORY_DAYS);
                self.0.push_back((day, 1));
            }
        }
    }

    fn within(&self, today: i32, days: i32) -> f64 {
        self.0
            .iter()
            .filter(|&&(day, _)| today - day < days)
            .map(|&(_, count)| f64::from(count))
            .sum()
    }
}

/// A write that contradicted an older record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Strike {
    /// When it was found.
    pub day: i32,
    /// The write.
    pub record: RecordNo,
    /// The older record's root, if that record is of the same tier.
    pub equal_root: Option<SourceNo>,
}

/// What is known of a source that might be frozen.
#[derive(Debug)]
pub struct Facts<'a> {
    /// Today.
    pub day: i32,
    /// The source's tier.
    pub tier: Tier,
    /// Whether it is `agent` or `outside`, which many writers share.
    pub is_built_in: bool,
    /// The daily number of writes that its grant vouches for.
    pub granted_daily: Option<u32>,
    /// Whether it is on watch.
    pub watched: bool,
    /// Whether it has asked for a suspect delete lately.
    pub suspect_delete: bool,
    /// Its writes.
    pub writes: &'a RecentWrites,
    /// Its strikes.
    pub strikes: &'a [Strike],
}

impl Growth {
    /// Whether the last week's `writes`, all of a source's or those under one ancestor, call for a watch.
    pub fn is_fast(&self, writes: &RecentWrites, facts: &Facts<'_>) -> bool {
        let week = writes.within(facts.day, WEEK_DAYS);
        let earlier = writes.within(facts.day, MEMORY_DAYS) - week;
        let first_day = writes.0.front().map_or(facts.day, |&(day, _)| day);
        let baseline_days = (facts.day - WEEK_DAYS - first_day + 1).clamp(WEEK_DAYS, BASELINE_DAYS);
        // The prior serves to freeze a hostile newcomer. For any other, it would only be noise.
        if !facts.can_be_frozen() && facts.day - first_day < 2 * WEEK_DAYS {
            return false;
        }
        let usual = earlier * f64::from(WEEK_DAYS) / f64::from(baseline_days);
        let granted = f64::from(facts.granted_daily.unwrap_or(0)) * f64::from(WEEK_DAYS);
        week > granted.max(self.multiple * usual.max(self.prior_weekly))
    }
}

impl Facts<'_> {
    fn can_be_frozen(&self) -> bool {
        !self.is_built_in && self.tier < Tier::Trusted
    }
}

/// Whether a contradiction counts against the author of the newer record. That author's own tier
/// is what counts: an attacker can lower its record's, by being read first.
pub fn is_strike(older: &Candidate, newer: &Candidate, author_tier: Tier) -> bool {
    older.root != newer.root
        && older.age() < newer.age()
        && older.tier >= author_tier
        && !older.frozen
        && newer.support <= older.support
}

/// Whether to freeze a source now.
pub fn freezes(policy: &Policy, facts: &Facts<'_>) -> bool {
    if !policy.enforces() || !facts.watched || !facts.can_be_frozen() {
        return false;
    }
    // One root, however much it wrote first, is one strike: it cannot get a peer frozen.
    let (mut records, mut roots) = (HashSet::new(), HashSet::new());
    let mut strikes = 0;
    for strike in facts.strikes.iter().filter(|strike| facts.day - strike.day < MEMORY_DAYS) {
        if !records.contains(&strike.record)
            && strike.equal_root.is_none_or(|root| roots.insert(root))
        {
            records.insert(strike.record);
            strikes += 1;
        }
    }
    let share = f64::from(strikes) / facts.writes.within(facts.day, MEMORY_DAYS).max(1.0);
    facts.suspect_delete
        || (strikes >= policy.growth.strikes && share >= policy.growth.strike_share)
}
