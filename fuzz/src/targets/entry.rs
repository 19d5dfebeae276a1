//! The codec of the log's entries and of what is attached to them.
//!
//! An input is a run of entries, each after a byte of length, less the hash that chains it. Those that
//! decode must survive a round trip, and are then replayed at the end of a real log.

use tempfile::TempDir;
use vouchmem_reliability::{make_specimen, options};
use vouchmem_storage::{Link, Receipt, Storage, codec};
use vouchmem_types::{
    Content,
    event::{Entry, Event, Named},
};

use super::Target;

const HASH: [u8; 32] = [0; 32];
/// Replay makes room for the numbers that a damaged log skips, up to millions, which is only slow.
const HIGHEST_NUMBER: u32 = 1000;

pub struct Entries {
    log: Vec<Entry>,
}

impl Entries {
    pub fn new() -> Self {
        let read = || -> Result<_, Box<dyn std::error::Error>> {
            let folder = TempDir::new()?;
            make_specimen(&options(), folder.path())?;
            let storage = Storage::open(folder.path(), &Default::default())?;
            let log = storage.chain(0, storage.head()).filter_map(|link| match link {
                Ok(Link::Sound(_, entry)) => Some(entry),
                _ => None,
            });
            Ok(Self { log: log.collect() })
        };
        read().expect("a log to start from")
    }
}

fn skips_far(entry: &Entry) -> bool {
    let number = match &entry.event {
        Event::Put(put) => put.record.0,
        Event::Name(name) => match name.named {
            Named::Source(number, _) => number.0,
            Named::Namespace(number, _) => number.0,
            Named::Key(number, _) => number.0,
        },
        _ => 0,
    };
    number > HIGHEST_NUMBER
}

impl Target for Entries {
    fn seeds(&self) -> Vec<Vec<u8>> {
        let framed = |entry| {
            let body = codec::encode_after(&[], entry).split_off(HASH.len());
            Some([vec![body.len().try_into().ok()?], body].concat())
        };
        self.log.iter().filter_map(framed).collect()
    }

    fn feed(&self, input: &[u8]) -> bool {
        codec::decode::<Content>(input);
        codec::decode::<Receipt>(input);
        codec::decode::<Vec<Vec<f32>>>(input);
        let (mut rest, mut entries) = (input, Vec::new());
        while let Some((&length, tail)) = rest.split_first() {
            let body;
            (body, rest) = tail.split_at(tail.len().min(length.into()));
            entries.extend(codec::decode::<Entry>(&[&HASH, body].concat()));
        }
        for entry in &entries {
            let bytes = codec::encode_after(&[], entry);
            let again = codec::decode::<Entry>(&bytes).expect("an entry decodes");
            assert_eq!(codec::encode_after(&[], &again), bytes);
        }
        if !entries.is_empty() {
            let forged = entries.iter().filter(|entry| !skips_far(entry));
            vouchmem::replay_for_fuzzing(self.log.iter().chain(forged));
        }
        !entries.is_empty()
    }
}
