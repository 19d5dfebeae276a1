//! Conditions on a record's metadata and provenance.

pub(crate) mod fields;
mod parse;
mod select;

use std::ops::{Bound, Not};

use serde::{Deserialize, Serialize};
use vouchmem_types::{Tier, Timestamp};

/// A condition on records. Build one from a [`Field`], or parse one from text.
///
/// ```
/// use vouchmem::{Filter, Tier};
///
/// let built = Filter::field("year").at_least(2020).and(Filter::tier().above(Tier::Untrusted));
/// let parsed: Filter = r#"year >= 2020 and $tier > "untrusted""#.parse()?;
/// assert_eq!(built, parsed);
/// # Ok::<(), vouchmem::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Filter(Node);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Node {
    Test(Subject, Test),
    All(Vec<Node>),
    Any(Vec<Node>),
    Not(Box<Node>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Subject {
    Metadata(String),
    Source,
    Tier,
    Key,
    WrittenAt,
    HappenedAt,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Test {
    OneOf(Vec<Scalar>),
    /// One bound, and whether it is the lower.
    Beyond(Bound<Scalar>, bool),
    StartsWith(String),
    Exists,
}

/// A value to compare a field with. Booleans, numbers, strings, tiers and times convert to one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Scalar {
    /// JSON's null.
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number. It equals the float of the same value.
    Integer(i64),
    /// Any other number.
    Float(f64),
    /// Text. A date or an RFC 3339 time is compared as an instant with others of its kind.
    Text(String),
}

macro_rules! scalars {
    ($($type:ty => $convert:expr,)*) => {$(
        impl From<$type> for Scalar {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )*};
}

scalars! {
    bool => Self::Bool,
    i32 => |value| Self::Integer(i64::from(value)),
    u32 => |value| Self::Integer(i64::from(value)),
    i64 => Self::Integer,
    u64 => |value: u64| value.try_into().map_or(Self::Float(value as f64), Self::Integer),
    usize => |value| Self::from(value as u64),
    f64 => Self::Float,
    String => Self::Text,
    &str => |value| Self::Text(String::from(value)),
    Tier => |value: Tier| Self::Text(value.to_string()),
    Timestamp => |value: Timestamp| Self::Text(value.to_string()),
}

/// Something about a record that a filter can test. A list matches if any of its items does.
#[derive(Debug, Clone)]
#[must_use]
pub struct Field(Subject);

impl Filter {
    /// The metadata field at a dotted path.
    pub fn field(path: impl Into<String>) -> Field {
        Field(Subject::Metadata(path.into()))
    }

    /// The record's author. A source also matches its labels.
    pub fn source() -> Field {
        Field(Subject::Source)
    }

    /// The record's tier.
    pub fn tier() -> Field {
        Field(Subject::Tier)
    }

    /// The record's key.
    pub fn key() -> Field {
        Field(Subject::Key)
    }

    /// When the store wrote the record.
    pub fn written_at() -> Field {
        Field(Subject::WrittenAt)
    }

    /// When the thing happened, for records that say.
    pub fn happened_at() -> Field {
        Field(Subject::HappenedAt)
    }

    /// Matches what both match.
    pub fn and(self, other: Self) -> Self {
        let mut all = if let Node::All(all) = self.0 { all } else { vec![self.0] };
        all.push(other.0);
        Self(Node::All(all))
    }

    /// Matches what either matches.
    pub fn or(self, other: Self) -> Self {
        let mut any = if let Node::Any(any) = self.0 { any } else { vec![self.0] };
        any.push(other.0);
        Self(Node::Any(any))
    }

    pub(crate) fn after(self, earlier: Option<Self>) -> Self {
        match earlier {
            Some(earlier) => earlier.and(self),
            None => self,
        }
    }
}

/// Matches all other records, those that lack the field too.
impl Not for Filter {
    type Output = Self;

    fn not(self) -> Self {
        Self(Node::Not(Box::new(self.0)))
    }
}

impl Field {
    fn passes(self, test: Test) -> Filter {
        Filter(Node::Test(self.0, test))
    }

    /// The field has this value.
    pub fn equals(self, value: impl Into<Scalar>) -> Filter {
        self.one_of([value])
    }

    /// The field has one of these values.
    pub fn one_of(self, values: impl IntoIterator<Item = impl Into<Scalar>>) -> Filter {
        self.passes(Test::OneOf(values.into_iter().map(Into::into).collect()))
    }

    /// The field is greater than this value, and of its type.
    pub fn above(self, value: impl Into<Scalar>) -> Filter {
        self.passes(Test::Beyond(Bound::Excluded(value.into()), true))
    }

    /// The field is this value or greater, and of its type.
    pub fn at_least(self, value: impl Into<Scalar>) -> Filter {
        self.passes(Test::Beyond(Bound::Included(value.into()), true))
    }

    /// The field is less than this value, and of its type.
    pub fn below(self, value: impl Into<Scalar>) -> Filter {
        self.passes(Test::Beyond(Bound::Excluded(value.into()), false))
    }

    /// The field is this value or less, and of its type.
    pub fn at_most(self, value: impl Into<Scalar>) -> Filter {
        self.passes(Test::Beyond(Bound::Included(value.into()), false))
    }

    /// The field is text that starts with this prefix.
    pub fn starts_with(self, prefix: impl Into<String>) -> Filter {
        self.passes(Test::StartsWith(prefix.into()))
    }

    /// The record has the field, with any value.
    pub fn exists(self) -> Filter {
        self.passes(Test::Exists)
    }
}
