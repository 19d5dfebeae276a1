//! What a process needs in order to act on its store for other processes.

use std::{cell::RefCell, io, path::Path};

use serde::Serialize;
use serde_json::Value;

use crate::{Checkpoint, Error, Result, Store};

type Listener = Box<dyn FnMut(Checkpoint, Value) -> io::Result<()>>;

thread_local! {
    static LISTENER: RefCell<Option<Listener>> = const { RefCell::new(None) };
}

/// Puts the thread's earlier listener back, also after a panic.
struct Listening(Option<Listener>);

impl Drop for Listening {
    fn drop(&mut self) {
        LISTENER.set(self.0.take());
    }
}

pub(crate) fn announce(head: Checkpoint, answer: &impl Serialize) -> Result<()> {
    LISTENER
        .with_borrow_mut(|listener| match listener {
            Some(listener) => listener(head, serde_json::to_value(answer)?),
            None => Ok(()),
        })
        .map_err(|cause| Error::Invalid(format!("the change could not be announced: {cause}")))
}

impl Store {
    /// Runs `work`, and calls `listener` just before each change that this thread makes for it
    /// reaches the log. If the process then dies, [`contains`](Self::contains) tells whether the
    /// change was made.
    ///
    /// The listener gets the head that the log will have, and the call's answer as JSON (for one
    /// write, a list of one). It must not call the store, and an error from it cancels the change.
    pub fn announcing<T>(
        listener: impl FnMut(Checkpoint, Value) -> io::Result<()> + 'static,
        work: impl FnOnce() -> T,
    ) -> T {
        let _listening = Listening(LISTENER.replace(Some(Box::new(listener))));
        work()
    }

    /// Whether the log passes through `checkpoint`. If so, it is on disk that far.
    ///
    /// # Errors
    /// When the disk fails.
    pub fn contains(&self, checkpoint: Checkpoint) -> Result<bool> {
        // Waits for a commit that has been announced, but not yet written.
        drop(self.engine.serving()?);
        let is_there = self.engine.storage.contains(checkpoint)?;
        if is_there {
            self.engine.storage.sync(checkpoint.entries())?;
        }
        Ok(is_there)
    }

    /// Writes out the receipts of the reads so far, so that they outlive this process however it ends.
    ///
    /// # Errors
    /// When the disk refuses.
    pub fn save_receipts(&self) -> Result<()> {
        self.engine.write_receipts()
    }

    /// The directory, as it was named when the store was opened.
    pub fn directory(&self) -> &Path {
        self.engine.storage.root()
    }

    /// The file of the seal that the store was opened with.
    pub fn seal(&self) -> Option<&Path> {
        self.engine.storage.seal()
    }

    /// The name of the embedder in use.
    pub fn embedder_name(&self) -> Option<String> {
        self.engine.embedder.read().as_ref().map(|embedder| embedder.name().to_owned())
    }
}
