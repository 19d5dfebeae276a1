//! Numbers the terms in order of first appearance, and links the members of each family.

use std::sync::OnceLock;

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
    /// Derived when first needed, which a vector search never does.
    lookup: OnceLock<Lookup>,
}

struct Lookup {
    numbers: HashMap<u64, u32>,
    /// The latest term of each family, leaving out the term that is the family's root: most have no other.
    latest: HashMap<u64, u32>,
    /// For each term, the one before it in its family.
    earlier: Vec<u32>,
}

impl Lookup {
    fn of(entries: &[Entry]) -> Self {
        let numbers = HashMap::with_capacity(entries.len());
        let mut lookup = Self { numbers, latest: HashMap::new(), earlier: Vec::new() };
        entries.iter().for_each(|&entry| _ = lookup.push(entry));
        lookup
    }

    fn push(&mut self, Entry { hash, family }: Entry) -> u32 {
        let number = self.earlier.len() as u32;
        self.numbers.insert(hash, number);
        let earlier = if family == hash { None } else { self.latest.insert(family, number) };
        self.earlier.push(earlier.unwrap_or(NONE));
        number
    }
}

impl Vocabulary {
    pub fn from_entries(entries: Vec<Entry>) -> Self {
        Self { entries, lookup: OnceLock::new() }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| Lookup::of(&self.entries))
    }

    pub fn number(&self, hash: u64) -> Option<u32> {
        self.lookup().numbers.get(&hash).copied()
    }

    pub fn intern(&mut self, entry: Entry) -> u32 {
        self.number(entry.hash).unwrap_or_else(|| {
            self.entries.push(entry);
            self.lookup.get_mut().expect("`number` derived it").push(entry)
        })
    }

    /// The members of a family, and the term that is its root.
    pub fn family(&self, family: u64) -> impl Iterator<Item = u32> {
        let Lookup { latest, earlier, .. } = self.lookup();
        let earlier = |&number: &u32| Some(earlier[number as usize]).filter(|&it| it != NONE);
        std::iter::successors(latest.get(&family).copied(), earlier).chain(self.number(family))
    }
}
