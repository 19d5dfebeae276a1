//! The review page of vouchmem: a local web page for the operator, with no script and no outside
//! assets. `docs/page.md` describes what it shows and how it is guarded.

mod drawing;
mod guard;
mod pages;
mod text;

use std::{io, net::Ipv4Addr, sync::Arc};

use axum::{Router, middleware};
use tokio::{net::TcpListener, runtime};
use vouchmem_share::Connection;

use crate::guard::Guard;

/// The most requests that are worked on at once.
const WORKERS: usize = 8;

/// Serves the page on a port of 127.0.0.1, or on any free one for port 0, until the process ends.
///
/// A link lets one browser in. `show_link` is given the first, and a new one whenever one is used.
///
/// # Errors
/// When the port cannot be had.
pub fn serve(
    connection: Connection,
    port: u16,
    show_link: impl Fn(&str) + Send + Sync + 'static,
) -> io::Result<()> {
    let runtime = runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(WORKERS)
        .build()?;
    runtime.block_on(async {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen on port {port}: {error}"))
        })?;
        let guard = Arc::new(Guard::new(listener.local_addr()?, show_link));
        guard.show_link();
        let site = Router::new()
            .nest(&guard.root(), pages::router(connection))
            .layer(middleware::from_fn_with_state(guard, guard::check));
        axum::serve(listener, site).await
    })
}
