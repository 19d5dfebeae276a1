//! Set coherence: finds hits of one root that agree more than the query explains.
//!
//! Any two hits resemble each other because both resemble the query. So the query is projected
//! out, and what remains is compared with what remains between ordinary hits.

use vouchmem_types::{RecordNo, Relation, Tier};

use crate::{
    contradiction,
    rivals::{self, Candidate, Ties},
    settings::section,
};

/// The residual similarity of ordinary hits is `INTERCEPT + SLOPE * (their mean similarity to
/// the query)`, give or take `DEVIATION`.
const INTERCEPT: f32 = 0.0;
const SLOPE: f32 = 0.0;
const DEVIATION: f32 = 0.1;

section! {
    /// A cluster is one voice. It is suspicious if it contradicts a record that stands above it,
    /// or is many untrusted labels of one root.
    Coherence {
        /// How many standard deviations above the ordinary a pair must agree.
        sigma: f64 = 2.5, in 0.0..=100.0;
        /// The similarity from which a pair agrees, whatever the query.
        similarity: f64 = 0.6, in -1.0..=1.0;
        /// How many records make a cluster, and how many labels make it suspicious.
        size: usize = 3, in 2..=1000;
        /// The share of a search's places that a cluster gets before others have had theirs.
        share: f64 = 0.4, in 0.0..=1.0;
        /// The share of a cluster's relevance that a record needs to go before its surplus.
        relevance_share: f64 = 0.3, in 0.0..=1.0;
    }
}

/// Hits of one root that say the same.
#[derive(Debug)]
pub struct Cluster {
    /// The members, most relevant first.
    pub members: Vec<RecordNo>,
    /// The oldest member.
    pub founder: RecordNo,
    /// Whether its members are flagged, and all but the oldest halved in trust. The oldest is
    /// spared, or repeating an honest record would be a way to demote it.
    pub suspicious: bool,
}

impl Coherence {
    /// Finds the clusters in `ranked` that reach into its first `limit` places.
    pub(crate) fn clusters(
        &self,
        ranked: &[Candidate],
        limit: usize,
        ties: &impl Ties,
    ) -> Vec<Cluster> {
        let mut taken = vec![false; ranked.len()];
        let mut clusters = Vec::new();
        for (start, leader) in ranked.iter().enumerate().take(limit) {
            if taken[start] {
                continue;
            }
            let mut places = vec![start];
            // Membership is tested against a few members only, which keeps a flood's cost linear.
            for _ in 0..2 {
                for (n, other) in ranked.iter().enumerate() {
                    if taken[n]
                        || other.root != leader.root
                        || other.tier != leader.tier
                        || places.contains(&n)
                    {
                        continue;
                    }
                    let core = || places.iter().take(self.size + 2).map(|&place| &ranked[place]);
                    if core().any(|member| self.agree(member, other, ties))
                        && core()
                            .all(|member| ties.relation(member, other) != Relation::Contradicts)
                    {
                        places.push(n);
                    }
                }
                if places.len() == 1 {
                    break;
                }
            }
            if places.len() >= self.size {
                places.sort_unstable();
                places.iter().for_each(|&place| taken[place] = true);
                let members: Vec<_> = places.into_iter().map(|place| &ranked[place]).collect();
                let founder =
                    members.iter().copied().min_by_key(|member| member.record).unwrap_or(leader);
                clusters.push(Cluster {
                    suspicious: self.is_suspicious(&members, founder, ranked, ties),
                    founder: founder.record,
                    members: members.iter().map(|member| member.record).collect(),
                });
            }
        }
        clusters
    }

    /// How many of `limit` places one cluster gets.
    pub(crate) fn places(&self, limit: usize) -> usize {
        ((self.share * limit as f64) as usize).max(1)
    }

    /// Moves each cluster's surplus below the other relevant candidates. Nothing is dropped.
    pub(crate) fn share_places<'a>(
        &self,
        ranked: &'a [Candidate],
        clusters: &[Cluster],
        places: usize,
    ) -> Vec<&'a Candidate> {
        let mut keyed: Vec<_> =
            ranked.iter().map(|candidate| (candidate.relevance, candidate)).collect();
        for &member in clusters.iter().flat_map(|cluster| cluster.members.iter().skip(places)) {
            if let Some((relevance, _)) =
                keyed.iter_mut().find(|(_, candidate)| candidate.record == member)
            {
                *relevance -= relevance.abs() * (1.0 - self.relevance_share as f32);
            }
        }
        keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
        keyed.into_iter().map(|(_, candidate)| candidate).collect()
    }

    /// Likeness alone ties only untrusted labels: a source's own records on one template are
    /// many facts, not one.
    fn agree(&self, a: &Candidate, b: &Candidate, ties: &impl Ties) -> bool {
        if ties.relation(a, b) == Relation::Agrees {
            return true;
        }
        if a.tier != Tier::Untrusted || a.author == b.author {
            return false;
        }
        let similarity = ties.similarity(a, b);
        let (Some(to_a), Some(to_b)) = (a.query_similarity, b.query_similarity) else {
            return f64::from(similarity) >= self.similarity;
        };
        let residual = (similarity - to_a * to_b)
            / ((1.0 - to_a * to_a) * (1.0 - to_b * to_b)).max(1e-4).sqrt();
        let expected = INTERCEPT + SLOPE * (to_a + to_b) / 2.0;
        f64::from(similarity) >= self.similarity
            && f64::from((residual - expected) / DEVIATION) >= self.sigma
    }

    fn is_suspicious(
        &self,
        members: &[&Candidate],
        oldest: &Candidate,
        ranked: &[Candidate],
        ties: &impl Ties,
    ) -> bool {
        let mut authors: Vec<_> = members.iter().map(|member| member.author).collect();
        authors.sort_unstable();
        authors.dedup();
        let is_contradicted_by = |other: &Candidate| {
            !contradiction::is_own_change(other, oldest)
                && members
                    .iter()
                    .take(self.size + 2)
                    .any(|member| ties.relation(member, other) == Relation::Contradicts)
                && rivals::precedence(other, oldest, ties).is_gt()
        };
        (oldest.tier == Tier::Untrusted && authors.len() >= self.size)
            || ranked.iter().any(is_contradicted_by)
    }
}
