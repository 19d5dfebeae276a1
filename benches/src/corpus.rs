//! The records and queries: the real rows, and past their end, rows derived from them.

use std::{array, path::Path};

use anyhow::Result;
use vouchmem::{Memory, Query};

use crate::rows::{self, QUERIES, Vector, fields};

/// A prime, so that stepping by it visits rows all over a corpus.
pub const STRIDE: usize = 7919;
/// Puts a derived row at cosine 0.8 from its parent, and 0.64 from the parent's other children.
const PARTNER_SHARE: f32 = 0.75;

/// Texts, each with its unit vector.
pub struct Corpus {
    pub texts: Vec<String>,
    pub vectors: Vec<Vector>,
}

impl Corpus {
    /// Holds the real rows among the first `size`.
    pub fn records(data: &Path, size: usize) -> Result<Self> {
        rows::read(&data.join("base"), size).map(|(texts, vectors)| Self { texts, vectors })
    }

    /// None of these is among the records, so they also serve as new memories.
    pub fn queries(data: &Path) -> Result<Self> {
        rows::read(&data.join("query"), QUERIES).map(|(texts, vectors)| Self { texts, vectors })
    }

    /// The two real rows that a later row is made of. Each of a parent's children has another partner.
    fn parents(&self, row: usize) -> [usize; 2] {
        let real = self.texts.len();
        [row % real, (row + 1 + row / real * STRIDE % (real - 1)) % real]
    }

    pub fn text(&self, row: usize) -> String {
        self.texts.get(row).cloned().unwrap_or_else(|| {
            let words = |row: usize| self.texts[row % self.texts.len()].split(' ');
            let half = |parent| words(parent).take(words(parent).count().div_ceil(2));
            // Two partners can start alike, so a word for the generation keeps siblings distinct.
            let generation = words(row / self.texts.len()).take(1);
            let halves = self.parents(row).into_iter().flat_map(half);
            halves.chain(generation).collect::<Vec<_>>().join(" ")
        })
    }

    pub fn vector(&self, row: usize) -> Vector {
        self.vectors.get(row).copied().unwrap_or_else(|| {
            let [parent, partner] = self.parents(row).map(|row| &self.vectors[row]);
            blend(parent, partner, PARTNER_SHARE)
        })
    }

    pub fn memory(&self, row: usize) -> Memory {
        let memory = Memory::new(self.text(row)).vector(self.vector(row));
        fields(row).into_iter().fold(memory, |memory, (name, value)| memory.meta(name, value))
    }

    /// As `memory`, with a key on one row in ten.
    pub fn record(&self, row: usize) -> Memory {
        key(row).into_iter().fold(self.memory(row), Memory::key)
    }

    pub fn near(&self, row: usize) -> Query {
        Query::near(self.vector(row))
    }

    pub fn hybrid(&self, row: usize) -> Query {
        Query::new(self.text(row)).vector(self.vector(row))
    }
}

pub fn key(row: usize) -> Option<String> {
    row.is_multiple_of(10).then(|| format!("notes/{}/{row}", row / 10 % 10))
}

/// `count` of the queries, glosses and example sentences alike.
pub fn query_rows(count: usize) -> Vec<usize> {
    (0..count).map(|number| number * QUERIES / count).collect()
}

/// The unit vector of `base`, pushed by `share` towards `other`.
pub fn blend(base: &Vector, other: &Vector, share: f32) -> Vector {
    let mut sum = array::from_fn(|axis| base[axis] + share * other[axis]);
    normalise(&mut sum);
    sum
}

pub fn normalise(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
}

/// Sums in lanes, which the compiler can vectorise. The size must be a multiple of 32.
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut lanes = [0.0; 32];
    for (left, right) in left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0) {
        lanes = array::from_fn(|lane| lanes[lane] + left[lane] * right[lane]);
    }
    lanes.iter().sum()
}
