//! Where two claims put different things in the same slot.

use std::ops::Range;

use crate::lexicon::Role;
use crate::overlap::Side;
use crate::text::{Kind, Quantity, Term};

/// Above this anchor, unlike things are taken to fill one slot.
const FIRMLY_ANCHORED: f32 = 0.5;
/// Above this anchor, the words on both sides are the same.
const FRAMED: f32 = 0.9;
/// Below this anchor, two ordinary words are just two words.
const LOOSELY_ANCHORED: f32 = 0.3;

/// What kind of thing differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Difference {
    Word,
    Name,
    Opposite,
    Value,
}

/// Two terms of one kind, each absent from the other claim.
#[derive(Debug, Clone)]
pub(crate) struct Clash {
    pub difference: Difference,
    /// The terms on each side: one, or all the words of a name.
    pub terms: [Range<usize>; 2],
    /// How surely both fill the same slot, going by their surroundings: 0 to 1.
    pub anchor: f32,
    /// How alike two quantities are in size, and so how likely to measure one thing: 0 to 1.
    pub nearness: f32,
    /// Both are dates, or parts of dates.
    pub is_time: bool,
    /// Both are numbers that name something, as in "Route 66".
    pub is_label: bool,
    /// On how many sides it lies in the subject.
    pub in_subjects: u8,
    /// Orders clashes by how likely each is to be the point on which the claims differ.
    likelihood: f32,
}

/// The likeliest first. No term is in two of them.
pub(crate) fn clashes(sides: &[Side<'_>; 2]) -> Vec<Clash> {
    let newer_spans = sides[1].spans();
    let mut found = Vec::new();
    for one in sides[0].spans() {
        let rivals =
            newer_spans.iter().filter_map(|other| clash(sides, [one.clone(), other.clone()]));
        found.extend(rivals.max_by(|one, other| one.likelihood.total_cmp(&other.likelihood)));
    }
    found.sort_by(|one, other| other.likelihood.total_cmp(&one.likelihood));
    let mut taken = vec![false; sides[1].claim.terms.len()];
    found.retain(|clash| !std::mem::replace(&mut taken[clash.terms[1].start], true));
    found
}

fn clash(sides: &[Side<'_>; 2], terms: [Range<usize>; 2]) -> Option<Clash> {
    let [one, other] = [0, 1].map(|side| &sides[side].claim.terms[terms[side].start]);
    let anchor = anchor(sides, &terms);
    let difference = difference(one, other, anchor)?;
    let count = |test: &dyn Fn(&Side<'_>, &Range<usize>) -> bool| {
        u8::from(test(&sides[0], &terms[0])) + u8::from(test(&sides[1], &terms[1]))
    };
    let quantities = one.quantity().zip(other.quantity());
    let nearness = quantities.map_or(0.0, |(one, other)| nearness(one, other));
    // The 50 of "Route 50" is no rival for an amount.
    if count(&is_label) == 1 && anchor <= LOOSELY_ANCHORED && nearness < 0.8 {
        return None;
    }

    let in_subjects = count(&|side, span| side.claim.subject.contains(&span.start));
    let prior = match difference {
        Difference::Word => -0.4,
        Difference::Name => 0.45 - 0.3 * f32::from(count(&is_doubtful_name)),
        Difference::Opposite => 0.5,
        Difference::Value => 0.8,
    };
    Some(Clash {
        is_time: quantities.is_some_and(|(one, other)| one.is_time() && other.is_time()),
        is_label: count(&is_label) == 2,
        // What differs in both subjects more likely tells two subjects apart.
        likelihood: prior + anchor + 0.5 * (nearness + nearness.powi(4))
            - if count(&is_label) == 1 { 0.5 } else { 0.0 }
            - if in_subjects == 2 { 0.5 } else { 0.0 },
        difference,
        terms,
        anchor,
        nearness,
        in_subjects,
    })
}

fn difference(one: &Term, other: &Term, anchor: f32) -> Option<Difference> {
    let firm = anchor > FIRMLY_ANCHORED;
    match (one.kind, other.kind) {
        (Kind::Quantity(one), Kind::Quantity(other)) => {
            let bare = one.dimension == "count" || other.dimension == "count";
            (!one.fits(other) && (one.is_comparable(other) || bare && firm))
                .then_some(Difference::Value)
        }
        (Kind::Identifier, Kind::Identifier) => {
            (outline(&one.key) == outline(&other.key) || firm).then_some(Difference::Value)
        }
        _ if one.is_value() && other.is_value() => firm.then_some(Difference::Value),
        _ if one.is_value() || other.is_value() => None,
        _ if one.opposes(other) => Some(Difference::Opposite),
        (Kind::Name, Kind::Name) => Some(Difference::Name),
        _ if one.is_common() || other.is_common() => (anchor > FRAMED).then_some(Difference::Word),
        _ => (anchor > LOOSELY_ANCHORED).then_some(Difference::Word),
    }
}

/// Tells e-mail addresses, paths, host names, other codes and strings of digits apart.
fn outline(identifier: &str) -> (Option<char>, bool) {
    let mark = ['@', '/', '.'].into_iter().find(|&mark| identifier.contains(mark));
    (mark, identifier.contains(char::is_alphabetic))
}

fn anchor([older, newer]: &[Side<'_>; 2], [one, other]: &[Range<usize>; 2]) -> f32 {
    let around =
        |side: &Side<'_>, span: &Range<usize>| side.around[span.start] | side.around[span.end - 1];
    let common = (around(older, one) & around(newer, other)).count_ones();
    let neighbours = older.neighbours(one).into_iter().zip(newer.neighbours(other));
    let touching = neighbours.filter_map(|(one, other)| one.zip(other)).map(|(one, other)| {
        if older.shared[one] & newer.shared[other] != 0 {
            0.4
        } else if older.claim.terms[one].key == newer.claim.terms[other].key {
            // "live in" on both sides says more than "in" alone.
            let before = one.checked_sub(1).zip(other.checked_sub(1));
            if before.is_some_and(|(one, other)| older.shared[one] & newer.shared[other] != 0) {
                0.3
            } else {
                0.15
            }
        } else {
            0.0
        }
    });
    (touching.sum::<f32>() + 0.12 * common.min(4) as f32).min(1.0)
}

fn nearness(one: Quantity, other: Quantity) -> f32 {
    if one.dimension == "year" && other.dimension == "year" {
        return (1.0 / (1.0 + (one.number - other.number).abs() / 20.0)) as f32;
    }
    let sizes = if one.dimension == other.dimension {
        [one.value(), other.value()]
    } else {
        // "38m" beside "37 million".
        [one, other].map(|it| if it.number >= 1e6 { it.number / 1e6 } else { it.number })
    };
    let [one, other] = sizes.map(f64::abs);
    (one.min(other) / one.max(other).clamp(f64::MIN_POSITIVE, f64::MAX)).min(1.0).powi(2) as f32
}

/// A lone capitalised word that opens its sentence may be any word.
fn is_doubtful_name(side: &Side<'_>, span: &Range<usize>) -> bool {
    *span == (0..1) && !side.claim.terms[0].possessive && side.claim.subject != (0..1)
}

fn is_label(side: &Side<'_>, span: &Range<usize>) -> bool {
    let terms = &side.claim.terms;
    let bare = terms[span.start].quantity().is_some_and(|it| it.dimension == "count");
    let before = span.start.checked_sub(1).map(|at| &terms[at]);
    let in_subject = side.claim.subject.contains(&span.start);
    bare && before.is_some_and(|it| {
        (it.kind == Kind::Name || it.kind == Kind::Word && in_subject)
            && !it.possessive
            && it.clause == terms[span.start].clause
    })
}

impl Clash {
    /// Whether both claims can hold in spite of it: "Ann is a member" and "Bo is a member", or
    /// "Ann likes tea" and "Ann likes coffee".
    pub fn is_harmless(&self, sides: &[Side<'_>; 2]) -> bool {
        let changed = sides[1].claim.tells_of_change();
        let owners =
            (0..2).all(|side| sides[side].claim.terms[self.terms[side].end - 1].possessive);
        if owners && self.in_subjects > 0 || self.is_label && self.in_subjects > 0 && !changed {
            return true;
        }
        if self.in_subjects == 2 && !self.is_quantity(sides) {
            return !sides.iter().any(names_a_unique_role);
        }
        // One person goes camping in June, and again in July.
        if self.is_time && !changed && sides.iter().all(|it| it.claim.is_outing()) {
            return true;
        }
        let follows_many = |side: usize| {
            let before = sides[side].claim.terms[..self.terms[side].start].iter().rev().take(3);
            before
                .take_while(|term| term.key != "be")
                .any(|term| term.sense.is_some_and(|it| it.many))
        };
        matches!(self.difference, Difference::Name | Difference::Word)
            && follows_many(0)
            && follows_many(1)
            && !changed
    }

    /// Whether a shared word closely follows it on both sides, as in "42 stations".
    pub fn has_shared_noun(&self, sides: &[Side<'_>; 2]) -> bool {
        sides.iter().zip(&self.terms).all(|(side, span)| {
            let mut next = side.claim.terms.iter().enumerate().skip(span.end).take(2);
            next.any(|(at, term)| term.kind == Kind::Word && side.is_shared(at))
        })
    }

    fn is_quantity(&self, sides: &[Side<'_>; 2]) -> bool {
        sides[0].claim.terms[self.terms[0].start].quantity().is_some()
    }
}

/// Whether the predicate fits one subject only: "is the captain", "wrote the first".
fn names_a_unique_role(side: &Side<'_>) -> bool {
    let predicate = &side.claim.terms[side.claim.subject.end..];
    let opening = &predicate[..predicate.len().min(4)];
    let definite = opening
        .iter()
        .take_while(|term| !term.has_role(Role::Preposition) && !term.has_role(Role::Relation))
        .any(|term| term.key == "the" || term.possessive);
    let many = opening.iter().any(|term| term.sense.is_some_and(|it| it.many && !it.verb));
    let ranked = predicate.iter().any(|term| {
        term.key == "most"
            || term.key.len() > 5 && term.key.ends_with("est")
            || term.quantity().is_some_and(|it| it.dimension == "ordinal" && it.number == 1.0)
    });
    ranked || definite && !many
}
