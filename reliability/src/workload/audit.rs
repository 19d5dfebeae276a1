//! Holds a store, its files and its backups against the ledger.

use std::{collections::BTreeSet, fs};

use anyhow::{Context, Result, bail, ensure};
use rand::prelude::*;
use vouchmem::{Hit, Listing, Query, RecordState, SearchMode, Store};
use vouchmem_reliability::{disk, options};

use super::{
    Activity, Lane, Ledger, Site,
    lane::{ITEMS_PER_LANE, Item, Items, MARK, MARK_DIGITS, TENANT, mark, text},
    ledger::Window,
};
use crate::run::Round;

impl Lane {
    pub fn is_intact(hit: &Hit) -> bool {
        hit.metadata.get("item").is_some_and(|item| hit.text == text(item))
    }

    /// The indexes must agree with the model too.
    pub fn check_reads(&self, store: &Store, random: &mut StdRng) -> Result<()> {
        let session = self.session(store)?;
        let live = self.items.values().filter(|item| item.state == RecordState::Live).count();
        let listed = session.count(Listing::new())?;
        ensure!(listed == live as u64, "lane {} lists {listed} records of {live}", self.number);
        let Some((item, _)) = self.any(random, false) else { return Ok(()) };
        let mode = [SearchMode::Keyword, SearchMode::Vector][random.random_range(0..2)];
        let hits = session.search(Query::new(text(item)).mode(mode).limit(3))?.hits;
        ensure!(hits.iter().any(|hit| hit.text == text(item)), "{mode} search misses item {item}");
        Ok(())
    }
}

impl Ledger {
    /// Checks what an open store serves, and returns the lanes as it has them.
    pub fn check_served(&self, store: &Store, random: &mut StdRng) -> Result<Vec<Lane>> {
        let lanes = self.find_within(&self.window(), store)?;
        lanes.iter().try_for_each(|lane| lane.check_reads(store, random))?;
        Ok(lanes)
    }

    /// Opens the store and checks everything. Returns the lanes as it has them.
    pub fn check_site(&self, site: Site<'_>, round: &mut Round<'_>) -> Result<Vec<Lane>> {
        let store = site.open(false).context("the store does not open")?;
        check_sound(&store)?;
        let lanes = self.check_served(&store, &mut round.random)?;
        check_files(site, &lanes)?;
        self.check_backups(site, round)?;
        self.count(&lanes, round);
        Ok(lanes)
    }

    pub fn count(&self, found: &[Lane], round: &mut Round<'_>) {
        for (history, lane) in self.lanes.iter().zip(found) {
            round.counts.add("operations acknowledged, and kept", history.acknowledged);
            let steps = history.states[..=history.acknowledged].windows(2);
            let erasures = steps.filter(|step| step[1].items.len() < step[0].items.len());
            round.counts.add("operations acknowledged, and kept: erasures", erasures.count());
            let before = &history.states[history.acknowledged];
            if let Some(after) = history.states.get(history.acknowledged + 1)
                && after.items != before.items
            {
                let is_erasure = after.items.len() < before.items.len();
                let activity = if is_erasure { Activity::Erasure } else { Activity::Write };
                let fate = if lane.items == after.items { "whole" } else { "absent" };
                round.counts.one(format!("unacknowledged {}: {fate}", activity.name()));
            }
        }
    }

    pub fn check_backups(&self, site: Site<'_>, round: &mut Round<'_>) -> Result<()> {
        for (number, backup) in self.backups.iter().enumerate() {
            let path = site.backup(number);
            if !path.exists() {
                ensure!(!backup.is_acknowledged, "an acknowledged backup is missing");
                round.counts.one("unacknowledged backup: absent");
                continue;
            }
            let check = || {
                let copy = options().create(false).open(&path)?;
                check_sound(&copy)?;
                self.find_within(&backup.window, &copy)
            };
            check().with_context(|| format!("backup {number}"))?;
            round.counts.one(if backup.is_acknowledged {
                "backups acknowledged, and whole"
            } else {
                "unacknowledged backup: whole"
            });
        }
        if site.backups().exists() {
            fs::remove_dir_all(site.backups())?;
        }
        Ok(())
    }

    fn find_within(&self, window: &Window, store: &Store) -> Result<Vec<Lane>> {
        let mut lanes = Vec::new();
        let found = read_lanes(store, self.lanes.len())?;
        for ((history, range), items) in self.lanes.iter().zip(window).zip(found) {
            let allowed = &history.states[range.clone()];
            let (first, last) = (&allowed[0], &allowed[allowed.len() - 1]);
            if !allowed.iter().any(|lane| lane.items == items) {
                let differences: Vec<_> = (first.items.keys().chain(items.keys()))
                    .map(|number| (number, first.items.get(number), items.get(number)))
                    .filter(|(_, wanted, found)| wanted != found)
                    .take(3)
                    .collect();
                bail!("lane {} differs (item, acknowledged, found): {differences:?}", first.number);
            }
            lanes.push(Lane { number: last.number, next_item: last.next_item, items });
        }
        Ok(lanes)
    }
}

fn check_sound(store: &Store) -> Result<()> {
    let problems = store.verify()?.problems;
    ensure!(problems.is_empty(), "the store does not verify: {problems:?}");
    ensure!(!store.status()?.degraded, "the store is degraded");
    Ok(())
}

fn read_lanes(store: &Store, count: usize) -> Result<Vec<Items>> {
    let mut lanes = vec![Items::new(); count];
    for exported in store.export(Some(TENANT))? {
        let record = exported?.record;
        let number: u32 = record.metadata.get("item").context("a record has lost its metadata")?;
        ensure!(record.text == text(number), "item {number} has the text {:?}", record.text);
        let shelf = record.namespace.rsplit('/').next().unwrap_or_default().parse()?;
        let item = Item { shelf, has_key: record.key.is_some(), state: record.state };
        let twin = lanes[(number / ITEMS_PER_LANE) as usize].insert(number, item);
        ensure!(twin.is_none(), "item {number} is there twice");
    }
    Ok(lanes)
}

/// The files must hold the marks of the model's items, which shows that the scan works, and no others.
fn check_files(site: Site<'_>, lanes: &[Lane]) -> Result<()> {
    let kept: BTreeSet<_> = lanes.iter().flat_map(|lane| lane.items.keys()).copied().collect();
    let mut unseen = kept.clone();
    for (path, bytes) in disk::files(&site.store()) {
        for start in memchr::memmem::find_iter(&bytes, MARK) {
            let digits = bytes[start + MARK.len()..].get(..MARK_DIGITS).unwrap_or_default();
            let Ok(item) = String::from_utf8_lossy(digits).parse() else { continue };
            ensure!(kept.contains(&item), "{} of an absent record is in {path:?}", mark(item));
            unseen.remove(&item);
        }
    }
    ensure!(unseen.is_empty(), "the scan of the files misses items {unseen:?}");
    Ok(())
}
