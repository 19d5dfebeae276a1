//! Picks, by their sketches, the rows that are worth an exact score.
//!
//! A row stays while its Hamming distance is within a margin of the `k`th smallest. The margin is in standard
//! deviations of the sketch's own noise, so the list is short where the data is clear and long where it is not.

use super::rows::{Row, Rows, View};
use super::sketch::Sketches;
use crate::Doc;
use crate::disk::Line;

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
    limit: u32,
    kept: Vec<(Row, u32)>,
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
            limit: u32::MAX,
            kept: Vec::new(),
        }
    }

    pub fn consider(&mut self, rows: &Rows, batch: &[Row]) {
        // Written without a branch, which would be unpredictable: a row that fails is overwritten by the next.
        let (first, limit) = (self.kept.len(), self.limit);
        self.kept.resize(first + batch.len(), (0, 0));
        let (room, mut count) = (&mut self.kept[first..], 0);
        self.sketches.compare(&self.query, batch, |row, distance| {
            room[count] = (row, distance);
            count += usize::from(distance <= limit);
        });
        self.kept.truncate(first + count);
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
        self.limit = (kth + self.margin * (kth * (1.0 - kth / bits)).sqrt()) as u32;
    }

    /// Lets rows that are already scored tighten the limit.
    pub fn calibrate(&mut self, rows: &Rows, scored: &[Row]) {
        let kept = self.kept.len();
        self.consider(rows, scored);
        self.kept.truncate(kept);
    }

    /// The rows that are still within the limit.
    pub fn finish(self) -> Vec<Row> {
        self.kept
            .iter()
            .filter(|&&(_, distance)| distance <= self.limit)
            .map(|&(row, _)| row)
            .collect()
    }
}
