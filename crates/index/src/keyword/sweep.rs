//! Finds the best documents in the postings of a query's terms, skipping what cannot matter (MaxScore).
//!
//! Once the weakest terms together cannot reach the floor, their lists are no longer read. They are only searched for
//! the documents that the other terms bring near it.

use super::postings::Lists;
use super::ranking::{FULL, Query, score};
use super::{Keywords, Occurrence};
use crate::best::Best;
use crate::{Doc, DocSet, set_bits};

/// Scores are summed for this many consecutive documents at a time, in the first-level cache.
const WINDOW: usize = 4096;

/// Lists are skipped only while they add up to this much of the floor. Nearer to it, nearly every document of the
/// other lists would need a search, which costs more than reading.
const SKIPPED_EIGHTHS: u32 = 5;

pub(super) struct Sweep<'a> {
    query: &'a Query,
    lengths: &'a [u16],
    /// Weakest first.
    cursors: Vec<Cursor<'a>>,
}

/// What is left of one term's postings.
struct Cursor<'a> {
    list: &'a [Occurrence],
    next: &'a [Occurrence],
    weight: f32,
    /// The most that this term and the weaker ones add to a document.
    ceiling: u32,
}

impl Cursor<'_> {
    /// The first posting at or after `doc`.
    #[inline]
    fn seek(&mut self, doc: Doc) -> Option<Occurrence> {
        if self.list.last().is_none_or(|last| last.id < doc) {
            self.list = std::mem::take(&mut self.next);
        }
        let mut reach = 8;
        while self.list.get(reach).is_some_and(|posting| posting.id < doc) {
            (self.list, reach) = (&self.list[reach..], 2 * reach);
        }
        let near = &self.list[..reach.min(self.list.len())];
        self.list = &self.list[near.partition_point(|posting| posting.id < doc)..];
        self.list.first().copied()
    }

    /// Passes over the postings before `end`.
    #[inline]
    fn drain(&mut self, end: Doc, mut each: impl FnMut(Occurrence)) {
        loop {
            let mut list = self.list;
            while let [posting, rest @ ..] = list
                && posting.id < end
            {
                each(*posting);
                list = rest;
            }
            self.list = list;
            if !list.is_empty() || self.next.is_empty() {
                return;
            }
            self.list = std::mem::take(&mut self.next);
        }
    }
}

impl<'a> Sweep<'a> {
    pub fn new(keywords: &'a Keywords, query: &'a Query) -> Self {
        let cursors = query.terms.iter().map(|term| {
            let Lists { lists: [list, next], peak } = keywords.postings_of(term.number);
            Cursor { list, next, weight: term.weight, ceiling: query.gain(term.weight, peak, 0) }
        });
        let mut cursors: Vec<_> = cursors.collect();
        cursors.sort_unstable_by_key(|cursor| cursor.ceiling);
        let mut sum = 0u32;
        for cursor in &mut cursors {
            sum = sum.saturating_add(cursor.ceiling);
            cursor.ceiling = sum;
        }
        Self { query, lengths: &keywords.lengths, cursors }
    }

    pub fn postings(&self) -> usize {
        self.cursors.iter().map(|cursor| cursor.list.len() + cursor.next.len()).sum()
    }

    pub fn run(mut self, scope: &DocSet, best: &mut Best) {
        let (query, lengths) = (self.query, self.lengths);
        let gain = |weight, posting: Occurrence| {
            query.gain(weight, posting.count, lengths[posting.id as usize])
        };
        let (mut sums, mut touched) = ([0u32; WINDOW], [0u64; WINDOW / 64]);
        // Documents come in ascending order, so one that only ties with the floor loses.
        let (mut floor, mut end) = (0, 0);
        while floor < FULL {
            let weak = self
                .cursors
                .partition_point(|cursor| cursor.ceiling <= floor / 8 * SKIPPED_EIGHTHS);
            let (weak, strong) = self.cursors.split_at_mut(weak);
            let firsts = strong.iter_mut().filter_map(|cursor| Some(cursor.seek(end)?.id));
            let Some(first) = firsts.min() else { return };
            end = first.saturating_add(WINDOW as Doc);
            // The words of `touched` that are not zero.
            let mut words = 0u64;
            for cursor in strong {
                let weight = cursor.weight;
                cursor.drain(end, |posting| {
                    let slot = (posting.id - first) as usize % WINDOW;
                    sums[slot] = sums[slot].saturating_add(gain(weight, posting));
                    touched[slot / 64] |= 1 << (slot % 64);
                    words |= 1 << (slot / 64);
                });
            }
            for word in set_bits(words) {
                for slot in set_bits(std::mem::take(&mut touched[word])).map(|bit| 64 * word + bit)
                {
                    let (doc, mut sum) = (first + slot as Doc, std::mem::take(&mut sums[slot]));
                    for cursor in weak.iter_mut().rev() {
                        if sum.saturating_add(cursor.ceiling) <= floor {
                            break;
                        }
                        if let Some(posting) = cursor.seek(doc).filter(|posting| posting.id == doc)
                        {
                            sum = sum.saturating_add(gain(cursor.weight, posting));
                        }
                    }
                    if sum > floor && scope.contains(doc) {
                        best.offer(doc, score(sum));
                    }
                }
            }
            floor = best.known_floor().map_or(0, |floor| (floor * FULL as f32) as u32);
        }
    }
}
