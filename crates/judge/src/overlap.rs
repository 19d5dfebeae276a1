//! What two claims share.

use std::cmp::Reverse;
use std::ops::Range;

use crate::claim::Claim;
use crate::clash::{Clash, clashes};
use crate::lexicon::Role;
use crate::text::{Kind, Quantity, Term};

/// How many content terms on each side count as a term's surroundings.
const REACH: usize = 3;
/// Clashes are sought between every two unshared terms, so only the most promising take part.
const MOST_SPANS: usize = 24;
/// The bit of a term that the other claim has in another form.
const ALIAS: u64 = 1 << 63;

/// A claim, marked up with what it shares with another.
#[derive(Debug)]
pub(crate) struct Side<'a> {
    pub claim: &'a Claim<'a>,
    /// For each term, a bit that the terms it matches in the other claim have too, or 0.
    pub shared: Vec<u64>,
    /// For each term, the bits of its surroundings.
    pub around: Vec<u64>,
}

#[derive(Debug)]
pub(crate) struct Overlap<'a> {
    /// The older claim, then the newer.
    pub sides: [Side<'a>; 2],
    /// The likeliest first. No term is in two of them.
    pub clashes: Vec<Clash>,
}

impl<'a> Overlap<'a> {
    pub fn new(older: &'a Claim<'a>, newer: &'a Claim<'a>) -> Self {
        let mut shared = [vec![0; older.terms.len()], vec![0; newer.terms.len()]];
        // The 18 of "won 20-18" is not the one of "18 seconds" if its own sentence has "17 seconds".
        let is_match = |one: &Term, other: &Term| {
            one.matches(other)
                && !has_better_rival(older, one, other)
                && !has_better_rival(newer, other, one)
        };
        for (nth, (at, term)) in content(older).enumerate() {
            for (other_at, _) in content(newer).filter(|(_, other)| is_match(term, other)) {
                shared[0][at] = 1 << (nth % 63);
                shared[1][other_at] |= shared[0][at];
            }
        }
        let [in_older, in_newer] = shared;
        let mut sides = [Side::new(older, in_older), Side::new(newer, in_newer)];
        let fuller = [sides[0].fuller_names(&sides[1]), sides[1].fuller_names(&sides[0])];
        for ((side, other), fuller) in sides.iter_mut().zip([newer, older]).zip(fuller) {
            side.match_aliases(other);
            fuller.into_iter().for_each(|at| side.shared[at] = ALIAS);
        }
        Self { clashes: clashes(&sides), sides }
    }

    /// The index of the side that says less.
    pub fn shorter(&self) -> usize {
        usize::from(self.sides[1].claim.weight <= self.sides[0].claim.weight)
    }

    /// The weight of what one side says beyond the other and beyond the main clash.
    pub fn residue(&self, side: usize) -> f32 {
        let in_clash = |at: &usize| self.main_clashes().any(|it| it.terms[side].contains(at));
        self.sides[side]
            .terms(false)
            .filter(|(at, _)| !in_clash(at))
            .map(|(_, term)| term.weight())
            .sum()
    }

    /// The likeliest clash, and if it is in a date, the rest of that date.
    pub fn main_clashes(&self) -> impl Iterator<Item = &Clash> {
        self.clashes.iter().filter(|clash| self.is_main(clash))
    }

    pub fn other_clashes(&self) -> impl Iterator<Item = &Clash> {
        self.clashes.iter().filter(|clash| !self.is_main(clash))
    }

    fn is_main(&self, clash: &Clash) -> bool {
        let first = &self.clashes[0];
        let beside = clash.terms[0].start.abs_diff(first.terms[0].start) <= 3;
        clash.terms == first.terms || first.is_time && clash.is_time && beside
    }

    /// Whether both sides have the very same terms in the same order.
    pub fn is_repetition(&self) -> bool {
        let [older, newer] = self.sides.each_ref().map(|side| &side.claim.terms);
        older.len() == newer.len()
            && older
                .iter()
                .zip(newer)
                .all(|(one, other)| one.key == other.key && one.matches(other))
    }

    /// Whether both sides hedge, bound and qualify alike, and have their shared names and values in
    /// one order.
    pub fn keeps_logic(&self) -> bool {
        let [older, newer] = self.sides.each_ref().map(|side| {
            use Role::{Bound, Condition, Hedge, Modal, Negation, Quantifier, Symbol};
            let terms = side.claim.terms.iter();
            let logical = terms.filter(|it| {
                matches!(
                    it.role(),
                    Some(Bound | Condition | Hedge | Modal | Negation | Quantifier | Symbol)
                )
            });
            let named = side.terms(true).filter(|(_, term)| {
                term.kind != Kind::Word && !term.quantity().is_some_and(Quantity::is_time)
            });
            logical.chain(named.map(|(_, term)| term)).collect::<Vec<_>>()
        });
        older.len() == newer.len() && older.iter().zip(newer).all(|(one, other)| one.matches(other))
    }

    /// Whether one side denies something that the other states.
    pub fn negation_differs(&self) -> bool {
        let [older, newer] = self.sides.each_ref().map(Side::denied);
        older != newer && (older == 0 || newer == 0 || self.residue(0) + self.residue(1) == 0.0)
    }
}

/// Whether `claim` has a quantity in the very unit of `measured`, while its `loose` one has another
/// unit or none.
fn has_better_rival(claim: &Claim<'_>, loose: &Term, measured: &Term) -> bool {
    let Some((loose, measured)) = loose.quantity().zip(measured.quantity()) else { return false };
    let unit = (measured.dimension, measured.unit);
    measured.dimension != "count"
        && (loose.dimension, loose.unit) != unit
        && !loose.equals(measured)
        && claim.units.contains(&unit)
}

fn content<'a>(claim: &'a Claim<'_>) -> impl Iterator<Item = (usize, &'a Term)> {
    claim.terms.iter().enumerate().filter(|(_, term)| term.is_content())
}

impl<'a> Side<'a> {
    fn new(claim: &'a Claim<'a>, shared: Vec<u64>) -> Self {
        let places: Vec<usize> = content(claim).map(|(at, _)| at).collect();
        let mut around = vec![0; shared.len()];
        for (nth, &at) in places.iter().enumerate() {
            let near = &places[nth.saturating_sub(REACH)..places.len().min(nth + REACH + 1)];
            around[at] = near.iter().fold(0, |bits, &near| bits | shared[near]);
        }
        Self { claim, shared, around }
    }

    /// Counts a name as shared when it is the other claim's speaker, or when one of the two spells
    /// out the other's initials.
    fn match_aliases(&mut self, other: &Claim<'_>) {
        for (at, term) in content(self.claim).filter(|(_, term)| term.kind == Kind::Name) {
            let written = &self.claim.text[term.span.clone()];
            let speaks = other.speaker.is_some_and(|it| it.split(' ').any(|name| name == written));
            if speaks && other.has(Role::Speaker) || is_acronym(written, other) {
                self.shared[at] |= ALIAS;
            }
        }
    }

    /// The "Ada" of "Ada Lovelace", where the other claim has a plain "Lovelace".
    fn fuller_names(&self, other: &Self) -> Vec<usize> {
        let bits = |side: &Self, name: &Range<usize>| {
            name.clone().fold(0, |bits, at| bits | side.shared[at])
        };
        let complete = other.names().filter(|name| name.clone().all(|at| other.is_shared(at)));
        let complete = complete.fold(0, |all, name| all | bits(other, &name));
        let fuller = self.names().filter(|name| bits(self, name) & complete != 0);
        fuller.flatten().filter(|&at| !self.is_shared(at)).collect()
    }

    /// Each run of capitalised words.
    fn names(&self) -> impl Iterator<Item = Range<usize>> {
        let mut end = 0;
        self.claim.terms.chunk_by(continues_name).filter_map(move |run| {
            end += run.len();
            (run[0].kind == Kind::Name).then_some(end - run.len()..end)
        })
    }

    pub fn is_shared(&self, at: usize) -> bool {
        self.shared[at] != 0
    }

    /// The content terms that the other claim has too, or that it lacks.
    pub fn terms(&self, shared: bool) -> impl Iterator<Item = (usize, &'a Term)> {
        content(self.claim).filter(move |(at, _)| self.is_shared(*at) == shared)
    }

    pub fn shared_weight(&self) -> f32 {
        self.terms(true).map(|(_, term)| term.weight()).sum()
    }

    /// The bits of the shared terms that a negation governs.
    fn denied(&self) -> u64 {
        let terms = &self.claim.terms;
        let negations = (0..terms.len()).filter(|&at| terms[at].has_role(Role::Negation));
        negations.fold(0, |bits, at| {
            let governed =
                (at..terms.len()).take_while(|&next| terms[next].clause == terms[at].clause);
            let governed = governed.filter(|&next| terms[next].is_content()).take(2);
            governed.fold(bits, |bits, next| bits | self.shared[next])
        })
    }

    /// Each unshared term, with the unshared words of one name taken together.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let terms = &self.claim.terms;
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (at, term) in self.terms(false) {
            match spans.last_mut() {
                Some(span) if span.end == at && continues_name(&terms[at - 1], term) => {
                    span.end += 1
                }
                _ => spans.push(at..at + 1),
            }
        }
        if spans.len() > MOST_SPANS {
            let promise = |at: usize| (terms[at].kind != Kind::Word, self.around[at].count_ones());
            spans.sort_by_key(|span| Reverse(promise(span.start)));
            spans.truncate(MOST_SPANS);
        }
        spans
    }

    /// The terms just before and just after a span, within its clause.
    pub fn neighbours(&self, span: &Range<usize>) -> [Option<usize>; 2] {
        let terms = &self.claim.terms;
        let before = (0..span.start).rev().find(|&at| !terms[at].has_role(Role::Article));
        let after = Some(span.end).filter(|&at| at < terms.len());
        [before, after].map(|at| at.filter(|&at| terms[at].clause == terms[span.start].clause))
    }
}

fn continues_name(last: &Term, next: &Term) -> bool {
    last.kind == Kind::Name
        && next.kind == Kind::Name
        && last.clause == next.clause
        && !last.possessive
}

fn is_acronym(written: &str, other: &Claim<'_>) -> bool {
    if !(2..=6).contains(&written.len()) || !written.bytes().all(|it| it.is_ascii_uppercase()) {
        return false;
    }
    let initials: String = content(other).filter_map(|(_, term)| term.key.chars().next()).collect();
    initials.contains(&written.to_ascii_lowercase())
}
