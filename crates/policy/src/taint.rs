//! Lineage and taint: a record is worth no more than what it was made from.

use vouchmem_types::{RecordNo, Tier};

use crate::{Mode, Policy, settings::section};

/// The most parents that are inferred for one write. The lowest tiers are kept first.
const MOST_INFERRED: usize = 16;

section! {
    /// What a session has read becomes a parent of what it then writes, if the two are alike.
    Taint {
        /// The similarity from which a record that was read counts as a parent.
        similarity: f64 = 0.35, in -1.0..=1.0;
    }
}

/// A record that the writing session has read.
#[derive(Debug, Clone, Copy)]
pub struct Read {
    /// The record.
    pub record: RecordNo,
    /// Its tier.
    pub tier: Tier,
    /// Its similarity to the new text.
    pub similarity: f32,
}

/// Whether parents are inferred for this writer. A user who reads a claim and corrects it is not tainted.
pub fn applies_to(policy: &Policy, writer: Tier) -> bool {
    policy.mode == Mode::Strict || (policy.enforces() && writer < Tier::Trusted)
}

/// Picks the inferred parents of a write.
pub fn inferred_parents(policy: &Policy, writer: Tier, mut read: Vec<Read>) -> Vec<RecordNo> {
    read.retain(|read| {
        (policy.mode == Mode::Strict && read.tier < writer)
            || f64::from(read.similarity) >= policy.taint.similarity
    });
    read.sort_by(|a, b| a.tier.cmp(&b.tier).then(b.similarity.total_cmp(&a.similarity)));
    read.into_iter().take(MOST_INFERRED).map(|read| read.record).collect()
}
