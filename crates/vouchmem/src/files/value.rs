//! The named values of a row, and their types.

use std::fmt;

use indexmap::IndexMap;
use serde::{
    Deserialize, Deserializer,
    de::{self, DeserializeOwned, MapAccess, Visitor},
};
use serde_json::{Value, value::RawValue};

use super::quoted;
use crate::{Error, Result, limits};

/// One value, as the file spells it.
pub(super) enum Cell {
    Json(Box<RawValue>),
    Csv(String),
}

impl Cell {
    /// Its text: a JSON string's content, and anything else as it is spelled.
    pub fn text(&self) -> Result<String> {
        match self {
            Self::Json(raw) if raw.get().starts_with('"') => parse(raw.get()),
            Self::Json(raw) if raw.get().starts_with(['{', '[']) => {
                Err(Error::invalid("expected text, not a list or an object"))
            }
            _ => Ok(self.spelling().to_owned()),
        }
    }

    /// A list or an object, written in place or inside a string.
    pub fn structure<T: DeserializeOwned>(&self) -> Result<T> {
        match self {
            Self::Json(raw) if raw.get().starts_with('"') => parse(&self.text()?),
            _ => parse(self.spelling()),
        }
    }

    pub fn value(&self) -> Result<Value> {
        match self {
            Self::Json(raw) => exact(raw, 0),
            // Spreadsheets write TRUE, and Python True.
            Self::Csv(text) if text.eq_ignore_ascii_case("true") => Ok(true.into()),
            Self::Csv(text) if text.eq_ignore_ascii_case("false") => Ok(false.into()),
            Self::Csv(text) if text.starts_with('"') => Ok(text.as_str().into()),
            Self::Csv(text) => Ok(typed_value(text)),
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Json(raw) if matches!(raw.get(), "null" | "\"\""))
    }

    fn spelling(&self) -> &str {
        match self {
            Self::Json(raw) => raw.get(),
            Self::Csv(text) => text,
        }
    }
}

/// Reads text as JSON where that loses nothing, and otherwise keeps it as text.
///
/// ```
/// use serde_json::json;
/// use vouchmem::files::typed_value;
///
/// assert_eq!(typed_value("2024"), json!(2024));
/// assert_eq!(typed_value(r#"["a", "b"]"#), json!(["a", "b"]));
/// for text in ["007", "1.10", "1e5", "89014103211118510720123", "Lisbon"] {
///     assert_eq!(typed_value(text), json!(text));
/// }
/// ```
pub fn typed_value(text: &str) -> Value {
    let value = serde_json::from_str(text).ok().and_then(|raw| exact(raw, 0).ok());
    value
        .filter(|value| text.starts_with(['{', '[', '"']) || value.to_string().as_str() == text)
        .unwrap_or_else(|| text.into())
}

/// Unlike a plain parse, this neither rounds a long integer nor lets a repeated name hide a value.
pub(super) fn exact(raw: &RawValue, depth: usize) -> Result<Value> {
    limits::check("the depth of the metadata", depth, limits::METADATA_DEPTH)?;
    let json = raw.get();
    if json.starts_with('{') {
        let Object(fields) = parse(json)?;
        fields.into_iter().map(|(name, raw)| Ok((name, exact(&raw, depth + 1)?))).collect()
    } else if json.starts_with('[') {
        parse::<Vec<&RawValue>>(json)?.into_iter().map(|raw| exact(raw, depth + 1)).collect()
    } else {
        let value: Value = parse(json)?;
        Ok(if value.is_f64() && !json.contains(['.', 'e', 'E']) { json.into() } else { value })
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        Error::Invalid(format!("{} cannot be read as JSON: {}", quoted(json), cause(&error)))
    })
}

/// The message without its position, which is not counted from the start of the file.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    cause[..cause.floor_char_boundary(200)].to_owned()
}

/// A JSON object in which no name is repeated.
pub(super) struct Object(pub IndexMap<String, Box<RawValue>>);

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(IndexMap::new()))
    }
}

impl<'de> Visitor<'de> for Object {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with named fields")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, raw)) = map.next_entry()? {
            if let (index, Some(_)) = self.0.insert_full(name, raw) {
                let name = self.0.get_index(index).map_or("", |(name, _)| name);
                return Err(de::Error::custom(format!("the field {} is repeated", quoted(name))));
            }
        }
        Ok(self)
    }
}
