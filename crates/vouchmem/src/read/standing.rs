//! Gathers what speaks for and against one record, for the policy to weigh.

use vouchmem_policy::rivals::Candidate;
use vouchmem_types::RecordNo;

use crate::{Policy, state::State};

/// How many of a record's allies are counted for its support.
const ALLIES_COUNTED: usize = 64;

/// `counts` says which other records may be taken into account.
pub(crate) fn candidate(
    state: &State,
    policy: &Policy,
    record: RecordNo,
    counts: impl Fn(RecordNo) -> bool,
) -> Candidate {
    let row = state.row(record);
    let details = row.details();
    let founder = details
        .founder
        .filter(|&founder| state.row(founder).namespace == row.namespace || counts(founder));

    // A record made from others is their voice, not a further one.
    let origin = details.ancestor.map_or(row.root, |(ancestor, _)| state.row(ancestor).root);
    let allies = details
        .allies
        .iter()
        .take(ALLIES_COUNTED)
        .filter(|&&ally| counts(ally))
        .map(|&ally| state.row(ally));
    let independent = allies.filter(|ally| {
        let is_firsthand = ally
            .details()
            .parents
            .iter()
            .all(|parent| Some(parent.record) == ally.details().replaces);
        is_firsthand
            && ally.details().founder.is_none()
            && ally.tier >= row.tier
            && ![row.root, origin].contains(&ally.root)
            && !state.is_frozen(ally.author, ally.tenant)
    });
    let mut roots: Vec<_> = independent.map(|ally| ally.root).collect();
    roots.sort_unstable();
    roots.dedup();

    Candidate {
        record,
        since: details.since.unwrap_or(record),
        relevance: 0.0,
        query_similarity: None,
        author: row.author,
        root: row.root,
        tier: row.tier,
        attested: state.is_attested(row) && row.is_live(),
        frozen: state.is_frozen(row.author, row.tenant),
        halved: founder.is_some_and(|founder| founder != record && Some(founder) != details.since),
        in_cluster: founder.is_some(),
        echoes: false,
        is_linked: !(details.allies.is_empty() && details.opponents.is_empty()),
        anomalous: details.reasons.contains(&vouchmem_types::Reason::UnusualContent),
        outcome_trust: details.outcome_trust,
        reputation: policy.track_record.reputation(state.conduct(row.tenant, row.root).citations),
        support: 1 + roots.len() as u32,
    }
}
