//! The review queue, and the alerts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use vouchmem::{Alert, HeldKind, Page, RecordId, Review, Timestamp};

use crate::{Result, holder::job::Job};

const GROUPED_AT_ONCE: usize = 1000;
const REASONS_A_GROUP: usize = 3;

/// What one source or label has waiting in one namespace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HeldGroup {
    /// Who asked.
    pub source: String,
    /// Where.
    pub namespace: String,
    /// How many writes are held.
    pub writes: u64,
    /// How many deletes are held.
    pub deletes: u64,
    /// When the oldest was asked for.
    pub first_at: Timestamp,
    /// The first few reasons given, in sentences.
    pub reasons: Vec<String>,
}

/// The held requests that a decision is about.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Chosen {
    /// These.
    Ids(Vec<RecordId>),
    /// All that this review lists, on every page.
    Group(Review),
}

requests! {
    /// [`Store::held`](vouchmem::Store::held).
    Held {
        /// Which to list.
        review: Review,
    } -> Page<vouchmem::Held> = |job| Ok(job.store.held(review)?);

    /// [`Store::held_ids`](vouchmem::Store::held_ids).
    HeldIds {
        /// Which to list.
        review: Review,
    } -> Vec<RecordId> = |job| Ok(job.store.held_ids(review)?);

    /// Counts what a review lists on every page, the largest group first.
    HeldGroups {
        /// Which to count.
        review: Review,
    } -> Vec<HeldGroup> = |job| groups(job, review.limit(GROUPED_AT_ONCE));

    /// [`Store::release`](vouchmem::Store::release). It answers with their ids, once they are judged.
    Release {
        /// Which to carry out.
        chosen: Chosen,
    } -> Vec<RecordId> = |job| {
        decide(job, chosen, |ids| job.store.release(ids)).inspect(|ids| job.judge(ids.len()))
    };

    /// [`Store::reject`](vouchmem::Store::reject). It answers with their ids.
    Reject {
        /// Which to turn down.
        chosen: Chosen,
    } -> Vec<RecordId> = |job| decide(job, chosen, |ids| job.store.reject(ids));

    /// [`Store::alerts`](vouchmem::Store::alerts).
    Alerts {} -> Vec<Alert> = |job| Ok(job.store.alerts()?);

    /// [`Store::dismiss`](vouchmem::Store::dismiss).
    Dismiss {
        /// The alert's id.
        alert: u64,
    } -> () = |job| job.change(|| job.store.dismiss(alert));
}

fn groups(job: &Job<'_, '_>, review: Review) -> Result<Vec<HeldGroup>> {
    let (mut groups, mut next) = (BTreeMap::new(), Some(review.clone()));
    while let Some(page) = next {
        let page = job.store.held(page)?;
        next = page.next.map(|cursor| review.clone().after(cursor));
        for held in &page.items {
            for source in &held.asked_by {
                let place = (source.clone(), held.record.namespace.clone());
                groups.entry(place).or_insert_with(|| HeldGroup::new(source, held)).add(held);
            }
        }
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.writes + group.deletes));
    Ok(groups)
}

impl HeldGroup {
    fn new(source: &str, held: &vouchmem::Held) -> Self {
        Self {
            source: source.to_owned(),
            namespace: held.record.namespace.clone(),
            writes: 0,
            deletes: 0,
            first_at: held.asked_at,
            reasons: Vec::new(),
        }
    }

    fn add(&mut self, held: &vouchmem::Held) {
        *if held.kind == HeldKind::Delete { &mut self.deletes } else { &mut self.writes } += 1;
        self.first_at = self.first_at.min(held.asked_at);
        for reason in held.reasons.iter().map(ToString::to_string) {
            if self.reasons.len() < REASONS_A_GROUP && !self.reasons.contains(&reason) {
                self.reasons.push(reason);
            }
        }
    }
}

fn decide(
    job: &Job<'_, '_>,
    chosen: Chosen,
    act: impl FnOnce(Vec<RecordId>) -> vouchmem::Result<()>,
) -> Result<Vec<RecordId>> {
    let ids = match chosen {
        Chosen::Ids(ids) => ids,
        Chosen::Group(review) => job.store.held_ids(review)?,
    };
    let answer = ids.clone();
    job.change_answering(move |_| json!(answer), || act(ids.clone()))?;
    Ok(ids)
}
