//! Listens on the socket, and gives each request a thread.

use std::{
    fmt, fs, io,
    net::Shutdown,
    os::{
        fd::AsFd,
        unix::net::{UnixListener, UnixStream},
    },
    panic::{self, AssertUnwindSafe},
    rc::Rc,
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{
    Desk,
    job::{Asker, Job},
};
use crate::{
    Error, ErrorKind, Request, Result, request, socket,
    wire::{PATIENCE, Reply, VERSION, Wire},
};

const MOST_REQUESTS: usize = 128;
/// How long a holder that is leaving waits for the requests under way.
const GRACE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(2);

/// Serves a store to other processes.
///
/// Dropping it gives the requests under way two seconds to finish. The clients of longer ones
/// are hung up on, and ask the next holder.
#[must_use = "the socket closes when the server is dropped"]
pub struct Server {
    desk: Arc<Desk>,
    /// Closing this wakes the accepting thread.
    alarm: UnixStream,
    accepting: Option<JoinHandle<Vec<Client>>>,
}

struct Client {
    stream: UnixStream,
    thread: JoinHandle<()>,
}

impl Server {
    pub(crate) fn start(desk: Arc<Desk>) -> Result<Self> {
        let directory = desk.store.directory();
        let start = || {
            let (listener, (alarm, woken)) = (socket::listen(directory)?, UnixStream::pair()?);
            let shared = desk.clone();
            let accepting =
                thread::Builder::new().spawn(move || accept(&listener, &woken, &shared));
            Ok(Self { desk: desk.clone(), alarm, accepting: Some(accepting?) })
        };
        start().map_err(|cause: io::Error| {
            let path = socket::path(directory);
            Error::new(ErrorKind::Failed, format!("cannot listen on {}: {cause}", path.display()))
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Before the store's lock is let go, or this could be the next holder's socket.
        _ = fs::remove_file(socket::path(self.desk.store.directory()));
        _ = self.alarm.shutdown(Shutdown::Both);
        let clients = self.accepting.take().and_then(|thread| thread.join().ok());
        let clients = clients.unwrap_or_default();
        wait_for(&clients, GRACE);
        clients.iter().for_each(|client| _ = client.stream.shutdown(Shutdown::Both));
        wait_for(&clients, GRACE / 4);
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Server").field(&self.desk.store).finish()
    }
}

fn wait_for(clients: &[Client], longest: Duration) {
    let start = Instant::now();
    while clients.iter().any(|client| !client.thread.is_finished()) && start.elapsed() < longest {
        thread::sleep(PAUSE);
    }
}

/// Accepts clients until woken, and returns those that may still be at work.
fn accept(listener: &UnixListener, woken: &UnixStream, desk: &Arc<Desk>) -> Vec<Client> {
    let mut clients = Vec::<Client>::new();
    loop {
        let mut events =
            [listener.as_fd(), woken.as_fd()].map(|end| PollFd::new(end, PollFlags::POLLIN));
        _ = poll(&mut events, PollTimeout::NONE);
        let [is_called, is_woken] = events.map(|event| event.any() == Some(true));
        if is_woken {
            return clients;
        }
        clients.retain(|client| !client.thread.is_finished());
        match (is_called && clients.len() < MOST_REQUESTS).then(|| admit(listener, desk)) {
            Some(Ok(client)) => clients.push(client),
            _ => thread::sleep(PAUSE),
        }
    }
}

fn admit(listener: &UnixListener, desk: &Arc<Desk>) -> io::Result<Client> {
    let (stream, _) = listener.accept()?;
    if !socket::is_operator(&stream, desk.store.directory())? {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let (wire, desk) = (Wire(stream.try_clone()?), desk.clone());
    let thread = thread::Builder::new().spawn(move || {
        let wire = Rc::new(wire);
        // A client that has left needs no answer, and one that is left asks again.
        _ = panic::catch_unwind(AssertUnwindSafe(|| attend(&wire, &desk)));
        wire.hang_up();
    })?;
    Ok(Client { stream, thread })
}

fn attend(wire: &Rc<Wire>, desk: &Desk) -> io::Result<()> {
    wire.0.set_read_timeout(Some(PATIENCE))?;
    wire.send(&VERSION)?;
    wire.send(&desk.holder())?;
    let name: String = wire.receive()?;
    let mut job = Job::new(desk, Asker::Remote(wire.clone()));
    match request::handler(&name) {
        Some(handle) => handle(wire, &mut job),
        None => refuse(wire, format!("the store's holder knows no request {name:?}: restart it")),
    }
}

/// Reads the fields of an `R`, carries it out, and sends its answer.
pub(crate) fn handle<R: Request>(wire: &Wire, job: &mut Job<'_, '_>) -> io::Result<()> {
    let answer = match wire.receive::<R>() {
        Ok(request) => request.run(job),
        Err(cause) => return refuse(wire, format!("the request cannot be read: {cause}")),
    };
    wire.send(&Reply::Done(answer))
        .or_else(|cause| refuse(wire, format!("ask for less at a time: {cause}")))
}

fn refuse(wire: &Wire, message: String) -> io::Result<()> {
    wire.send(&Reply::<()>::Done(Err(Error::new(ErrorKind::Invalid, message))))
}
