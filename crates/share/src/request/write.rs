//! A session's writes.

use std::collections::HashSet;

use vouchmem::{
    Deletion, Memory, Outcome, Reason, ReceiptId, RecordId, Review, Session, Target, Write,
    WriteStatus,
};

use crate::{Caller, Result, holder::job::Job};

requests! {
    /// [`Session::put`].
    Put {
        /// Who writes.
        caller: Caller,
        /// What is written.
        memory: Memory,
        /// Whether the answer waits until the judge has compared it with its neighbours.
        judge: bool,
    } -> Write = |job| write_one(job, &caller, judge, |session| session.put(memory));

    /// [`Session::update`]. The answer waits for the judge.
    Update {
        /// Who writes.
        caller: Caller,
        /// The record.
        target: Target,
        /// What changes.
        update: vouchmem::Update,
    } -> Write = |job| write_one(job, &caller, true, |session| session.update(target, update));

    /// [`Session::rollback`]. The answer waits for the judge.
    Rollback {
        /// Who writes.
        caller: Caller,
        /// The version to go back to.
        version: RecordId,
    } -> Write = |job| write_one(job, &caller, true, |session| session.rollback(version));

    /// [`Session::delete`].
    Delete {
        /// Who asks.
        caller: Caller,
        /// The record.
        target: Target,
    } -> Deletion = |job| {
        let session = job.session(&caller)?;
        job.change(|| session.delete(target))
    };

    /// [`Session::undelete`] or [`Store::undelete`](vouchmem::Store::undelete).
    Undelete {
        /// Who asks, unless it is the operator.
        caller: Option<Caller>,
        /// The deleted record.
        id: RecordId,
    } -> () = |job| match caller.map(|caller| job.session(&caller)).transpose()? {
        Some(session) => job.change(|| session.undelete(id)),
        None => job.change(|| job.store.undelete(id)),
    };

    /// [`Session::report`].
    Report {
        /// Who searched.
        caller: Caller,
        /// The search's receipt.
        receipt: ReceiptId,
        /// How the task went.
        outcome: Outcome,
        /// The hits that it relied on.
        cited: Vec<RecordId>,
    } -> () = |job| {
        let session = job.session(&caller)?;
        job.change(|| session.report(receipt, outcome, &cited))
    };
}

fn write_one(
    job: &Job<'_, '_>,
    caller: &Caller,
    waits_for_judge: bool,
    write: impl FnOnce(&Session) -> vouchmem::Result<Write>,
) -> Result<Write> {
    let session = job.session(caller)?;
    let mut write = job.change_answering(|mut writes| writes[0].take(), || write(&session))?;
    if waits_for_judge {
        judge(job, std::slice::from_mut(&mut write))?;
    }
    Ok(write)
}

/// Compares new records with their neighbours, and corrects the status of any that is held for it.
pub(super) fn judge(job: &Job<'_, '_>, writes: &mut [Write]) -> Result<()> {
    let mut admitted: Vec<_> =
        writes.iter_mut().filter(|write| write.status == WriteStatus::Admitted).collect();
    job.judge(admitted.len());
    let held: HashSet<_> = job.store.held_ids(Review::new())?.into_iter().collect();
    for write in admitted.iter_mut().filter(|write| held.contains(&write.id)) {
        write.status = WriteStatus::Quarantined;
        write.reasons.push(Reason::Contradicted);
    }
    Ok(())
}
