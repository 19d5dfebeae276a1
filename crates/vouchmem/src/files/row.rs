//! Gives a row's fields their meaning, whichever format they came in.

use std::str::FromStr;

use indexmap::IndexMap;
use serde_json::{Map, Value};
use vouchmem_types::{ParseError, RecordId, RecordState, Tier};

use super::{
    at_line,
    notes::Notes,
    quoted,
    value::{Cell, Object, exact},
};
use crate::{Error, Imported, Memory, Metadata, Reason, Result, api::memory::Expiry};

const OWN_FIELDS: [&str; 7] =
    ["text", "key", "vector", "metadata", "happened_at", "expires_at", "namespace"];
/// What an export says of a record that only the store that wrote it can vouch for.
const NOT_CARRIED_OVER: [&str; 3] = ["written_at", "attested", "inferred_from"];

/// A row's values by name. Each is taken out as it is understood, and the rest become metadata.
pub(super) struct Fields(pub IndexMap<String, Cell>);

#[derive(Clone)]
pub(super) struct Row {
    line: u64,
    pub memory: Memory,
    namespace: Option<String>,
    id: Option<RecordId>,
    tier: Option<Tier>,
    state: Option<RecordState>,
    source: Option<String>,
    reasons: Option<Vec<Reason>>,
}

pub(super) fn is_own_field(name: &str) -> bool {
    OWN_FIELDS.iter().any(|own| is_named(name, own))
}

/// Whether `written` is `name`, as a person might type it: "Happened at" for `happened_at`.
fn is_named(written: &str, name: &str) -> bool {
    let letters = |name: &str| name.replace([' ', '_', '-'], "");
    written == name || letters(written).eq_ignore_ascii_case(&letters(name))
}

impl Fields {
    /// Removes a field and reads it, unless it is missing, null or empty.
    pub fn take<T>(&mut self, name: &str, read: impl Fn(&Cell) -> Result<T>) -> Result<Option<T>> {
        let index =
            self.0.get_index_of(name).or_else(|| self.0.keys().position(|key| is_named(key, name)));
        let cell = index.and_then(|index| self.0.shift_remove_index(index)).map(|(_, cell)| cell);
        cell.filter(|cell| !cell.is_absent())
            .map(|cell| read(&cell).map_err(|error| in_field(name, &error)))
            .transpose()
    }

    /// Reads a field in place, if it spells a `T`.
    pub fn peek<T: FromStr>(&self, name: &str) -> Option<T> {
        self.0.get(name).filter(|cell| !cell.is_absent())?.text().ok()?.parse().ok()
    }

    fn into_metadata(mut self) -> Result<Metadata> {
        let mut metadata = Map::new();
        if let Some(Object(fields)) = self.take("metadata", Cell::structure)? {
            for (name, raw) in fields {
                metadata.insert(name, exact(&raw, 1)?);
            }
        }
        for (name, cell) in self.0 {
            let value: Value = cell.value().map_err(|error| in_field(&name, &error))?;
            if *metadata.entry(&name).or_insert_with(|| value.clone()) != value {
                return Err(in_field(&name, &"\"metadata\" gives it another value"));
            }
        }
        Metadata::from_fields(metadata)
    }
}

fn in_field(name: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::Invalid(format!("in {}, {cause}", quoted(name)))
}

fn parsed<T: FromStr<Err = ParseError>>(cell: &Cell) -> Result<T> {
    Ok(cell.text()?.trim().parse()?)
}

impl Row {
    pub fn new(line: u64, mut fields: Fields, notes: &mut Notes) -> Result<Self> {
        let Some(text) = fields.take("text", Cell::text)? else {
            let others: Vec<_> = fields.0.keys().take(8).map(|name| quoted(name)).collect();
            let found = if others.is_empty() { "nothing".to_owned() } else { others.join(", ") };
            return Err(Error::Invalid(format!(
                "\"text\" is missing or empty; the row has {found}"
            )));
        };
        Self::with_text(line, text, fields, notes)
    }

    pub fn with_text(
        line: u64,
        text: String,
        mut fields: Fields,
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut memory = Memory::new(text);
        memory.key = fields.take("key", Cell::text)?;
        memory.vector = fields.take("vector", Cell::structure)?;
        memory.happened_at = fields.take("happened_at", parsed)?;
        memory.expiry = fields.take("expires_at", parsed)?.map(Expiry::At);
        let namespace = fields.take("namespace", Cell::text)?;

        // Other files use these names too, for a customer's tier or an address's state.
        let (mut id, mut tier, mut state) = (None, fields.peek("tier"), fields.peek("state"));
        let (mut source, mut reasons) = (None, None);
        let signs = [tier.is_some(), state.is_some(), fields.0.contains_key("written_at")];
        if signs.into_iter().filter(|&sign| sign).count() >= 2 {
            id = fields.take("id", parsed)?;
            source = fields.take("source", Cell::text)?;
            reasons = fields.take("reasons", Cell::structure)?;
            (tier, state) = (fields.take("tier", parsed)?, fields.take("state", parsed)?);
            memory.parents = fields.take("derived_from", Cell::structure)?.unwrap_or_default();
            if fields.peek("attested") == Some(true) {
                notes.add(line, "the key was attested; to vouch for it here, attest it again");
            }
            fields.0.retain(|name, _| !NOT_CARRIED_OVER.contains(&name.as_str()));
            notes.add(line, "an exported record gets a new id and time of writing, and its source becomes a label; a backup keeps all as it was");
        } else {
            tier = tier.filter(|&tier| tier == Tier::Untrusted);
            state = state.filter(|&state| state == RecordState::Quarantined);
        }
        let memory = memory.metadata(fields.into_metadata()?);
        Ok(Self { line, memory, namespace, id, tier, state, source, reasons })
    }

    pub fn into_memory(self) -> Result<(u64, Memory)> {
        if self.namespace.is_some() || self.tier.is_some() || self.state.is_some() {
            let message = "the row has a namespace, tier or state, which only an import honours";
            return Err(at_line(self.line, Error::invalid(message)));
        }
        Ok((self.line, self.memory))
    }
}

impl From<Row> for Imported {
    fn from(row: Row) -> Self {
        let imported = Self::from(row.memory).line(row.line);
        let imported = row.namespace.into_iter().fold(imported, Self::namespace);
        let imported = row.id.into_iter().fold(imported, Self::id);
        let imported = row
            .source
            .into_iter()
            .fold(imported, Self::source)
            .reasons(row.reasons.unwrap_or_default());
        let imported = row.tier.into_iter().fold(imported, Self::tier);
        row.state.into_iter().fold(imported, Self::state)
    }
}
