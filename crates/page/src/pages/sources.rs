//! The sources: how each stands, and what it has done over time.

use std::collections::HashMap;

use askama::Template;
use serde::Deserialize;
use vouchmem::{ActivityDay, Clock, LogEntry, LogQuery, Revoked, SourceInfo, SystemClock};
use vouchmem_share::request;

use super::{Failure, Reply, Section, Visit, frame::Done, link};
use crate::{
    drawing::chart::{Chart, Period},
    text,
};

/// The lengths in days that a chart can have. The first is the default.
const PERIODS: [u16; 3] = [30, 90, 365];
const MOST_LISTED: usize = 50;
const LOG_ENTRIES: usize = 15;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Asked {
    name: String,
    days: u16,
    /// A part of the names that are looked for.
    find: String,
}

impl Asked {
    fn period(&self) -> Period {
        let days = if PERIODS.contains(&self.days) { self.days } else { PERIODS[0] };
        Period { days, today: SystemClock.now() }
    }
}

/// A source's days, oldest first.
struct History(Vec<ActivityDay>);

impl History {
    fn admitted(&self) -> u64 {
        self.0.iter().map(|day| day.admitted).sum()
    }

    fn held(&self) -> u64 {
        self.0.iter().map(|day| day.held).sum()
    }

    fn deletes(&self) -> u64 {
        self.0.iter().map(|day| day.deletes).sum()
    }

    fn trust(&self) -> String {
        self.0
            .last()
            .and_then(|day| day.trust)
            .map_or("–".to_owned(), |trust| format!("{trust:.2}"))
    }
}

/// The first of a list of sources, with those in trouble before the rest.
struct Shortlist {
    shown: Vec<SourceInfo>,
    total: usize,
}

impl Shortlist {
    fn new(sources: impl Iterator<Item = SourceInfo>) -> Self {
        let mut shown: Vec<_> = sources.collect();
        let total = shown.len();
        shown.sort_by_key(|source| (!source.revoked, !source.frozen, !source.watched));
        shown.truncate(MOST_LISTED);
        Self { shown, total }
    }
}

#[derive(Template)]
#[template(path = "sources.html")]
struct Sources<'a> {
    find: &'a str,
    period: Period,
    sources: Shortlist,
    histories: HashMap<String, History>,
    revocations: Vec<Revoked>,
}

pub async fn list(visit: Visit<Asked>) -> Reply {
    let (store, find) = (&visit.store, visit.asked.find.trim());
    let sources = store.call(request::Sources { labels: !find.is_empty() })?.into_iter();
    let roots = store.call(request::Activity { source: None })?.into_iter();
    let page = Sources {
        find,
        period: visit.asked.period(),
        sources: Shortlist::new(sources.filter(|source| source.name.contains(find))),
        histories: roots.map(|root| (root.source, History(root.days))).collect(),
        revocations: store.call(request::Revocations {})?,
    };
    visit.show(Section::Sources, "Sources", &page)
}

#[derive(Template)]
#[template(path = "source.html")]
struct Source {
    info: SourceInfo,
    period: Period,
    history: History,
    labels: Shortlist,
    revocations: Vec<Revoked>,
    entries: Vec<LogEntry>,
}

impl Source {
    fn link(&self, page: &str) -> String {
        link(page, &[("name", &self.info.name)])
    }
}

pub async fn show(visit: Visit<Asked>) -> Reply {
    let (store, name) = (&visit.store, &visit.asked.name);
    let sources = store.call(request::Sources { labels: true })?;
    let info = sources.iter().find(|source| source.name == *name).cloned();
    let info = info.ok_or_else(|| Failure::not_found(format!("there is no source “{name}”")))?;
    let labels = sources.into_iter().rev().filter(|label| label.parent.as_ref() == Some(name));
    let activity = store.call(request::Activity { source: Some(name.clone()) })?;
    let mut revocations = store.call(request::Revocations {})?;
    revocations.retain(|revoked| revoked.source == *name);
    let query = LogQuery::new().source(name).limit(LOG_ENTRIES);
    let page = Source {
        info,
        period: visit.asked.period(),
        history: History(activity.into_iter().flat_map(|source| source.days).collect()),
        labels: Shortlist::new(labels),
        revocations,
        entries: store.call(request::Log { query })?.entries,
    };
    visit.show(Section::Sources, "Source", &page)
}

pub async fn freeze(Visit { store, asked, .. }: Visit<Asked>) -> Reply {
    store.call(request::Freeze { source: asked.name.clone() })?;
    Done::Frozen.then_show("source", &[("name", &asked.name)])
}

pub async fn unfreeze(Visit { store, asked, .. }: Visit<Asked>) -> Reply {
    store.call(request::Unfreeze { source: asked.name.clone() })?;
    Done::Unfrozen.then_show("source", &[("name", &asked.name)])
}
