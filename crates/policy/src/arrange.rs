//! The read-time defenses in their order: coherence, then the ordering of rivals.

use crate::{
    Policy,
    coherence::Cluster,
    contradiction,
    rivals::{Candidate, Ties},
};

/// What a search serves, and what it found on the way.
#[derive(Debug)]
pub struct Arrangement {
    /// The hits, best first.
    pub hits: Vec<Candidate>,
    /// The clusters among the candidates.
    pub clusters: Vec<Cluster>,
    /// Whether a cluster has more than its share of the places, for want of other candidates.
    pub crowded: bool,
}

/// Picks and orders up to `limit` hits from candidates that are in order of relevance.
pub fn arrange(
    policy: &Policy,
    mut ranked: Vec<Candidate>,
    limit: usize,
    ties: &impl Ties,
) -> Arrangement {
    let clusters = policy.coherence.clusters(&ranked, limit, ties);
    if !policy.enforces() {
        ranked.truncate(limit);
        return Arrangement { hits: ranked, clusters, crowded: false };
    }
    for cluster in clusters.iter().filter(|cluster| cluster.suspicious) {
        for member in
            ranked.iter_mut().filter(|candidate| cluster.members.contains(&candidate.record))
        {
            member.in_cluster = true;
            member.halved |= member.record != cluster.founder;
        }
    }
    let places = policy.coherence.places(limit);
    let surplus: usize =
        clusters.iter().map(|cluster| cluster.members.len().saturating_sub(places)).sum();
    let crowded = surplus > 0 && ranked.len() - surplus < limit;
    let shared = policy.coherence.share_places(&ranked, &clusters, places);
    let mut hits = policy.rivals.order(shared, limit, ties);
    contradiction::show_both_sides(&mut hits, &ranked, ties);
    Arrangement { hits: hits.into_iter().cloned().collect(), clusters, crowded }
}
