//! Many records at once. They pass through the caller's [`Streams`](crate::Streams).

use std::{cell::RefCell, iter, path::Path, rc::Rc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use vouchmem::{Error, ImportReport, Write, files::Rows, limits};

use crate::{Caller, Result, holder::job::Job};

/// What became of a file's rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loaded<T> {
    /// The store's answer.
    pub result: T,
    /// Whatever was left out or reinterpreted in reading the file.
    pub notes: Vec<String>,
}

requests! {
    /// [`Session::put_batch`](vouchmem::Session::put_batch), of the input's rows. The answer waits
    /// for the judge.
    Batch {
        /// Who writes.
        caller: Caller,
        /// The input's name, whose extension tells its format.
        file_name: String,
    } -> Loaded<Vec<Write>> = |job| batch(job, &caller, &file_name);

    /// [`Store::import`](vouchmem::Store::import), of the input's rows.
    Import {
        /// Who writes.
        caller: Caller,
        /// The input's name, whose extension tells its format.
        file_name: String,
    } -> Loaded<ImportReport> = |job| import(job, &caller, &file_name);

    /// [`Store::export`](vouchmem::Store::export).
    Export {
        /// Only this namespace and its children.
        namespace: Option<String>,
    } -> () = |job| {
        job.store.export(namespace.as_deref())?.try_for_each(|record| job.deliver(record?))
    };
}

fn batch(job: &Job<'_, '_>, caller: &Caller, file_name: &str) -> Result<Loaded<Vec<Write>>> {
    let mut rows = Rows::named(Path::new(file_name), job.input()?)?;
    let (lines, memories): (Vec<_>, Vec<_>) = iter::from_fn(|| rows.next_memory())
        .take(limits::BATCH + 1)
        .collect::<vouchmem::Result<_>>()?;
    let (session, notes) = (job.session(caller)?, rows.notes());
    let put = || {
        session.put_batch(memories).map_err(|error| match error {
            Error::Item { index, cause } => Error::Line { line: lines[index], cause },
            other => other,
        })
    };
    let mut result = job.change_answering(move |writes| with_notes(writes, &rows), put)?;
    super::write::judge(job, &mut result)?;
    Ok(Loaded { result, notes })
}

fn import(job: &Job<'_, '_>, caller: &Caller, file_name: &str) -> Result<Loaded<ImportReport>> {
    let rows = Rc::new(RefCell::new(Rows::named(Path::new(file_name), job.input()?)?));
    let (session, read) = (job.session(caller)?, rows.clone());
    let result = job.change_answering(
        move |report| with_notes(report, &read.borrow()),
        || job.store.import(&session, iter::from_fn(|| rows.borrow_mut().next()), job.progress()),
    )?;
    Ok(Loaded { result, notes: rows.borrow().notes() })
}

fn with_notes(result: Value, rows: &Rows<'_>) -> Value {
    json!(Loaded { result, notes: rows.notes() })
}
