//! Tracing a source, revoking it, and undoing that.

use askama::Template;
use serde::Deserialize;
use vouchmem::{RecordId, Revocation, Summary, Timestamp, TracedRecall};
use vouchmem_share::request;

use super::{Failure, Reply, Section, Visit, frame::Done, link};
use crate::text;

/// How many of each list are shown at first, and how many on each of its further pages.
const SAMPLE_SIZE: usize = 8;
const PAGE_SIZE: usize = 50;
const MOST_RECALLS: usize = 50;

/// Which source, and how far.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scope {
    name: String,
    since: String,
    /// Not empty if records that are only inferred to derive from the source's are to stay.
    spare_inferred: String,
    /// The list that is being paged through, and how far.
    list: String,
    skip: usize,
}

impl Scope {
    fn since(&self) -> Result<Option<Timestamp>, Failure> {
        let since = Some(self.since.trim()).filter(|since| !since.is_empty());
        since.map(str::parse).transpose().map_err(Failure::bad_request)
    }

    fn revocation(&self) -> Result<Revocation, Failure> {
        let all = self.since()?.into_iter().fold(Revocation::new(&self.name), Revocation::since);
        Ok(if self.spare_inferred.is_empty() { all } else { all.without_inferred() })
    }

    fn link(&self, page: &str) -> String {
        let Self { name, since, spare_inferred, .. } = self;
        link(page, &[("name", name), ("since", since), ("spare_inferred", spare_inferred)])
    }
}

/// A part of one list of records.
struct Listed {
    heading: &'static str,
    total: usize,
    skipped: usize,
    records: Vec<Summary>,
}

fn describe(
    visit: &Visit<Scope>,
    lists: [(&'static str, &[RecordId]); 4],
) -> Result<Vec<Listed>, Failure> {
    let describe = |(heading, ids): (_, &[RecordId])| {
        let (skipped, size) = match heading == visit.asked.list {
            true => (visit.asked.skip.min(ids.len()), PAGE_SIZE),
            false => (0, SAMPLE_SIZE),
        };
        let shown = ids[skipped..].iter().take(size).copied().collect();
        let records = visit.store.call(request::Summaries { ids: shown })?;
        Ok(Listed { heading, total: ids.len(), skipped, records })
    };
    lists.into_iter().map(describe).collect()
}

#[derive(Template)]
#[template(path = "trace.html")]
struct Trace<'a> {
    scope: &'a Scope,
    lists: Vec<Listed>,
    recalls: &'a [TracedRecall],
    recalls_from: Timestamp,
}

pub async fn trace(visit: Visit<Scope>) -> Reply {
    let scope = &visit.asked;
    let trace =
        visit.store.call(request::Trace { source: scope.name.clone(), since: scope.since()? })?;
    let lists = describe(
        &visit,
        [
            ("Written", &trace.written),
            ("Derived from those", &trace.derived),
            ("Replaced by those", &trace.replaced),
            ("Deleted", &trace.deleted),
        ],
    )?;
    let page = Trace { scope, lists, recalls: &trace.recalls, recalls_from: trace.recalls_from };
    visit.show(Section::Sources, "Trace", &page)
}

#[derive(Template)]
#[template(path = "revoke.html")]
struct Preview<'a> {
    scope: &'a Scope,
    lists: Vec<Listed>,
}

pub async fn preview(visit: Visit<Scope>) -> Reply {
    let scope = &visit.asked;
    let plan = visit.store.call(request::Revoke { revocation: scope.revocation()?.dry_run() })?;
    let lists = describe(
        &visit,
        [
            ("Its records, to pull", &plan.pulled),
            ("Derived records, to pull", &plan.derived),
            ("Earlier versions, to restore", &plan.restored),
            ("Deleted records, to restore", &plan.undeleted),
        ],
    )?;
    visit.show(Section::Sources, "Revoke", &Preview { scope, lists })
}

pub async fn revoke(Visit { store, asked: scope, .. }: Visit<Scope>) -> Reply {
    store.call(request::Revoke { revocation: scope.revocation()? })?;
    Done::Revoked.then_show("source", &[("name", &scope.name)])
}

#[derive(Deserialize)]
pub struct Undo {
    name: String,
    id: u64,
}

pub async fn undo(Visit { store, asked, .. }: Visit<Undo>) -> Reply {
    store.call(request::UndoRevocation { id: asked.id })?;
    Done::Undone.then_show("source", &[("name", &asked.name)])
}
