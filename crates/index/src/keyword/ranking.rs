//! BM25 over the statistics of the visible documents.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::sweep::Sweep;
use super::word::Term;
use super::{Keywords, Occurrence, Terms};
use crate::best::Best;
use crate::{Doc, DocSet, Scored};

/// How slowly repeats of a term saturate.
const K1: f32 = 0.6;
/// How much length counts against a document.
const B: f32 = 0.25;
/// Length counts up to this many times the mean, so that a rare word deep in a long text is found.
const LONGEST: f32 = 16.0;
/// What another member of a query term's family is worth, against the term itself.
const RELATIVE_WEIGHT: f32 = 0.5;
/// A query term brings in at most this many of its family, the commonest.
const MOST_RELATIVES: usize = 8;
/// A score of 1. Gains are whole numbers, so that their sum is the same in any order.
pub(super) const FULL: u32 = 1 << 24;
/// Reading one document's terms costs about as much as this many postings.
const POSTINGS_PER_DOCUMENT: u64 = 24;

/// A query against the statistics of the moment.
pub(super) struct Query {
    pub terms: Vec<Weighted>,
    length_factor: f32,
}

pub(super) struct Weighted {
    pub number: u32,
    /// Its idf, as a share of `FULL`, which stands for the idf of the query's own terms.
    pub weight: f32,
}

impl Query {
    /// Never 0, and never more for a greater length or a lower count.
    #[inline]
    pub fn gain(&self, weight: f32, count: u8, length: u16) -> u32 {
        let count = f32::from(count);
        let for_length = (self.length_factor * f32::from(length)).min(K1 * B * LONGEST);
        let gain = weight * ((K1 + 1.0) * count / (count + K1 * (1.0 - B) + for_length));
        (gain as i32).max(1) as u32
    }
}

pub(super) fn score(sum: u32) -> f32 {
    sum.min(FULL) as f32 / FULL as f32
}

impl Keywords {
    fn frequency(&self, number: Option<u32>) -> u32 {
        number.map_or(0, |number| self.frequencies[number as usize])
    }

    fn idf(&self, frequency: u32) -> f32 {
        ((self.visible_count as f32 + 1.0) / (frequency as f32 + 0.5)).ln().max(f32::EPSILON)
    }

    fn hash(&self, number: u32) -> u64 {
        self.vocabulary.entries()[number as usize].hash
    }

    /// The other members of the term's family. Those that no visible document has come last, and so displace none.
    fn relatives(&self, term: &Term) -> SmallVec<[u32; MOST_RELATIVES]> {
        let family =
            self.vocabulary.family(term.family).filter(|&number| self.hash(number) != term.hash);
        let mut relatives: SmallVec<_> = family.collect();
        relatives.sort_unstable_by_key(|&number| {
            (Reverse(self.frequency(Some(number))), self.hash(number))
        });
        relatives.truncate(MOST_RELATIVES);
        relatives
    }

    fn prepare(&self, query: &Terms) -> Query {
        let (mut terms, mut total) = (Vec::new(), 0.0);
        for (term, weight) in query.weighted() {
            let number = self.vocabulary.number(term.hash);
            let frequency = self.frequency(number);
            let own = weight * self.idf(frequency);
            total += own;
            terms.extend(number.map(|number| Weighted { number, weight: own }));
            for number in self.relatives(term) {
                let idf = self.idf(frequency.max(self.frequency(Some(number))));
                terms.push(Weighted { number, weight: RELATIVE_WEIGHT * weight * idf });
            }
        }
        terms.sort_unstable_by_key(|term| (term.number, Reverse(term.weight.to_bits())));
        terms.dedup_by_key(|term| term.number);
        terms.iter_mut().for_each(|term| term.weight *= FULL as f32 / total);
        let mean_length = self.visible_length.max(1) as f32 / self.visible_count.max(1) as f32;
        Query { terms, length_factor: K1 * B / mean_length }
    }

    /// Scores documents one at a time, from their own terms.
    fn scorer<'a>(&'a self, query: &'a Query) -> impl Fn(Doc) -> f32 + 'a {
        let weights: foldhash::HashMap<u32, f32> =
            query.terms.iter().map(|term| (term.number, term.weight)).collect();
        move |doc| {
            let Some(&length) = self.lengths.get(doc as usize) else { return 0.0 };
            let gain =
                |&Occurrence { id, count }| Some(query.gain(*weights.get(&id)?, count, length));
            score(self.contents.items(self.span(doc)).filter_map(gain).fold(0, u32::saturating_add))
        }
    }

    pub fn scores(&self, query: &Terms, docs: &[Doc]) -> Vec<f32> {
        docs.iter().copied().map(self.scorer(&self.prepare(query))).collect()
    }

    pub fn matching(&self, query: &Terms, k: usize, scope: &DocSet) -> Vec<Scored> {
        if k == 0 {
            return Vec::new();
        }
        let query = self.prepare(query);
        let mut best = Best::new(k, false);
        let sweep = Sweep::new(self, &query);
        if scope.len() * POSTINGS_PER_DOCUMENT < sweep.postings() as u64 {
            let scorer = self.scorer(&query);
            let scored = scope.iter().map(|doc| (doc, scorer(doc)));
            scored
                .filter(|&(_, score)| score > 0.0)
                .for_each(|(doc, score)| best.offer(doc, score));
        } else {
            sweep.run(scope, &mut best);
        }
        best.finish()
    }

    pub fn overlap(&self, a: &Terms, b: &Terms) -> f32 {
        let weigh = |terms: &Terms| -> SmallVec<[(u64, f32); 32]> {
            // In a small index, the words that two documents share have almost no idf.
            let idf =
                |term: &Term| 1.0 + self.idf(self.frequency(self.vocabulary.number(term.hash)));
            terms.weighted().map(|(term, weight)| (term.hash, weight * idf(term))).collect()
        };
        let (a, b) = (weigh(a), weigh(b));
        let in_b = |hash| b.binary_search_by_key(&hash, |&(hash, _)| hash).ok().map(|at| b[at].1);
        let shared: f32 = a.iter().filter_map(|&(hash, weight)| Some(weight * in_b(hash)?)).sum();
        let square =
            |terms: &[(u64, f32)]| terms.iter().map(|(_, weight)| weight * weight).sum::<f32>();
        if shared > 0.0 { (shared / (square(&a) * square(&b)).sqrt()).min(1.0) } else { 0.0 }
    }
}
