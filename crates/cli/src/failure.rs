//! Exit statuses, and what an error means to a person and to a script.

use std::io;

use serde::{Serialize, Serializer};
use serde_json::json;
use vouchmem_share::{Error, ErrorKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Held = 3,
}

pub struct Failure {
    pub message: String,
    pub exit: Exit,
}

impl Failure {
    pub fn new(error: &anyhow::Error) -> Self {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            let message = usage.to_string().trim_start_matches("error: ").trim_end().to_owned();
            return Self { message, exit: Exit::Usage };
        }
        let (exit, advice) = match error.downcast_ref().map(|error: &Error| error.kind) {
            Some(ErrorKind::Refused) => (Exit::Held, ""),
            Some(ErrorKind::Model) => (
                Exit::Failed,
                "\nName a model's folder with --model or --judge, or go on without models with --keyword-only.",
            ),
            Some(ErrorKind::NoStore) => (
                Exit::Failed,
                ": check --dir, or start one with `vouchmem put` or `vouchmem import`",
            ),
            _ => (Exit::Failed, ""),
        };
        Self { message: format!("{error:#}{advice}"), exit }
    }
}

/// A refusal is an error that also reads as the answer to a write.
impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let error = &self.message;
        match self.exit {
            Exit::Held => {
                json!({ "error": error, "id": null, "status": "refused", "reasons": [error] })
            }
            _ => json!({ "error": error }),
        }
        .serialize(serializer)
    }
}

/// Wrong usage that the parser cannot see.
pub fn usage(message: &str) -> clap::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message)
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
