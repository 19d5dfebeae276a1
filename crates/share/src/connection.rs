//! Reaches a store, whichever process holds it.

use std::{
    fmt,
    ops::ControlFlow,
    path::PathBuf,
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use vouchmem::{Embedder, Exported, Options, StorageError};

use crate::{
    Error, ErrorKind, Holder, Request, Result, Server, Streams,
    exchange::{Ending, Exchange},
    holder::{
        Desk, FindEmbedder,
        job::{Asker, Job},
    },
    request,
    wire::PATIENCE,
};

const LOCK_RETRY: Duration = Duration::from_millis(10);
/// How many holders in a row may leave one request unanswered.
const MOST_ATTEMPTS: usize = 64;

/// The operator's handle on a store that other processes may be using.
///
/// It holds the store and serves the others, or talks to the process that does and takes over
/// when that one leaves. The holder's options, such as its models, serve for all.
pub struct Connection {
    directory: PathBuf,
    options: Options,
    find_embedder: Option<Arc<FindEmbedder>>,
    /// Set once this process is the holder. The server comes first, to close before the store.
    held: OnceLock<(Option<Server>, Arc<Desk>)>,
    opening: Mutex<()>,
    first_holder: Option<Holder>,
}

enum Route<'a> {
    Here(&'a Desk),
    There(Exchange),
}

impl Connection {
    /// Opens the store in `directory`, or finds the process that has.
    ///
    /// # Errors
    /// As for [`Options::open`], and when the holder has no socket, does not answer, or differs
    /// from this process in its user, version or seal.
    pub fn open(directory: impl Into<PathBuf>, options: Options) -> Result<Self> {
        Self::start(directory.into(), options, None)
    }

    /// [`open`](Self::open), with a way to find the embedder that a
    /// [`Reembed`](request::Reembed) names.
    ///
    /// # Errors
    /// As for `open`.
    pub fn open_with_embedders(
        directory: impl Into<PathBuf>,
        options: Options,
        find: impl Fn(&str) -> Box<dyn Embedder> + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::start(directory.into(), options, Some(Arc::new(find)))
    }

    fn start(
        directory: PathBuf,
        options: Options,
        find_embedder: Option<Arc<FindEmbedder>>,
    ) -> Result<Self> {
        let (held, opening) = Default::default();
        let mut connection =
            Self { directory, options, find_embedder, held, opening, first_holder: None };
        if let Route::There(exchange) = connection.route()? {
            connection.first_holder = Some(exchange.holder);
        }
        // A store that has been moved away must not be followed by an empty one.
        connection.options = connection.options.create(false);
        Ok(connection)
    }

    /// The other process that held the store when this was opened.
    pub fn first_holder(&self) -> Option<&Holder> {
        self.first_holder.as_ref()
    }

    /// Carries out a request exactly once, even if the holder is killed meanwhile.
    ///
    /// # Errors
    /// The request's own, and those of [`open`](Self::open). Only after
    /// [`InDoubt`](ErrorKind::InDoubt) is it unknown whether the change was made.
    pub fn call<R: Request>(&self, request: R) -> Result<R::Answer> {
        self.call_with(request, Streams::default())
    }

    /// [`call`](Self::call), with the request's input, progress and records.
    ///
    /// # Errors
    /// As for `call`.
    pub fn call_with<R: Request>(&self, request: R, streams: Streams<'_>) -> Result<R::Answer> {
        let Streams { input, progress, mut records } = streams;
        let mut last_taken = None;
        for _ in 0..MOST_ATTEMPTS {
            // A new holder starts an export over, in the same order.
            let mut skip_through = last_taken;
            let mut take_new = |exported: Exported| {
                if skip_through.is_some() {
                    skip_through.take_if(|id| *id == exported.record.id);
                    return ControlFlow::Continue(());
                }
                last_taken = Some(exported.record.id);
                records.as_mut().map_or(ControlFlow::Break(()), |take| take(exported))
            };
            let streams = &mut Streams { input, progress, records: Some(&mut take_new) };
            let answer = match self.route()? {
                Route::Here(desk) => {
                    request.clone().run(&mut Job::new(desk, Asker::Local(streams)))?
                }
                Route::There(exchange) => match exchange.ask(&request, streams)? {
                    Ending::Answered(answer) => answer,
                    Ending::LeftCommitting { head, answer } if self.was_committed(&head)? => answer,
                    _ => continue,
                },
            };
            return match skip_through {
                None => Ok(answer),
                Some(id) => Err(Error::new(
                    ErrorKind::Failed,
                    format!("record {id} was erased during the export: start it again"),
                )),
            };
        }
        let message =
            format!("the store's holder left the request unanswered {MOST_ATTEMPTS} times");
        Err(Error::new(ErrorKind::Unreachable, message))
    }

    fn was_committed(&self, head: &str) -> Result<bool> {
        self.call(request::Contains { head: head.to_owned() }).map_err(|cause| {
            let message = format!("the store's holder left, and may have made the change: {cause}");
            Error::new(ErrorKind::InDoubt, message)
        })
    }

    /// Waits while another process has the lock but no socket, as it does while it opens or closes.
    fn route(&self) -> Result<Route<'_>> {
        let start = Instant::now();
        loop {
            if let Some((_, desk)) = self.held.get() {
                return Ok(Route::Here(desk));
            }
            if let Some(exchange) = Exchange::begin(&self.directory, self.options.seal_file())? {
                return Ok(Route::There(exchange));
            }
            match self.take_over() {
                Err(vouchmem::Error::Storage(StorageError::Locked(_)))
                    if start.elapsed() < PATIENCE =>
                {
                    thread::sleep(LOCK_RETRY);
                }
                taken => taken?,
            }
        }
    }

    fn take_over(&self) -> vouchmem::Result<()> {
        let _opening = self.opening.lock();
        if self.held.get().is_none() {
            let store = self.options.open(&self.directory)?;
            let desk = Arc::new(Desk::new(store, self.find_embedder.clone()));
            let server = Server::start(desk.clone()).inspect_err(|error| {
                tracing::warn!("no other process can use the store meanwhile: {error}");
            });
            self.held.get_or_init(|| (server.ok(), desk));
        }
        Ok(())
    }
}

impl fmt::Debug for Connection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Connection").field(&self.directory).finish()
    }
}
