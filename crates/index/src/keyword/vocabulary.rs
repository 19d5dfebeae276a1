//! Numbers the terms in order of first appearance, and links the members of each family.

use bytemuck::{Pod, Zeroable};
use foldhash::{HashMap, HashMapExt};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Entry {
    pub hash: u64,
    pub family: u64,
}

#[derive(Default)]
pub(super) struct Vocabulary {
    entries: Vec<Entry>,
    numbers: HashMap<u64, u32>,
    /// The latest term of each family, leaving out the term that is the family's root: most have no other.
    latest: HashMap<u64, u32>,
    /// For each term, the one before it in its family.
    earlier: Vec<u32>,
}

impl Vocabulary {
    pub fn from_entries(entries: &[Entry]) -> Self {
        let mut vocabulary =
            Self { numbers: HashMap::with_capacity(entries.len()), ..Self::default() };
        vocabulary.entries.reserve(entries.len());
        for &entry in entries {
            vocabulary.intern(entry);
        }
        vocabulary
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn number(&self, hash: u64) -> Option<u32> {
        self.numbers.get(&hash).copied()
    }

    pub fn intern(&mut self, entry: Entry) -> u32 {
        *self.numbers.entry(entry.hash).or_insert_with(|| {
            let number = self.entries.len() as u32;
            let earlier = if entry.family == entry.hash {
                None
            } else {
                self.latest.insert(entry.family, number)
            };
            self.earlier.push(earlier.unwrap_or(NONE));
            self.entries.push(entry);
            number
        })
    }

    /// The members of a family, and the term that is its root.
    pub fn family(&self, family: u64) -> impl Iterator<Item = u32> {
        let earlier =
            |&number: &u32| Some(self.earlier[number as usize]).filter(|&earlier| earlier != NONE);
        std::iter::successors(self.latest.get(&family).copied(), earlier).chain(self.number(family))
    }
}
