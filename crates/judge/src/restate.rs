//! Whether a new version of a text keeps its claim. Whatever is in doubt counts as a change.

use crate::lexicon::Role;
use crate::text::{Kind, Term, fold, is_english, sentences, terms};

/// Each reworded sentence costs two model calls.
const MOST_REWORDED_SENTENCES: usize = 2;
/// More new words than this make a new sentence, not a rewording.
const MOST_REPLACED_WORDS: usize = 3;

/// How a new version differs from an old one.
#[derive(Debug, PartialEq)]
pub(crate) enum Edit {
    /// In nothing that bears on meaning.
    Cosmetic,
    /// In the choice or order of ordinary words, within these (old, new) sentences. Only a model can
    /// tell whether the meaning moved.
    Reworded(Vec<[String; 2]>),
    Changed,
}

pub(crate) fn edit(older: &str, newer: &str) -> Edit {
    if older.split_whitespace().eq(newer.split_whitespace()) {
        return Edit::Cosmetic;
    }
    // Folding would hide a name respelt with a look-alike, or an accent that makes another word.
    if !unusual_words(older).eq(unusual_words(newer)) {
        return Edit::Changed;
    }
    let (older, newer) = (fold(older), fold(newer));
    let (older, newer) = (sentences(&older), sentences(&newer));
    if older.len() != newer.len() {
        return Edit::Changed;
    }
    let mut reworded = Vec::new();
    for (older, newer) in older.into_iter().zip(newer).filter(|(older, newer)| older != newer) {
        let versions = [older, newer].map(Version::new);
        if !keeps_particulars(&versions) {
            return Edit::Changed;
        }
        let [old_words, new_words] = versions.each_ref().map(Version::wording);
        if old_words != new_words {
            let doubtful = !versions.iter().all(|it| is_english(&it.terms))
                || swaps_roles(&old_words, &new_words)
                || !only_replaces_words(&versions);
            if doubtful || reworded.len() == MOST_REWORDED_SENTENCES {
                return Edit::Changed;
            }
            reworded.push([older.to_owned(), newer.to_owned()]);
        }
    }
    if reworded.is_empty() { Edit::Cosmetic } else { Edit::Reworded(reworded) }
}

fn unusual_words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|mark: char| {
        mark.is_whitespace() || mark.is_ascii_punctuation() || "‘’“”–—…°€£¥".contains(mark)
    });
    words.filter(|word| !word.is_ascii())
}

struct Version<'a> {
    text: &'a str,
    terms: Vec<Term>,
}

impl<'a> Version<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, terms: terms(text) }
    }

    fn select(&self, wanted: impl Fn(&Term) -> bool) -> Vec<&Term> {
        self.terms.iter().filter(|term| wanted(term)).collect()
    }

    fn written(&self, term: &Term) -> &str {
        &self.text[term.span.clone()]
    }

    /// A capital that opens a sentence marks a name only before a verb or in a possessive.
    fn names(&self) -> impl Iterator<Item = &Term> {
        let before_verb = self.terms.get(1).is_some_and(|next| {
            let role = matches!(next.role(), Some(Role::Auxiliary | Role::Past | Role::Modal));
            role || next.past || next.sense.is_some() && self.written(next).ends_with('s')
        });
        let names = self.terms.iter().filter(|term| term.kind == Kind::Name);
        names.filter(move |name| name.span.start > 0 || name.possessive || before_verb)
    }

    /// Its words in order, each with its tense, but for articles and the like.
    fn wording(&self) -> Vec<(&str, bool)> {
        // With nothing to govern, "on" is the opposite of "off".
        let stands_alone = |at: usize| {
            let governs = |next: &Term| {
                next.clause == self.terms[at].clause && !next.has_role(Role::Preposition)
            };
            self.terms[at].has_role(Role::Preposition)
                && !self.terms.get(at + 1).is_some_and(governs)
        };
        let kept = self
            .terms
            .iter()
            .enumerate()
            .filter(|&(at, term)| !is_slight(term) || stands_alone(at));
        kept.map(|(_, term)| (if term.is_value() { "" } else { term.key.as_str() }, term.past))
            .collect()
    }

    /// Leaves out a plain word that only introduces a value, as in "account number 4071".
    fn words_missing_from(&self, other: &Version<'_>) -> Vec<&Term> {
        let missing = self.terms.iter().enumerate().filter(|&(at, term)| {
            let counts = term.is_content() && !term.is_value()
                || term.has_role(Role::Filler) && !is_slight(term);
            let introduces = term.is_common() && self.terms.get(at + 1).is_some_and(Term::is_value);
            counts
                && !introduces
                && !other.terms.iter().any(|it| it.key == term.key || it.matches(term))
        });
        missing.map(|(_, term)| term).collect()
    }

    /// The words that set a rule's force and reach, in order.
    fn logic(&self) -> Vec<&str> {
        use Role::{Bound, Condition, Hedge, Modal, Moment, Negation, Past, Quantifier, Symbol};
        let negated = self.terms.iter().any(|term| term.has_role(Negation));
        let logical =
            self.terms.iter().filter_map(|term| match (term.role()?, term.key.as_str()) {
                // "Must not", "may not" and "do not" all forbid, and "no other" is "not any other".
                (Modal, "must" | "may") | (Quantifier, "all") if negated => None,
                (
                    Negation | Modal | Hedge | Quantifier | Condition | Bound | Moment | Past
                    | Symbol,
                    key,
                ) => Some(key),
                (_, key @ ("or" | "and" | "but" | "before" | "after" | "outside" | "off")) => {
                    Some(key)
                }
                _ => None,
            });
        logical.collect()
    }
}

/// Numbers, identifiers, names and logic must survive exactly, and in their order.
fn keeps_particulars([older, newer]: &[Version<'_>; 2]) -> bool {
    let same_value = |one: &&Term, other: &&Term| match one.quantity().zip(other.quantity()) {
        Some((one, other)) => one.equals(other),
        None => older.written(one) == newer.written(other),
    };
    let [old_values, new_values] = [older, newer].map(|it| it.select(Term::is_value));
    let keeps_names = |one: &Version<'_>, other: &Version<'_>| {
        let mut rest = other.terms.iter();
        one.names().all(|name| {
            rest.any(|term| other.written(term).eq_ignore_ascii_case(one.written(name)))
        })
    };
    let people = |version: &'_ Version<'_>| {
        let people = version.select(|it| it.has_role(Role::Speaker) || it.has_role(Role::Listener));
        let mut people: Vec<String> = people.into_iter().map(|it| it.key.clone()).collect();
        people.dedup();
        people
    };
    old_values.len() == new_values.len()
        && old_values.iter().zip(&new_values).all(|(one, other)| same_value(one, other))
        && keeps_names(older, newer)
        && keeps_names(newer, older)
        && older.logic() == newer.logic()
        && people(older) == people(newer)
        && older.text.ends_with('?') == newer.text.ends_with('?')
}

/// Whether two words have changed places around a third: "A pays B" and "B pays A".
fn swaps_roles(older: &[(&str, bool)], newer: &[(&str, bool)]) -> bool {
    let moved: Vec<usize> =
        (0..older.len().min(newer.len())).filter(|&at| older[at] != newer[at]).collect();
    moved.iter().any(|&one| {
        moved.iter().any(|&other| {
            other > one + 1 && older[one] == newer[other] && older[other] == newer[one]
        })
    })
}

fn is_slight(term: &Term) -> bool {
    match term.role() {
        Some(Role::Article | Role::Auxiliary) => true,
        Some(Role::Filler) => term.key == "please",
        Some(Role::Preposition) => ["of", "in", "on", "at", "per"].contains(&term.key.as_str()),
        _ => false,
    }
}

/// Whether each word that came has one that went. A word added or dropped outright narrows or
/// widens the claim, and models overlook that.
fn only_replaces_words([older, newer]: &[Version<'_>; 2]) -> bool {
    let (dropped, added) = (older.words_missing_from(newer), newer.words_missing_from(older));
    let opposed = dropped.iter().any(|one| added.iter().any(|other| one.opposes(other)));
    !opposed
        && dropped.is_empty() == added.is_empty()
        && dropped.len().max(added.len()) <= MOST_REPLACED_WORDS
        && {
            let weighty = |terms: &[&Term]| terms.iter().filter(|term| !term.is_common()).count();
            weighty(&added) <= dropped.len() && weighty(&dropped) <= added.len()
        }
}
