//! The two forms in which a hit leaves the index: fenced for a model, or as the caller's struct.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use vouchmem::Hit;

/// The field that holds the whole hit. It replaces any stored field of that name, so that a
/// writer cannot supply its own provenance.
const HIT_FIELD: &str = "vouchmem";

/// rig asks for a `Value` wherever a document is bound for a prompt, and pastes it in with no
/// escaping of markup. So every type that can hold a string gets the fenced form.
pub(crate) fn from_hit<T: DeserializeOwned>(hit: &Hit) -> serde_json::Result<T> {
    let mut fields: Map<String, Value> = serde_json::from_str(&hit.metadata.to_string())?;
    if let Ok(document) = serde_json::from_value(fenced(hit, &fields).into()) {
        return Ok(document);
    }
    fields.insert(HIT_FIELD.to_owned(), serde_json::to_value(hit)?);
    serde_json::from_value(fields.into())
}

/// The fields go inside the fence, since the same author wrote them.
fn fenced(hit: &Hit, fields: &Map<String, Value>) -> String {
    let mut shown = hit.clone();
    for (name, value) in fields.iter().filter(|(_, value)| **value != hit.text) {
        shown.record.text += &format!("\n{name}: {value}");
    }
    shown.to_prompt()
}
