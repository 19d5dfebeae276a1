//! The client's side of one request to another process.

use std::{
    io::{self, Read, Seek},
    path::Path,
};

use crate::{
    Error, ErrorKind, Holder, Request, Result, Streams, socket,
    streams::unreadable,
    wire::{PATIENCE, Reply, VERSION, Wire},
};

const PULL_BYTES: u64 = 256 << 10;

/// A holder that has greeted this process, and waits for its request.
pub(crate) struct Exchange {
    wire: Wire,
    pub holder: Holder,
}

pub(crate) enum Ending<Answer> {
    Answered(Answer),
    /// The holder left, having changed nothing.
    Left,
    /// The holder left, and the change was made if the log passes through `head`.
    LeftCommitting {
        head: String,
        answer: Answer,
    },
}

impl Exchange {
    /// `None` if no process serves the directory now.
    pub fn begin(directory: &Path, seal: Option<&Path>) -> Result<Option<Self>> {
        let Ok(stream) = socket::connect(directory) else { return Ok(None) };
        let refuse = |fault: String| {
            let message = format!("{} is held by a process that {fault}", directory.display());
            Err(Error::new(ErrorKind::Unreachable, message))
        };
        // A seal guards against whoever can write the directory, and so could listen there.
        if !socket::is_operator(&stream, seal.unwrap_or(directory)).unwrap_or(false) {
            return refuse("runs as another user".to_owned());
        }
        let wire = Wire(stream);
        let holder = match greeting(&wire) {
            Ok(Ok(holder)) => holder,
            Ok(Err(version)) => {
                return refuse(format!(
                    "runs version {version:?} of vouchmem, not {VERSION:?}: restart the older one"
                ));
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return refuse("does not answer: resume it, or end it".to_owned());
            }
            Err(_) => return Ok(None),
        };
        // A client without the seal would break it when it took over.
        if holder.seal != seal.map(crate::holder::resolved) {
            return refuse(match &holder.seal {
                Some(seal) => format!("keeps the seal {}: name that seal too", seal.display()),
                None => format!("keeps no seal: end process {}, to check one", holder.process),
            });
        }
        Ok(Some(Self { wire, holder }))
    }

    pub fn ask<R: Request>(
        self,
        request: &R,
        streams: &mut Streams<'_>,
    ) -> Result<Ending<R::Answer>> {
        let wire = &self.wire;
        // Any other failure means that the holder has left, which the first read finds too.
        if let Err(cause) = wire.send(&R::NAME).and_then(|()| wire.send(request))
            && matches!(cause.kind(), io::ErrorKind::FileTooLarge | io::ErrorKind::InvalidData)
        {
            let message = format!("the request cannot be sent: {cause}");
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        streams.input.map(|mut file| file.rewind()).transpose().map_err(unreadable)?;
        let mut ending = Ending::Left;
        loop {
            match wire.receive::<Reply<R::Answer>>() {
                Ok(Reply::Done(answer)) => return answer.map(Ending::Answered),
                Ok(Reply::Committing { head, answer }) => {
                    ending = Ending::LeftCommitting { head, answer };
                }
                Ok(Reply::Progress(progress)) => streams.report(progress),
                Ok(Reply::Warning(warning)) => tracing::warn!("{warning}"),
                Ok(Reply::Record(record)) => streams.deliver(*record)?,
                Ok(Reply::Pull) => {
                    let mut bytes = Vec::new();
                    streams
                        .input()?
                        .take(PULL_BYTES)
                        .read_to_end(&mut bytes)
                        .map_err(unreadable)?;
                    // If the holder has left, the next read says so.
                    _ = wire.send_bytes(&bytes);
                }
                Err(cause) if cause.kind() == io::ErrorKind::InvalidData => {
                    let message = format!("the holder's answer cannot be read: {cause}");
                    return Err(Error::new(ErrorKind::InDoubt, message));
                }
                Err(_) => return Ok(ending),
            }
        }
    }
}

/// The holder, or else its version if that is another.
fn greeting(wire: &Wire) -> io::Result<std::result::Result<Holder, String>> {
    wire.0.set_read_timeout(Some(PATIENCE))?;
    let version: String = wire.receive()?;
    if version != VERSION {
        return Ok(Err(version));
    }
    let holder = wire.receive()?;
    wire.0.set_read_timeout(None)?;
    Ok(Ok(holder))
}
