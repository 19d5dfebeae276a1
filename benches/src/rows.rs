//! Reads the texts and vectors that make-data writes.

use std::{
    fs::{self, File},
    io::{BufReader, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};

pub const DIMENSIONS: usize = 384;
pub const QUERIES: usize = 1000;

pub type Vector = [f32; DIMENSIONS];

/// Up to `most` texts of `stem`.txt, and their unit vectors in `stem`.f32.
pub fn read(stem: &Path, most: usize) -> Result<(Vec<String>, Vec<Vector>)> {
    let read = || {
        let lines = fs::read_to_string(stem.with_extension("txt"))?;
        let texts: Vec<_> = lines.lines().take(most).map(str::to_owned).collect();
        ensure!(texts.len() >= QUERIES, "it has only {} rows", texts.len());
        let mut file = BufReader::new(File::open(stem.with_extension("f32"))?);
        let mut vectors = vec![[0.0; DIMENSIONS]; texts.len()];
        let mut bytes = [[0; 4]; DIMENSIONS];
        for vector in &mut vectors {
            file.read_exact(bytes.as_flattened_mut())?;
            *vector = bytes.map(f32::from_le_bytes);
        }
        Ok((texts, vectors))
    };
    read().with_context(|| format!("cannot read {}.txt and .f32", stem.display()))
}

/// A row's metadata, for filters of 10% and 1%.
pub fn fields(row: usize) -> [(&'static str, usize); 2] {
    [("a", row % 10), ("b", row % 100)]
}
