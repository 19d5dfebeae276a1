//! A session's reads.

use vouchmem::{Hit, Listing, Page, Query, Recall, Target, Timestamp};

use crate::Caller;

requests! {
    /// The namespace that a caller writes to. It fails if there is no such caller.
    Home {
        /// Who is meant.
        caller: Caller,
    } -> String = |job| Ok(job.session(&caller)?.namespace().to_owned());

    /// [`Session::search`](vouchmem::Session::search).
    Search {
        /// Who reads.
        caller: Caller,
        /// What is looked for. A tokenizer of your own does not reach another process.
        query: Query,
    } -> Recall = |job| job.read(&caller, |session| session.search(query));

    /// [`Session::get`](vouchmem::Session::get).
    Get {
        /// Who reads.
        caller: Caller,
        /// The record.
        target: Target,
        /// The past time to read at.
        as_of: Option<Timestamp>,
    } -> Option<Hit> = |job| job.read(&caller, |session| match as_of {
        Some(time) => session.get_as_of(target, time),
        None => session.get(target),
    });

    /// [`Session::list`](vouchmem::Session::list).
    List {
        /// Who reads.
        caller: Caller,
        /// Which records.
        listing: Listing,
    } -> Page<Hit> = |job| job.read(&caller, |session| session.list(listing));

    /// [`Session::count`](vouchmem::Session::count).
    Count {
        /// Who reads.
        caller: Caller,
        /// Which records.
        listing: Listing,
    } -> u64 = |job| Ok(job.session(&caller)?.count(listing)?);

    /// [`Session::history`](vouchmem::Session::history). An empty history is an error.
    History {
        /// Who reads.
        caller: Caller,
        /// The key or record.
        target: Target,
    } -> Vec<Hit> = |job| job.read(&caller, |session| {
        let versions = session.history(target.clone())?;
        if versions.is_empty() { Err(vouchmem::Error::NotFound(target)) } else { Ok(versions) }
    });
}
