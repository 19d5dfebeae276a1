//! The instruction set is chosen once for a process, so each is tried in a process of its own.

use std::collections::BTreeSet;
use std::process::Command;

use rand::prelude::*;
use vouchmem_index::{Code, DocSet, Index, Options, instruction_set};

use crate::support::{random_vector, settle, show, with_vector};

#[test]
#[ignore = "run by `every_instruction_set_builds_and_answers_the_same`"]
fn print_digest() {
    let (random, folder) = (&mut StdRng::seed_from_u64(1), tempfile::tempdir().unwrap());
    let mut index = Index::new(Options { segment_size: 1000 });
    (0..2500).for_each(|_| _ = show(&mut index, &with_vector(&random_vector(random, 192))));
    settle(&mut index);
    let mut digest = blake3::Hasher::new();
    digest.update(&index.save(folder.path()).unwrap());
    for step in [1, 2, 7].repeat(10) {
        let scope: DocSet = (0..2500).filter(|doc| doc % step == 0).collect();
        let query = Code::precise(&random_vector(random, 192));
        digest.update(format!("{:?}", index.nearest(&query, 3, Some(&scope), Some(6))).as_bytes());
    }
    println!("\ndigest {} {}", instruction_set(), digest.finalize());
}

#[test]
fn every_instruction_set_builds_and_answers_the_same() {
    let mut digests = BTreeSet::new();
    for cap in ["baseline", "sse4.2", "avx2", "avx512"] {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "print_digest"])
            .env("VOUCHMEM_SIMD", cap)
            .output()
            .unwrap();
        let printed = String::from_utf8(output.stdout).unwrap();
        let line = printed.lines().find_map(|line| line.strip_prefix("digest ")).expect(&printed);
        let (used, digest) = line.split_once(' ').unwrap();
        digests.insert(digest.to_owned());
        if used != cap {
            assert_ne!(cap, "baseline");
            break;
        }
    }
    assert_eq!(digests.len(), 1);
}
