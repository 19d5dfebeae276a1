//! One request at work: the store, and the way back to whoever asked.

use std::{
    io::{self, Cursor, Read, Seek},
    rc::Rc,
};

use serde_json::Value;
use vouchmem::{Exported, Session, Store};

use super::Desk;
use crate::{
    Caller, Error, ErrorKind, Result, Streams,
    streams::unreadable,
    wire::{PATIENCE, Reply, Wire},
};

const RECENT_SESSIONS: usize = 64;

/// What a request runs against.
pub struct Job<'a, 'streams> {
    pub(crate) desk: &'a Desk,
    pub(crate) store: &'a Store,
    asker: Asker<'a, 'streams>,
}

pub(crate) enum Asker<'a, 'streams> {
    Local(&'a mut Streams<'streams>),
    Remote(Rc<Wire>),
}

impl<'a, 'streams> Job<'a, 'streams> {
    pub(crate) fn new(desk: &'a Desk, asker: Asker<'a, 'streams>) -> Self {
        Self { desk, store: &desk.store, asker }
    }

    pub(crate) fn session(&self, caller: &Caller) -> Result<Session> {
        let session = caller.session(self.store)?;
        if caller.conversation.is_some() {
            let mut recent = self.desk.recent_sessions.lock();
            recent.truncate(RECENT_SESSIONS - 1);
            recent.push_front(session.clone());
        }
        Ok(session)
    }

    /// Serves records. Their receipt outlives this process, or its death would shed their taint.
    pub(crate) fn read<T>(
        &self,
        caller: &Caller,
        read: impl FnOnce(Session) -> vouchmem::Result<T>,
    ) -> Result<T> {
        let served = read(self.session(caller)?)?;
        if let Err(error) = self.store.save_receipts() {
            self.warn(format!("the read's receipt is not yet stored: {error}"));
        }
        Ok(served)
    }

    /// Makes a change that must not be made twice. The first commit of `work` is the change.
    pub(crate) fn change<T>(&self, work: impl FnOnce() -> vouchmem::Result<T>) -> Result<T> {
        self.change_answering(|answer| answer, work)
    }

    /// [`change`](Self::change), for a request whose answer is made from the commit's.
    pub(crate) fn change_answering<T>(
        &self,
        answer: impl Fn(Value) -> Value + 'static,
        work: impl FnOnce() -> vouchmem::Result<T>,
    ) -> Result<T> {
        let Asker::Remote(wire) = &self.asker else { return Ok(work()?) };
        // Later commits only follow from the first, as a purge or the host's reply to an alert does.
        let mut unannounced = Some(wire.clone());
        let announce = move |head: vouchmem::Checkpoint, value| {
            let Some(wire) = unannounced.take() else { return Ok(()) };
            let (head, answer) = (head.to_string(), answer(value));
            send_promptly(&wire, &Reply::Committing { head, answer })
        };
        Ok(Store::announcing(announce, work)?)
    }

    pub(crate) fn progress(&self) -> impl FnMut(vouchmem::Progress) {
        |progress| match &self.asker {
            Asker::Local(streams) => streams.report(progress.into()),
            Asker::Remote(wire) => _ = send_promptly(wire, &Reply::Progress(progress.into())),
        }
    }

    pub(crate) fn warn(&self, warning: String) {
        match &self.asker {
            Asker::Local(_) => tracing::warn!("{warning}"),
            Asker::Remote(wire) => _ = send_promptly(wire, &Reply::Warning(warning)),
        }
    }

    /// Judges the newest records. What was written stands whatever becomes of that.
    pub(crate) fn judge(&self, records: usize) {
        match (self.store.settle_newest(records), &self.asker) {
            // The process that chose the model knows best how to report its failure.
            (Ok(()), _) | (Err(vouchmem::Error::Model(_)), Asker::Local(_)) => {}
            (Err(error), _) => self.warn(format!("stored, but not yet judged: {error}")),
        }
    }

    /// The caller's input, from its start.
    pub(crate) fn input(&self) -> Result<Box<dyn Read>> {
        Ok(match &self.asker {
            Asker::Local(streams) => {
                let mut file = streams.input()?.try_clone().map_err(unreadable)?;
                file.rewind().map_err(unreadable)?;
                Box::new(file)
            }
            Asker::Remote(wire) => Box::new(Pulled(wire.clone(), Cursor::default())),
        })
    }

    pub(crate) fn deliver(&mut self, record: Exported) -> Result<()> {
        match &mut self.asker {
            Asker::Local(streams) => streams.deliver(record),
            Asker::Remote(wire) => wire
                .send(&Reply::<()>::Record(Box::new(record)))
                .map_err(|cause| Error::new(ErrorKind::Failed, cause)),
        }
    }
}

/// The store may be locked meanwhile, so a client that has stopped reading is hung up on.
fn send_promptly(wire: &Wire, reply: &Reply<Value>) -> io::Result<()> {
    wire.0.set_write_timeout(Some(PATIENCE))?;
    let sent = wire.send(reply);
    _ = wire.0.set_write_timeout(None);
    sent
}

/// A client's input, and the part of it that has been fetched.
struct Pulled(Rc<Wire>, Cursor<Vec<u8>>);

impl Read for Pulled {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(wire, fetched) = self;
        if fetched.position() == fetched.get_ref().len() as u64 {
            wire.send(&Reply::<()>::Pull)?;
            *fetched = Cursor::new(wire.receive_bytes()?);
        }
        fetched.read(buffer)
    }
}
