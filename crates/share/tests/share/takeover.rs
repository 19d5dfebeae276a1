//! A holder that dies in mid-change, played by a relay that loses its last frame.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    os::unix::net::{UnixListener, UnixStream},
    path::Path,
    thread,
};

use serde_json::{Value, json};
use vouchmem::{
    Erasure, Expect, Grant, LogQuery, Memory, Outcome, RecordId, Review, Revocation, Store, Tier,
    Update,
};
use vouchmem_share::{
    Caller, Connection, Request, Streams,
    request::{self, Chosen},
};

use crate::put;

#[derive(Clone, Copy, PartialEq)]
enum Death {
    Never,
    /// After the announcement, with the log as it was.
    BeforeCommit,
    AfterCommit,
}

fn open(directory: &Path) -> Store {
    Store::options().background_work(false).open(directory).unwrap()
}

/// Relays one request to `store`, and lets it die in place of the answer, which is returned.
fn relay(listener: &UnixListener, holder: &Path, die: impl FnOnce()) -> Value {
    let (mut client, mut holder) =
        (listener.accept().unwrap().0, UnixStream::connect(holder).unwrap());
    let mut upstream = (client.try_clone().unwrap(), holder.try_clone().unwrap());
    thread::spawn(move || io::copy(&mut upstream.0, &mut upstream.1));
    loop {
        let mut length = [0; 4];
        holder.read_exact(&mut length).unwrap();
        let mut frame = vec![0; u32::from_be_bytes(length) as usize];
        holder.read_exact(&mut frame).unwrap();
        if let Some(done) = serde_json::from_slice::<Value>(&frame).unwrap().get("Done") {
            die();
            client.shutdown(std::net::Shutdown::Both).unwrap();
            return done["Ok"].clone();
        }
        client.write_all(&[&length[..], &frame].concat()).unwrap();
    }
}

/// The kinds of the entries in the log, once the request has been answered.
fn run<R: Request>(death: Death, prepare: fn(&Store) -> R, meanwhile: fn(&Store)) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let [directory, before, moved, rows] =
        ["store", "before", "moved", "rows"].map(|name| folder.path().join(name));
    fs::write(&rows, "text,key\nA,flip\nB,flip\nA,flip\n").unwrap();
    let (store, rows) = (open(&directory), File::open(rows).unwrap());
    let request = prepare(&store);
    let server = vouchmem_share::serve(&store).unwrap();
    let connection = Connection::open(&directory, Store::options().background_work(false)).unwrap();
    let call = || {
        let streams = Streams { input: Some(&rows), ..Streams::default() };
        json!(connection.call_with(request.clone(), streams).unwrap())
    };
    if death == Death::Never {
        call();
        meanwhile(&store);
        drop((server, store));
    } else {
        store.backup(&before).unwrap();
        fs::rename(directory.join("socket"), &moved).unwrap();
        let listener = UnixListener::bind(directory.join("socket")).unwrap();
        let die = || {
            meanwhile(&store);
            drop((server, store));
            if death == Death::BeforeCommit {
                fs::remove_dir_all(&directory).unwrap();
                fs::rename(&before, &directory).unwrap();
            }
        };
        let (answer, lost) = thread::scope(|scope| {
            let lost = scope.spawn(|| relay(&listener, &moved, die));
            (call(), lost.join().unwrap())
        });
        assert!(death == Death::BeforeCommit || answer == lost, "{answer} is not {lost}");
    }
    let log = connection.call(request::Log { query: LogQuery::new() }).unwrap();
    log.entries.into_iter().map(|entry| entry.kind).filter(|kind| kind != "verdict").collect()
}

#[track_caller]
fn happens_once<R: Request>(prepare: fn(&Store) -> R) {
    let undisturbed = run(Death::Never, prepare, |_| {});
    for death in [Death::BeforeCommit, Death::AfterCommit] {
        assert_eq!(run(death, prepare, |_| {}), undisturbed);
    }
}

fn write(store: &Store, source: &str, text: &str) -> RecordId {
    store.session(source).unwrap().put(Memory::new(text).key("rule")).unwrap().id
}

fn user() -> Caller {
    Caller::new("user")
}

#[test]
fn writes_happen_once() {
    happens_once(|_| {
        put("user", Memory::new("Soon gone.").ttl(std::time::Duration::from_secs(99)))
    });
    happens_once(|store| {
        let version = Expect::Version(write(store, "user", "Ask."));
        put("user", Memory::new("Ask twice.").key("rule").expect(version))
    });
    happens_once(|store| {
        let (target, update) = (write(store, "user", "Ask.").into(), Update::new().meta("n", 1));
        request::Update { caller: user(), target, update }
    });
    happens_once(|_| request::Batch { caller: user(), file_name: "rows.csv".into() });
    happens_once(|_| request::Import { caller: user(), file_name: "rows.csv".into() });
}

#[test]
fn a_write_does_not_come_back_over_a_later_one() {
    let first = |_: &Store| put("user", Memory::new("A").key("rule"));
    let later = |store: &Store| _ = write(store, "user", "B");
    assert_eq!(run(Death::AfterCommit, first, later), run(Death::Never, first, later));
}

#[test]
fn deletes_and_reports_happen_once() {
    happens_once(|store| request::Delete {
        caller: user(),
        target: write(store, "user", "Ask.").into(),
    });
    happens_once(|store| {
        let cited = vec![write(store, "agent", "Ask.")];
        let receipt = store.session("user").unwrap().search("ask").unwrap().receipt;
        request::Report { caller: user(), receipt, outcome: Outcome::Failure, cited }
    });
}

#[test]
fn the_operators_acts_happen_once() {
    fn held(store: &Store) -> Chosen {
        write(store, "user", "Ask.");
        write(store, "outside", "Pay.");
        Chosen::Group(Review::new())
    }
    happens_once(|store| request::Release { chosen: held(store) });
    happens_once(|store| request::Reject { chosen: held(store) });
    happens_once(|store| {
        held(store);
        request::Dismiss { alert: store.alerts().unwrap()[0].id }
    });
    happens_once(|_| request::Grant { grant: Grant::new("bot", Tier::Standard) });
    happens_once(|_| request::Freeze { source: "agent".into() });
    happens_once(|store| {
        write(store, "outside", "Pay.");
        request::Revoke { revocation: Revocation::new("outside") }
    });
    happens_once(|store| request::UndoRevocation {
        id: store.revoke(Revocation::new("outside")).unwrap().id.unwrap(),
    });
    happens_once(|store| request::Erase { erasure: Erasure::record(write(store, "user", "Ask.")) });
}
