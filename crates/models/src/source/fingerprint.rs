//! Names the model in a folder by what the folder holds.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::known::Known;
use super::{ONNX, POOLING, PROMPTS, SAFETENSORS, WINDOW};
use crate::Fallible;

pub(super) const FOLDER_PREFIX: &str = "folder:";
const SAMPLES: u64 = 256;
const SAMPLE_BYTES: u64 = 256;

/// The usual name of known weights, and otherwise a hash of the weights and their settings.
pub(super) fn name_folder(folder: &Path) -> Fallible<String> {
    let mut candidates = [SAFETENSORS].into_iter().chain(ONNX).map(|file| folder.join(file));
    let weights = candidates.find(|path| path.is_file()).ok_or(
        "it is not a folder with tokenizer.json and either config.json and model.safetensors, \
         or model.onnx",
    )?;
    let mut hasher = sample(&weights)?;
    if let Some(known) = Known::with_fingerprint(&hasher.finalize().to_hex()[..16]) {
        return Ok(known.name.into());
    }
    for file in [POOLING, WINDOW, PROMPTS] {
        hasher.update(&fs::read(folder.join(file)).unwrap_or_default());
    }
    Ok(format!("{FOLDER_PREFIX}{}", &hasher.finalize().to_hex()[..16]))
}

/// Training changes nearly every weight, so evenly spread samples tell models apart. This guards
/// against a mix-up, not against someone who can write the folder.
fn sample(path: &Path) -> io::Result<blake3::Hasher> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut hasher = blake3::Hasher::new();
    hasher.update(&length.to_le_bytes());
    for index in 0..SAMPLES {
        file.seek(SeekFrom::Start(length / SAMPLES * index))?;
        io::copy(&mut file.by_ref().take(SAMPLE_BYTES), &mut hasher)?;
    }
    Ok(hasher)
}
