//! A counting sort.

/// Values sorted into numbered buckets, each in the order given.
pub(super) struct Buckets {
    values: Vec<u32>,
    ends: Vec<usize>,
}

impl Buckets {
    /// From pairs of bucket and value.
    pub fn new(count: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) -> Self {
        let mut ends = vec![0; count];
        pairs.clone().for_each(|(bucket, _)| ends[bucket as usize] += 1);
        let mut total = 0;
        ends.iter_mut().for_each(|end| total += std::mem::replace(end, total));
        let mut values = vec![0; total];
        pairs.for_each(|(bucket, value)| {
            values[ends[bucket as usize]] = value;
            ends[bucket as usize] += 1;
        });
        Self { values, ends }
    }

    pub fn get(&self, bucket: usize) -> &[u32] {
        &self.values[bucket.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[bucket]]
    }
}
