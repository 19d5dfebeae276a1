//! A memory's typed, nested metadata.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Error, Result, limits};

/// A JSON object. Filters reach into it by dotted paths, such as `author.name`.
///
/// ```
/// let mut metadata: vouchmem::Metadata = r#"{"author": {"name": "Ada"}}"#.parse()?;
/// metadata.set("year", 2024)?;
/// assert_eq!(metadata.get::<String>("author.name").as_deref(), Some("Ada"));
/// assert_eq!(metadata.get("year"), Some(2024));
/// # Ok::<(), vouchmem::Error>(())
/// ```
// Kept as the stored text, keys sorted and empty for none, so that serving a hit parses nothing.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Metadata(pub(crate) String);

impl Metadata {
    /// The fields of a struct, a map or a JSON object.
    ///
    /// # Errors
    /// When `fields` is not an object, or is past a limit.
    pub fn new(fields: impl Serialize) -> Result<Self> {
        match to_value(fields)? {
            Value::Object(fields) => Self::from_fields(fields),
            _ => Err(Error::invalid("metadata must be an object with named fields")),
        }
    }

    /// Whether there are no fields.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The value of a field, or at a dotted path, if there is one and it is a `T`.
    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Option<T> {
        let fields = Value::Object(self.fields());
        let value = fields
            .get(path)
            .or_else(|| path.split('.').try_fold(&fields, |value, name| value.get(name)))?;
        T::deserialize(value).ok()
    }

    /// Sets a top-level field.
    ///
    /// # Errors
    /// When `value` has no JSON form, or the metadata would be past a limit.
    pub fn set(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        let mut fields = self.fields();
        fields.insert(name.to_owned(), to_value(value)?);
        *self = Self::from_fields(fields)?;
        Ok(())
    }

    pub(crate) fn fields(&self) -> Map<String, Value> {
        serde_json::from_str(&self.0).unwrap_or_default()
    }

    pub(crate) fn from_fields(fields: Map<String, Value>) -> Result<Self> {
        if fields.is_empty() {
            return Ok(Self::default());
        }
        let mut object = Value::Object(fields);
        check_shape(&object, 0, 0)?;
        // Another crate in the build can switch serde_json to insertion order.
        object.sort_all_objects();
        let json = object.to_string();
        limits::check("the size of the metadata in bytes", json.len(), limits::METADATA_BYTES)?;
        Ok(Self(json))
    }
}

fn to_value(value: impl Serialize) -> Result<Value> {
    serde_json::to_value(value)
        .map_err(|error| Error::Invalid(format!("the metadata has no JSON form: {error}")))
}

fn check_shape(value: &Value, depth: usize, path_bytes: usize) -> Result<()> {
    limits::check("the depth of the metadata", depth, limits::METADATA_DEPTH)?;
    limits::check(
        "the size of a metadata field's path in bytes",
        path_bytes,
        limits::FIELD_PATH_BYTES,
    )?;
    match value {
        Value::Array(items) => {
            items.iter().try_for_each(|item| check_shape(item, depth + 1, path_bytes))
        }
        Value::Object(fields) => fields.iter().try_for_each(|(name, field)| {
            check_shape(field, depth + 1, path_bytes + name.len() + usize::from(depth > 0))
        }),
        _ => Ok(()),
    }
}

/// Reads a JSON object.
impl std::str::FromStr for Metadata {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        Self::new(
            serde_json::from_str::<Value>(json)
                .map_err(|error| Error::Invalid(format!("the metadata is not JSON: {error}")))?,
        )
    }
}

/// Writes JSON.
impl fmt::Display for Metadata {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_empty() { "{}" } else { &self.0 })
    }
}

impl fmt::Debug for Metadata {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Metadata {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.fields().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Metadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_fields(Map::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
