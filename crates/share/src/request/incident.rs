//! Seeing what happened, and undoing it.

use vouchmem::{
    Erased, Erasure, Inspected, LogPage, LogQuery, Query, RecordId, Revocation, Revoked, Summary,
    Timestamp,
};

requests! {
    /// [`Store::why`](vouchmem::Store::why).
    Why {
        /// The record.
        id: RecordId,
    } -> vouchmem::Why = |job| Ok(job.store.why(id)?);

    /// [`Store::trace`](vouchmem::Store::trace).
    Trace {
        /// The source or label.
        source: String,
        /// Only what it did from this time on.
        since: Option<Timestamp>,
    } -> vouchmem::Trace = |job| Ok(job.store.trace(&source, since)?);

    /// [`Store::summaries`](vouchmem::Store::summaries).
    Summaries {
        /// The records.
        ids: Vec<RecordId>,
    } -> Vec<Summary> = |job| Ok(job.store.summaries(&ids)?);

    /// [`Store::inspect`](vouchmem::Store::inspect).
    Inspect {
        /// Where to search.
        namespace: String,
        /// What is looked for.
        query: Query,
    } -> Vec<Inspected> = |job| Ok(job.store.inspect(&namespace, query)?);

    /// [`Store::log`](vouchmem::Store::log).
    Log {
        /// Which entries.
        query: LogQuery,
    } -> LogPage = |job| Ok(job.store.log(query)?);

    /// [`Store::activity`](vouchmem::Store::activity).
    Activity {
        /// One source or label, in place of every root.
        source: Option<String>,
    } -> Vec<vouchmem::Activity> = |job| Ok(job.store.activity(source.as_deref())?);

    /// [`Store::revoke`](vouchmem::Store::revoke).
    Revoke {
        /// Which source, and how far.
        revocation: Revocation,
    } -> Revoked = |job| job.change(|| job.store.revoke(revocation));

    /// [`Store::undo_revocation`](vouchmem::Store::undo_revocation).
    UndoRevocation {
        /// The revocation's id.
        id: u64,
    } -> () = |job| job.change(|| job.store.undo_revocation(id));

    /// [`Store::revocations`](vouchmem::Store::revocations).
    Revocations {} -> Vec<Revoked> = |job| Ok(job.store.revocations()?);

    /// [`Store::erase_with`](vouchmem::Store::erase_with).
    Erase {
        /// What is to go.
        erasure: Erasure,
    } -> Erased = |job| job.change(|| job.store.erase_with(erasure, job.progress()));

    /// [`Store::erasures`](vouchmem::Store::erasures).
    Erasures {} -> vouchmem::Erasures = |job| Ok(job.store.erasures()?);
}
