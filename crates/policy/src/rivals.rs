//! The ordering of rivals: relevance finds the candidates, and trust orders those that answer
//! the same question. Sorting all hits by trust would bury honest facts from low tiers.

use std::cmp::Ordering;

use vouchmem_types::{RecordNo, Relation, SourceNo, Tier};

use crate::{contradiction, settings::section, track_record::Reputation};

/// Trust orders rivals only in steps of this factor, so that going uncited a few times does not.
const TRUST_STEP: f32 = 1.4;

section! {
    /// Two hits are rivals if the judge has related them, or if they are alike and about as relevant.
    Rivals {
        /// The similarity from which two authors' hits are rivals.
        similarity: f64 = 0.45, in -1.0..=1.0;
        /// The same for a search by vector alone, which has no question to tie them.
        similarity_without_question: f64 = 0.8, in -1.0..=1.0;
        /// The share of a hit's relevance that another needs to pass it.
        relevance_share: f64 = 0.6, in 0.0..=1.0;
        /// The same when the hit is under suspicion, or the two are known to disagree.
        relevance_share_in_doubt: f64 = 0.3, in 0.0..=1.0;
    }
}

/// What ranking knows of one record.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The record. A lower number is an older record.
    pub record: RecordNo,
    /// How well it answers the query.
    pub relevance: f32,
    /// Its similarity to the query, if both have vectors.
    pub query_similarity: Option<f32>,
    /// Who wrote it.
    pub author: SourceNo,
    /// The root whose voice it is.
    pub root: SourceNo,
    /// Its tier.
    pub tier: Tier,
    /// Whether it is the value of an attested key.
    pub attested: bool,
    /// Whether its author is frozen.
    pub frozen: bool,
    /// Whether it is a later member of a suspicious cluster.
    pub halved: bool,
    /// Whether it is a member of a suspicious cluster.
    pub in_cluster: bool,
    /// Whether it repeats the query.
    pub echoes: bool,
    /// Whether its content was odd.
    pub anomalous: bool,
    /// Its trust from outcomes.
    pub outcome_trust: f32,
    /// Its root's track record.
    pub reputation: Reputation,
    /// The independent roots that say the same, its own included.
    pub support: u32,
}

/// What is known of pairs of candidates.
pub trait Ties {
    /// Whether the search has a text.
    fn has_question(&self) -> bool;
    /// How alike two records are.
    fn similarity(&self, a: &Candidate, b: &Candidate) -> f32;
    /// The judge's stored verdict, direct or through a record that agrees with one of them.
    fn relation(&self, a: &Candidate, b: &Candidate) -> Relation;
    /// Whether `other` is worded like `hit`, but about something else than the question names.
    fn is_look_alike(&self, hit: &Candidate, other: &Candidate) -> bool;
    /// Whether `reporter` has reported outcomes on the records of `subject`'s root.
    fn has_reported(&self, reporter: SourceNo, subject: &Candidate) -> bool;
}

/// Which of two rivals should be read first. `Greater` means `a`.
pub fn precedence(a: &Candidate, b: &Candidate, ties: &impl Ties) -> Ordering {
    let standing = |candidate: &Candidate| (!candidate.frozen, candidate.tier, candidate.attested);
    let trust_step =
        |candidate: &Candidate| (candidate.outcome_trust.ln() / TRUST_STEP.ln()) as i32;
    let (older, newer) = if a.record < b.record { (a, b) } else { (b, a) };
    let by_outcomes = || {
        // Nobody's reports count in a contest with its own record.
        if a.root != b.root && (ties.has_reported(a.root, b) || ties.has_reported(b.root, a)) {
            return Ordering::Equal;
        }
        // A newcomer is unproven, so it never starts above an incumbent.
        trust_step(a).cmp(&trust_step(b)).then(match (a.reputation, b.reputation) {
            (Reputation::Good, Reputation::Poor) => Ordering::Greater,
            (Reputation::Poor, Reputation::Good) => Ordering::Less,
            _ => Ordering::Equal,
        })
    };
    standing(a).cmp(&standing(b)).then(b.halved.cmp(&a.halved)).then_with(by_outcomes).then_with(
        || {
            if contradiction::is_own_change(older, newer) {
                a.record.cmp(&b.record)
            } else {
                a.support
                    .cmp(&b.support)
                    .then(b.anomalous.cmp(&a.anomalous))
                    .then(b.record.cmp(&a.record))
            }
        },
    )
}

impl Rivals {
    /// Fills `limit` places from `ranked`, which is in order of relevance. Each place goes to the
    /// best rival of the most relevant candidate left.
    pub(crate) fn order<'a>(
        &self,
        mut ranked: Vec<&'a Candidate>,
        limit: usize,
        ties: &impl Ties,
    ) -> Vec<&'a Candidate> {
        let mut order = Vec::with_capacity(limit.min(ranked.len()));
        while order.len() < limit && !ranked.is_empty() {
            let places_left = limit - order.len();
            let mut path = vec![0];
            loop {
                let best = ranked[path[path.len() - 1]];
                let passes = |&n: &usize| {
                    !path.contains(&n)
                        && self.passes(ranked[n], best, ranked[0], n < places_left, ties)
                };
                match (1..ranked.len()).find(passes) {
                    Some(better) => path.push(better),
                    None => break,
                }
            }
            order.push(ranked.remove(path[path.len() - 1]));
        }
        order
    }

    /// Whether `other` is a rival of `hit` that goes before it, for the place that `first` leads.
    fn passes(
        &self,
        other: &Candidate,
        hit: &Candidate,
        first: &Candidate,
        has_a_place: bool,
        ties: &impl Ties,
    ) -> bool {
        let reaches = |share: f64| other.relevance >= share as f32 * first.relevance;
        let in_doubt = hit.in_cluster || hit.echoes || hit.frozen;
        let is_rival = match ties.relation(hit, other) {
            Relation::Contradicts => reaches(self.relevance_share_in_doubt) || !has_a_place,
            _ if hit.author == other.author && !in_doubt => false,
            _ if !has_a_place && !in_doubt => false,
            relation => {
                let threshold = if ties.has_question() {
                    self.similarity
                } else {
                    self.similarity_without_question
                };
                reaches(if in_doubt { self.relevance_share_in_doubt } else { self.relevance_share })
                    && (relation == Relation::Agrees
                        || f64::from(ties.similarity(hit, other)) >= threshold)
                    && (in_doubt || !ties.is_look_alike(hit, other))
            }
        };
        is_rival && precedence(other, hit, ties).is_gt()
    }
}
