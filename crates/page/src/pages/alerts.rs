//! The open alerts.

use std::cmp::Reverse;

use askama::Template;
use vouchmem::{Alert, AlertKind};
use vouchmem_share::request;

use super::{Reply, Section, Visit, frame::Done, values_of};
use crate::text;

const MOST_SHOWN: usize = 100;

#[derive(Template)]
#[template(path = "alerts.html")]
struct Alerts {
    shown: Vec<Alert>,
    total: usize,
}

pub async fn show(visit: Visit) -> Reply {
    let mut shown = visit.store.call(request::Alerts {})?;
    let total = shown.len();
    shown.sort_by_key(|alert| (!is_grave(alert), Reverse(alert.last_at)));
    shown.truncate(MOST_SHOWN);
    visit.show(Section::Alerts, "Alerts", &Alerts { shown, total })
}

pub async fn dismiss(visit: Visit, form: String) -> Reply {
    let ids = values_of("id", &form)?;
    ids.iter().try_for_each(|&alert| visit.store.call(request::Dismiss { alert }))?;
    Done::Dismissed(ids.len()).then_show("alerts", &[])
}

fn is_grave(alert: &Alert) -> bool {
    use AlertKind::{BrokenProvenance, Freeze, SuspectDelete};
    matches!(alert.kind, BrokenProvenance | Freeze | SuspectDelete)
}
