use std::cmp::Ordering;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use rand::prelude::*;
use vouchmem_index::{DocSet, Document, Index, Key, Options};

const NUMBERS: [i64; 9] =
    [i64::MIN, -(1 << 53) - 1, -1, 0, 1, 1 << 53, (1 << 53) + 1, i64::MAX - 1, i64::MAX];
const FLOATS: [f64; 6] = [f64::NEG_INFINITY, -0.5, -0.0, 0.5, f64::INFINITY, f64::NAN];

fn random_key(random: &mut StdRng) -> Key {
    let number = NUMBERS[random.random_range(0..NUMBERS.len())];
    match random.random_range(0..9) {
        0 => Key::Null,
        1 => Key::Bool(random.random()),
        2 => Key::Int(number),
        3 => Key::Int(random.random_range(-5000..5000)),
        4 => Key::Float(number as f64),
        5 => Key::Float(FLOATS[random.random_range(0..FLOATS.len())]),
        6 => Key::Instant(number),
        _ => Key::Text(
            (0..random.random_range(0..4))
                .filter_map(|_| ['\0', 'a', 'é', char::MAX].choose(random))
                .collect(),
        ),
    }
}

fn compare(a: &Key, b: &Key) -> Option<Ordering> {
    // Every number here is a whole number of halves.
    let halves = |key: &Key| match *key {
        Key::Int(value) => Some(i128::from(value) * 2),
        Key::Float(value) if !value.is_nan() => Some((value * 2.0) as i128),
        _ => None,
    };
    match (a, b) {
        (Key::Null, Key::Null) => Some(Ordering::Equal),
        (Key::Bool(a), Key::Bool(b)) => Some(a.cmp(b)),
        (Key::Text(a), Key::Text(b)) => Some(a.cmp(b)),
        (Key::Instant(a), Key::Instant(b)) => Some(a.cmp(b)),
        _ => Some(halves(a)?.cmp(&halves(b)?)),
    }
}

fn satisfies(key: &Key, bound: Bound<&Key>, side: Ordering) -> bool {
    match bound {
        Included(limit) => compare(key, limit).is_some_and(|order| order == side || order.is_eq()),
        Excluded(limit) => compare(key, limit) == Some(side),
        Unbounded => true,
    }
}

#[test]
fn lookups_agree_with_brute_force() {
    let random = &mut StdRng::seed_from_u64(1);
    let folder = tempfile::tempdir().unwrap();
    let (mut index, mut documents) = (Index::new(Options::default()), Vec::new());
    for batch in [1, 3, 40, 300, 30_000, 5, 2000, 1] {
        let manifest = index.save(folder.path()).unwrap();
        index = Index::load(folder.path(), &manifest, Options::default()).unwrap();
        for _ in 0..batch {
            let count = random.random_range(0..4);
            let fields = (0..count)
                .map(|_| (["a", "b"][random.random_range(0..2)].into(), random_key(random)))
                .collect();
            documents.push(Document { fields, ..Document::default() });
            index.add(documents.last().unwrap());
        }
        let having = |test: &dyn Fn(&Key) -> bool| -> DocSet {
            let passes = |document: &Document| {
                document.fields.iter().any(|(name, key)| name == "a" && test(key))
            };
            (0..)
                .zip(&documents)
                .filter(|(_, document)| passes(document))
                .map(|(doc, _)| doc)
                .collect()
        };
        assert_eq!((index.present("a"), index.present("c")), (having(&|_| true), DocSet::new()));
        for _ in 0..100 {
            let keys = [random_key(random), random_key(random)];
            assert_eq!(
                index.equal("a", &keys[0]),
                having(&|key| compare(key, &keys[0]) == Some(Ordering::Equal))
            );
            let [low, high] = keys
                .each_ref()
                .map(|key| [Included(key), Excluded(key), Unbounded][random.random_range(0..3)]);
            let between = |key: &Key| {
                satisfies(key, low, Ordering::Greater) && satisfies(key, high, Ordering::Less)
            };
            assert_eq!(index.range("a", low, high), having(&between), "{low:?} to {high:?}");
            if let Key::Text(prefix) = &keys[1] {
                let starts = |key: &Key| matches!(key, Key::Text(text) if text.starts_with(prefix));
                assert_eq!(index.prefixed("a", prefix), having(&starts));
            }
        }
    }
}
