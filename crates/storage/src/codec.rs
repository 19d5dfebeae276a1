//! The only module that speaks bincode.

use std::io;

use bincode::config::{self, Config};
use serde::{Serialize, de::DeserializeOwned};
use vouchmem_types::{Digest, event::Entry};

/// The byte that starts every entry.
const ENTRY_VERSION: u8 = 1;

/// Keeps a damaged length from reserving all memory. A snapshot of 50 million records fits.
const DECODE_LIMIT_BYTES: usize = 1 << if usize::BITS > 32 { 34 } else { 30 };
/// The limit for all but huge values. bincode reserves a text's stated length before it reads it, and
/// a machine that cannot spare the larger limit would abort.
const SMALL_DECODE_LIMIT_BYTES: usize = 64 << 20;

fn configuration<const LIMIT_BYTES: usize>() -> impl Config {
    config::standard().with_little_endian().with_variable_int_encoding().with_limit::<LIMIT_BYTES>()
}

/// Returns `prefix` followed by the encoding of `value`.
pub fn encode_after(prefix: &[u8], value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(256);
    bytes.extend_from_slice(prefix);
    bincode::serde::encode_into_std_write(value, &mut bytes, configuration::<DECODE_LIMIT_BYTES>())
        .expect("stored types have known lengths, and a vector takes any write");
    bytes
}

/// Decodes a value that takes up exactly `bytes`.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    use bincode::serde::borrow_decode_from_slice as decode_slice;

    // One stored byte counts towards the limit as at most the widest integer.
    let decoded = if bytes.len() <= SMALL_DECODE_LIMIT_BYTES / size_of::<u128>() {
        decode_slice(bytes, configuration::<SMALL_DECODE_LIMIT_BYTES>())
    } else {
        decode_slice(bytes, configuration::<DECODE_LIMIT_BYTES>())
    };
    let (value, length) = decoded.ok()?;
    (length == bytes.len()).then_some(value)
}

/// Appends a value to a stream of values.
///
/// # Errors
/// When the stream fails.
pub fn write_to(stream: &mut impl io::Write, value: &impl Serialize) -> io::Result<()> {
    stream.write_all(&encode_after(&[], value))
}

/// Reads the next value of a stream.
///
/// # Errors
/// When the stream fails, or holds no such value.
pub fn read_from<T: DeserializeOwned>(stream: &mut impl io::Read) -> io::Result<T> {
    bincode::serde::decode_from_std_read(stream, configuration::<DECODE_LIMIT_BYTES>())
        .map_err(io::Error::other)
}

pub(crate) fn encode_entry(entry: &Entry) -> Vec<u8> {
    encode_after(&[ENTRY_VERSION], entry)
}

pub(crate) fn decode_entry(bytes: &[u8]) -> Option<Entry> {
    decode(bytes.strip_prefix(&[ENTRY_VERSION])?)
}

pub(crate) fn hash(bytes: &[u8]) -> Digest {
    Digest(blake3::hash(bytes).into())
}

#[cfg(test)]
mod tests {
    use vouchmem_types::{Reason, RecordNo, SourceNo, Timestamp, event::Delete};

    use super::*;

    fn golden() -> (Entry, Vec<u8>) {
        let reasons = vec![Reason::NeedsSecond, Reason::UnusualRate { limit: 100 }];
        let event = Delete {
            record: RecordNo(300),
            by: Some(SourceNo(2)),
            held: true,
            seconds: false,
            reasons,
        }
        .into();
        let entry = Entry { previous: Digest([7; 32]), at: Timestamp::from_micros(5), event };
        (entry, [&[1][..], &[7; 32], &[10, 5, 251, 44, 1, 1, 2, 1, 0, 2, 15, 6, 100]].concat())
    }

    #[test]
    fn an_entry_has_these_exact_bytes() {
        let (entry, bytes) = golden();
        assert_eq!(encode_entry(&entry), bytes);
        assert_eq!(decode_entry(&bytes), Some(entry));
    }

    #[test]
    fn trailing_missing_and_unknown_bytes_are_refused() {
        let (_, bytes) = golden();
        assert_eq!(decode_entry(&[&bytes[..], &[0]].concat()), None);
        assert!((0..bytes.len()).all(|length| decode_entry(&bytes[..length]).is_none()));
        for position in [0, 34] {
            let mut unknown = bytes.clone();
            unknown[position] = 200;
            assert_eq!(decode_entry(&unknown), None);
        }
    }
}
