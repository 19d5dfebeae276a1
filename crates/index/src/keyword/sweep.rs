//! Finds the best documents in the postings of a query's terms, skipping what cannot matter (MaxScore).
//!
//! Once the weakest terms together cannot reach the floor, their lists are no longer read. They are only searched for
//! the documents that the other terms bring near it.

use super::postings::Lists;
use super::ranking::{FULL, Query, score};
use super::{Keywords, Occurrence};
use crate::best::Best;
use crate::{Doc, DocSet};

/// Scores are summed in this many windows of consecutive documents. After each the floor rises, but each has a cost.
const WINDOWS: usize = 32;
/// The sums of the largest window fit the second-level cache.
const SMALLEST_WINDOW: usize = 512;
const LARGEST_WINDOW: usize = 32_768;
/// Searching a list for one document costs about as much as reading this many postings.
const POSTINGS_PER_SEEK: usize = 8;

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
    /// The number of postings at the start: its own, and those of all stronger terms.
    postings: usize,
    stronger: usize,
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
            Cursor {
                list,
                next,
                weight: term.weight,
                ceiling: query.gain(term.weight, peak, 0),
                postings: list.len() + next.len(),
                stronger: 0,
            }
        });
        let mut cursors: Vec<_> = cursors.collect();
        cursors.sort_unstable_by_key(|cursor| cursor.ceiling);
        let (mut sum, mut stronger) = (0u32, cursors.iter().map(|cursor| cursor.postings).sum());
        for cursor in &mut cursors {
            sum = sum.saturating_add(cursor.ceiling);
            stronger -= cursor.postings;
            (cursor.ceiling, cursor.stronger) = (sum, stronger);
        }
        Self { query, lengths: &keywords.lengths, cursors }
    }

    pub fn postings(&self) -> usize {
        self.cursors.iter().map(|cursor| cursor.postings).sum()
    }

    pub fn run(mut self, scope: &DocSet, best: &mut Best) {
        let (query, lengths) = (self.query, self.lengths);
        let gain = |weight, posting: Occurrence| {
            query.gain(weight, posting.count, lengths[posting.id as usize])
        };
        let window = (lengths.len() / WINDOWS).clamp(SMALLEST_WINDOW, LARGEST_WINDOW);
        let (mut sums, mut slots) = (vec![0u32; window], vec![0u16; window + 1]);
        let mut contenders = Vec::new();
        // Documents come in ascending order, so one that only ties with the floor loses.
        let (mut floor, mut end) = (0, 0);
        while floor < FULL {
            let mut weak = self.cursors.partition_point(|cursor| cursor.ceiling <= floor);
            while weak > 0
                && self.cursors[weak - 1].postings
                    < POSTINGS_PER_SEEK * self.cursors[weak - 1].stronger
            {
                weak -= 1;
            }
            let (weak, strong) = self.cursors.split_at_mut(weak);
            let firsts = strong.iter_mut().filter_map(|cursor| Some(cursor.seek(end)?.id));
            let Some(first) = firsts.min() else { return };
            end = first.saturating_add(window as Doc);
            let mut touched = 0;
            for cursor in strong {
                let weight = cursor.weight;
                cursor.drain(end, |posting| {
                    let slot = (posting.id - first) as usize;
                    // A branch would be unpredictable, so the next slot overwrites one that was listed before.
                    slots[touched] = slot as u16;
                    touched += usize::from(sums[slot] == 0);
                    sums[slot] = sums[slot].saturating_add(gain(weight, posting));
                });
            }
            let bar = floor - weak.last().map_or(0, |cursor| cursor.ceiling);
            contenders.clear();
            for &slot in &slots[..touched] {
                let sum = std::mem::take(&mut sums[usize::from(slot)]);
                if sum > bar {
                    contenders.push((first + Doc::from(slot), sum));
                }
            }
            for cursor in weak.iter_mut().rev() {
                // The stable sort is quick on these few ascending runs.
                contenders.sort_by_key(|&(doc, _)| doc);
                contenders.retain_mut(|(doc, sum)| {
                    let is_in_reach = sum.saturating_add(cursor.ceiling) > floor;
                    if is_in_reach
                        && let Some(posting) = cursor.seek(*doc).filter(|it| it.id == *doc)
                    {
                        *sum = sum.saturating_add(gain(cursor.weight, posting));
                    }
                    is_in_reach
                });
            }
            for &(doc, sum) in &contenders {
                if sum > floor && scope.contains(doc) {
                    best.offer(doc, score(sum));
                }
            }
            floor = best.known_floor().map_or(0, |floor| (floor * FULL as f32) as u32);
        }
    }
}
