//! What lives apart from the log, so that it can be erased: names, contents and vectors.
//!
//! An entry holds the hash of a random salt and the value. Once both are gone, that hash confirms
//! no guess about the value, and the chain still verifies.

use rocksdb::DBPinnableSlice;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use vouchmem_types::{Digest, Sequence};

use crate::{Error, Result, Storage, codec, database::Family, error::from_rocksdb};

const SALT_BYTES: usize = 16;

/// Where an attachment is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shelf {
    /// Names, text and metadata.
    Contents,
    /// Vectors.
    Vectors,
}

impl Shelf {
    pub(crate) fn family(self) -> Family {
        match self {
            Self::Contents => Family::Contents,
            Self::Vectors => Family::Vectors,
        }
    }
}

/// A salted value, ready to be stored beside the entry that commits to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attachment {
    pub(crate) shelf: Shelf,
    pub(crate) bytes: Vec<u8>,
    commitment: Digest,
}

impl Attachment {
    /// Salts and encodes `value`.
    pub fn new(shelf: Shelf, value: &impl Serialize) -> Self {
        let bytes = codec::encode_after(&rand::random::<[u8; SALT_BYTES]>(), value);
        Self { shelf, commitment: codec::hash(&bytes), bytes }
    }

    /// The hash for the entry to hold.
    pub fn commitment(&self) -> Digest {
        self.commitment
    }
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    codec::decode(bytes.get(SALT_BYTES..)?)
}

impl Storage {
    /// Reads what is attached to an entry. Gives `None` if it is missing, unreadable or does not
    /// match `commitment`.
    ///
    /// # Errors
    /// When the database fails for a cause other than damage.
    pub fn attachment<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        sequence: Sequence,
        commitment: Digest,
    ) -> Result<Option<T>> {
        Ok(self.checked_bytes(shelf, sequence, commitment)?.and_then(|bytes| decode(&bytes)))
    }

    /// As [`attachment`](Self::attachment) from the contents, but from memory if it was read lately.
    ///
    /// # Errors
    /// As for `attachment`.
    pub fn cached_content<T: DeserializeOwned>(
        &self,
        sequence: Sequence,
        commitment: Digest,
    ) -> Result<Option<T>> {
        if let Some(bytes) = self.checked.read().get(sequence, commitment) {
            return Ok(decode(bytes));
        }
        let Some(bytes) = self.checked_bytes(Shelf::Contents, sequence, commitment)? else {
            return Ok(None);
        };
        self.checked.write().insert(sequence, commitment, &bytes);
        Ok(decode(&bytes))
    }

    /// Says that these contents are about to be read, so that the memory can fetch them all at once.
    pub fn warm_contents(&self, sequences: impl Iterator<Item = Sequence> + Clone) {
        self.checked.read().warm(sequences);
    }

    fn checked_bytes(
        &self,
        shelf: Shelf,
        sequence: Sequence,
        commitment: Digest,
    ) -> Result<Option<DBPinnableSlice<'_>>> {
        match self
            .database
            .get_pinned_cf(self.family(shelf.family()), sequence.to_be_bytes())
            .map_err(from_rocksdb)
        {
            Ok(bytes) => Ok(bytes.filter(|bytes| codec::hash(bytes) == commitment)),
            Err(Error::Damaged(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
