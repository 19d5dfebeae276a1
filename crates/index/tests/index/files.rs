use std::fs;
use std::ops::Bound::{Included, Unbounded};
use std::path::Path;

use rand::prelude::*;
use vouchmem_index::{Code, Document, Error, Index, Key, Options, Terms, with_checksum};

use crate::support::{random_vector, settle, show, with_vector};

fn grow(index: &mut Index, count: usize) {
    for doc in index.len()..index.len() + count {
        let vector = random_vector(&mut StdRng::seed_from_u64(doc as u64), 192);
        let (terms, fields) =
            (Terms::of(&format!("note {doc}")), vec![("number".into(), Key::Int(doc as i64))]);
        show(index, &Document { terms, fields, ..with_vector(&vector) });
    }
}

/// Large enough to have a file of every kind.
fn large() -> Index {
    let mut index = Index::new(Options { segment_size: 100 });
    grow(&mut index, 1100);
    settle(&mut index);
    grow(&mut index, 16_000);
    index
}

fn load(folder: &Path, manifest: &[u8]) -> Result<Index, Error> {
    Index::load(folder, manifest, Options::default())
}

#[test]
fn a_small_index_touches_no_file() {
    let root = tempfile::tempdir().unwrap();
    let (folder, mut index) = (root.path().join("index"), Index::new(Options::default()));
    grow(&mut index, 100);
    let manifest = index.save(&folder).unwrap();
    assert!(index.files().is_empty() && !folder.exists());
    assert_eq!(load(&folder, &manifest).unwrap().len(), 100);

    for length in [0, 10, manifest.len() - 1] {
        assert!(matches!(load(&folder, &manifest[..length]), Err(Error::Manifest)));
    }
    for at in (0..manifest.len()).step_by(997) {
        let mut edited = manifest.clone();
        edited[at] ^= 1;
        assert!(matches!(load(&folder, &edited), Err(Error::Manifest)));
    }
}

#[test]
fn a_forged_checksum_leads_to_no_panic() {
    let (folder, random) = (tempfile::tempdir().unwrap(), &mut StdRng::seed_from_u64(1));
    let options = Options { segment_size: 8 };
    let document = |doc: usize| Document {
        codes: vec![Code::new(&[1.0, (doc % 20) as f32 - 9.0]); doc % 3],
        terms: Terms::of(&format!("note {}", doc % 7)),
        fields: vec![("number".into(), Key::Int(doc as i64 % 2))],
    };
    let mut index = Index::new(options);
    (0..40).for_each(|doc| _ = show(&mut index, &document(doc)));
    index.set_visible(4, false);
    settle(&mut index);
    let body = index.save(folder.path()).unwrap().split_off(32);
    let mut refused = 0;
    for at in 0..body.len() {
        let mut edited = body.clone();
        edited[at] ^= 1 << random.random_range(0..8);
        let Ok(mut index) = Index::load(folder.path(), &with_checksum(&edited), options) else {
            refused += 1;
            continue;
        };
        let within = index.range("number", Included(&Key::Int(0)), Unbounded);
        index.nearest(&Code::new(&[1.0, 2.0]), 1, Some(&within), Some(1));
        index.matching(&Terms::of("note 3"), 3, None);
        index.set_visible(5, false);
        show(&mut index, &document(1));
        index.save(folder.path()).unwrap();
    }
    assert!(refused > 100 && refused < body.len(), "{refused}");
}

#[test]
fn a_loaded_index_answers_the_same_and_saves_only_what_is_new() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut index = large();
    let manifest = index.save(folder.path()).unwrap();
    let mut loaded = load(folder.path(), &manifest).unwrap();
    assert_eq!(loaded.files(), index.files());
    grow(&mut index, 10);
    grow(&mut loaded, 10);
    let query = Code::new(&[1.0; 192]);
    assert_eq!(loaded.nearest(&query, 20, None, None), index.nearest(&query, 20, None, None));
    assert_eq!(
        loaded.matching(&Terms::of("note 17105"), 3, None),
        index.matching(&Terms::of("note 17105"), 3, None)
    );

    let written =
        |name: &String| fs::metadata(folder.path().join(name)).unwrap().modified().unwrap();
    let before: Vec<_> = loaded.files().iter().map(written).collect();
    loaded.save(folder.path()).unwrap();
    assert_eq!(loaded.files().iter().map(written).collect::<Vec<_>>(), before);

    let manifest = loaded.save(elsewhere.path()).unwrap();
    assert_eq!(load(elsewhere.path(), &manifest).unwrap().len(), index.len());
}

#[test]
fn a_damaged_file_is_named_and_a_rebuild_replaces_it() {
    let folder = tempfile::tempdir().unwrap();
    let (manifest, names) = {
        let mut index = large();
        (index.save(folder.path()).unwrap(), index.files())
    };
    assert!(names.len() >= 5);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), names.len());
    for name in &names {
        let path = folder.path().join(name);
        let intact = fs::read(&path).unwrap();
        let mut edited = intact.clone();
        edited[intact.len() / 2] ^= 1;
        for damaged in [Some(&edited[..]), Some(&intact[1..]), Some(&[]), None] {
            damaged
                .map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes))
                .unwrap();
            assert!(load(folder.path(), &manifest).err().unwrap().to_string().contains(name));
        }
        fs::write(&path, intact).unwrap();
    }

    let path = folder.path().join(&names[0]);
    fs::write(&path, vec![0; fs::read(&path).unwrap().len()]).unwrap();
    assert_eq!(large().save(folder.path()).unwrap(), manifest);
    assert!(load(folder.path(), &manifest).is_ok());
}

#[test]
fn a_failed_save_names_the_place_and_loses_nothing() {
    let (blocker, folder) = (tempfile::NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
    let mut index = Index::new(Options::default());
    grow(&mut index, 1000);
    assert!(
        matches!(index.save(blocker.path()), Err(Error::Write { path, .. }) if path.starts_with(blocker.path()))
    );
    let manifest = index.save(folder.path()).unwrap();
    assert_eq!(load(folder.path(), &manifest).unwrap().present("number").len(), 1000);
}
