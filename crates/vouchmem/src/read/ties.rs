//! Answers the policy's questions about pairs of candidates.

use std::cell::OnceCell;

use foldhash::HashSet;
use unicode_segmentation::UnicodeSegmentation;
use vouchmem_index::Terms;
use vouchmem_policy::rivals::{Candidate, Shortfall, Ties};
use vouchmem_types::{Relation, SourceNo};

use super::gate::Gate;

/// How many of a query's words are checked for telling two look-alikes apart.
const MOST_WORDS: usize = 32;
/// How many of a candidate's opponents are looked through.
const MOST_OPPONENTS: usize = 64;
/// Two texts share their wording from this share of their words, at this ratio of their lengths.
const SHARED_WORDING: f32 = 0.33;
const SHARED_LENGTH: f32 = 0.82;
const SENTENCE_BYTES: usize = 4096;

pub(super) struct SearchTies<'a> {
    gate: &'a Gate<'a>,
    question: Option<&'a str>,
    words: OnceCell<Vec<(Terms, Shortfall)>>,
}

impl<'a> SearchTies<'a> {
    pub fn new(gate: &'a Gate<'a>, question: Option<&'a str>) -> Self {
        Self { gate, question, words: OnceCell::new() }
    }

    /// The words of the question, each with what it means for a record to lack it.
    fn words(&self) -> &[(Terms, Shortfall)] {
        self.words.get_or_init(|| {
            let question = self.question.unwrap_or_default();
            let words = question.split_whitespace().take(MOST_WORDS).enumerate();
            let is_name = |place, word: &str| {
                word.contains(char::is_numeric) || (place > 0 && word.contains(char::is_uppercase))
            };
            words
                .map(|(place, word)| {
                    (
                        Terms::of(word),
                        if is_name(place, word) { Shortfall::Name } else { Shortfall::Word },
                    )
                })
                .filter(|(word, _)| !word.has_only_stop_words())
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

    #[inline]
    fn relation(&self, a: &Candidate, b: &Candidate) -> Relation {
        if !(a.is_linked && b.is_linked) {
            return Relation::Unrelated;
        }
        let details = self.gate.state.row(a.record).details();
        let opposes = |a: &Candidate, b: &Candidate| {
            self.gate.opponents(a.record).take(MOST_OPPONENTS).any(|opponent| opponent == b.record)
        };
        if details.allies.binary_search(&b.record).is_ok() {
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

    fn shortfall(&self, hit: &Candidate, other: &Candidate) -> Shortfall {
        let docs = [hit, other].map(|candidate| self.gate.state.row(candidate.record).doc);
        let is_lacked = |word: &Terms| matches!(self.gate.index.keyword_scores(word, &docs)[..], [in_hit, in_other] if in_hit > 0.0 && in_other == 0.0);
        self.words()
            .iter()
            .filter(|(word, _)| is_lacked(word))
            .map(|&(_, shortfall)| shortfall)
            .max()
            .unwrap_or(Shortfall::None)
    }

    fn share_wording(&self, a: &Candidate, b: &Candidate) -> bool {
        let [a, b] = [a, b]
            .map(|candidate| self.gate.text(candidate.record).unwrap_or_default().to_lowercase());
        if a.len().max(b.len()) > SENTENCE_BYTES {
            return false;
        }
        let [words_a, words_b] = [&a, &b].map(|text| text.unicode_words().collect::<HashSet<_>>());
        let shared = words_a.intersection(&words_b).count();
        shared as f32 >= SHARED_WORDING * (words_a.len() + words_b.len() - shared) as f32
            && a.len().min(b.len()) as f32 >= SHARED_LENGTH * a.len().max(b.len()) as f32
    }

    fn reported_factor(&self, reporter: SourceNo, subject: &Candidate) -> f32 {
        let reports = &self.gate.state.row(subject.record).details().reports;
        reports.iter().find(|&&(root, _)| root == reporter).map_or(1.0, |&(_, factor)| factor)
    }

    fn has_reported(&self, reporter: SourceNo, subject: &Candidate) -> bool {
        self.gate
            .state
            .conduct(self.gate.state.row(subject.record).tenant, subject.root)
            .reporters
            .contains(&reporter)
    }
}
