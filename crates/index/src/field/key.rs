//! Field values, and their encoding as bytes that sort as the values do.

use smallvec::SmallVec;

/// A field's value. `Int` and `Float` compare as numbers, exactly; other kinds never match each other.
#[derive(Clone, Debug)]
pub enum Key {
    /// `false` is less than `true`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A number. NaN matches nothing.
    Float(f64),
    /// Ordered by code point.
    Text(String),
    /// A time, in any one unit.
    Instant(i64),
    /// Present, with no value.
    Null,
}

/// The field's number, the kind, then the value.
pub(super) type Encoded = SmallVec<[u8; 24]>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Lists every document that has the field.
    Present,
    Null,
    Bool,
    Number,
    Instant,
    Text,
}

impl Kind {
    /// Sorts at or before every value of this kind.
    pub fn start(self, field: u32) -> Encoded {
        let mut bytes = Encoded::from_slice(&field.to_be_bytes());
        bytes.push(self as u8);
        bytes
    }

    /// Sorts after every value of this kind.
    pub fn end(self, field: u32) -> Encoded {
        let mut bytes = self.start(field);
        bytes[size_of::<u32>()] += 1;
        bytes
    }
}

impl Key {
    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Bool(_) => Kind::Bool,
            Self::Int(_) | Self::Float(_) => Kind::Number,
            Self::Text(_) => Kind::Text,
            Self::Instant(_) => Kind::Instant,
            Self::Null => Kind::Null,
        }
    }

    pub(super) fn encode(&self, field: u32) -> Option<Encoded> {
        let mut bytes = self.kind().start(field);
        match *self {
            Self::Bool(value) => bytes.push(value.into()),
            Self::Int(value) => push_number(
                &mut bytes,
                value as f64,
                (i128::from(value) - value as f64 as i128) as i16,
            ),
            Self::Float(value) if value.is_nan() => return None,
            Self::Float(value) => push_number(&mut bytes, value, 0),
            Self::Text(ref text) => bytes.extend_from_slice(text.as_bytes()),
            Self::Instant(value) => bytes.extend_from_slice(&(value ^ i64::MIN).to_be_bytes()),
            Self::Null => {}
        }
        Some(bytes)
    }
}

/// Rounding keeps order, so the nearest float and then the remainder order integers and floats together.
fn push_number(bytes: &mut Encoded, nearest: f64, remainder: i16) {
    // Adding zero turns -0 into 0.
    let bits = (nearest + 0.0).to_bits() as i64;
    bytes.extend_from_slice(&(bits ^ (bits >> 63 | i64::MIN)).to_be_bytes());
    bytes.extend_from_slice(&(remainder ^ i16::MIN).to_be_bytes());
}
