//! The queue of held writes and deletes.

use askama::Template;
use axum::http::StatusCode;
use serde::Deserialize;
use vouchmem::{Held, HeldKind, Page, RecordId, Review};
use vouchmem_share::{
    Connection,
    request::{self, Chosen},
};

use super::{Failure, Reply, Section, Visit, frame::Done, link, values_of};
use crate::text::{self, Comparison};

const PAGE_SIZE: usize = 20;
/// How many of a group are shown before it is decided.
const SAMPLE_SIZE: usize = 8;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Release,
    Reject,
}

impl Decision {
    fn carry_out(self, store: &Connection, ids: Vec<RecordId>) -> Result<Done, Failure> {
        let chosen = Chosen::Ids(ids);
        Ok(match self {
            Self::Release => Done::Released(store.call(request::Release { chosen })?.len()),
            Self::Reject => Done::Rejected(store.call(request::Reject { chosen })?.len()),
        })
    }
}

/// The part of the queue in view.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct View {
    source: String,
    namespace: String,
    after: Option<RecordId>,
    decision: Option<Decision>,
}

impl View {
    fn is_filtered(&self) -> bool {
        !(self.source.is_empty() && self.namespace.is_empty())
    }

    fn review(&self) -> Review {
        let given = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        let review = given(&self.source).into_iter().fold(Review::new(), Review::source);
        given(&self.namespace).into_iter().fold(review, Review::namespace)
    }

    fn filters(&self) -> [(&str, &str); 2] {
        [("source", &self.source), ("namespace", &self.namespace)]
    }

    /// A page's address with these filters, and one more parameter.
    fn link(&self, page: &str, name: &str, value: impl ToString) -> String {
        link(page, &[&self.filters()[..], &[(name, &value.to_string())]].concat())
    }

    fn cursor(&self) -> String {
        self.after.map(|id| id.to_string()).unwrap_or_default()
    }

    /// Where a form goes that decides, and then comes back to this view.
    fn action(&self, decision: &str) -> String {
        let cursor = self.cursor();
        link(
            "review",
            &[&self.filters()[..], &[("after", &cursor), ("decision", decision)]].concat(),
        )
    }

    fn decision(&self) -> Result<Decision, Failure> {
        self.decision.ok_or_else(|| Failure::bad_request("choose to release or to reject"))
    }
}

#[derive(Template)]
#[template(path = "review.html")]
struct Queue<'a> {
    view: &'a View,
    held: Page<Held>,
    is_first_page: bool,
}

pub async fn show(visit: Visit<View>) -> Reply {
    let view = &visit.asked;
    let list = |review: Review| visit.store.call(request::Held { review: review.limit(PAGE_SIZE) });
    let later = view.after.map(|cursor| list(view.review().after(cursor)));
    // Deciding the last page's requests leaves its cursor past the end.
    let later = later.transpose()?.filter(|page| !page.items.is_empty());
    let is_first_page = later.is_none();
    let held = later.map_or_else(|| list(view.review()), Ok)?;
    visit.show(Section::Review, "Review", &Queue { view, held, is_first_page })
}

pub async fn decide(Visit { store, asked: view, .. }: Visit<View>, form: String) -> Reply {
    let done = view.decision()?.carry_out(&store, values_of("id", &form)?)?;
    done.then_show("review", &[&view.filters()[..], &[("after", &view.cursor())]].concat())
}

#[derive(Template)]
#[template(path = "group.html")]
struct Group<'a> {
    view: &'a View,
    releases: bool,
    ids: Vec<RecordId>,
    sample: Vec<Held>,
}

impl Group<'_> {
    fn verb(&self) -> &str {
        if self.releases { "Release" } else { "Reject" }
    }
}

pub async fn preview_group(visit: Visit<View>) -> Reply {
    let view = &visit.asked;
    let group = Group {
        view,
        releases: view.decision()? == Decision::Release,
        ids: visit.store.call(request::HeldIds { review: view.review() })?,
        sample: visit.store.call(request::Held { review: view.review().limit(SAMPLE_SIZE) })?.items,
    };
    visit.show(Section::Review, "Review", &group)
}

/// Decides the requests that the preview counted, and none that has come in since.
pub async fn decide_group(Visit { store, asked: view, .. }: Visit<View>, form: String) -> Reply {
    let mut ids = store.call(request::HeldIds { review: view.review() })?;
    ids.truncate(values_of("count", &form)?.pop().unwrap_or(0));
    if values_of::<String>("fingerprint", &form)? != [fingerprint(&ids)] {
        let message = "the group has changed since it was shown, so nothing was decided";
        return Err(Failure::new(StatusCode::CONFLICT, message));
    }
    view.decision()?.carry_out(&store, ids)?.then_show("review", &[])
}

fn fingerprint(ids: &[RecordId]) -> String {
    blake3::hash(ids.iter().map(RecordId::to_string).collect::<String>().as_bytes()).to_string()
}
