//! Each source's writes and trust, day by day.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use vouchmem_types::{DAY, RecordNo, RecordState, SourceNo, Timestamp, event::Event};

use crate::{Result, Store};

/// One source over time, its labels included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// The source.
    pub source: String,
    /// The days on which it acted or its trust moved, oldest first.
    pub days: Vec<ActivityDay>,
}

/// What a source did on one UTC day.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ActivityDay {
    /// The day's first instant.
    pub day: Timestamp,
    /// The writes that were admitted.
    pub admitted: u64,
    /// The writes that were held.
    pub held: u64,
    /// The deletes that it carried out or asked for.
    pub deletes: u64,
    /// The mean trust, at the day's end, of all that it had written by then.
    pub trust: Option<f32>,
}

#[derive(Default)]
struct Tally {
    days: Vec<ActivityDay>,
    records: u64,
    total_trust: f64,
}

impl Tally {
    fn on(&mut self, at: Timestamp) -> &mut ActivityDay {
        let day = Timestamp::from_micros(i64::from(at.day()) * DAY.as_micros() as i64);
        if self.days.last().is_none_or(|last| last.day != day) {
            self.days.push(ActivityDay { day, ..ActivityDay::default() });
        }
        let today = self.days.last_mut().expect("one was just added");
        today.trust = (self.records > 0).then(|| (self.total_trust / self.records as f64) as f32);
        today
    }
}

impl Store {
    /// The activity of one source or label, or of every root. It reads the whole log.
    ///
    /// # Errors
    /// When the source is unknown.
    pub fn activity(&self, source: Option<&str>) -> Result<Vec<Activity>> {
        let serving = self.engine.serving()?;
        let state = &serving.state;
        let source = source.map(|name| state.source(name)).transpose()?;
        let group_of = |author| match source {
            Some(source) => state.is_under(author, source).then_some(source),
            None => Some(state.root_of(author)),
        };
        let groups: Vec<_> = (0..state.sources.len()).map(SourceNo).map(group_of).collect();
        drop(serving);

        let group_of = |author: SourceNo| *groups.get(author.0 as usize)?;
        let mut tallies: BTreeMap<SourceNo, Tally> =
            groups.iter().flatten().map(|&group| (group, Tally::default())).collect();
        // Each record's group, its starting trust, and the factor that outcomes have put on that.
        let mut records: Vec<(RecordNo, SourceNo, f32, f32)> = Vec::new();
        for entry in self.sound_entries(0) {
            let (_, entry) = entry?;
            match entry.event {
                Event::Put(put) if let Some(group) = group_of(put.author) => {
                    records.push((put.record, group, put.trust, 1.0));
                    let tally = tallies.entry(group).or_default();
                    tally.records += 1;
                    tally.total_trust += f64::from(put.trust);
                    let today = tally.on(entry.at);
                    let is_held = put.state == RecordState::Quarantined;
                    *if is_held { &mut today.held } else { &mut today.admitted } += 1;
                }
                Event::Delete(delete) if let Some(group) = delete.by.and_then(group_of) => {
                    tallies.entry(group).or_default().on(entry.at).deletes += 1;
                }
                Event::Outcome(outcome) => {
                    for change in outcome.changes {
                        let place = records.binary_search_by_key(&change.record, |known| known.0);
                        let Ok(place) = place else { continue };
                        let (_, group, starting, factor) = &mut records[place];
                        let tally = tallies.entry(*group).or_default();
                        tally.total_trust += f64::from(*starting * (change.trust - *factor));
                        *factor = change.trust;
                        tally.on(entry.at);
                    }
                }
                _ => {}
            }
        }
        let state = &self.engine.serving()?.state;
        let activity = |(source, tally): (SourceNo, Tally)| Activity {
            source: state.sources.name(source.0).to_owned(),
            days: tally.days,
        };
        Ok(tallies.into_iter().map(activity).collect())
    }
}
