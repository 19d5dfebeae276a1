//! One bit a dimension: which side of the data's centre a vector lies on.
//!
//! Measuring from the centre keeps the bits informative when all vectors share a direction. Sketches follow from
//! the rows, so they are not saved.

use fearless_simd::{Level, dispatch};

use super::rows::{Row, Rows, View, spaced};
use crate::disk::Line;

/// Up to this many rows are scanned exactly, and an index has no sketches until it has as many.
pub(super) const EXACT_ROWS: usize = 2048;
/// Narrower rows, in cache lines, cost little more to read than their sketches.
const NARROWEST: usize = 3;
/// The centre is taken afresh each time the rows double, up to this many.
const LAST_CENTRING: Row = 1 << 19;
const CENTRE_SAMPLE: usize = 1024;

/// The mean of some unit vectors.
pub(super) struct Centre(Vec<[f32; 64]>);

impl Centre {
    pub fn of(rows: &Rows, among: std::ops::Range<Row>) -> Self {
        let mut mean = vec![[0.0; 64]; rows.width()];
        let sample = spaced(among, CENTRE_SAMPLE);
        let share = 1.0 / sample.clone().count() as f32;
        for view in sample.map(|row| rows.view(row)) {
            for (sum, &value) in
                mean.as_flattened_mut().iter_mut().zip(bytemuck::cast_slice::<_, i8>(view.lines))
            {
                *sum += f32::from(value) * view.scale * share;
            }
        }
        Self(mean)
    }

    /// The mean of 1 - cosine over pairs of the vectors.
    pub fn mean_distance(&self) -> f32 {
        1.0 - self.0.as_flattened().iter().map(|value| value * value).sum::<f32>()
    }

    /// Appends a sketch. Bit `i` of its byte `j` stands for value `j` of the `i`th of eight lines.
    pub fn sketch(&self, view: View, sketches: &mut Vec<Line>) {
        dispatch!(Level::new(), _ => self.sketch_inline(view, sketches));
    }

    #[inline(always)]
    fn sketch_inline(&self, view: View, sketches: &mut Vec<Line>) {
        for (lines, centres) in view.lines.chunks(8).zip(self.0.chunks(8)) {
            let mut bits = [0; 64];
            for (place, (line, centre)) in lines.iter().zip(centres).enumerate() {
                for at in 0..64 {
                    bits[at] |= if f32::from(line.0[at]) * view.scale > centre[at] {
                        1 << place
                    } else {
                        0
                    };
                }
            }
            sketches.push(Line(bits));
        }
    }
}

pub(super) struct Sketches {
    centre: Centre,
    /// The number of rows that the centre was taken from.
    centred_at: Row,
    lines: Vec<Line>,
    len: Row,
}

impl Sketches {
    /// Brings `sketches` up to date. The result depends on the rows alone, not on when this was called.
    pub fn update(sketches: &mut Option<Self>, rows: &Rows) {
        if (rows.len() as usize) < EXACT_ROWS || rows.width() < NARROWEST {
            return;
        }
        let centred_at = LAST_CENTRING.min(1 << rows.len().ilog2());
        sketches.take_if(|sketches| sketches.centred_at != centred_at);
        let sketches = sketches.get_or_insert_with(|| {
            let lines = Vec::with_capacity(
                rows.len().next_power_of_two() as usize * rows.width().div_ceil(8),
            );
            Self { centre: Centre::of(rows, 0..centred_at), centred_at, lines, len: 0 }
        });
        (sketches.len..rows.len())
            .for_each(|row| sketches.centre.sketch(rows.view(row), &mut sketches.lines));
        sketches.len = rows.len();
    }

    pub fn of_query(&self, query: View) -> Vec<Line> {
        let mut sketch = Vec::new();
        self.centre.sketch(query, &mut sketch);
        sketch
    }

    /// Sets `distances` to the number of bits in which each row differs from `query`.
    pub fn compare(&self, query: &[Line], rows: &[Row], distances: &mut Vec<u16>) {
        distances.resize(rows.len().next_multiple_of(4), 0);
        dispatch!(Level::new(), _ => match query {
            // A known width lets the compiler keep the query in registers.
            [line] => self.compare_inline(&[*line], rows, distances),
            _ => self.compare_inline(query, rows, distances),
        });
        distances.truncate(rows.len());
    }

    #[inline(always)]
    fn compare_inline(&self, query: &[Line], rows: &[Row], distances: &mut [u16]) {
        let (fours, rest) = rows.as_chunks();
        let distances = distances.as_chunks_mut().0;
        for (four, distances) in fours.iter().zip(&mut *distances) {
            *distances = self.compare_four(query, four);
        }
        if !rest.is_empty() {
            distances[fours.len()] =
                self.compare_four(query, &std::array::from_fn(|at| rest[at % rest.len()]));
        }
    }

    /// The four counts share each 64-bit lane, so that one sum across the lanes serves them all.
    #[inline(always)]
    fn compare_four(&self, query: &[Line], rows: &[Row; 4]) -> [u16; 4] {
        let mut counts = [0u64; 8];
        for (place, &row) in rows.iter().enumerate() {
            for (&a, &b) in
                query.iter().zip(&self.lines[row as usize * query.len()..][..query.len()])
            {
                let (a, b): ([u64; 8], [u64; 8]) = (bytemuck::cast(a), bytemuck::cast(b));
                for word in 0..8 {
                    counts[word] += u64::from((a[word] ^ b[word]).count_ones()) << (16 * place);
                }
            }
        }
        let sum: u64 = counts.iter().sum();
        [sum as u16, (sum >> 16) as u16, (sum >> 32) as u16, (sum >> 48) as u16]
    }
}
