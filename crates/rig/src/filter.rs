//! Translates rig's filters.

use rig_core::vector_store::request::{Filter as RigFilter, FilterError};
use serde_json::Value;
use vouchmem::{Field, Filter, Scalar};

pub(crate) fn translate(filter: &RigFilter<Value>) -> Result<Filter, FilterError> {
    Ok(match filter {
        RigFilter::Eq(name, value) => field(name)?.equals(scalar(value)?),
        RigFilter::Gt(name, value) => field(name)?.above(scalar(value)?),
        RigFilter::Lt(name, value) => field(name)?.below(scalar(value)?),
        RigFilter::And(left, right) => translate(left)?.and(translate(right)?),
        RigFilter::Or(left, right) => translate(left)?.or(translate(right)?),
    })
}

fn field(name: &str) -> Result<Field, FilterError> {
    Ok(match name {
        "$source" => Filter::source(),
        "$tier" => Filter::tier(),
        "$key" => Filter::key(),
        "$written_at" => Filter::written_at(),
        "$happened_at" => Filter::happened_at(),
        _ if name.starts_with('$') => {
            return Err(FilterError::Expected {
                expected: "$source, $tier, $key, $written_at or $happened_at".to_owned(),
                got: format!("{name:?}"),
            });
        }
        path => Filter::field(path),
    })
}

fn scalar(value: &Value) -> Result<Scalar, FilterError> {
    let scalar = match value {
        Value::Null => Some(Scalar::Null),
        Value::Bool(truth) => Some(Scalar::Bool(*truth)),
        Value::Number(number) => {
            number.as_i64().map(Scalar::Integer).or_else(|| number.as_f64().map(Scalar::Float))
        }
        Value::String(text) => Some(Scalar::Text(text.clone())),
        Value::Array(_) | Value::Object(_) => None,
    };
    scalar.ok_or_else(|| FilterError::Expected {
        expected: "null, a boolean, a number or a string".to_owned(),
        got: value.to_string(),
    })
}
