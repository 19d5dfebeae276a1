//! The frames of one exchange: a four-byte length, then JSON or input bytes.
//!
//! The holder sends its version and a [`Holder`](crate::Holder). The client sends a request's name
//! and its fields. The holder sends [`Reply`] frames, the last of them `Done`, and hangs up.

use std::{
    io::{self, Read, Write},
    net::Shutdown,
    os::unix::net::UnixStream,
    time::Duration,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vouchmem::Exported;

use crate::{Progress, Result};

/// Both sides must have the same. The last number counts changes to the frames within a release.
pub(crate) const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "/1");
/// How long a process waits for another that should answer at once.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
const FRAME_BYTES: usize = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) enum Reply<Answer> {
    Progress(Progress),
    Warning(String),
    Record(Box<Exported>),
    /// Asks for the input's next bytes. An empty frame is its end.
    Pull,
    /// If the log comes to pass through `head`, this is the answer.
    Committing {
        head: String,
        answer: Answer,
    },
    Done(Result<Answer>),
}

/// One end of an exchange. It hangs up when a frame fails, since part of it may have passed.
pub(crate) struct Wire(pub UnixStream);

impl Wire {
    pub fn send(&self, value: &impl Serialize) -> io::Result<()> {
        self.send_bytes(&serde_json::to_vec(value)?)
    }

    /// A frame that is past the limit is `FileTooLarge`, and leaves the wire usable.
    pub fn send_bytes(&self, bytes: &[u8]) -> io::Result<()> {
        let length = (within_limit(bytes.len())? as u32).to_be_bytes();
        (&self.0).write_all(&[&length, bytes].concat()).inspect_err(|_| self.hang_up())
    }

    /// A whole frame that is not a `T` is `InvalidData`, and leaves the wire usable.
    pub fn receive<T: DeserializeOwned>(&self) -> io::Result<T> {
        serde_json::from_slice(&self.receive_bytes()?)
            .map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause))
    }

    pub fn receive_bytes(&self) -> io::Result<Vec<u8>> {
        self.read_frame().inspect_err(|_| self.hang_up())
    }

    fn read_frame(&self) -> io::Result<Vec<u8>> {
        let (mut length, mut bytes) = ([0; 4], Vec::new());
        (&self.0).read_exact(&mut length)?;
        let length = within_limit(u32::from_be_bytes(length) as usize)?;
        if (&self.0).take(length as u64).read_to_end(&mut bytes)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes)
    }

    pub fn hang_up(&self) {
        _ = self.0.shutdown(Shutdown::Both);
    }
}

fn within_limit(bytes: usize) -> io::Result<usize> {
    if bytes <= FRAME_BYTES {
        return Ok(bytes);
    }
    let message = format!("{bytes} bytes are past the limit of {FRAME_BYTES} between processes");
    Err(io::Error::new(io::ErrorKind::FileTooLarge, message))
}
