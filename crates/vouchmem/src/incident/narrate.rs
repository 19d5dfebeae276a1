//! What each kind of entry is about, and how to say it.

use vouchmem_types::{
    Reason, RecordNo, RecordState, Relation, SourceNo,
    event::{Event, Named, Put},
};

use crate::state::State;

pub(super) fn is_bookkeeping(event: &Event) -> bool {
    matches!(event, Event::Name(_) | Event::Examined(_) | Event::Reembed(_) | Event::Snapshot(_))
}

/// The source that acted, or that was acted on.
pub(super) fn source(event: &Event) -> Option<SourceNo> {
    match event {
        Event::Put(put) => Some(put.author),
        Event::Delete(delete) => delete.by,
        Event::Undelete(undelete) => undelete.by,
        Event::Outcome(outcome) => Some(outcome.by),
        Event::Grant(grant) => Some(grant.source),
        Event::Watch(watch) => Some(watch.source),
        Event::Freeze(freeze) => Some(freeze.source),
        Event::Unfreeze(unfreeze) => Some(unfreeze.source),
        Event::Revoke(revoke) => Some(revoke.source),
        Event::Unrevoke(unrevoke) => Some(unrevoke.source),
        _ => None,
    }
}

pub(super) fn records(event: &Event) -> impl Iterator<Item = RecordNo> {
    let (mut one, mut other, mut many) = (None, None, &[][..]);
    let (mut changes, mut restored, mut more) = (&[][..], &[][..], &[][..]);
    match event {
        Event::Put(put) => (one, other) = (Some(put.record), put.replaces),
        Event::Delete(event) => one = Some(event.record),
        Event::Undelete(event) => one = Some(event.record),
        Event::Quarantine(event) => one = Some(event.record),
        Event::Release(event) => one = Some(event.record),
        Event::Reject(event) => one = Some(event.record),
        Event::Attest(event) => one = Some(event.record),
        Event::Broken(event) => one = Some(event.record),
        Event::Verdict(verdict) => (one, other) = (Some(verdict.newer), Some(verdict.older)),
        Event::Expire(event) => many = &event.records,
        Event::Cluster(event) => many = &event.records,
        Event::Erase(event) => many = &event.records,
        Event::Outcome(outcome) => changes = &outcome.changes,
        Event::Revoke(revoke) => {
            (many, more, restored) = (&revoke.pulled, &revoke.undeleted, &revoke.restored);
        }
        _ => {}
    }
    (one.into_iter().chain(other).chain(many.iter().chain(more).chain(restored).copied()))
        .chain(changes.iter().map(|change| change.record))
}

pub(super) fn concerns(event: &Event, record: RecordNo) -> bool {
    records(event).any(|each| each == record)
}

pub(super) fn describe(state: &State, event: &Event) -> String {
    let count = |records: &[RecordNo]| match records.len() {
        1 => "1 record".to_owned(),
        count => format!("{count} records"),
    };
    match event {
        Event::Genesis(_) => "The store was created.".into(),
        Event::Name(name) => match name.named {
            Named::Source(source, _) => {
                format!("Named the source {}.", state.sources.name(source.0))
            }
            Named::Namespace(namespace, _) => {
                format!("Named the namespace {}.", state.namespaces.name(namespace.0))
            }
            Named::Key(key, _) => format!("Named the key {}.", state.key_name(key)),
        },
        Event::Grant(grant) => {
            let parent = (grant.source.0 < state.sources.len())
                .then(|| state.sources[grant.source.0].parent.map(|parent| state.tier_of(parent)));
            let tier = parent.flatten().map_or(grant.tier, |above| above.min(grant.tier));
            format!("Granted the {tier} tier.")
        }
        Event::Put(put) => describe_put(state, put),
        Event::Delete(delete) if delete.held => {
            because("Asked for a delete, which is held.", &delete.reasons)
        }
        Event::Delete(delete) if delete.by.is_none() => "The operator deleted it.".into(),
        Event::Delete(delete) => because("Deleted it.", &delete.reasons),
        Event::Undelete(_) => "Undid a delete.".into(),
        Event::Quarantine(event) => because("Held after it had been admitted.", &[event.reason]),
        Event::Release(_) => "The operator released it.".into(),
        Event::Reject(_) => "The operator rejected what was held.".into(),
        Event::Expire(expire) => format!("{} expired.", count(&expire.records)),
        Event::Attest(_) => "The operator attested it.".into(),
        Event::Volatile(event) => {
            let kind = if event.volatile { "volatile" } else { "ordinary" };
            format!("The operator declared the key {} {kind}.", state.key_name(event.key))
        }
        Event::Watch(watch) => format!("Put on watch for fast growth, until {}.", watch.until),
        Event::Freeze(freeze) => match freeze.tenant {
            Some(tenant) => {
                format!("Frozen by the defenses in {}.", state.namespaces.name(tenant.0))
            }
            None => "Frozen by the operator.".into(),
        },
        Event::Unfreeze(_) => "Unfrozen by the operator.".into(),
        Event::Verdict(verdict) => match (verdict.relation, verdict.strike) {
            (Relation::Contradicts, true) => {
                "The judge found a contradiction, which counts against the later author.".into()
            }
            (Relation::Contradicts, false) => "The judge found a contradiction.".into(),
            _ => "The judge found that they agree.".into(),
        },
        Event::Examined(event) => {
            format!("The judge finished with {} of the records.", event.records.len())
        }
        Event::Cluster(event) => {
            format!("{} joined a suspiciously uniform group.", count(&event.records))
        }
        Event::Outcome(outcome) if outcome.success => "Reported a success.".into(),
        Event::Outcome(_) => "Reported a failure.".into(),
        Event::PolicyChange(_) => "The operator changed the policy.".into(),
        Event::VectorSpace(space) => {
            let maker = space.embedder.as_deref().unwrap_or("the caller");
            format!("Vectors have {} dimensions, and come from {maker}.", space.dimensions)
        }
        Event::Reembed(_) => "Stored a new vector.".into(),
        Event::Snapshot(_) => "Saved a snapshot.".into(),
        Event::Broken(_) => "Its content does not match its entry.".into(),
        Event::Degrade(_) => "The log was found damaged.".into(),
        Event::Accept(_) => "The operator accepted the damage.".into(),
        Event::Dismiss(dismiss) => format!("The operator dismissed alert {}.", dismiss.alert),
        Event::Revoke(revoke) => {
            format!("Revoked by the operator, with {}.", count(&revoke.pulled))
        }
        Event::Unrevoke(undo) => format!("The operator undid revocation {}.", undo.revocation),
        Event::Erase(erase) => format!("Erased {}.", count(&erase.records)),
        Event::Purged(_) => "What was erased has left every file.".into(),
    }
}

fn describe_put(state: &State, put: &Put) -> String {
    let verb = if put.imported { "Imported" } else { "Wrote" };
    let what =
        put.key.map_or("a record".to_owned(), |key| format!("the key {}", state.key_name(key)));
    let held = if put.state == RecordState::Quarantined { ", and it was held" } else { "" };
    let place = state.namespaces.name(put.namespace.0);
    because(&format!("{verb} {what} in {place}{held}."), &put.reasons)
}

fn because(act: &str, reasons: &[Reason]) -> String {
    reasons.iter().fold(act.to_owned(), |said, reason| format!("{said} {reason}"))
}
