//! How a record's metadata and provenance are laid out in the field index.

use serde_json::Value;
use vouchmem_index::{DocSet, Index, Key};
use vouchmem_types::{Content, Tier, Timestamp};

use crate::state::{Row, State};

pub(crate) const NAMESPACE: &str = "$namespace";
pub(crate) const FINGERPRINT: &str = "$fingerprint";
pub(crate) const KEY: &str = "$key";
pub(crate) const HAPPENED_AT: &str = "$happened_at";
pub(crate) const SOURCE: &str = "$source";
pub(super) const TIER: &str = "$tier";
/// The namespace that a record is in itself, for records below a tenant's top.
const HOME: &str = "$home";
const FIRST_TURN: &str = "$first_turn";
/// Holds the paths of a record's objects and empty lists, which have no value to index.
pub(super) const CONTAINERS: &str = "$containers";

/// The field for the values at a metadata path.
pub(super) fn values_at(path: &str) -> String {
    format!(".{path}")
}

/// The field for the spelling of the instants at a metadata path.
pub(super) fn spellings_at(path: &str) -> String {
    format!("@{path}")
}

pub(super) fn instant(text: &str) -> Option<Key> {
    // Spares ordinary text the making of a parse error.
    text.get(4..5).filter(|&fifth| fifth == "-")?;
    text.parse::<Timestamp>().ok().map(|time| Key::Instant(time.as_micros()))
}

/// The fields that follow from what the writer supplied.
pub(crate) fn of_content(content: &Content) -> Vec<(String, Key)> {
    let mut fields = Vec::with_capacity(8);
    fields.extend(
        content.happened_at.map(|time| (HAPPENED_AT.to_owned(), Key::Instant(time.as_micros()))),
    );
    if let Ok(Value::Object(metadata)) = serde_json::from_str(&content.metadata) {
        metadata.into_iter().for_each(|(name, value)| flatten(&name, value, &mut fields));
    }
    fields
}

fn flatten(path: &str, value: Value, fields: &mut Vec<(String, Key)>) {
    let key = match value {
        Value::Null => Key::Null,
        Value::Bool(value) => Key::Bool(value),
        Value::Number(number) => number
            .as_i64()
            .map_or_else(|| Key::Float(number.as_f64().unwrap_or_default()), Key::Int),
        Value::String(text) => match instant(&text) {
            Some(instant) => {
                fields.push((spellings_at(path), Key::Text(text)));
                instant
            }
            None => Key::Text(text),
        },
        Value::Array(items) if !items.is_empty() => {
            return items.into_iter().for_each(|item| flatten(path, item, fields));
        }
        container => {
            fields.push((CONTAINERS.to_owned(), Key::Text(path.to_owned())));
            if let Value::Object(members) = container {
                members
                    .into_iter()
                    .for_each(|(name, member)| flatten(&format!("{path}.{name}"), member, fields));
            }
            return;
        }
    };
    fields.push((values_at(path), key));
}

/// The fields that follow from the record's entry.
pub(crate) fn of_row<'a>(
    state: &'a State,
    row: &'a Row,
    fingerprint: Option<Key>,
) -> impl Iterator<Item = (String, Key)> + 'a {
    let namespaces =
        state.namespace_chain(row.namespace).filter(|&namespace| namespace != row.tenant);
    (namespaces.map(|namespace| (NAMESPACE, Key::Int(namespace.0.into()))))
        .chain(state.source_chain(row.author).map(|source| (SOURCE, Key::Int(source.0.into()))))
        .chain([(TIER, Key::Int(row.tier as i64))])
        .chain((row.namespace != row.tenant).then(|| (HOME, Key::Int(row.namespace.0.into()))))
        .chain(row.first_turn.map(|turn| (FIRST_TURN, Key::Int(turn.0.into()))))
        .chain(row.key.map(|key| (KEY, Key::Text(state.key_name(key).to_owned()))))
        .chain(fingerprint.map(|fingerprint| (FINGERPRINT, fingerprint)))
        .map(|(name, key)| (name.to_owned(), key))
}

pub(crate) fn of_tier(index: &Index, tier: Tier) -> DocSet {
    index.equal(TIER, &Key::Int(tier as i64))
}

/// The turns of the conversation that `row` is in.
pub(crate) fn turns_with(index: &Index, row: &Row) -> DocSet {
    row.first_turn.map(|turn| index.equal(FIRST_TURN, &Key::Int(turn.0.into()))).unwrap_or_default()
}

/// The live documents in the very namespace of `row` that other roots wrote.
pub(crate) fn strangers_beside(index: &Index, row: &Row) -> DocSet {
    let others = index.visible() - index.equal(SOURCE, &Key::Int(row.root.0.into()));
    if row.namespace == row.tenant {
        others - index.present(HOME)
    } else {
        others & index.equal(HOME, &Key::Int(row.namespace.0.into()))
    }
}

/// Finds the candidates for a duplicate: records with this author, namespace, key and content.
pub(crate) fn fingerprint(
    state: &State,
    author: u32,
    namespace: u32,
    key: Option<&str>,
    content: &Content,
) -> Key {
    let (author, namespace) = (author.to_le_bytes(), namespace.to_le_bytes());
    let parts = [
        &author,
        &namespace,
        key.unwrap_or_default().as_bytes(),
        content.text.as_bytes(),
        content.metadata.as_bytes(),
    ];
    Key::Int(state.keyed_hash(&parts).cast_signed())
}
