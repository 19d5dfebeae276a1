//! What a store was asked to do, and what it acknowledged.

use std::{collections::BTreeMap, ops::RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{Lane, Operation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Activity {
    Open,
    Write,
    /// Building a graph and saving its segment.
    Build,
    /// `repair`, which ends with a snapshot.
    Snapshot,
    Backup,
    Erasure,
    Close,
}

impl Activity {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Event {
    Asked {
        lane: u32,
        operation: Operation,
    },
    Acknowledged {
        lane: u32,
    },
    Began(Activity),
    /// It succeeded.
    Ended(Activity),
}

/// Every state that one lane has been in, or was about to be.
pub(super) struct History {
    pub states: Vec<Lane>,
    pub acknowledged: usize,
}

/// For each lane, the states that a copy of the store may be in.
pub(super) type Window = Vec<RangeInclusive<usize>>;

pub(super) struct Backup {
    pub window: Window,
    pub is_acknowledged: bool,
}

pub struct Ledger {
    pub(super) lanes: Vec<History>,
    pub(super) backups: Vec<Backup>,
    under_way: BTreeMap<Activity, u32>,
}

impl Ledger {
    pub fn new(lanes: &[Lane]) -> Self {
        let start = |lane: &Lane| History { states: vec![lane.clone()], acknowledged: 0 };
        let lanes = lanes.iter().map(start).collect();
        Self { lanes, backups: Vec::new(), under_way: BTreeMap::new() }
    }

    pub fn note(&mut self, event: Event) {
        match event {
            Event::Asked { lane, operation } => {
                let history = &mut self.lanes[lane as usize];
                let mut next = history.states[history.acknowledged].clone();
                next.apply(operation);
                history.states.push(next);
                if let Some(backup) = self.backups.last_mut().filter(|last| !last.is_acknowledged) {
                    let range = &mut backup.window[lane as usize];
                    *range = *range.start()..=history.states.len() - 1;
                }
            }
            Event::Acknowledged { lane } => self.lanes[lane as usize].acknowledged += 1,
            Event::Began(activity) => {
                *self.under_way.entry(activity).or_default() += 1;
                if activity == Activity::Backup {
                    self.backups.push(Backup { window: self.window(), is_acknowledged: false });
                }
            }
            Event::Ended(activity) => {
                *self.under_way.entry(activity).or_default() -= 1;
                if let (Activity::Backup, Some(backup)) = (activity, self.backups.last_mut()) {
                    backup.is_acknowledged = true;
                }
            }
        }
    }

    pub fn is_under_way(&self, activity: Activity) -> bool {
        self.under_way.get(&activity).is_some_and(|&count| count > 0)
    }

    pub(super) fn window(&self) -> Window {
        self.lanes.iter().map(|lane| lane.acknowledged..=lane.states.len() - 1).collect()
    }
}
