//! Random changes to a closed store.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use rand::prelude::*;
use vouchmem_reliability::disk::{self, Database};

pub struct Change {
    /// The family or the kind of file.
    pub place: String,
    pub description: String,
    /// Whether only what `repair` rebuilds, or can do without, was hit.
    pub is_derived: bool,
    /// Whether something that the log vouches for was changed, so that it has to be noticed.
    pub must_be_detected: bool,
}

fn flip(bytes: &mut [u8], random: &mut StdRng) -> usize {
    let position = random.random_range(0..bytes.len());
    bytes[position] ^=
        if random.random() { 1 << random.random_range(0..8) } else { random.random_range(1..=255) };
    position
}

pub fn edit_database(store: &Path, random: &mut StdRng) -> Result<Change> {
    let mut families = Database::families(store);
    // The log has the most to lose.
    families.extend(["provenance", "provenance", "contents"].map(String::from));
    let family = families.choose(random).context("no family")?;
    let database = Database::open(store);
    let before = database.rows(family);
    let rows: Vec<_> = before.iter().collect();
    let mut pick = || rows.choose(random).copied().with_context(|| format!("{family} is empty"));
    let ((key, value), (other_key, other_value)) = (pick()?, pick()?);
    let set = |key: &[u8], value: Option<&[u8]>| database.set(family, key, value);
    let (mut new_key, mut new_value) = (key.clone(), value.clone());
    let what = match random.random_range(0..12) {
        0..3 => {
            let position = flip(&mut new_value, random);
            set(key, Some(&new_value));
            format!("flipped byte {position} of")
        }
        3 => {
            new_value.resize_with(random.random_range(0..value.len() + 9), || 0);
            set(key, Some(&new_value));
            "resized".to_owned()
        }
        4 => {
            random.fill(&mut new_value[..]);
            set(key, Some(&new_value));
            "scrambled".to_owned()
        }
        5 | 6 => {
            set(key, None);
            "deleted".to_owned()
        }
        7 => {
            set(key, Some(other_value));
            set(other_key, Some(value));
            format!("swapped {other_key:?} with")
        }
        8 => {
            set(key, Some(other_value));
            format!("copied {other_key:?} over")
        }
        9 => {
            before.range(key.clone()..).for_each(|(key, _)| set(key, None));
            "deleted all from".to_owned()
        }
        _ => {
            flip(&mut new_key, random);
            if random.random_ratio(1, 4) {
                new_key.resize_with(random.random_range(0..key.len() + 3), || 0);
            }
            set(&new_key, Some(value));
            format!("made {new_key:?} a copy of")
        }
    };
    let after = database.rows(family);
    let is_vouched_for = ["provenance", "contents", "vectors"].contains(&family.as_str());
    Ok(Change {
        place: family.clone(),
        description: format!("{what} {key:?} in {family}"),
        is_derived: ["verdicts", "receipts"].contains(&family.as_str()),
        must_be_detected: is_vouched_for
            && before.iter().any(|(key, value)| after.get(key) != Some(value)),
    })
}

pub fn flip_byte(store: &Path, random: &mut StdRng) -> Result<Change> {
    let mut files: Vec<_> = disk::files(store).into_iter().collect();
    // By size alone, nearly every flip would be in a vector.
    let weight = |(_, bytes): &(_, Vec<u8>)| (bytes.len() as f64).powf(0.25);
    let (path, bytes) = files.choose_weighted_mut(random, weight)?;
    let position = flip(bytes, random);
    fs::write(store.join(&*path), bytes)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_derived = path.starts_with("derived");
    let place = match path.extension().and_then(|extension| extension.to_str()) {
        Some("snapshot") => "snapshot",
        Some("sst") => "table",
        Some("log") => "write-ahead log",
        _ if is_derived => "index file",
        _ if name.starts_with("MANIFEST") => "manifest",
        _ if path.starts_with("db") => "other files of RocksDB",
        _ => "FORMAT or HEAD",
    };
    Ok(Change {
        place: place.to_owned(),
        description: format!("flipped byte {position} of {path:?}"),
        is_derived,
        must_be_detected: false,
    })
}
