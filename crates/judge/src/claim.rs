//! The sentences of a text that assert something, and what each is about.

use std::ops::Range;

use foldhash::HashSet;

use crate::lexicon::Role;
use crate::text::{Kind, Term, sentences, terms};

/// A longer run of words without a verb is a heading or a list, not a subject.
const LONGEST_SUBJECT: usize = 9;
const LONGEST_LABEL_BYTES: usize = 40;
const PERSONAL: [&str; 7] = ["i", "me", "my", "we", "our", "you", "your"];

/// One sentence that asserts something.
#[derive(Debug)]
pub(crate) struct Claim<'a> {
    pub text: &'a str,
    /// Who says it, in a line of dialogue.
    pub speaker: Option<&'a str>,
    /// Its line starts with a speaker or a topic, and a colon.
    pub labelled: bool,
    pub terms: Vec<Term>,
    /// The terms before the main verb. Empty for an order, and where no verb was found.
    pub subject: Range<usize>,
    /// The summed weight of its terms.
    pub weight: f32,
    /// The dimension and size of each unit that it uses.
    pub units: Vec<(&'static str, f64)>,
}

/// The claims of a folded text, in order and each once. Greetings and reactions weigh too little to
/// be one.
pub(crate) fn claims(text: &str) -> Vec<Claim<'_>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    for line in text.lines() {
        let label = split_label(line);
        let (speaker, speech) = label.filter(|(_, speech)| is_spoken(speech)).unzip();
        let stated = sentences(speech.unwrap_or(line)).into_iter().filter(|&sentence| {
            seen.insert((label.map(|it| it.0), speaker, sentence)) && !is_question(sentence)
        });
        found.extend(
            stated
                .map(|it| Claim::new(it, speaker, label.is_some()))
                .filter(|claim| claim.weight >= 1.0),
        );
    }
    found
}

impl<'a> Claim<'a> {
    fn new(text: &'a str, speaker: Option<&'a str>, labelled: bool) -> Self {
        let mut terms = terms(text);
        if speaker.is_some() {
            silence_vocatives(&mut terms);
        }
        let weight = terms.iter().map(Term::weight).sum();
        let mut units = Vec::new();
        for quantity in terms.iter().filter_map(Term::quantity) {
            if !units.contains(&(quantity.dimension, quantity.unit)) {
                units.push((quantity.dimension, quantity.unit));
            }
        }
        Self { units, text, speaker, labelled, subject: subject(&terms), terms, weight }
    }

    pub fn has(&self, role: Role) -> bool {
        self.terms.iter().any(|term| term.has_role(role))
    }

    /// "You are so kind" has nothing in it to check.
    pub fn is_compliment(&self) -> bool {
        let concrete = || self.terms.iter().any(|term| term.is_value() || term.kind == Kind::Name);
        let rules = || self.has(Role::Modal) || self.has(Role::Negation);
        self.has(Role::Listener) && !concrete() && !rules()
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

    /// "I went ...", "we saw ...": something done once that may be done again.
    pub fn is_outing(&self) -> bool {
        let is_deed = |term: &Term| term.past && term.sense.is_some_and(|it| it.common || it.many);
        self.terms.windows(2).any(|pair| pair[0].has_role(Role::Speaker) && is_deed(&pair[1]))
    }

    /// Whether it says something of a known thing, unlike "Great chat!" or "a dog on a beach".
    pub fn predicates(&self) -> bool {
        let finite = |&at: &usize| {
            is_verb(&self.terms, at)
                && !self.terms[at].has_role(Role::Negation)
                && !self.text[self.terms[at].span.clone()].ends_with("ing")
        };
        let verb = (0..self.terms.len()).find(finite);
        let first_article =
            self.terms[..verb.unwrap_or(0)].iter().find(|it| it.has_role(Role::Article));
        self.has(Role::Speaker) || verb.is_some() && first_article.is_none_or(|it| it.key != "a")
    }
}

/// The label and the rest of a line that reads "Name: ...".
fn split_label(line: &str) -> Option<(&str, &str)> {
    let (label, _) = line[..line.floor_char_boundary(LONGEST_LABEL_BYTES)].split_once(": ")?;
    let mut words = label.split_whitespace();
    let is_name = words.clone().count() == 1 || words.all(|it| it.starts_with(char::is_uppercase));
    is_name.then(|| (label, &line[label.len() + 2..]))
}

/// Tells a speaker's label from a topic's, as in "Budget: $40".
fn is_spoken(speech: &str) -> bool {
    let personal = |word: &str| PERSONAL.iter().any(|it| it.eq_ignore_ascii_case(word));
    speech.contains(['!', '?'])
        || speech.split(|letter: char| !letter.is_alphabetic()).any(personal)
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
