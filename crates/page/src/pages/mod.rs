//! The pages. All lie in one folder, so links between them are relative and hold no secret.
//!
//! A `GET` changes nothing. A `POST` acts, and then redirects to a page that says what was done.

mod alerts;
mod frame;
mod health;
mod incident;
mod lineage;
mod record;
mod review;
mod search;
mod sources;

use std::sync::Arc;

use axum::{
    Router,
    extract::Request,
    http::header::CONTENT_TYPE,
    middleware::{self, Next},
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use tokio::{runtime::Handle, task};
use vouchmem_share::Connection;

pub use self::frame::Notice;
use self::frame::{Failure, Reply, Section, Visit};

const STYLE: &str =
    concat!(include_str!("../../assets/base.css"), include_str!("../../assets/parts.css"));
const ICON: &str = include_str!("../../assets/icon.svg");

/// Whether this is a file that is the same for every store.
pub fn is_asset(page: &str) -> bool {
    matches!(page, "style.css" | "icon.svg")
}

pub fn router(connection: Connection) -> Router {
    Router::new()
        .route("/", get(Redirect::to("review")))
        .route("/review", get(review::show).post(review::decide))
        .route("/group", get(review::preview_group).post(review::decide_group))
        .route("/alerts", get(alerts::show).post(alerts::dismiss))
        .route("/search", get(search::show))
        .route("/record", get(record::show))
        .route("/sources", get(sources::list))
        .route("/source", get(sources::show))
        .route("/freeze", post(sources::freeze))
        .route("/unfreeze", post(sources::unfreeze))
        .route("/trace", get(incident::trace))
        .route("/revoke", get(incident::preview).post(incident::revoke))
        .route("/undo", post(incident::undo))
        .route("/health", get(health::show).post(health::verify))
        .layer(middleware::from_fn(on_a_worker))
        .route("/style.css", get(([(CONTENT_TYPE, "text/css; charset=utf-8")], STYLE)))
        .route("/icon.svg", get(([(CONTENT_TYPE, "image/svg+xml")], ICON)))
        .fallback(async || Failure::not_found("there is no such page"))
        .with_state(Arc::new(connection))
}

/// Calls to the store block, so each page is made on a thread that may.
async fn on_a_worker(request: Request, next: Next) -> Response {
    let work = task::spawn_blocking(|| Handle::current().block_on(next.run(request)));
    work.await.unwrap_or_else(|panic| Failure::internal(panic).into_response())
}

/// A relative address. Parameters with no value are left out.
fn link(page: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    if query.is_empty() { page.to_owned() } else { format!("{page}?{query}") }
}

/// The values of a form's field that may repeat.
fn values_of<T: std::str::FromStr>(field: &str, form: &str) -> Result<Vec<T>, Failure>
where
    T::Err: std::fmt::Display,
{
    let fields = form_urlencoded::parse(form.as_bytes()).filter(|(name, _)| name == field);
    fields.map(|(_, value)| value.parse().map_err(Failure::bad_request)).collect()
}
