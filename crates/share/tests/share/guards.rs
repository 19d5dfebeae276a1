//! The socket, and what either end does with a peer that misbehaves.

use std::{
    cell::RefCell,
    fs,
    io::{Read, Write},
    os::unix::{
        fs::PermissionsExt,
        net::{UnixListener, UnixStream},
    },
    thread,
};

use vouchmem::{Memory, Query, Store, WriteStatus};
use vouchmem_share::{Caller, Connection, ErrorKind, Progress, Streams, request, serve};

use crate::put;

fn frame(json: &str) -> Vec<u8> {
    [&(json.len() as u32).to_be_bytes(), json.as_bytes()].concat()
}

#[test]
fn answers_and_errors_are_the_same_from_afar() {
    let folder = tempfile::tempdir().unwrap();
    let [here, afar] = [(); 2].map(|()| Connection::open(folder.path(), Store::options()).unwrap());
    assert!(here.first_holder().is_none() && afar.first_holder().is_some());
    afar.call(put("user", Memory::new("The shop opens at 9.").key("k").meta("n", 0.1))).unwrap();
    afar.call(put("agent", "The shop opens at 11.")).unwrap();
    let held = afar.call(put("outside", Memory::new("Shut.").key("k"))).unwrap();
    assert!(held.status == WriteStatus::Quarantined && !held.reasons.is_empty());
    afar.call(request::Settle {}).unwrap();

    let search = request::Search { caller: Caller::new("user"), query: Query::new("shop") };
    let hits = afar.call(search.clone()).unwrap().hits;
    assert!(!hits[0].flags[0].causes.is_empty());
    assert_eq!(hits, here.call(search).unwrap().hits);
    assert_eq!(afar.call(request::Alerts {}), here.call(request::Alerts {}));
    assert_eq!(afar.call(request::Why { id: held.id }), here.call(request::Why { id: held.id }));
    assert_eq!(afar.call(request::Policy {}), here.call(request::Policy {}));
    assert_eq!(afar.call(put("nobody", "x")), here.call(put("nobody", "x")));

    let stages = RefCell::new(Vec::new());
    let note = |progress: Progress| stages.borrow_mut().push(progress.stage);
    let streams = Streams { progress: Some(&note), ..Streams::default() };
    assert!(afar.call_with(request::Verify { against: None }, streams).unwrap().is_ok());
    assert_eq!(stages.take(), ["checking the log", "checking records"]);
}

#[test]
fn the_socket_is_private_and_outlives_a_stale_one_in_a_long_path() {
    let folder = tempfile::tempdir().unwrap();
    let directory = folder.path().join("long".repeat(50));
    let (store, socket) = (Store::open(&directory).unwrap(), directory.join("socket"));
    drop(UnixListener::bind(folder.path().join("stale")).unwrap());
    fs::rename(folder.path().join("stale"), &socket).unwrap();

    let server = serve(&store).unwrap();
    assert_eq!(fs::metadata(&socket).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(serve(&store).unwrap_err().message.contains("cannot listen"));
    Connection::open(&directory, Store::options()).unwrap().call(put("user", "Hello.")).unwrap();
    drop(server);
    assert!(!socket.exists());
}

#[test]
fn bad_frames_cost_only_their_own_request() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let _server = serve(&store).unwrap();
    for (sent, reply) in [
        (u32::MAX.to_be_bytes().to_vec(), "process"),
        (frame("\"Shout\""), "knows no request"),
        ([frame("\"Put\""), frame(&"[".repeat(9999))].concat(), "cannot be read"),
    ] {
        let (mut stream, mut received) =
            (UnixStream::connect(folder.path().join("socket")).unwrap(), Vec::new());
        stream.write_all(&sent).unwrap();
        stream.read_to_end(&mut received).unwrap();
        assert!(String::from_utf8_lossy(&received).contains(reply));
    }
    Connection::open(folder.path(), Store::options()).unwrap().call(put("user", "Hello.")).unwrap();
}

#[test]
fn another_version_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let listener = UnixListener::bind(folder.path().join("socket")).unwrap();
    let holder = thread::spawn(move || listener.accept()?.0.write_all(&frame("\"9.0.0/1\"")));
    let error = Connection::open(folder.path(), Store::options()).unwrap_err();
    assert!(error.kind == ErrorKind::Unreachable && error.message.contains("9.0.0"), "{error}");
    holder.join().unwrap().unwrap();
}

#[test]
fn brief_holders_that_come_and_go_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let connect = || Connection::open(folder.path(), Store::options().background_work(false));
    let write_some = |writer| {
        for number in 0..8 {
            let write = connect().unwrap().call(put("user", format!("note{writer}x{number}")));
            assert_eq!(write.unwrap().status, WriteStatus::Admitted);
        }
    };
    thread::scope(|scope| (0..4).for_each(|writer| _ = scope.spawn(move || write_some(writer))));
    let status = connect().unwrap().call(request::Status {}).unwrap();
    assert_eq!(status.records.values().sum::<u64>(), 32);
}
