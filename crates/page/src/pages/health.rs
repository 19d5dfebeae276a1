//! How the store and its chain stand, and the log.

use askama::Template;
use serde::Deserialize;
use vouchmem::{LogPage, LogQuery, Status, Verification};
use vouchmem_share::request;

use super::{Reply, Section, Visit, link, values_of};
use crate::text;

const PAGE_SIZE: usize = 30;
const MOST_PROBLEMS: usize = 50;

/// The part of the log in view.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    source: String,
    before: Option<u64>,
}

impl View {
    fn link(&self, before: impl ToString) -> String {
        link("health", &[("source", &self.source), ("before", &before.to_string())]) + "#log"
    }
}

#[derive(Template)]
#[template(path = "health.html")]
struct Health<'a> {
    view: &'a View,
    status: Status,
    head: String,
    log: LogPage,
    verification: Option<Verification>,
}

pub async fn show(visit: Visit<View>) -> Reply {
    show_with(&visit, None)
}

/// A `POST`, since what it finds is recorded.
pub async fn verify(visit: Visit<View>, form: String) -> Reply {
    let against = values_of::<String>("against", &form)?.pop();
    let against = against.map(|head| head.trim().to_owned()).filter(|head| !head.is_empty());
    show_with(&visit, Some(visit.store.call(request::Verify { against })?))
}

fn show_with(visit: &Visit<View>, verification: Option<Verification>) -> Reply {
    let (store, view) = (&visit.store, &visit.asked);
    let mut query =
        view.before.into_iter().fold(LogQuery::new().limit(PAGE_SIZE), LogQuery::before);
    if !view.source.is_empty() {
        query = query.source(&view.source);
    }
    let health = Health {
        view,
        status: store.call(request::Status {})?,
        head: store.call(request::Head {})?,
        log: store.call(request::Log { query })?,
        verification,
    };
    visit.show(Section::Health, "Health", &health)
}
