//! Public ids, and the numbers by which the log names things without holding their text.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::ParseError;

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);
    )*};
}

numbers! {
    /// A record, counted in order of writing.
    RecordNo,
    /// A source or a label.
    SourceNo,
    /// A namespace. A tenant goes by the number of its top-level namespace.
    NamespaceNo,
    /// A key within one namespace.
    KeyNo,
}

/// The position of an entry in the log, from 0.
pub type Sequence = u64;

/// The keyed hash of a conversation's name, or a random number for a session that has none.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conversation(pub u64);

/// A BLAKE3 hash.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub [u8; 32]);

macro_rules! hexadecimal_ids {
    ($($(#[$doc:meta])* $name:ident($bits:ty), $digits:literal, $what:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(#[doc(hidden)] pub $bits);

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "{:01$x}", self.0, $digits)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, formatter)
            }
        }

        impl FromStr for $name {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                Some(text)
                    .filter(|text| text.len() == $digits && !text.starts_with('+'))
                    .and_then(|text| <$bits>::from_str_radix(text, 16).ok())
                    .map(Self)
                    .ok_or_else(|| ParseError::new(text, $what, concat!($digits, " hexadecimal digits")))
            }
        }

        crate::serde_as_text!($name);
    )*};
}

hexadecimal_ids! {
    /// Names one record. It says nothing of when, or in what order, the record was written.
    RecordId(u64), 16, "a record id";
    /// Names the receipt of one read, for reporting its outcome.
    ReceiptId(u128), 32, "a receipt id";
}
