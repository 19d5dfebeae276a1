//! Picks, by their sketches, the rows that are worth an exact score.
//!
//! A row stays while its Hamming distance is within a margin of the `k`th smallest. The margin is in standard
//! deviations of the sketch's own noise, so the list is short where the data is clear and long where it is not.

use super::rows::{Row, Rows, View};
use super::sketch::Sketches;
use crate::Doc;
use crate::disk::Line;

/// A distance this many standard deviations under half the bits owes nothing to chance.
const CLEAR_LEAD: f32 = 6.0;

pub(super) struct Shortlist<'a> {
    sketches: &'a Sketches,
    query: Vec<Line>,
    k: usize,
    margin: f32,
    /// For each distance, the documents seen at it.
    histogram: Vec<u32>,
    /// The `k`th smallest distance so far, and the number of documents at or under it.
    kth: usize,
    within_kth: usize,
    last_counted: Option<Doc>,
    limit: u16,
    kept: Vec<(Row, u16)>,
    distances: Vec<u16>,
}

impl<'a> Shortlist<'a> {
    pub fn new(sketches: &'a Sketches, query: View, k: usize, margin: f32) -> Self {
        let bits = query.lines.len() * 64;
        Self {
            sketches,
            query: sketches.of_query(query),
            k,
            margin,
            histogram: vec![0; bits + 1],
            kth: bits,
            within_kth: 0,
            last_counted: None,
            limit: u16::MAX,
            kept: Vec::with_capacity(1024),
            distances: Vec::new(),
        }
    }

    pub fn consider(&mut self, rows: &Rows, batch: &[Row]) {
        self.sketches.compare(&self.query, batch, &mut self.distances);
        let (first, limit) = (self.kept.len(), self.limit);
        for (rows, distances) in batch.chunks(32).zip(self.distances.chunks(32)) {
            // A mask first, since a branch on each row would be unpredictable.
            let mut near = within(distances, limit);
            while near != 0 {
                let at = near.trailing_zeros() as usize;
                self.kept.push((rows[at], distances[at]));
                near &= near - 1;
            }
        }
        for &(row, distance) in &self.kept[first..] {
            if distance as usize <= self.kth
                && self.last_counted.replace(rows.owner(row)) != self.last_counted
            {
                self.histogram[distance as usize] += 1;
                self.within_kth += 1;
            }
        }
        self.tighten();
    }

    fn tighten(&mut self) {
        if self.within_kth < self.k {
            return;
        }
        while self.within_kth - self.histogram[self.kth] as usize >= self.k {
            self.within_kth -= self.histogram[self.kth] as usize;
            self.kth -= 1;
        }
        let (kth, bits) = (self.kth as f32 + 1.0, self.histogram.len() as f32);
        let deviation = (kth * (1.0 - kth / bits)).sqrt();
        // The closer the `k`th is to what chance gives, the more of its lead is luck.
        let lead = (bits / 2.0 - kth) / (bits.sqrt() / 2.0);
        let luck = (1.0 - lead / CLEAR_LEAD).clamp(0.0, 1.0);
        self.limit = (kth + self.margin * (1.0 + luck) * deviation) as u16;
    }

    /// Lets rows that are already scored tighten the limit.
    pub fn calibrate(&mut self, rows: &Rows, scored: &[Row]) {
        let kept = self.kept.len();
        self.consider(rows, scored);
        self.kept.truncate(kept);
    }

    /// The rows that are still within the limit.
    pub fn finish(self) -> Vec<Row> {
        let (mut rows, mut count) = (vec![0; self.kept.len()], 0);
        for (row, distance) in self.kept {
            rows[count] = row;
            count += usize::from(distance <= self.limit);
        }
        rows.truncate(count);
        rows
    }
}

/// A bit for each of up to 32 distances, set if it is at most `limit`.
#[inline]
fn within(distances: &[u16], limit: u16) -> u32 {
    let (eights, rest) = distances.as_chunks::<8>();
    let mut mask =
        rest.iter().rev().fold(0, |mask, &distance| mask << 1 | u32::from(distance <= limit));
    for eight in eights.iter().rev() {
        // The product gathers the low bit of each byte into its top byte.
        let flags = u64::from_le_bytes(eight.map(|distance| u8::from(distance <= limit)));
        mask = mask << 8 | (flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
    }
    mask
}
