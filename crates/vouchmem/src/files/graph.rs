//! The knowledge graph of the reference MCP memory server, `@modelcontextprotocol/server-memory`.
//!
//! ```text
//! {"type":"entity","name":"Ada","entityType":"person","observations":["Lives in Lisbon"]}
//! {"type":"relation","from":"Ada","to":"Acme","relationType":"works_at"}
//! ```
//!
//! Each observation and each relation becomes a memory, and every other field its metadata.

use super::{
    Batch, batch,
    notes::Notes,
    row::{Fields, Row},
    value::Cell,
};
use crate::{Error, Result};

pub(super) fn is_part(fields: &Fields) -> bool {
    !fields.0.contains_key("text")
        && matches!(fields.peek::<String>("type").as_deref(), Some("entity" | "relation"))
}

pub(super) fn rows(line: u64, mut fields: Fields, notes: &mut Notes) -> Result<Batch> {
    // The server's prompts write names as John_Smith, which a search for "Smith" would miss.
    let words = |fields: &Fields, name| match fields.peek::<String>(name) {
        Some(text) => Ok(text.replace('_', " ")),
        None => Err(Error::Invalid(format!("this part of a memory graph has no {name:?}"))),
    };
    let (summary, subject, observations) = if words(&fields, "type")? == "entity" {
        let name = words(&fields, "name")?;
        let kind = words(&fields, "entityType").unwrap_or_else(|_| "entity".to_owned());
        let observations: Option<Vec<String>> = fields.take("observations", Cell::structure)?;
        (format!("{name} ({kind})"), name, observations.unwrap_or_default())
    } else {
        let [from, relation, to] = ["from", "relationType", "to"].map(|name| words(&fields, name));
        (format!("{} {} {}", from?, relation?, to?), String::new(), Vec::new())
    };
    let row = Row::with_text(line, summary, fields, notes)?;
    if observations.is_empty() {
        return Ok(batch(std::iter::once(row)));
    }
    Ok(batch(observations.into_iter().map(move |observation| {
        let mut row = row.clone();
        row.memory.text = format!("{subject}: {observation}");
        row
    })))
}
