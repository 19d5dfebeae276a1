//! The reader of saved indexes. An input is a manifest, which is given a valid checksum.
//!
//! Small parts lie in the manifest itself and are read by the same code as files, so one input
//! covers codes, graphs, terms and field runs. What loads is searched, changed and built upon.

use std::{ops::Bound, path::Path, sync::atomic::AtomicBool};

use rand::prelude::*;
use vouchmem_index::{Code, Doc, DocSet, Document, Index, Key, Options, Terms};

use super::Target;

const OPTIONS: Options = Options { segment_size: 4 };
const NO_FOLDER: &str = "no-such-folder";
const TEXTS: [&str; 3] = ["paid invoices", "the Häuser of 東京", "invoice v1.2 paid"];

pub struct Segments;

fn code(number: Doc) -> Code {
    let mut random = StdRng::seed_from_u64(u64::from(number % 11));
    Code::new(&[0; 8].map(|_| random.random_range(-1.0..1.0)))
}

fn document(number: Doc) -> Document {
    let value = [Key::Int(number.into()), Key::Text("note".into()), Key::Null, Key::Float(0.5)];
    Document {
        codes: (0..[1, 1, 1, 2, 0][number as usize % 5]).map(|n| code(number + n)).collect(),
        terms: Terms::of(TEXTS[number as usize % TEXTS.len()]),
        fields: vec![("field".into(), value[number as usize % value.len()].clone())],
    }
}

fn build_graph(index: &mut Index) {
    let built = index.due_build().and_then(|build| build.run(&AtomicBool::new(false)));
    built.into_iter().for_each(|built| index.install(built));
}

fn saved(documents: Doc) -> Vec<u8> {
    let mut index = Index::new(OPTIONS);
    for number in 0..documents {
        index.add(&document(number));
        index.set_visible(number, number % 7 != 3);
        if number % 6 == 5 {
            build_graph(&mut index);
        }
    }
    let manifest = index.save(Path::new(NO_FOLDER)).expect("a small index needs no file");
    manifest[blake3::OUT_LEN..].to_vec()
}

fn search(index: &Index) {
    let (all, terms) = ((0..index.len() as Doc).collect::<DocSet>(), Terms::of("invoice Haus"));
    let mut found = DocSet::new();
    for scope in [None, Some(&all)] {
        for beam in [None, Some(1)] {
            found.extend(index.nearest(&code(1), 1, scope, beam).iter().map(|hit| hit.doc));
        }
        found.extend(index.matching(&terms, 3, scope).iter().map(|hit| hit.doc));
    }
    let found: Vec<_> = found.iter().collect();
    index.keyword_scores(&terms, &found);
    for doc in all.iter().take(8).chain(found) {
        index.cosine(&code(2), doc);
        index.similarity(0, doc);
        index.codes(doc);
    }
    index.overlap(&terms, &terms);
    index.equal("field", &Key::Float(0.5));
    index.range("field", Bound::Included(&Key::Int(1)), Bound::Unbounded);
    index.prefixed("field", "no");
    index.present("field");
}

impl Target for Segments {
    fn seeds(&self) -> Vec<Vec<u8>> {
        [0, 1, 4, 7, 14, 30].map(saved).into()
    }

    fn feed(&self, input: &[u8]) -> bool {
        let manifest = vouchmem_index::with_checksum(input);
        let Ok(mut index) = Index::load(Path::new(NO_FOLDER), &manifest, OPTIONS) else {
            return false;
        };
        search(&index);
        index.set_visible(0, false);
        index.set_visible(3, true);
        let added = index.add(&Document { codes: Vec::new(), ..document(0) });
        index.set_visible(added, true);
        // A build costs as much as hundreds of loads.
        if manifest[0] == 0 {
            build_graph(&mut index);
        }
        search(&index);
        true
    }
}
