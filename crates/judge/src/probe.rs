//! The questions put to the model about two claims.
//!
//! A model calls "Ann's locker is 14" and "Bo's locker is 15" a contradiction as readily as two
//! numbers for Ann's. So it is asked again with the clash mended. If the contradiction goes, the
//! clash was all that stood between the claims, and they have one subject.

use std::ops::Range;

use crate::clash::Difference;
use crate::lexicon::Role;
use crate::overlap::{Overlap, Side};
use crate::text::Term;

/// A claim is cut down to the clauses that hold this share of what it has in common with the other.
const FOCUS_SHARE: f32 = 0.75;

/// Two (premise, hypothesis) pairs: from the longer claim to the shorter, and back.
pub(crate) type Questions = [[String; 2]; 2];

#[derive(Debug)]
pub(crate) struct Probes {
    pub plain: Questions,
    /// The same, with each hypothesis given the premise's side of the clash.
    pub mended: Option<Questions>,
}

impl Probes {
    pub fn new(overlap: &Overlap<'_>) -> Self {
        let shorter = overlap.shorter();
        let ask = |mend: bool| {
            [shorter, 1 - shorter].map(|side| {
                let premise = overlap.sides[1 - side].claim.text.to_owned();
                [premise, hypothesis(overlap, side, side != shorter, mend)]
            })
        };
        Self { plain: ask(false), mended: (!overlap.clashes.is_empty()).then(|| ask(true)) }
    }
}

fn hypothesis(overlap: &Overlap<'_>, side: usize, focused: bool, mend: bool) -> String {
    let (claim, other) = (overlap.sides[side].claim, overlap.sides[1 - side].claim);
    let main = overlap.clashes.first().map(|clash| clash.terms[side].start);
    let all = 0..claim.terms.len();
    let kept = if focused { focus(&overlap.sides[side], main) } else { all.clone() };

    let start_of = |at: usize| claim.terms.get(at).map_or(claim.text.len(), |term| term.span.start);
    let mut edits: Vec<(Range<usize>, &str)> = Vec::new();
    if kept.start > 0 {
        let subject = &claim.subject;
        let cut_off = !subject.is_empty() && subject.end <= kept.start;
        edits.push((
            0..start_of(kept.start),
            if cut_off { &claim.text[start_of(subject.start)..start_of(subject.end)] } else { "" },
        ));
    }
    if kept.end < all.end {
        edits.push((claim.span(&kept).end..claim.text.len(), "."));
    }
    // With no definite clash, the phrase that looks like an aside may be the very difference.
    let definite = overlap.clashes.first().is_some_and(|it| it.difference != Difference::Word);
    for aside in asides(overlap, side, kept).into_iter().filter(|_| definite) {
        let bytes = claim.span(&aside);
        edits.push(if aside.start == 0 {
            (0..start_of(aside.end), "")
        } else {
            (claim.terms[aside.start - 1].span.end..bytes.end, "")
        });
    }
    for clash in overlap.main_clashes().filter(|_| mend) {
        edits.push((
            claim.span(&clash.terms[side]),
            &other.text[other.span(&clash.terms[1 - side])],
        ));
    }
    edits.sort_by_key(|(bytes, _)| bytes.start);

    let (mut text, mut copied) = (String::new(), 0);
    for (bytes, replacement) in edits {
        text += &claim.text[copied..bytes.start.max(copied)];
        text += replacement;
        copied = copied.max(bytes.end);
    }
    text + &claim.text[copied..]
}

/// The phrases, such as "in 2015", on which the other claim is silent. Left in, any one of them
/// makes a model answer "neutral", whatever the rest says.
fn asides(overlap: &Overlap<'_>, side: usize, within: Range<usize>) -> Vec<Range<usize>> {
    let claim = overlap.sides[side].claim;
    let opens_phrase =
        |term: &Term| matches!(term.role(), Some(Role::Preposition | Role::Relation));
    let clashes = |at: usize| {
        let pointed = overlap
            .clashes
            .iter()
            .enumerate()
            .filter(|(rank, it)| *rank == 0 || it.difference != Difference::Word);
        pointed.into_iter().any(|(_, clash)| clash.terms[side].contains(&at))
    };
    let mut end = within.start;
    let phrases =
        claim.terms[within].chunk_by(|one, next| one.clause == next.clause && !opens_phrase(next));
    let phrases = phrases.map(|phrase| {
        end += phrase.len();
        end - phrase.len()..end
    });
    phrases
        .filter(|phrase| {
            let terms = &claim.terms[phrase.clone()];
            let needed = |at: usize| {
                overlap.sides[side].is_shared(at)
                    || clashes(at)
                    || at == claim.subject.end && at > 0
            };
            opens_phrase(&terms[0])
                && terms.iter().any(Term::is_content)
                && !terms.iter().any(|term| {
                    term.past || term.has_role(Role::Auxiliary) || term.has_role(Role::Negation)
                })
                && !phrase.clone().any(needed)
        })
        .collect()
}

/// Drops outer clauses that have little to do with the other claim: a short premise can entail
/// the rest, but never the whole.
fn focus(side: &Side<'_>, clash: Option<usize>) -> Range<usize> {
    let terms = &side.claim.terms;
    let mut spare = side.shared_weight() * (1.0 - FOCUS_SHARE);
    let mut kept = 0..terms.len();
    let mut can_drop = |clause: Range<usize>, kept: &Range<usize>| {
        let shared = clause.clone().filter(|&at| side.is_shared(at));
        let weight: f32 = shared.map(|at| terms[at].weight()).sum();
        let droppable = kept.len() >= clause.len() + 4
            && weight <= spare
            && !clash.is_some_and(|at| clause.contains(&at));
        spare -= if droppable { weight } else { 0.0 };
        droppable
    };
    let clauses = || terms.chunk_by(|one, next| one.clause == next.clause).map(<[_]>::len);
    for length in clauses().rev() {
        if !can_drop(kept.end - length..kept.end, &kept) {
            break;
        }
        kept.end -= length;
    }
    for length in clauses() {
        if !can_drop(kept.start..kept.start + length, &kept) {
            break;
        }
        kept.start += length;
    }
    kept
}
