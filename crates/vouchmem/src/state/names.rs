//! A table that finds an item by its number or by its name.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use vouchmem_types::Sequence;

/// Stands for a name that is erased or lost.
pub(super) const NAMELESS: &str = "[erased]";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Names<T>(IndexMap<String, (Origin, T), foldhash::fast::RandomState>);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Origin {
    /// The entry that the name is attached to.
    Entry(Sequence),
    Erased,
    Lost,
}

/// No real name holds a control character.
fn placeholder(number: usize) -> String {
    format!("\0{number}")
}

impl<T: Default> Names<T> {
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.0.get_index_of(name).filter(|_| !name.starts_with('\0')).map(|number| number as u32)
    }

    pub fn name(&self, number: u32) -> &str {
        let name = self.0.get_index(number as usize).map(|(name, _)| name.as_str());
        name.filter(|name| !name.starts_with('\0')).unwrap_or(NAMELESS)
    }

    /// The entry that holds an item's name, unless the name is erased.
    pub fn entry(&self, number: u32) -> Option<Sequence> {
        match self.0.get_index(number as usize)? {
            (_, (Origin::Entry(sequence), _)) => Some(*sequence),
            _ => None,
        }
    }

    pub fn is_named(&self, number: u32) -> bool {
        self.entry(number).is_some()
    }

    pub fn erased(&self) -> impl Iterator<Item = u32> {
        (0..).zip(self.0.values()).filter(|(_, item)| item.0 == Origin::Erased).map(|(n, _)| n)
    }

    /// Adds the item with this number, after nameless defaults where damage has left a gap.
    pub fn push(&mut self, number: u32, sequence: Sequence, name: Option<String>, item: T) {
        while self.len() < number {
            self.0.insert(placeholder(self.0.len()), (Origin::Lost, T::default()));
        }
        let name = name.filter(|name| !name.starts_with('\0') && !self.0.contains_key(name));
        let name = name.unwrap_or_else(|| placeholder(self.0.len()));
        self.0.insert(name, (Origin::Entry(sequence), item));
    }

    pub fn erase(&mut self, number: u32) {
        let number = number as usize;
        _ = self.0.replace_index(number, placeholder(number));
        self.0[number].0 = Origin::Erased;
    }
}

impl<T> Index<u32> for Names<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.0[number as usize].1
    }
}

impl<T> IndexMut<u32> for Names<T> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.0[number as usize].1
    }
}
