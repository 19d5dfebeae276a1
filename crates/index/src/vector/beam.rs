//! The nodes that a walk is working on, best first.

use super::rows::Row;
use crate::best::Rank;

#[derive(Clone, Copy)]
struct Place {
    rank: Rank,
    /// Nodes out of scope only lead the way.
    in_scope: bool,
    /// Whether it counts towards the width.
    counts: bool,
    expanded: bool,
}

pub(super) struct Beam {
    width: usize,
    places: Vec<Place>,
    counted: usize,
    /// Every place before this one is expanded.
    cursor: usize,
    floor: Rank,
}

impl Beam {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            places: Vec::with_capacity(2 * width),
            counted: 0,
            cursor: 0,
            floor: Rank::LOWEST,
        }
    }

    /// What a node must beat to get a place.
    #[inline]
    pub fn floor(&self) -> Rank {
        self.floor
    }

    /// The floor's score, or less than any while the beam has room.
    #[inline]
    pub fn floor_score(&self) -> f32 {
        if self.counted < self.width { f32::MIN } else { self.floor.score() }
    }

    /// Whether every node is expanded.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.cursor >= self.places.len()
    }

    /// Takes a node that is above the floor.
    #[inline]
    pub fn insert(&mut self, rank: Rank, in_scope: bool, counts: bool) {
        let at = self.places.partition_point(|place| place.rank > rank);
        self.places.insert(at, Place { rank, in_scope, counts, expanded: false });
        self.cursor = self.cursor.min(at);
        self.counted += usize::from(counts);
        if self.counted >= self.width {
            while let Some(last) =
                self.places.pop_if(|last| !last.counts || self.counted > self.width)
            {
                self.counted -= usize::from(last.counts);
            }
            self.floor = self.places.last().map_or(self.floor, |last| last.rank);
        }
    }

    /// The best node that is not yet expanded.
    #[inline]
    pub fn expand(&mut self) -> Option<Row> {
        while let Some(place) = self.places.get_mut(self.cursor) {
            self.cursor += 1;
            if !std::mem::replace(&mut place.expanded, true) {
                return Some(place.rank.id());
            }
        }
        None
    }

    /// The nodes in scope, if they fill the beam.
    pub fn finish(self) -> Option<Vec<Rank>> {
        let in_scope = self.places.iter().filter(|place| place.in_scope);
        (self.counted >= self.width).then(|| in_scope.map(|place| place.rank).collect())
    }
}
