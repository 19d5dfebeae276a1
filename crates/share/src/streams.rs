//! What passes between a long request and its caller while it runs.

use std::{fs::File, ops::ControlFlow};

use serde::{Deserialize, Serialize};
use vouchmem::Exported;

use crate::{Error, ErrorKind, Result};

/// How far a long request has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// What is being done, in a word or two.
    pub stage: String,
    /// How many items of this stage are done.
    pub done: u64,
    /// How many there are, if that is known.
    pub total: Option<u64>,
}

impl From<vouchmem::Progress> for Progress {
    fn from(vouchmem::Progress { stage, done, total, .. }: vouchmem::Progress) -> Self {
        Self { stage: stage.to_owned(), done, total }
    }
}

/// The caller's side of a long request. Neither callback may use the connection.
#[derive(Default)]
pub struct Streams<'a> {
    /// The rows of a batch or an import. It must be seekable, since a new holder reads it again.
    pub input: Option<&'a File>,
    /// Is told how far the work has come.
    pub progress: Option<&'a dyn Fn(Progress)>,
    /// Takes the records of an export, each once. A break ends the request with an error.
    pub records: Option<&'a mut dyn FnMut(Exported) -> ControlFlow<()>>,
}

impl Streams<'_> {
    pub(crate) fn report(&self, progress: Progress) {
        if let Some(report) = self.progress {
            report(progress);
        }
    }

    pub(crate) fn input(&self) -> Result<&File> {
        self.input.ok_or_else(|| Error::new(ErrorKind::Invalid, "the request needs an input"))
    }

    pub(crate) fn deliver(&mut self, record: Exported) -> Result<()> {
        match self.records.as_mut().map(|take| take(record)) {
            Some(ControlFlow::Continue(())) => Ok(()),
            _ => Err(Error::new(ErrorKind::Failed, "the export's records were not taken")),
        }
    }
}

pub(crate) fn unreadable(cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Failed, format!("the input cannot be read: {cause}"))
}
