//! Keeps the best `k` of a stream of scored documents.

use std::cmp::Reverse;

use crate::Doc;

/// A document and how well it matches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    /// The document.
    pub doc: Doc,
    /// Higher is better.
    pub score: f32,
}

/// A score and an id in one integer, which is greater for a higher score, then for a lower id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank(u64);

impl Rank {
    pub const LOWEST: Self = Self(0);

    #[inline]
    pub fn new(score: f32, id: u32) -> Self {
        let bits = score.to_bits();
        let ordered = bits ^ (((bits as i32 >> 31) as u32) | 1 << 31);
        Self(u64::from(ordered) << 32 | u64::from(!id))
    }

    #[inline]
    pub fn id(self) -> u32 {
        !(self.0 as u32)
    }

    #[inline]
    pub fn score(self) -> f32 {
        let ordered = (self.0 >> 32) as u32;
        f32::from_bits(ordered ^ (((!ordered as i32 >> 31) as u32) | 1 << 31))
    }
}

pub(crate) struct Best {
    k: usize,
    /// Whether a document may be offered more than once.
    repeats: bool,
    ranks: Vec<Rank>,
    floor: Rank,
    /// The length of `ranks` after the last trim.
    trimmed: usize,
}

impl Best {
    /// `k` is at least 1.
    pub fn new(k: usize, repeats: bool) -> Self {
        Self { k, repeats, ranks: Vec::with_capacity(128), floor: Rank::LOWEST, trimmed: 0 }
    }

    pub fn k(&self) -> usize {
        self.k
    }

    /// False if offering the document would change nothing.
    #[inline]
    pub fn admits(&self, doc: Doc, score: f32) -> bool {
        Rank::new(score, doc) > self.floor
    }

    #[inline]
    pub fn offer(&mut self, doc: Doc, score: f32) {
        if self.admits(doc, score) {
            self.ranks.push(Rank::new(score, doc));
            if self.ranks.len() / 2 > self.k.max(32) {
                self.trim();
            }
        }
    }

    /// The score to beat, once there are `k` documents.
    pub fn floor(&mut self) -> Option<f32> {
        self.trim();
        (self.ranks.len() == self.k).then(|| self.floor.score())
    }

    /// A score that `k` documents reach. It lags behind [`floor`](Self::floor), and costs little to ask for often.
    pub fn known_floor(&mut self) -> Option<f32> {
        if self.ranks.len() - self.trimmed > self.k / 2 {
            self.trim();
        }
        (self.floor > Rank::LOWEST).then(|| self.floor.score())
    }

    /// The best documents so far, in no order.
    pub fn docs(&mut self) -> impl Iterator<Item = Doc> {
        self.trim();
        self.ranks.iter().map(|rank| rank.id())
    }

    /// Best first, ties by lower document.
    pub fn finish(mut self) -> Vec<Scored> {
        self.trim();
        self.ranks.sort_unstable_by_key(|&rank| Reverse(rank));
        self.ranks.iter().map(|rank| Scored { doc: rank.id(), score: rank.score() }).collect()
    }

    fn trim(&mut self) {
        if self.ranks.len() == self.trimmed {
            return;
        }
        if self.repeats {
            self.ranks.sort_unstable_by_key(|&rank| (rank.id(), Reverse(rank)));
            self.ranks.dedup_by_key(|rank| rank.id());
        }
        if self.ranks.len() >= self.k {
            self.floor =
                *self.ranks.select_nth_unstable_by_key(self.k - 1, |&rank| Reverse(rank)).1;
            self.ranks.truncate(self.k);
        }
        self.trimmed = self.ranks.len();
    }
}
