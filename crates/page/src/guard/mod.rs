//! What every request must pass before it reaches a page, and the headers on every response.

mod secrets;

use std::{net::SocketAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use self::secrets::Secrets;
use crate::pages::{Notice, is_asset};

/// No script runs at all, so markup that slipped through could neither act nor call out.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(&str, &str); 7] = [
    ("content-security-policy", CONTENT_POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    // Under `no-referrer`, a browser would send our own forms with `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub struct Guard {
    /// The one value that `Host` may have.
    host: String,
    origin: String,
    secrets: Secrets,
    show_link: Box<dyn Fn(&str) + Send + Sync>,
}

impl Guard {
    pub fn new(address: SocketAddr, show_link: impl Fn(&str) + Send + Sync + 'static) -> Self {
        // A browser leaves out the default port.
        let host = address.to_string().trim_end_matches(":80").to_owned();
        let origin = format!("http://{host}");
        Self { host, origin, secrets: Secrets::new(), show_link: Box::new(show_link) }
    }

    pub fn root(&self) -> String {
        self.secrets.root()
    }

    pub fn show_link(&self) {
        (self.show_link)(&format!("{}{}open?{}", self.origin, self.root(), self.secrets.token()));
    }

    /// The response to a request that may not go on to a page.
    fn intercept(&self, request: &Request) -> Option<Response> {
        let value = |name| request.headers().get(name).map(HeaderValue::as_bytes);
        let refuse = |reason| Some((StatusCode::FORBIDDEN, reason).into_response());
        if value("host") != Some(self.host.as_bytes()) {
            return refuse("This page answers only at the address that `vouchmem ui` printed.");
        }
        let Some(page) = self.secrets.below_root(request.uri().path()) else {
            return refuse("Open the last link that `vouchmem ui` printed.");
        };
        let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
        if page == "open" && request.method() == Method::GET {
            return Some(self.open(request));
        }
        // Another port of this host is the same site, so `SameSite` alone would let it through.
        let is_ours = value("origin").map_or(is_read, |origin| origin == self.origin.as_bytes())
            && matches!(value("sec-fetch-site"), None | Some(b"same-origin" | b"none"));
        if !is_ours {
            return refuse("This request did not come from the page itself.");
        }
        (!self.has_cookie(request) && !is_asset(page)).then(locked)
    }

    fn has_cookie(&self, request: &Request) -> bool {
        let mut headers = request.headers().get_all(header::COOKIE).iter();
        headers.any(|cookies| self.secrets.is_among(&String::from_utf8_lossy(cookies.as_bytes())))
    }

    fn open(&self, request: &Request) -> Response {
        let cookie = self.secrets.redeem(request.uri().query().unwrap_or_default());
        if cookie.is_some() {
            self.show_link();
        } else if !self.has_cookie(request) {
            return locked();
        }
        // A redirect would lose the cookie when the link was clicked on another site's page.
        let refresh = [(header::REFRESH, "0; url=review")];
        let notice = Notice { title: "Opening", message: "One moment.", leads_back: false };
        (cookie.map(|cookie| [(header::SET_COOKIE, cookie)]), refresh, notice).into_response()
    }
}

fn locked() -> Response {
    let message = "Each link works once. Open the last one that “vouchmem ui” printed.";
    (
        StatusCode::FORBIDDEN,
        Notice { title: "This browser is not let in", message, leads_back: false },
    )
        .into_response()
}

/// The middleware around every route.
pub async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let mut response = match guard.intercept(&request) {
        Some(response) => response,
        None => next.run(request).await,
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
