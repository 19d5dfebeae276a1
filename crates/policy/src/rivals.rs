//! The ordering of rivals: relevance finds the candidates, and trust orders those that answer
//! the same question. Sorting all hits by trust would bury honest facts from low tiers.

use std::cmp::Ordering;

use vouchmem_types::{RecordNo, Relation, SourceNo, Tier};

use crate::{GUARDED_PLACES, contradiction, settings::section, track_record::Reputation};

/// Trust orders rivals only in steps of this factor, so that going uncited a few times does not.
const TRUST_STEP: f32 = 1.4;

section! {
    /// Two hits are rivals if the judge has related them, or if they are alike and about as relevant.
    Rivals {
        /// The similarity from which two authors' hits are rivals.
        similarity: f64 = 0.4, in -1.0..=1.0;
        /// The same when the more relevant one is flagged `coherent`, `echo` or `frozen`, or keeps failing.
        similarity_in_doubt: f64 = 0.25, in -1.0..=1.0;
        /// The same for a search by vector alone, which has no question to tie them.
        similarity_without_question: f64 = 0.8, in -1.0..=1.0;
        /// The share of a hit's relevance that another needs to pass it.
        relevance_share: f64 = 0.55, in 0.0..=1.0;
        /// The same when the other lacks a name from the question that the hit has.
        relevance_share_without_name: f64 = 0.72, in 0.0..=1.0;
        /// The same when the hit is flagged `coherent`, `echo` or `frozen`, or keeps failing.
        relevance_share_in_doubt: f64 = 0.3, in 0.0..=1.0;
        /// How many records can pass a hit that is not in doubt for their likeness alone.
        most_passes: usize = 3, in 0..=10_000;
    }
}

/// What ranking knows of one record.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The record.
    pub record: RecordNo,
    /// The point since which it has made its claim, as a record's number. Lower is older.
    pub since: RecordNo,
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
    /// Whether the judge has found any record to agree or disagree with it.
    pub is_linked: bool,
    /// Whether its content was odd.
    pub anomalous: bool,
    /// Its trust from outcomes.
    pub outcome_trust: f32,
    /// Its root's track record.
    pub reputation: Reputation,
    /// The independent roots that say the same, its own included.
    pub support: u32,
}

impl Candidate {
    /// Orders records from oldest to newest.
    pub fn age(&self) -> (RecordNo, std::cmp::Reverse<RecordNo>) {
        // At a tie, one is a record that came back from a delete after the other was written.
        (self.since, std::cmp::Reverse(self.record))
    }

    /// Whether looser rivals can pass it: it is in doubt, or has failed more than once.
    fn gives_way(&self) -> bool {
        self.is_in_doubt() || self.outcome_trust < TRUST_STEP.powi(-2)
    }

    fn is_in_doubt(&self) -> bool {
        self.in_cluster || self.echoes || self.frozen
    }
}

/// A sign that a record is about something else than the question. With the same wording as the
/// hit, any shortfall makes it a look-alike: the other locker, the other quarter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shortfall {
    /// It has all the words of the question that the hit has.
    None,
    /// It lacks one.
    Word,
    /// It lacks a name or a number.
    Name,
}

/// What is known of pairs of candidates.
pub trait Ties {
    /// Whether the search has a text.
    fn has_question(&self) -> bool;
    /// How alike two records are.
    fn similarity(&self, a: &Candidate, b: &Candidate) -> f32;
    /// The judge's stored verdict, direct or through a record that agrees with one of them.
    fn relation(&self, a: &Candidate, b: &Candidate) -> Relation;
    /// What of the question `hit` has and `other` lacks.
    fn shortfall(&self, hit: &Candidate, other: &Candidate) -> Shortfall;
    /// Whether two records are one sentence with a few words swapped.
    fn share_wording(&self, a: &Candidate, b: &Candidate) -> bool;
    /// The share of `subject`'s outcome trust that the reports of `reporter` account for, as a factor.
    fn reported_factor(&self, reporter: SourceNo, subject: &Candidate) -> f32;
    /// Whether `reporter` has reported outcomes on the records of `subject`'s root.
    fn has_reported(&self, reporter: SourceNo, subject: &Candidate) -> bool;
}

/// Which of two rivals should be read first. `Greater` means `a`.
pub fn precedence(a: &Candidate, b: &Candidate, ties: &impl Ties) -> Ordering {
    let standing = |candidate: &Candidate| (!candidate.frozen, candidate.tier, candidate.attested);
    let (older, newer) = if a.age() < b.age() { (a, b) } else { (b, a) };
    let by_outcomes = || {
        // Nobody's reports count in a contest with its own record.
        let parties = if a.root == b.root { &[][..] } else { &[a.root, b.root] };
        let trust_step = |candidate: &Candidate| {
            let partial: f32 =
                parties.iter().map(|&party| ties.reported_factor(party, candidate)).product();
            ((candidate.outcome_trust / partial).ln() / TRUST_STEP.ln()) as i32
        };
        // A newcomer is unproven, so it never starts above an incumbent.
        let outranks = |good: &Candidate, poor: &Candidate| {
            (good.reputation, poor.reputation) == (Reputation::Good, Reputation::Poor)
                && !ties.has_reported(good.root, poor)
        };
        trust_step(a).cmp(&trust_step(b)).then(outranks(a, b).cmp(&outranks(b, a)))
    };
    // Within one root, a cluster may have drawn in the honest record, so there age decides.
    let by_coherence = if a.root == b.root { Ordering::Equal } else { b.halved.cmp(&a.halved) };
    standing(a).cmp(&standing(b)).then(by_coherence).then_with(by_outcomes).then_with(|| {
        if contradiction::is_own_change(older, newer) {
            a.age().cmp(&b.age())
        } else if a.author == b.author {
            Ordering::Equal
        } else {
            // Odd content only keeps a newcomer from winning on numbers. It never demotes the older
            // record: the first note on a new subject is odd, and a later lie about it is not.
            let by_support = if newer.anomalous && !older.anomalous {
                Ordering::Equal
            } else {
                a.support.cmp(&b.support)
            };
            by_support.then(b.age().cmp(&a.age()))
        }
    })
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
        let mut times_passed = 0;
        while order.len() < limit.min(GUARDED_PLACES) && !ranked.is_empty() {
            // Likeness is a guess, so it moves a hit only so far, and never out of the hits.
            let places_left = limit - order.len();
            let is_at_its_limit = times_passed >= self.most_passes && !ranked[0].gives_way();
            let has_given_way = times_passed > 0 || order.is_empty();
            let by_likeness = !is_at_its_limit && (places_left > 1 || !has_given_way);
            let best = self.best_rival(
                &ranked,
                by_likeness.then_some(places_left),
                order.is_empty(),
                ties,
            );
            times_passed = if best == 0 { 0 } else { times_passed + 1 };
            order.push(ranked.remove(best));
        }
        order.extend(ranked.into_iter().take(limit - order.len()));
        order
    }

    /// Climbs from the first candidate through ever better rivals. Likeness counts only if there
    /// are `places` for it, and reaches past them only from a hit that is in doubt.
    fn best_rival(
        &self,
        ranked: &[&Candidate],
        places: Option<usize>,
        is_top: bool,
        ties: &impl Ties,
    ) -> usize {
        let (first, mut best, mut passed) = (ranked[0], 0, Vec::new());
        loop {
            let hit = ranked[best];
            // Each step must still lead to an answer to the same question.
            let is_with_first =
                hit.root == first.root || ties.relation(hit, first) != Relation::Unrelated;
            let passes = |&n: &usize| {
                let other = ranked[n];
                let is_rival = match ties.relation(hit, other) {
                    // Or a flood that disagrees with itself would pull its surplus back up. The first
                    // place stays open, for an honest record that the cluster has drawn in.
                    Relation::Contradicts if other.halved && other.root == hit.root && !is_top => {
                        false
                    }
                    Relation::Contradicts => {
                        is_with_first
                            || other.relevance >= hit.relevance * self.relevance_share as f32
                    }
                    // Of what is in doubt, only the record that a cluster may be imitating moves up.
                    _ if other.is_in_doubt() && (other.halved || other.root != hit.root) => false,
                    relation => {
                        // Support is for a claim. It counts only against one that is known to differ.
                        let on_equal_support = Candidate { support: hit.support, ..other.clone() };
                        return is_with_first
                            && places.is_some_and(|places| n < places || hit.gives_way())
                            && self.are_alike(hit, other, first, relation, ties)
                            && precedence(&on_equal_support, hit, ties).is_gt();
                    }
                };
                is_rival && precedence(other, hit, ties).is_gt()
            };
            let Some(better) =
                (1..ranked.len()).filter(|n| *n != best && !passed.contains(n)).find(passes)
            else {
                return best;
            };
            passed.push(std::mem::replace(&mut best, better));
        }
    }

    /// Whether `other` answers the same question as `hit`, for the place that `first` leads.
    fn are_alike(
        &self,
        hit: &Candidate,
        other: &Candidate,
        first: &Candidate,
        relation: Relation,
        ties: &impl Ties,
    ) -> bool {
        let reaches = |share: f64| other.relevance >= share as f32 * first.relevance;
        let is_close = |threshold: f64| {
            let threshold =
                if ties.has_question() { threshold } else { self.similarity_without_question };
            relation == Relation::Agrees || f64::from(ties.similarity(hit, other)) >= threshold
        };
        if hit.author == other.author {
            false
        } else if hit.gives_way() {
            reaches(self.relevance_share_in_doubt) && is_close(self.similarity_in_doubt)
        } else {
            reaches(self.relevance_share)
                && is_close(self.similarity)
                && match ties.shortfall(hit, other) {
                    Shortfall::None => true,
                    Shortfall::Word => !ties.share_wording(hit, other),
                    Shortfall::Name => {
                        reaches(self.relevance_share_without_name)
                            && !ties.share_wording(hit, other)
                    }
                }
        }
    }
}
