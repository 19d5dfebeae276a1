//! A table that finds an item by its number or by its name.

use std::ops::{Index, IndexMut};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Names<T>(IndexMap<String, T, foldhash::fast::RandomState>);

impl<T: Default> Names<T> {
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn number(&self, name: &str) -> Option<u32> {
        self.0.get_index_of(name).map(|number| number as u32)
    }

    /// Empty for an item whose name is lost.
    pub fn name(&self, number: u32) -> &str {
        self.0
            .get_index(number as usize)
            .map(|(name, _)| name.as_str())
            .filter(|name| !name.starts_with('\0'))
            .unwrap_or_default()
    }

    /// Adds items up to `number`, as nameless defaults, where damage to the log has left a gap.
    pub fn fill_to(&mut self, number: u32) {
        while self.len() < number {
            self.push(None, T::default());
        }
    }

    pub fn push(&mut self, name: Option<String>, item: T) {
        // No real name holds a control character.
        let name = name.filter(|name| !name.starts_with('\0') && !self.0.contains_key(name));
        self.0.insert(name.unwrap_or_else(|| format!("\0{}", self.0.len())), item);
    }
}

impl<T> Index<u32> for Names<T> {
    type Output = T;

    fn index(&self, number: u32) -> &T {
        &self.0[number as usize]
    }
}

impl<T> IndexMut<u32> for Names<T> {
    fn index_mut(&mut self, number: u32) -> &mut T {
        &mut self.0[number as usize]
    }
}
