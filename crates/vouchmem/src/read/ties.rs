//! Answers the policy's questions about pairs of candidates.

use std::cell::OnceCell;

use vouchmem_index::Terms;
use vouchmem_policy::rivals::{Candidate, Ties};
use vouchmem_types::{Relation, SourceNo};

use super::gate::Gate;

/// How many of a query's words are checked for telling two look-alikes apart.
const MOST_WORDS: usize = 32;
/// How many of a candidate's opponents are looked through.
const MOST_OPPONENTS: usize = 64;

pub(super) struct SearchTies<'a> {
    gate: &'a Gate<'a>,
    question: Option<&'a str>,
    names: OnceCell<Vec<Terms>>,
}

impl<'a> SearchTies<'a> {
    pub fn new(gate: &'a Gate<'a>, question: Option<&'a str>) -> Self {
        Self { gate, question, names: OnceCell::new() }
    }

    /// The words of the question that pick out its subject: names and numbers, or all of them
    /// if it is typed without capitals.
    fn names(&self) -> &[Terms] {
        self.names.get_or_init(|| {
            let words: Vec<_> = self.question.unwrap_or_default().split_whitespace().collect();
            let is_name = |word: &&str| {
                word.contains(|character: char| character.is_uppercase() || character.is_numeric())
            };
            let has_capitals = words.iter().any(|word| word.contains(char::is_uppercase));
            words
                .iter()
                .skip(usize::from(has_capitals))
                .copied()
                .filter(|word| !has_capitals || is_name(word))
                .take(MOST_WORDS)
                .map(Terms::of)
                .collect()
        })
    }
}

impl Ties for SearchTies<'_> {
    fn has_question(&self) -> bool {
        self.question.is_some()
    }

    fn similarity(&self, a: &Candidate, b: &Candidate) -> f32 {
        self.gate.similarity(a.record, b.record)
    }

    fn relation(&self, a: &Candidate, b: &Candidate) -> Relation {
        let details = self.gate.state.row(a.record).details();
        let opposes = |a: &Candidate, b: &Candidate| {
            self.gate.opponents(a.record).take(MOST_OPPONENTS).any(|opponent| opponent == b.record)
        };
        if details.allies.is_empty() && details.opponents.is_empty() {
            Relation::Unrelated
        } else if details.allies.binary_search(&b.record).is_ok() {
            Relation::Agrees
        } else if details.opponents.binary_search(&b.record).is_ok()
            || opposes(a, b)
            || opposes(b, a)
        {
            Relation::Contradicts
        } else {
            Relation::Unrelated
        }
    }

    fn is_look_alike(&self, hit: &Candidate, other: &Candidate) -> bool {
        let docs = [hit, other].map(|candidate| self.gate.state.row(candidate.record).doc);
        self.names().iter().any(|name| matches!(self.gate.index.keyword_scores(name, &docs)[..], [in_hit, in_other] if in_hit > 0.0 && in_other == 0.0))
    }

    fn has_reported(&self, reporter: SourceNo, subject: &Candidate) -> bool {
        self.gate
            .state
            .conduct(self.gate.state.row(subject.record).tenant, subject.root)
            .reporters
            .contains(&reporter)
    }
}
