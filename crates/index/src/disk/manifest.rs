//! The manifest's encoding: a checksum, then bincode.

use bincode::config;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Changes with any layout, with the rotation, and with the analysis of text.
const FORMAT: &str = "vouchmem index 2";

pub(super) type Hash = [u8; blake3::OUT_LEN];

/// Where a run of bytes is kept.
#[derive(Serialize, Deserialize)]
pub(crate) enum Part {
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
    File { hash: Hash, size: u64 },
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    bincode::serde::encode_to_vec(value, config::standard()).map_err(|_| Error::Manifest)
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    match bincode::serde::decode_from_slice(bytes, config::standard().with_limit::<{ 1 << 30 }>()) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        _ => Err(Error::Manifest),
    }
}

/// Anyone can compute a checksum, so what is loaded must also make sense.
pub(crate) fn ensure(holds: bool) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Manifest) }
}

fn checksum(body: &[u8]) -> Hash {
    blake3::derive_key(FORMAT, body)
}

pub(crate) fn seal(manifest: &impl Serialize) -> Result<Vec<u8>, Error> {
    Ok(with_checksum(&encode(manifest)?))
}

/// A manifest with this body. Lets a fuzzer reach what lies behind the checksum.
#[doc(hidden)]
pub fn with_checksum(body: &[u8]) -> Vec<u8> {
    [&checksum(body)[..], body].concat()
}

pub(crate) fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    match bytes.split_first_chunk() {
        Some((expected, body)) if *expected == checksum(body) => decode(body),
        _ => Err(Error::Manifest),
    }
}
