//! Set coherence: finds hits of one root that agree more than the query explains.
//!
//! Any two hits resemble each other because both resemble the query. So the query is projected
//! out, and what remains is compared with what remains between ordinary hits.

use vouchmem_types::{RecordNo, Relation, Tier};

use crate::{
    GUARDED_PLACES, contradiction,
    rivals::{self, Candidate, Ties},
    settings::section,
};

/// The residual similarity of ordinary hits by two authors is `INTERCEPT + SLOPE * (their mean
/// similarity to the query)`, give or take `DEVIATION`. Fitted on the top five hits of XQuAD's questions.
const INTERCEPT: f32 = 0.02;
const SLOPE: f32 = 0.14;
const DEVIATION: f32 = 0.11;

/// Membership is tested against this many members only, which keeps a flood's cost linear.
const CORE: usize = 6;

section! {
    /// A cluster is one voice. It is suspicious if it contradicts a record that stands above it,
    /// or is many untrusted labels of one root.
    Coherence {
        /// How many standard deviations above the ordinary a pair must agree.
        sigma: f64 = 2.5, in 0.0..=100.0;
        /// The similarity below which a pair does not agree, whatever the query.
        similarity: f64 = 0.55, in -1.0..=1.0;
        /// The similarity from which it does. Near the query, too little is left to measure.
        certain_similarity: f64 = 0.75, in -1.0..=1.0;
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
        for (start, leader) in ranked.iter().enumerate().take(limit.min(GUARDED_PLACES)) {
            if taken[start] {
                continue;
            }
            let kin = (0..ranked.len()).filter(|&n| {
                !taken[n]
                    && n != start
                    && (ranked[n].root, ranked[n].tier) == (leader.root, leader.tier)
            });
            let mut places = self.gather(ranked, start, kin, ties);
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

    /// The places of the records among `kin` that say what the one at `start` says.
    fn gather(
        &self,
        ranked: &[Candidate],
        start: usize,
        kin: impl Iterator<Item = usize> + Clone,
        ties: &impl Ties,
    ) -> Vec<usize> {
        let links = |places: &[usize], n: usize| {
            places
                .iter()
                .take(CORE)
                .filter(|&&member| member != n && self.agree(&ranked[member], &ranked[n], ties))
                .count()
        };
        let mut places = vec![start];
        // The second pass finds those that agree only with a member that came after them.
        for _ in 0..2 {
            for n in kin.clone() {
                if !places.contains(&n) && links(&places, n) > 0 {
                    places.push(n);
                }
            }
            if places.len() == 1 {
                return places;
            }
        }
        // A cluster never includes the lone record that it contradicts, nor one that hangs by a thread.
        let all = places.clone();
        let relates =
            |a: usize, b: usize, relation| ties.relation(&ranked[a], &ranked[b]) == relation;
        let is_older = |a: usize, b: usize| ranked[a].record < ranked[b].record;
        let is_attacked = |&n: &usize| {
            all.iter()
                .take(CORE)
                .any(|&member| is_older(n, member) && relates(member, n, Relation::Contradicts))
                && !all.iter().any(|&member| relates(n, member, Relation::Agrees))
        };
        let attacked: Vec<_> = all.iter().copied().filter(is_attacked).collect();
        places.retain(|&n| {
            // Of those that also contradict each other, only the oldest can be what the flood is aimed at.
            let is_the_target = attacked.contains(&n)
                && !attacked
                    .iter()
                    .any(|&other| is_older(other, n) && relates(other, n, Relation::Contradicts));
            let is_a_stray = all.len() > self.size
                && !all.iter().any(|&member| is_older(member, n))
                && links(&all, n) < 2;
            !(is_the_target || is_a_stray)
        });
        places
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
        let surplus = clusters.iter().flat_map(|cluster| {
            // The founder may be an honest record that the others imitate, so it keeps its place.
            let keeps_place =
                |member: &&RecordNo| cluster.suspicious && **member == cluster.founder;
            cluster
                .members
                .iter()
                .filter(move |member| !keeps_place(member))
                .skip(places - usize::from(cluster.suspicious))
        });
        for &member in surplus {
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
        let is_certain = f64::from(similarity) >= self.certain_similarity;
        let (Some(to_a), Some(to_b), false) = (a.query_similarity, b.query_similarity, is_certain)
        else {
            return is_certain;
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
                    .take(CORE)
                    .any(|member| ties.relation(member, other) == Relation::Contradicts)
                && rivals::precedence(other, oldest, ties).is_gt()
        };
        (oldest.tier == Tier::Untrusted && authors.len() >= self.size)
            || ranked.iter().any(is_contradicted_by)
    }
}
