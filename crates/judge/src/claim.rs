//! The sentences of a text that assert something, and what each is about.

use std::ops::Range;

use crate::lexicon::Role;
use crate::text::{Kind, Term, sentences, terms};

/// A longer run of words without a verb is a heading or a list, not a subject.
const LONGEST_SUBJECT: usize = 9;
const LONGEST_SPEAKER_BYTES: usize = 40;

/// One sentence that asserts something.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    pub text: &'a str,
    /// Who says it, in a line of dialogue.
    pub speaker: Option<&'a str>,
    pub terms: Vec<Term>,
    /// The terms before the main verb. Empty for an order, and where no verb was found.
    pub subject: Range<usize>,
    /// The summed weight of its terms.
    pub weight: f32,
}

/// The claims of a folded text, in order.
pub(crate) fn claims(text: &str) -> Vec<Claim<'_>> {
    let mut found = Vec::new();
    for line in text.lines() {
        let (speaker, speech) = split_speaker(line);
        let stated = sentences(speech).into_iter().filter(|sentence| !is_question(sentence));
        found.extend(stated.map(|it| Claim::new(it, speaker)).filter(Claim::is_checkable));
    }
    found
}

impl<'a> Claim<'a> {
    fn new(text: &'a str, speaker: Option<&'a str>) -> Self {
        let mut terms = terms(text);
        if speaker.is_some() {
            silence_vocatives(&mut terms);
        }
        let weight = terms.iter().map(Term::weight).sum();
        Self { text, speaker, subject: subject(&terms), terms, weight }
    }

    pub fn has(&self, role: Role) -> bool {
        self.terms.iter().any(|term| term.has_role(role))
    }

    /// Greetings, reactions and compliments have nothing in them to check.
    fn is_checkable(&self) -> bool {
        let concrete = || self.terms.iter().any(|term| term.is_value() || term.kind == Kind::Name);
        let rules = || self.has(Role::Modal) || self.has(Role::Negation);
        let compliment =
            self.speaker.is_some() && self.has(Role::Listener) && !concrete() && !rules();
        self.weight >= 1.0 && !compliment
    }

    /// The "yesterday" or "last week" that dates it by when it was said.
    pub fn moment(&self) -> Option<&str> {
        self.terms.iter().find(|term| term.has_role(Role::Moment)).map(|term| term.key.as_str())
    }

    pub fn is_past(&self) -> bool {
        self.terms.iter().any(|term| term.past)
    }

    /// Where some of its terms stand in its text.
    pub fn span(&self, terms: &Range<usize>) -> Range<usize> {
        self.terms[terms.start].span.start..self.terms[terms.end - 1].span.end
    }

    pub fn tells_of_change(&self) -> bool {
        self.has(Role::Change)
            || self.terms.iter().any(|term| term.sense.is_some_and(|it| it.change))
    }

    /// Whether what it says holds for its speaker alone.
    pub fn is_personal(&self) -> bool {
        self.has(Role::Speaker) || self.has(Role::Listener)
    }

    pub fn is_english(&self) -> bool {
        let is_foreign = |term: &&Term| {
            term.has_role(Role::Foreign) || !term.has_role(Role::Symbol) && !term.key.is_ascii()
        };
        let foreign = self.terms.iter().filter(is_foreign).count();
        let english = self.terms.iter().filter(|term| !term.is_content() || term.sense.is_some());
        foreign <= english.filter(|term| !is_foreign(term)).count() / 2
    }
}

/// Splits "Name: I ..." in two. "Budget: $40" has a topic, not a speaker, and stays whole.
fn split_speaker(line: &str) -> (Option<&str>, &str) {
    let head = &line[..line.floor_char_boundary(LONGEST_SPEAKER_BYTES)];
    let Some((label, _)) = head.split_once(": ") else { return (None, line) };
    let speech = &line[label.len() + 2..];
    let mut words = label.split_whitespace();
    let is_name = words.clone().count() == 1 || words.all(|it| it.starts_with(char::is_uppercase));
    let spoken = speech.contains(['!', '?'])
        || speech.split(|letter: char| !letter.is_alphabetic()).any(|word| {
            ["i", "me", "my", "we", "our", "you", "your"]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(word))
        });
    if is_name && spoken { (Some(label), speech) } else { (None, line) }
}

/// A statement with a question mark after it is still a statement, and so is "Did you know ...?".
fn is_question(sentence: &str) -> bool {
    if !sentence.ends_with('?') || sentence.to_lowercase().contains("you know") {
        return false;
    }
    let terms = terms(sentence);
    let asks = |term: &Term| term.has_role(Role::Interrogative) || term.key == "that";
    let inverts = |term: &Term| {
        use Role::{Auxiliary, Condition, Hedge, Modal, Past, Quantifier};
        matches!(term.role(), Some(Auxiliary | Past | Modal | Hedge | Condition | Quantifier))
    };
    terms.iter().any(asks)
        || terms.first().is_some_and(inverts)
        || !terms.iter().any(Term::is_value)
}

/// In "Thanks, Ana!" the name is whom the speaker addresses, not what is spoken of.
fn silence_vocatives(terms: &mut [Term]) {
    for at in 0..terms.len() {
        let clause = terms[at].clause;
        let opens =
            at == 0 || terms[at - 1].clause < clause || terms[at - 1].has_role(Role::Filler);
        let closes = terms.get(at + 1).is_none_or(|next| next.clause > clause);
        if terms[at].kind == Kind::Name && opens && closes {
            terms[at].kind = Kind::Grammar(Role::Filler);
        }
    }
}

fn subject(terms: &[Term]) -> Range<usize> {
    use Role::{Change, Condition, Filler, Moment, Preposition, Relation};
    let scene_setting = terms.first().is_some_and(|first| {
        matches!(first.role(), Some(Preposition | Relation | Condition | Moment | Change | Filler))
    });
    let after_scene = terms.iter().position(|term| term.clause > 0).filter(|_| scene_setting);
    let start = after_scene.unwrap_or(0);
    let end = terms.len().min(start + LONGEST_SUBJECT + 1);
    let ends_subject =
        |&at: &usize| is_verb(terms, at) || at > start && terms[at].clause > terms[start].clause;
    start..(start..end).find(ends_subject).unwrap_or(start)
}

fn is_verb(terms: &[Term], at: usize) -> bool {
    use Role::{Article, Auxiliary, Hedge, Modal, Negation, Past, Preposition, Relation};
    let term = &terms[at];
    if matches!(term.role(), Some(Auxiliary | Past | Modal | Hedge | Negation)) {
        return true;
    }
    let modified = at > 0 && {
        let before = &terms[at - 1];
        before.possessive || matches!(before.role(), Some(Article | Preposition | Relation))
    };
    // In "the budget report is", the word before the auxiliary is a noun.
    let before_verb =
        terms.get(at + 1).is_some_and(|it| matches!(it.role(), Some(Auxiliary | Past | Modal)));
    let verbal = term.past || term.sense.is_some_and(|sense| sense.verb);
    term.kind == Kind::Word && verbal && !modified && !before_verb
}
