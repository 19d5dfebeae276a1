//! What surrounds every page, and what stands in for one that cannot be shown.

use std::{fmt::Display, sync::Arc};

use askama::{DynTemplate, Template};
use axum::{
    extract::{FromRequestParts, Query},
    http::{StatusCode, request::Parts},
    response::{Html, IntoResponse, Redirect, Response},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vouchmem::{RecordState, Status};
use vouchmem_share::{Connection, ErrorKind, request};

use super::link;
use crate::text::{self, count};

pub type Reply = Result<Response, Failure>;

/// A place in the navigation.
#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Review,
    Alerts,
    Search,
    Sources,
    Health,
}

/// What the last form did. It travels in the address, so it holds no free text.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Done {
    Released(usize),
    Rejected(usize),
    Dismissed(usize),
    Frozen,
    Unfrozen,
    Revoked,
    Undone,
}

impl Done {
    /// Sends the browser on to a page that says so.
    pub fn then_show(self, page: &str, parameters: &[(&str, &str)]) -> Reply {
        let done = serde_json::to_string(&self).map_err(Failure::internal)?;
        Ok(Redirect::to(&link(page, &[parameters, &[("done", &done)]].concat())).into_response())
    }

    fn message(&self) -> String {
        match self {
            Self::Released(number) => format!("Released {}.", count(number, "request")),
            Self::Rejected(number) => format!("Rejected {}.", count(number, "request")),
            Self::Dismissed(number) => format!("Dismissed {}.", count(number, "alert")),
            Self::Frozen => "Frozen. Its new writes are held, and its records flagged.".into(),
            Self::Unfrozen => "Unfrozen. What was held is still in review.".into(),
            Self::Revoked => "Revoked. You can undo that below.".into(),
            Self::Undone => "The revocation is undone.".into(),
        }
    }
}

/// One request for a page, with the parameters of its address.
pub struct Visit<T = NoParameters> {
    pub store: Arc<Connection>,
    pub asked: T,
    done: Option<Done>,
}

#[derive(Deserialize)]
pub struct NoParameters {}

impl<T: DeserializeOwned> FromRequestParts<Arc<Connection>> for Visit<T> {
    type Rejection = Failure;

    async fn from_request_parts(
        parts: &mut Parts,
        store: &Arc<Connection>,
    ) -> Result<Self, Failure> {
        let Query(asked) = Query::try_from_uri(&parts.uri).map_err(Failure::bad_request)?;
        let mut parameters = form_urlencoded::parse(parts.uri.query().unwrap_or("").as_bytes());
        let done = parameters.find(|(name, _)| name == "done");
        let done = done.and_then(|(_, done)| serde_json::from_str(&done).ok());
        Ok(Self { store: store.clone(), asked, done })
    }
}

impl<T> Visit<T> {
    pub fn show(&self, section: Section, title: &str, content: &dyn DynTemplate) -> Reply {
        let (status, content) = (self.store.call(request::Status {})?, content.dyn_render()?);
        let frame = Frame { section, title, status, done: self.done.as_ref(), content };
        Ok(Html(frame.render()?).into_response())
    }
}

#[derive(Template)]
#[template(path = "frame.html")]
struct Frame<'a> {
    section: Section,
    title: &'a str,
    status: Status,
    done: Option<&'a Done>,
    content: String,
}

impl Frame<'_> {
    fn waiting(&self) -> u64 {
        self.status.records.get(&RecordState::Quarantined).unwrap_or(&0) + self.status.held_deletes
    }
}

/// A page that says one thing, and needs nothing from the store.
#[derive(Template)]
#[template(path = "notice.html")]
pub struct Notice<'a> {
    pub title: &'a str,
    pub message: &'a str,
    pub leads_back: bool,
}

impl IntoResponse for Notice<'_> {
    fn into_response(self) -> Response {
        Html(self.to_string()).into_response()
    }
}

pub struct Failure {
    status: StatusCode,
    pub message: String,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: text::sentence(message) }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl From<vouchmem_share::Error> for Failure {
    fn from(error: vouchmem_share::Error) -> Self {
        match error.kind {
            ErrorKind::Invalid => Self::bad_request(error),
            ErrorKind::NotFound => Self::not_found(error),
            _ => Self::internal(error),
        }
    }
}

impl From<askama::Error> for Failure {
    fn from(error: askama::Error) -> Self {
        Self::internal(error)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let notice =
            Notice { title: "That did not work", message: &self.message, leads_back: true };
        (self.status, notice).into_response()
    }
}
