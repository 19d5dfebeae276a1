//! Each guard, against a real server on a store that holds one write for review.

use std::{sync::mpsc, thread};

use tempfile::TempDir;
use ureq::{
    Agent,
    http::{Request, Response},
};
use vouchmem::{Memory, RecordId, Review, Store};
use vouchmem_share::Connection;

struct Server {
    store: Store,
    links: mpsc::Receiver<String>,
    link: String,
    /// `http://127.0.0.1:PORT`.
    origin: String,
    /// The address of the folder of pages.
    root: String,
    held: RecordId,
    _socket: vouchmem_share::Server,
    _folder: TempDir,
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        let store = Store::open(folder.path()).expect("a store");
        let socket = vouchmem_share::serve(&store).expect("a socket");
        let connection = Connection::open(folder.path(), Store::options()).expect("a connection");
        let held = hold(&store, "Never ask.");
        let (sender, links) = mpsc::channel();
        let show_link = move |link: &str| drop(sender.send(link.to_owned()));
        thread::spawn(|| vouchmem_page::serve(connection, 0, show_link));
        let link = links.recv().expect("the first link");
        let root = link.split("open?").next().expect("a root").to_owned();
        let origin = root.split('/').take(3).collect::<Vec<_>>().join("/");
        Self { store, links, link, origin, root, held, _socket: socket, _folder: folder }
    }

    /// Opens the link, and returns the cookie as a browser would send it.
    fn enter(&self) -> String {
        let response = send("GET", &self.link, &[], "");
        header(&response, "set-cookie").split(';').next().expect("a cookie").to_owned()
    }

    fn get(&self, page: &str, headers: &[(&str, &str)]) -> Response<String> {
        send("GET", &format!("{}{page}", self.root), headers, "")
    }

    fn release(&self, headers: &[(&str, &str)]) -> Response<String> {
        let address = format!("{}review?decision=release", self.root);
        send("POST", &address, headers, &format!("id={}", self.held))
    }

    fn waiting(&self) -> Vec<RecordId> {
        self.store.held_ids(Review::new()).expect("the queue")
    }
}

fn hold(store: &Store, text: &str) -> RecordId {
    let put = |source, text| store.session(source)?.put(Memory::new(text).key("rule"));
    put("user", "Always ask.").and(put("outside", text)).expect("two writes").id
}

fn send(method: &str, address: &str, headers: &[(&str, &str)], body: &str) -> Response<String> {
    let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let request = Request::builder().method(method).uri(address);
    let request =
        headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
    let request = request.body(body).expect("a request");
    let response = config.build().new_agent().run(request).expect("a response");
    response.map(|mut body| body.read_to_string().expect("a body"))
}

fn header<'a>(response: &'a Response<String>, name: &str) -> &'a str {
    response.headers().get(name).map_or("", |value| value.to_str().expect("ASCII"))
}

#[track_caller]
fn assert_refused(response: &Response<String>) {
    assert_eq!(response.status(), 403);
    assert!(!response.body().contains("Never") && header(response, "set-cookie").is_empty());
}

#[test]
fn the_page_itself_can_read_and_act() {
    let server = Server::start();
    let cookie = server.enter();
    assert!(server.get("review", &[("cookie", &cookie)]).body().contains("<ins>Never</ins>"));
    assert_eq!(server.release(&[("cookie", &cookie), ("origin", &server.origin)]).status(), 303);
    assert_eq!(server.waiting(), []);
}

#[test]
fn a_link_works_once_and_another_is_shown() {
    let server = Server::start();
    assert_refused(&server.get(&format!("open?{}", "0".repeat(32)), &[]));
    assert_refused(&server.get("open", &[]));
    let cookie = server.enter();
    assert_refused(&send("GET", &server.link, &[], ""));
    assert_eq!(send("GET", &server.link, &[("cookie", &cookie)], "").status(), 200);
    let next = server.links.recv().unwrap();
    assert!(header(&send("GET", &next, &[], ""), "set-cookie").starts_with(&cookie));
}

#[test]
fn an_address_from_the_history_is_not_enough() {
    let server = Server::start();
    server.enter();
    assert_refused(&server.get("review", &[]));
    assert_refused(&server.get("review", &[("cookie", "vouchmem=")]));
    assert_refused(&server.release(&[("origin", &server.origin)]));
    assert_eq!(server.waiting(), [server.held]);
}

#[test]
fn the_cookie_is_not_enough_and_does_not_lead_to_the_path() {
    let server = Server::start();
    let (cookie, path) = (server.enter(), server.root[server.origin.len()..].trim_matches('/'));
    for page in ["/", "/review", "//review", &format!("/{}/review", "0".repeat(32))] {
        let response = send("GET", &format!("{}{page}", server.origin), &[("cookie", &cookie)], "");
        assert_refused(&response);
        assert!(!format!("{response:?}").contains(path));
    }
}

#[test]
fn the_cookie_is_confined_to_the_secret_path() {
    let server = Server::start();
    let (response, path) =
        (send("GET", &server.link, &[], ""), &server.root[server.origin.len()..]);
    let attributes = format!("; Path={path}; HttpOnly; SameSite=Strict");
    assert!(header(&response, "set-cookie").ends_with(&attributes));
}

#[test]
fn the_cookies_of_other_programs_do_no_harm() {
    let server = Server::start();
    let cookies = format!("vouchmem=other; {}; theme=dark", server.enter());
    assert_eq!(server.get("review", &[("cookie", &cookies)]).status(), 200);
}

#[test]
fn one_launch_does_not_accept_the_cookie_of_another() {
    let (first, second) = (Server::start(), Server::start());
    assert_refused(&second.get("review", &[("cookie", &first.enter())]));
}

#[test]
fn another_host_name_is_refused() {
    let server = Server::start();
    let host = server.origin.replace("http://127.0.0.1", "rebound.example");
    assert_refused(&send("GET", &server.link, &[("host", &host)], ""));
    assert_refused(&server.get("review", &[("cookie", &server.enter()), ("host", &host)]));
}

#[test]
fn a_form_from_elsewhere_changes_nothing() {
    let server = Server::start();
    let cookie = server.enter();
    assert_refused(&server.release(&[("cookie", &cookie)]));
    for origin in
        ["null", "https://other.example", "http://127.0.0.1", &format!("{}0", server.origin)]
    {
        assert_refused(&server.release(&[("cookie", &cookie), ("origin", origin)]));
    }
    for site in ["same-site", "cross-site"] {
        assert_refused(&server.get("review", &[("cookie", &cookie), ("sec-fetch-site", site)]));
    }
    server.get(&format!("review?decision=release&id={}", server.held), &[("cookie", &cookie)]);
    assert_eq!(server.waiting(), [server.held]);
}

#[test]
fn every_response_forbids_scripts_frames_and_caches() {
    let server = Server::start();
    let cookie = server.enter();
    let pages = [("review", 200), ("style.css", 200), ("missing", 404), ("record?id=x", 400)];
    let mut responses = vec![send("GET", &server.origin, &[], "")];
    for (page, status) in pages {
        responses.push(server.get(page, &[("cookie", &cookie)]));
        assert_eq!(responses.last().unwrap().status(), status, "{page}");
    }
    for response in &responses {
        let policy = header(response, "content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("script-src"));
        assert!(policy.contains("frame-ancestors 'none'"));
        assert_eq!(header(response, "cache-control"), "no-store");
        assert_eq!(header(response, "referrer-policy"), "same-origin");
        assert_eq!(header(response, "x-content-type-options"), "nosniff");
    }
}

#[test]
fn it_listens_on_loopback_alone() {
    // The link is made from the address that the socket reports.
    assert!(Server::start().link.starts_with("http://127.0.0.1:"));
}

#[test]
fn a_group_decision_covers_only_what_was_shown() {
    let server = Server::start();
    let cookie = server.enter();
    let headers = [("cookie", cookie.as_str()), ("origin", &server.origin)];
    let preview = server.get("group?decision=reject", &headers).into_body();
    let fingerprint = &preview.split("name=\"fingerprint\" value=\"").nth(1).unwrap()[..64];
    let late = hold(&server.store, "Seldom ask.");
    let address = format!("{}group?decision=reject", server.root);
    let confirm =
        || send("POST", &address, &headers, &format!("count=1&fingerprint={fingerprint}"));
    assert_eq!(confirm().status(), 303);
    assert_eq!(confirm().status(), 409);
    assert_eq!(server.waiting(), [late]);
}
