//! One writer's namespace: the operations on it, and a plain model of their effect.
//!
//! A lane has one writer, so at any moment the store must hold exactly the lane as it was before or
//! after the operation under way. That rules out a lost write, a hole and half an operation at once.

use std::collections::BTreeMap;

use rand::prelude::*;
use serde::{Deserialize, Serialize};
use vouchmem::{
    Erasure, Filter, Listing, Memory, RecordId, RecordState, Result, Review, Session, Store,
};
use vouchmem_reliability::note;

pub const TENANT: &str = "work";
/// Precedes an item's number in its text and in its metadata, for a scan of the files to find.
pub const MARK: &str = "zqmark";
pub const MARK_DIGITS: usize = 9;
pub const ITEMS_PER_LANE: u32 = 10_000_000;
const SHELVES: u8 = 3;
const KEY: &str = "fact";

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Operation {
    Put {
        shelf: u8,
        count: u32,
    },
    /// A new version of the shelf's key.
    Overwrite {
        shelf: u8,
    },
    /// An untrusted write to that key, which is held.
    Challenge {
        shelf: u8,
    },
    RejectHeld,
    Delete {
        item: u32,
    },
    EraseRecord {
        item: u32,
    },
    EraseShelf {
        shelf: u8,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// The namespace within the lane.
    pub shelf: u8,
    pub has_key: bool,
    pub state: RecordState,
}

pub type Items = BTreeMap<u32, Item>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lane {
    pub number: u32,
    pub next_item: u32,
    pub items: Items,
}

pub fn mark(item: u32) -> String {
    format!("{MARK}{item:0MARK_DIGITS$}")
}

pub fn text(item: u32) -> String {
    format!("{} {}", note(item as usize), mark(item))
}

fn memory(item: u32) -> Memory {
    Memory::new(text(item)).meta("item", item).meta("mark", mark(item))
}

impl Lane {
    pub fn new(number: u32) -> Self {
        Self { number, next_item: number * ITEMS_PER_LANE, items: Items::new() }
    }

    pub fn any(&self, random: &mut StdRng, has_key: bool) -> Option<(u32, Item)> {
        let fits = |item: &Item| item.state == RecordState::Live && item.has_key == has_key;
        self.items.iter().map(|(&n, &item)| (n, item)).filter(|(_, item)| fits(item)).choose(random)
    }

    pub fn choose_write(&self, random: &mut StdRng) -> Operation {
        let shelf = random.random_range(0..SHELVES);
        let put = Operation::Put { shelf, count: [1, 1, 1, 3, 9][random.random_range(0..5)] };
        match random.random_range(0..10) {
            0..2 => Some(Operation::Overwrite { shelf }),
            2 => {
                self.any(random, true).map(|(_, Item { shelf, .. })| Operation::Challenge { shelf })
            }
            3 => Some(Operation::RejectHeld),
            4..6 => self.any(random, false).map(|(item, _)| Operation::Delete { item }),
            _ => None,
        }
        .unwrap_or(put)
    }

    pub fn choose_erasure(&self, random: &mut StdRng) -> Option<Operation> {
        let (item, Item { shelf, .. }) = self.any(random, false)?;
        [Operation::EraseRecord { item }, Operation::EraseShelf { shelf }]
            .into_iter()
            .choose(random)
    }

    pub fn apply(&mut self, operation: Operation) {
        use RecordState::{Deleted, Live, Quarantined, Rejected, Replaced};
        match operation {
            Operation::Put { shelf, count } => {
                (0..count).for_each(|_| self.add(shelf, false, Live))
            }
            Operation::Overwrite { shelf } => {
                let value = Item { shelf, has_key: true, state: Live };
                self.change(Replaced, |_, item| item == value);
                self.add(shelf, true, Live);
            }
            Operation::Challenge { shelf } => self.add(shelf, true, Quarantined),
            Operation::RejectHeld => self.change(Rejected, |_, item| item.state == Quarantined),
            Operation::Delete { item } => self.change(Deleted, |number, _| number == item),
            Operation::EraseRecord { item } => drop(self.items.remove(&item)),
            Operation::EraseShelf { shelf } => self.items.retain(|_, item| item.shelf != shelf),
        }
    }

    fn add(&mut self, shelf: u8, has_key: bool, state: RecordState) {
        self.items.insert(self.next_item, Item { shelf, has_key, state });
        self.next_item += 1;
    }

    fn change(&mut self, state: RecordState, is_meant: impl Fn(u32, Item) -> bool) {
        for (_, item) in self.items.iter_mut().filter(|(number, item)| is_meant(**number, **item)) {
            item.state = state;
        }
    }

    pub fn perform(&self, store: &Store, operation: Operation) -> Result<()> {
        let shelved = |shelf| format!("{}/{shelf}", self.namespace());
        let session = |source, shelf| store.session(source)?.within(&shelved(shelf));
        let keyed = || memory(self.next_item).key(KEY);
        match operation {
            Operation::Put { shelf, count } => {
                let memories = (self.next_item..self.next_item + count).map(memory);
                session("user", shelf)?.put_batch(memories).map(drop)
            }
            Operation::Overwrite { shelf } => session("user", shelf)?.put(keyed()).map(drop),
            Operation::Challenge { shelf } => session("outside", shelf)?.put(keyed()).map(drop),
            Operation::RejectHeld => {
                store.reject(store.held_ids(Review::new().namespace(self.namespace()))?)
            }
            Operation::Delete { item } => {
                self.session(store)?.delete(self.id(store, item)?).map(drop)
            }
            Operation::EraseRecord { item } => {
                store.erase(Erasure::record(self.id(store, item)?)).map(drop)
            }
            Operation::EraseShelf { shelf } => {
                store.erase(Erasure::namespace(shelved(shelf))).map(drop)
            }
        }
    }

    fn namespace(&self) -> String {
        format!("{TENANT}/{}", self.number)
    }

    pub fn session(&self, store: &Store) -> Result<Session> {
        store.session("user")?.within(&self.namespace())
    }

    fn id(&self, store: &Store, item: u32) -> Result<RecordId> {
        let listing = Listing::new().filter(Filter::field("item").equals(i64::from(item)));
        Ok(self.session(store)?.list(listing)?.items.first().expect("a live item is listed").id)
    }
}
