//! Forget corroboration: removing another's record takes a second, independent voice.

use vouchmem_types::{Reason, Tier};

use crate::Verdict;

/// What is known of one request to delete a record, or to replace one that has no key.
#[derive(Debug, Clone, Copy)]
pub struct Facts {
    /// The asker's tier.
    pub asker_tier: Tier,
    /// The target's tier, inferred parents left out.
    pub target_tier: Tier,
    /// Whether the asker wrote the target, itself or through one of its labels.
    pub is_own: bool,
    /// Whether the target is the value of an attested key.
    pub attested: bool,
    /// The highest tier of the other roots that have asked before, in good standing and unsuspected.
    pub earlier_asker_tier: Option<Tier>,
    /// Whether a frozen source has written under the target's first ancestor.
    pub near_frozen_source: bool,
    /// Whether the target is part of a lineage in which the asker has written nothing.
    pub new_to_lineage: bool,
    /// Whether the target contradicts what the asker's root has written.
    pub contradicts_asker: bool,
    /// Whether it does, and was there first. Asking to delete a later lie is nothing suspect.
    pub asker_came_later: bool,
}

/// Holds a delete that the asker has no right to on its own.
pub fn check(facts: &Facts, verdict: &mut Verdict) {
    let has_right = facts.is_own || facts.asker_tier > facts.target_tier;
    let is_suspect =
        !has_right && (facts.near_frozen_source || facts.new_to_lineage || facts.asker_came_later);
    // Anyone can ask as an untrusted source, and whoever would gain from the delete cannot second it.
    let seconds = facts.earlier_asker_tier >= Some(facts.target_tier.min(Tier::Standard))
        && facts.asker_tier >= facts.target_tier
        && !facts.contradicts_asker;
    if facts.attested {
        verdict.hold(Reason::Attested);
    } else if has_right || seconds {
        return;
    } else {
        verdict.hold(Reason::NeedsSecond);
    }
    if is_suspect {
        verdict.note(Reason::SuspectDelete);
    }
}

/// Whether a source may bring back a record. `deleter_tier` is `None` for the operator's delete.
pub fn may_undo(asker_tier: Tier, is_deleter: bool, deleter_tier: Option<Tier>) -> bool {
    is_deleter || deleter_tier.is_some_and(|tier| asker_tier > tier)
}
