use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use parking_lot::Mutex;
use tempfile::TempDir;

use super::*;
use crate::source::known::MINILM;

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";

/// A hub on the loopback interface that gives `replies` in order, and an empty cache.
struct Mock {
    endpoint: String,
    requests: Arc<Mutex<Vec<String>>>,
    home: TempDir,
}

impl Mock {
    fn new(replies: &[String]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, mut replies) = (Arc::clone(&requests), Vec::from(replies).into_iter());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map(Result::unwrap);
                log.lock().push(lines.take_while(|line| !line.is_empty()).collect());
                stream
                    .write_all(replies.next().unwrap_or_else(|| reply(500, "")).as_bytes())
                    .unwrap();
            }
        });
        Self { endpoint, requests, home: TempDir::new().unwrap() }
    }

    fn hub(&self, extra: &[(&str, &str)]) -> Hub {
        let usual =
            [("HF_ENDPOINT", &*self.endpoint), ("HF_HOME", self.home.path().to_str().unwrap())];
        let variables = [extra, &usual].concat();
        let variable = |name: &str| Some(variables.iter().find(|(key, _)| *key == name)?.1.into());
        Hub::from_variables(variable).unwrap()
    }

    fn find(&self, name: &str, extra: &[(&str, &str)]) -> Fallible<Option<PathBuf>> {
        self.hub(extra).snapshot(name, &|_| ())?.find("config.json")
    }
}

fn reply(status: u16, body: &str) -> String {
    format!("HTTP/1.1 {status} Status\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn revision(sha: &str) -> String {
    reply(200, &format!(r#"{{"sha": "{sha}"}}"#))
}

#[test]
fn a_file_is_fetched_once_into_the_standard_layout_with_token_and_progress() {
    let mock = Mock::new(&[revision(REVISION), reply(200, "hello")]);
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&reports);
    let report = move |download: &Download| log.lock().push(download.clone());
    let snapshot = mock.hub(&[("HF_TOKEN", "secret")]).snapshot("a/b", &report).unwrap();
    let path = snapshot.find("config.json").unwrap().unwrap();

    assert_eq!(
        path,
        mock.home.path().join(format!("hub/models--a--b/snapshots/{REVISION}/config.json"))
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), "hello");
    let finished = Download { file: "a/b/config.json".into(), done_bytes: 5, total_bytes: 5 };
    assert_eq!(reports.lock().last(), Some(&finished));
    assert_eq!(mock.find("a/b", &[]).unwrap(), Some(path));
    let requests = mock.requests.lock();
    assert_eq!(requests.len(), 2);
    assert!(requests[1].starts_with(&format!("GET /a/b/resolve/{REVISION}/config.json ")));
    assert!(requests[1].contains("Bearer secret"));
}

#[test]
fn an_absent_file_is_asked_for_once() {
    let mock = Mock::new(&[revision(REVISION), reply(404, "")]);
    assert_eq!([mock.find("a/b", &[]).unwrap(), mock.find("a/b", &[]).unwrap()], [None, None]);
    assert_eq!(mock.requests.lock().len(), 2);
}

#[test]
fn a_failed_or_cut_download_leaves_nothing_and_can_be_retried() {
    let cut = reply(200, "hello").replace("hello", "he");
    let mock = Mock::new(&[revision(REVISION), reply(503, ""), cut, reply(200, "hello")]);
    for _ in 0..2 {
        assert!(mock.find("a/b", &[]).is_err());
        assert_eq!(
            fs::read_dir(mock.home.path().join("hub/models--a--b/blobs")).unwrap().count(),
            0
        );
    }
    assert_eq!(fs::read_to_string(mock.find("a/b", &[]).unwrap().unwrap()).unwrap(), "hello");
}

#[test]
fn a_known_model_with_the_wrong_hash_is_refused() {
    let mock = Mock::new(&[reply(200, "tampered")]);
    assert!(mock.find(MINILM, &[]).unwrap_err().to_string().contains("wrong SHA-256"));
    assert!(mock.find(MINILM, &[("HF_HUB_OFFLINE", "1")]).is_err());
}

#[test]
fn offline_nothing_is_asked_and_the_error_says_what_to_do() {
    let mock = Mock::new(&[]);
    for name in [MINILM, "a/b"] {
        let error = mock.find(name, &[("HF_HUB_OFFLINE", "TRUE")]).unwrap_err().to_string();
        assert!(
            ["HF_HUB_OFFLINE", "online once", "folder"].iter().all(|it| error.contains(it)),
            "{error}"
        );
    }
    assert!(mock.requests.lock().is_empty());
}

#[test]
fn neither_a_name_nor_a_revision_can_leave_the_cache() {
    let mock = Mock::new(&[revision("../../outside")]);
    for name in ["../b", "a/..", "a/b/c", "a", "", "a/b?c", "a/b"] {
        assert!(mock.find(name, &[]).is_err(), "{name}");
    }
    assert_eq!(mock.requests.lock().len(), 1);
    assert_eq!(fs::read_dir(&mock.home).unwrap().count(), 0);
}

#[test]
fn concurrent_callers_share_one_download() {
    let mock = Mock::new(&[revision(REVISION), reply(200, "hello")]);
    let cache = mock.home.path().join("elsewhere");
    let hub =
        || mock.hub(&[("HF_HUB_CACHE", cache.to_str().unwrap())]).snapshot("a/b", &|_| ()).unwrap();
    std::thread::scope(|scope| {
        for snapshot in [hub(), hub(), hub(), hub()] {
            scope.spawn(move || {
                assert_eq!(fs::read(snapshot.find("file").unwrap().unwrap()).unwrap(), b"hello")
            });
        }
    });
    assert_eq!(mock.requests.lock().len(), 2);
    assert!(cache.join("models--a--b/refs/main").is_file());
}
