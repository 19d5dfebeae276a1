//! Contents that have been checked against their entries, kept in memory.
//!
//! A search reads ten at a time, and its time goes on cache misses. A ring with a directly mapped
//! table takes two misses a content, and lets those of all ten overlap.

use std::hint::black_box;

use vouchmem_types::{Digest, Sequence};

const RING_BYTES: usize = if cfg!(test) { 1 << 12 } else { 32 << 20 };
const SLOTS: usize = RING_BYTES / 128;
const LARGEST_VALUE: usize = RING_BYTES / 16;
/// A value follows its commitment and its length.
const HEADER_BYTES: usize = 32 + 4;

pub(crate) struct Checked {
    /// Where each value starts, counting every byte ever written.
    starts: Vec<u64>,
    ring: Vec<u8>,
    end: u64,
}

impl Default for Checked {
    /// Zeroed pages cost nothing until they are written. The first lap is skipped, so 0 is stale.
    fn default() -> Self {
        Self { starts: vec![0; SLOTS], ring: vec![0; RING_BYTES], end: 2 * RING_BYTES as u64 }
    }
}

impl Checked {
    /// The ring from the start of the value in this entry's slot, unless that has been overwritten.
    fn slot(&self, sequence: Sequence) -> Option<&[u8]> {
        let start = self.starts[sequence as usize % SLOTS];
        (self.end - start <= RING_BYTES as u64).then(|| &self.ring[start as usize % RING_BYTES..])
    }

    pub fn get(&self, sequence: Sequence, commitment: Digest) -> Option<&[u8]> {
        let (length, rest) =
            self.slot(sequence)?.strip_prefix(&commitment.0)?.split_first_chunk()?;
        rest.get(..u32::from_le_bytes(*length) as usize)
    }

    pub fn warm(&self, sequences: impl Iterator<Item = Sequence> + Clone) {
        sequences.clone().for_each(|sequence| _ = black_box(self.slot(sequence).is_some()));
        for bytes in sequences.filter_map(|sequence| self.slot(sequence)) {
            black_box([0, 64, 128].map(|line| bytes.get(line).copied()));
        }
    }

    pub fn insert(&mut self, sequence: Sequence, commitment: Digest, value: &[u8]) {
        if value.len() > LARGEST_VALUE {
            return;
        }
        if self.end as usize % RING_BYTES + HEADER_BYTES + value.len() > RING_BYTES {
            self.end = self.end.next_multiple_of(RING_BYTES as u64);
        }
        self.starts[sequence as usize % SLOTS] = self.end;
        for part in [&commitment.0, &(value.len() as u32).to_le_bytes()[..], value] {
            self.ring[self.end as usize % RING_BYTES..][..part.len()].copy_from_slice(part);
            self.end += part.len() as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec;

    #[test]
    fn a_value_comes_back_whole_or_not_at_all() {
        let value = |n: u64| vec![n as u8; (n * 37 % 250) as usize];
        let commitment = |n: u64| codec::hash(&n.to_le_bytes());
        let mut checked = Checked::default();
        for newest in 0..500 {
            checked.insert(newest, commitment(newest), &value(newest));
            for n in 0..=newest {
                match checked.get(n, commitment(n)) {
                    Some(found) => assert_eq!(found, value(n)),
                    None => assert!(n + 10 < newest),
                }
            }
        }
        assert_eq!(checked.get(499, commitment(498)), None);
    }
}
