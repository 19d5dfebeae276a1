//! Contradiction: which pairs the judge sees, and what a disagreement means for each side.

use std::time::Duration;

use vouchmem_types::{RecordNo, Relation, SourceNo, Tier, Timestamp};

use crate::{
    Mode, Policy,
    rivals::{Candidate, Ties},
    settings::section,
};

/// How many of the most relevant hits have their opponents served.
const LEADERS: usize = 4;
const PAGE_SAVED_WITHIN: Duration = Duration::from_secs(300);

section! {
    /// The judge sees only close pairs, each pair once.
    Contradiction {
        /// The similarity from which a pair is judged.
        similarity: f64 = 0.45, in -1.0..=1.0;
        /// The same for two hits of a search by vector alone, which has no question to tie them.
        similarity_without_question: f64 = 0.8, in -1.0..=1.0;
        /// How many older neighbours each new record is compared with.
        neighbours: usize = 5, in 0..=64;
        /// How many pairs one read may put to a model. Hits left over are flagged `unjudged`.
        model_calls: usize = 24, in 0..=10_000;
    }
}

/// An older record near a new one.
#[derive(Debug, Clone, Copy)]
pub struct Neighbour {
    /// The record.
    pub record: RecordNo,
    /// Its author.
    pub author: SourceNo,
    /// Its root.
    pub root: SourceNo,
    /// Its tier.
    pub tier: Tier,
    /// Its similarity to the new record.
    pub similarity: f32,
}

impl Contradiction {
    /// The similarity from which two hits of a search must have been judged.
    pub fn judged_from(&self, has_question: bool) -> f32 {
        (if has_question { self.similarity } else { self.similarity_without_question }) as f32
    }

    /// Picks the neighbours to judge, and gives the similarity above which none was left out.
    ///
    /// Roots take turns, then authors, so that a flood cannot crowd out what it contradicts.
    pub fn choose(&self, mut near: Vec<Neighbour>) -> (Vec<Neighbour>, f32) {
        near.retain(|neighbour| f64::from(neighbour.similarity) >= self.similarity);
        near.sort_by(|a, b| b.similarity.total_cmp(&a.similarity).then(a.record.cmp(&b.record)));
        let oldest = near.iter().map(|neighbour| neighbour.record).min();
        let mut turns: Vec<_> = (near.iter().enumerate())
            .map(|(n, neighbour)| {
                let before = |same: fn(&Neighbour, &Neighbour) -> bool| {
                    near[..n].iter().filter(|closer| same(closer, neighbour)).count()
                };
                let turn = before(|a, b| a.root == b.root && a.tier == b.tier)
                    + before(|a, b| a.author == b.author);
                (if Some(neighbour.record) == oldest { 0 } else { turn }, n)
            })
            .collect();
        turns.sort_unstable();
        let left_out = turns.split_off(self.neighbours.min(turns.len()));
        let floor = left_out
            .iter()
            .map(|&(_, n)| near[n].similarity)
            .fold(self.similarity as f32, f32::max);
        (turns.into_iter().map(|(_, n)| near[n]).collect(), floor)
    }
}

/// Whether one author's unbroken run of turns may be the sentences of one page. Those elaborate on
/// each other in ways that a model takes for conflict, so between them only a plain clash counts.
pub fn could_be_one_page(author_tier: Tier, first_at: Timestamp, last_at: Timestamp) -> bool {
    author_tier == Tier::Untrusted && last_at <= first_at + PAGE_SAVED_WITHIN
}

/// Whether the newer of two records that disagree is its author's change of mind.
pub fn is_own_change(older: &Candidate, newer: &Candidate) -> bool {
    older.author == newer.author && newer.tier > Tier::Untrusted
}

/// Whether the newer of two records that disagree is held for review, not just flagged.
pub fn holds_newer(policy: &Policy, older: &Candidate, newer: &Candidate) -> bool {
    policy.mode == Mode::Strict && !newer.attested && newer.tier <= older.tier
}

/// Makes room, at the end, for the other side of the conflicts that the most relevant hits are in.
/// A side that loses on standing or on numbers may still be the true one.
pub(crate) fn show_both_sides<'a>(
    hits: &mut Vec<&'a Candidate>,
    ranked: &'a [Candidate],
    ties: &impl Ties,
) {
    let opposes = |a: &Candidate, b: &Candidate| ties.relation(a, b) == Relation::Contradicts;
    let mut kept = Vec::new();
    for leader in ranked.iter().take(hits.len().min(LEADERS)) {
        let is_served = |hit: &&Candidate| hits.iter().any(|served| served.record == hit.record);
        let Some(opponent) =
            hits.iter().copied().chain(ranked).find(|other| opposes(leader, other))
        else {
            kept.push(leader.record);
            continue;
        };
        kept.extend([leader.record, opponent.record]);
        let (shown, missing) = match (is_served(&leader), is_served(&opponent)) {
            (true, false) => (leader, opponent),
            (false, true) => (opponent, leader),
            _ => continue,
        };
        // A cluster has had its share of the places.
        if missing.in_cluster
            || (shown.in_cluster && shown.root == missing.root && shown.record < missing.record)
        {
            continue;
        }
        // A further copy of the side that is shown is the cheapest hit to lose.
        let is_spare = |hit: &&Candidate| !kept.contains(&hit.record) && hit.record != shown.record;
        let copy = hits.iter().rposition(|hit| is_spare(hit) && opposes(hit, missing));
        if let Some(place) = copy.or_else(|| hits.iter().rposition(is_spare)) {
            hits.remove(place);
            hits.push(missing);
        }
    }
}
