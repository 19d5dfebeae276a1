//! The typed terms of a sentence.

use std::ops::Range;

use super::quantity::{Quantity, quantity};
use super::token::{Shape, Token, tokens};
use crate::lexicon::{self, Role, Sense};

const ROMAN_NUMERALS: [&str; 15] = [
    "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV", "XV", "XVI",
];
/// The ends of a range that share a multiplier differ by no more than this factor.
const WIDEST_RANGE: f64 = 20.0;
const NEGATING_PREFIXES: [&str; 7] = ["un", "non", "dis", "in", "im", "il", "ir"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Word,
    Name,
    /// An address, a path, a code or a version: it is right or wrong as a whole.
    Identifier,
    Quantity(Quantity),
    Grammar(Role),
}

#[derive(Debug, Clone)]
pub(crate) struct Term {
    pub kind: Kind,
    /// The same for all forms and listed synonyms of a word.
    pub key: String,
    /// Where it stands in its sentence, in bytes.
    pub span: Range<usize>,
    pub sense: Option<&'static Sense>,
    /// Counts the commas, colons, dashes and brackets before it.
    pub clause: usize,
    /// Looks like a verb in the past tense.
    pub past: bool,
    pub possessive: bool,
}

impl Term {
    pub fn role(&self) -> Option<Role> {
        if let Kind::Grammar(role) = self.kind { Some(role) } else { None }
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.role() == Some(role)
    }

    pub fn quantity(&self) -> Option<Quantity> {
        if let Kind::Quantity(quantity) = self.kind { Some(quantity) } else { None }
    }

    /// A quantity or an identifier.
    pub fn is_value(&self) -> bool {
        matches!(self.kind, Kind::Quantity(_) | Kind::Identifier)
    }

    pub fn is_common(&self) -> bool {
        self.kind == Kind::Word && self.sense.is_some_and(|sense| sense.common)
    }

    pub fn is_content(&self) -> bool {
        self.role().is_none()
    }

    /// How much it tells two sentences' topics apart.
    pub fn weight(&self) -> f32 {
        match self.kind {
            Kind::Grammar(_) => 0.0,
            _ if self.is_common() => 0.3,
            _ => 1.0,
        }
    }

    /// Whether both could stand for one thing.
    pub fn matches(&self, other: &Self) -> bool {
        match (self.kind, other.kind) {
            (Kind::Quantity(mine), Kind::Quantity(theirs)) => mine.fits(theirs),
            // Most words differ, and this shows it soonest.
            _ if self.key.as_bytes().first() != other.key.as_bytes().first() => false,
            (Kind::Word | Kind::Name, Kind::Word | Kind::Name) => {
                self.key == other.key || is_derived(&self.key, &other.key) && !self.opposes(other)
            }
            _ => self.key == other.key && self.is_content() == other.is_content(),
        }
    }

    /// Whether they are antonyms, or two of a kind that exclude each other, such as colours.
    pub fn opposes(&self, other: &Self) -> bool {
        let negates = |long: &str, short: &str| {
            short.len() > 2
                && long.strip_suffix(short).is_some_and(|it| NEGATING_PREFIXES.contains(&it))
        };
        self.sense.zip(other.sense).is_some_and(|(mine, theirs)| mine.excludes(theirs))
            || negates(&self.key, &other.key)
            || negates(&other.key, &self.key)
    }
}

/// Catches what the stemmer leaves apart: "Austria" and "Austrian", "tackle" and "tackler".
fn is_derived(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    short.len() >= 5 && long.len() <= short.len() + 3 && long.starts_with(short)
}

pub(crate) fn terms(sentence: &str) -> Vec<Term> {
    let tokens = tokens(sentence);
    let mut found: Vec<Term> = Vec::with_capacity(tokens.len());
    let (mut at, mut clause) = (0, 0);
    while let Some(token) = tokens.get(at) {
        let mut term = Term {
            kind: Kind::Word,
            key: String::new(),
            span: token.span.clone(),
            sense: None,
            clause,
            past: false,
            possessive: false,
        };
        let mut length = 1;
        if let Some((mut amount, taken)) = quantity(&tokens, at) {
            amount.rounded |= found.last().is_some_and(|last| last.has_role(Role::Bound));
            length = taken;
            term.span.end = tokens[at + length - 1].span.end;
            let mut scales =
                tokens[at + 1..at + length].iter().filter_map(|it| it.size_in("scale"));
            let dashed = sentence[..token.span.start].ends_with('-');
            share_unit(&mut found, amount, scales.next_back().unwrap_or(1.0), dashed);
            found.push(term.measuring(amount));
        } else if let Some(date) = iso_date(token) {
            found.extend(date.map(|part| term.clone().measuring(part)));
        } else if token.shape == Shape::Clitic {
            match found.last_mut() {
                Some(owner) if owner.is_content() => owner.possessive = true,
                _ => found.push(term.playing(Role::Auxiliary, "be")),
            }
        } else if token.shape == Shape::Word {
            let opens = found.last().is_none_or(|last| {
                sentence[last.span.end.min(token.span.start)..token.span.start].contains(':')
            });
            found.push(word(term, &tokens[at..], &sentence[token.span.clone()], opens));
        } else if token.shape != Shape::Sign {
            found.push(Term { kind: Kind::Identifier, key: token.lower.clone(), ..term });
        } else if ",;:()[]-—、".contains(&token.lower) {
            clause += 1;
        } else if token.is("&") {
            found.push(term.playing(Role::Conjunction, "and"));
        } else if !".!?\"'`。".contains(&token.lower) {
            found.push(term.playing(Role::Symbol, &token.lower));
        }
        at += length;
    }
    found
}

impl Term {
    fn measuring(self, amount: Quantity) -> Self {
        Self { kind: Kind::Quantity(amount), key: amount.number.to_string(), ..self }
    }

    fn playing(self, role: Role, key: &str) -> Self {
        Self { kind: Kind::Grammar(role), key: key.to_owned(), past: role == Role::Past, ..self }
    }
}

/// In "5 to 7 kg", the 5 is in kilograms too, and in "30-50 thousand" the 30 is thousands. `scale`
/// is the multiplier written in `end`.
fn share_unit(earlier: &mut [Term], end: Quantity, scale: f64, dashed: bool) {
    let start = match earlier {
        [.., start, link] if ["to", "and", "or"].contains(&link.key.as_str()) => start,
        [.., start] if dashed && scale > 1.0 => start,
        _ => return,
    };
    if let Some(amount) = start.quantity()
        && (amount.dimension == "count" || amount.dimension == end.dimension && scale > 1.0)
        && !end.is_time()
        && amount.number < end.number
    {
        // Not "from 2 to 900 million", where the start is more likely meant as it stands.
        let scaled = amount.number * scale;
        if (end.number / WIDEST_RANGE..end.number).contains(&scaled) {
            *start = start.clone().measuring(Quantity { number: scaled, ..end });
        } else if amount.dimension == "count" {
            start.kind = Kind::Quantity(Quantity { number: amount.number, ..end });
        }
    }
}

fn iso_date(token: &Token) -> Option<[Quantity; 3]> {
    let mut parts = (token.shape == Shape::Digits).then(|| token.lower.split('-'))?;
    let mut part = |dimension| Some(Quantity::new(dimension, parts.next()?.parse().ok()?));
    Some([part("year")?, part("month")?, part("day")?])
}

/// Types the word that starts `tokens`. Where it `opens` a sentence, its capital proves little.
fn word(term: Term, tokens: &[Token], written: &str, opens: bool) -> Term {
    let (token, next) = (&tokens[0], tokens.get(1));
    let capital = written.starts_with(char::is_uppercase);
    let before_digits = next.is_some_and(|next| next.shape == Shape::Digits);
    if token.is("may") && (capital && !opens || before_digits) {
        return term.measuring(Quantity::new("month", 5.0));
    }
    if let Some(index) = ROMAN_NUMERALS.iter().position(|numeral| *numeral == written) {
        return term.measuring(Quantity::new("ordinal", index as f64 + 2.0));
    }
    if token.is("no") && next.is_some_and(|next| next.is(",") || next.is(".")) {
        return term.playing(Role::Filler, "nope");
    }
    if let Some((role, key)) = token.spelling.grammar {
        // "US", "Will", "Plan A", but not "do NOT".
        let is_name =
            capital && !opens && !token.is("i") && !token.is("the") && role != Role::Negation;
        if !is_name {
            return term.playing(role, key);
        }
    }
    let undone = token.lower.strip_prefix("un").and_then(|done| lexicon::spelling(done).past_of);
    let (key, sense) = match undone {
        Some(verb) => (format!("un{}", lexicon::sense(verb).0), None),
        None => lexicon::sense(token.spelling.past_of.unwrap_or(&token.lower)),
    };
    let past =
        token.spelling.past_of.is_some() || token.lower.len() > 4 && token.lower.ends_with("ed");
    let ordinary =
        past || sense.is_some() || token.lower.ends_with("ing") || token.lower.ends_with("ly");
    let is_name = capital && !(opens && ordinary);
    let kind = if is_name { Kind::Name } else { Kind::Word };
    Term { kind, key, sense, past: past && !is_name, ..term }
}

/// Terse notes have no telltale words, so text is English unless there are signs that it is not.
pub(crate) fn is_english(terms: &[Term]) -> bool {
    let is_foreign = |term: &&Term| {
        term.has_role(Role::Foreign) || !term.has_role(Role::Symbol) && !term.key.is_ascii()
    };
    let foreign = terms.iter().filter(is_foreign).count();
    let english = terms.iter().filter(|term| !term.is_content() || term.sense.is_some());
    foreign <= english.filter(|term| !is_foreign(term)).count() / 2
}
