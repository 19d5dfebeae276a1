//! Puts a store to work, and announces each step before and after it.

use std::sync::atomic::{AtomicUsize, Ordering};

use rand::prelude::*;
use vouchmem::{Result, Store};

use super::{Activity, Event, Lane, Operation, Site};

pub struct Driver<'a> {
    store: &'a Store,
    site: Site<'a>,
    announce: &'a (dyn Fn(Event) + Sync),
    backups: AtomicUsize,
}

impl<'a> Driver<'a> {
    pub fn new(store: &'a Store, site: Site<'a>, announce: &'a (dyn Fn(Event) + Sync)) -> Self {
        Self { store, site, announce, backups: AtomicUsize::new(0) }
    }

    /// Does one `activity`, after any write that it needs. Only one thread may make backups, and a
    /// lane must not be used again after an error, since its state is then in doubt.
    pub fn work(&self, activity: Activity, lane: &mut Lane, random: &mut StdRng) -> Result<()> {
        match activity {
            Activity::Build => {
                self.change(Activity::Write, lane, Operation::Put { shelf: 0, count: 16 })?;
                self.build()
            }
            Activity::Snapshot => self.during(activity, || self.store.repair()),
            Activity::Backup => {
                let destination = self.site.backup(self.backups.fetch_add(1, Ordering::Relaxed));
                self.during(activity, || self.store.backup(destination).map(drop))
            }
            Activity::Erasure => loop {
                match lane.choose_erasure(random) {
                    Some(erasure) => break self.change(activity, lane, erasure),
                    None => self.work(Activity::Write, lane, random)?,
                }
            },
            Activity::Write | Activity::Open | Activity::Close => {
                self.change(Activity::Write, lane, lane.choose_write(random))
            }
        }
    }

    fn change(&self, activity: Activity, lane: &mut Lane, operation: Operation) -> Result<()> {
        (self.announce)(Event::Asked { lane: lane.number, operation });
        self.during(activity, || lane.perform(self.store, operation))?;
        (self.announce)(Event::Acknowledged { lane: lane.number });
        lane.apply(operation);
        Ok(())
    }

    fn build(&self) -> Result<()> {
        // Judging comes first, so that little of it falls within the build.
        self.store.settle_newest(usize::MAX)?;
        let mut has_begun = false;
        self.store.settle_with(|progress| {
            if progress.stage == "building graphs" && !std::mem::replace(&mut has_begun, true) {
                (self.announce)(Event::Began(Activity::Build));
            }
        })?;
        if has_begun {
            (self.announce)(Event::Ended(Activity::Build));
        }
        Ok(())
    }

    fn during(&self, activity: Activity, work: impl FnOnce() -> Result<()>) -> Result<()> {
        (self.announce)(Event::Began(activity));
        work().inspect(|()| (self.announce)(Event::Ended(activity)))
    }
}
