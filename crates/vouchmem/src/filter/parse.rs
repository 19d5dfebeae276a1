//! The text form of a filter, as `--where` takes it.
//!
//! ```text
//! filter := all ("or" all)*          all := term ("and" term)*
//! term   := "not" term | "(" filter ")" | field test
//! test   := ("=" | "!=" | "<" | "<=" | ">" | ">=") value | ["not"] "in" "[" value, ... "]"
//!         | "starts_with" text | "exists"
//! ```

use std::str::FromStr;

use serde_json::Value;

use super::{Field, Filter, Scalar};
use crate::{Error, Result, limits};

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text };
        let filter = parser.any(1)?;
        if parser.rest.trim().is_empty() {
            Ok(filter)
        } else {
            Err(parser.expected("`and`, `or` or the end"))
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_.-+$".contains(character)
}

impl<'a> Parser<'a> {
    fn any(&mut self, depth: usize) -> Result<Filter> {
        let mut filter = self.all(depth)?;
        while self.take_word("or") {
            filter = filter.or(self.all(depth)?);
        }
        Ok(filter)
    }

    fn all(&mut self, depth: usize) -> Result<Filter> {
        let mut filter = self.term(depth)?;
        while self.take_word("and") {
            filter = filter.and(self.term(depth)?);
        }
        Ok(filter)
    }

    fn term(&mut self, depth: usize) -> Result<Filter> {
        limits::check("the depth of the filter", depth, limits::FILTER_DEPTH)?;
        if self.take_word("not") {
            Ok(!self.term(depth + 1)?)
        } else if self.take("(") {
            let filter = self.any(depth + 1)?;
            if self.take(")") { Ok(filter) } else { Err(self.expected("`)`")) }
        } else {
            let field = self.field()?;
            self.test(field)
        }
    }

    fn field(&mut self) -> Result<Field> {
        if let Some(path) = self.quoted('`')? {
            return Ok(Filter::field(path));
        }
        let word = self.next_word();
        let field = match word {
            "$source" => Filter::source(),
            "$tier" => Filter::tier(),
            "$key" => Filter::key(),
            "$written_at" => Filter::written_at(),
            "$happened_at" => Filter::happened_at(),
            _ if word.is_empty() || word.starts_with('$') => {
                return Err(self.expected(
                    "a metadata field, $source, $tier, $key, $written_at or $happened_at",
                ));
            }
            path => Filter::field(path),
        };
        self.take(word);
        Ok(field)
    }

    fn test(&mut self, field: Field) -> Result<Filter> {
        type Compare = fn(Field, Scalar) -> Filter;
        let comparisons: [(&str, Compare); 7] = [
            ("!=", |field, value| !field.equals(value)),
            ("<=", Field::at_most),
            (">=", Field::at_least),
            ("==", Field::equals),
            ("=", Field::equals),
            ("<", Field::below),
            (">", Field::above),
        ];
        if let Some((_, compare)) = comparisons.iter().find(|(sign, _)| self.take(sign)) {
            Ok(compare(field, self.value()?))
        } else if self.take_word("exists") {
            Ok(field.exists())
        } else if self.take_word("starts_with") {
            Ok(field.starts_with(self.text()?.ok_or_else(|| self.expected("text in quotes"))?))
        } else if self.take_word("in") {
            Ok(field.one_of(self.list()?))
        } else if self.take_word("not") && self.take_word("in") {
            Ok(!field.one_of(self.list()?))
        } else {
            Err(self.expected("=, !=, <, <=, >, >=, in, not in, starts_with or exists"))
        }
    }

    fn list(&mut self) -> Result<Vec<Scalar>> {
        let (_, close) = [("[", "]"), ("(", ")")]
            .into_iter()
            .find(|(open, _)| self.take(open))
            .ok_or_else(|| self.expected("a list, such as [1, 2]"))?;
        let mut values = Vec::new();
        while !self.take(close) {
            if !values.is_empty() && !self.take(",") {
                return Err(self.expected("a comma or the end of the list"));
            }
            values.push(self.value()?);
        }
        Ok(values)
    }

    fn value(&mut self) -> Result<Scalar> {
        if let Some(text) = self.text()? {
            return Ok(Scalar::Text(text));
        }
        let word = self.next_word();
        let value = match serde_json::from_str(word) {
            Ok(Value::Null) => Scalar::Null,
            Ok(Value::Bool(value)) => Scalar::Bool(value),
            Ok(Value::Number(number)) => number.as_i64().map_or_else(
                || Scalar::Float(number.as_f64().unwrap_or_default()),
                Scalar::Integer,
            ),
            _ => {
                return Err(
                    self.expected("a number, true, false, null, or text or a time in quotes")
                );
            }
        };
        self.take(word);
        Ok(value)
    }

    /// Text in single quotes is taken as it stands; text in double quotes has JSON's escapes.
    fn text(&mut self) -> Result<Option<String>> {
        if !self.rest.trim_start().starts_with('"') {
            return Ok(self.quoted('\'')?.map(str::to_owned));
        }
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let text = strings
            .next()
            .and_then(Result::ok)
            .ok_or_else(|| self.expected("text with a closing quote and JSON's escapes"))?;
        self.rest = &self.rest[strings.byte_offset()..];
        Ok(Some(text))
    }

    fn quoted(&mut self, quote: char) -> Result<Option<&'a str>> {
        let Some(opened) = self.rest.trim_start().strip_prefix(quote) else { return Ok(None) };
        let (inside, rest) =
            opened.split_once(quote).ok_or_else(|| self.expected("a closing quote"))?;
        self.rest = rest;
        Ok(Some(inside))
    }

    fn next_word(&self) -> &'a str {
        self.rest
            .trim_start()
            .split(|character| !is_word_character(character))
            .next()
            .unwrap_or_default()
    }

    fn take_word(&mut self, keyword: &str) -> bool {
        let word = self.next_word();
        word.eq_ignore_ascii_case(keyword) && self.take(word)
    }

    fn take(&mut self, sign: &str) -> bool {
        self.rest.trim_start().strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        let found: String = self.rest.trim().chars().take(30).collect();
        let place = if found.is_empty() { "its end".to_owned() } else { format!("{found:?}") };
        Error::Invalid(format!("cannot read the filter at {place}: expected {what}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn and_binds_tighter_than_or() {
        let [a, b, c] = ["a", "b.c", "d e"].map(Filter::field);
        let expected = a.equals("x\"y").or(b.one_of([1, -2]).and(!c.exists()));
        assert_eq!(
            r#"a="x\"y" OR b.c in [1,-2] and not (`d e` exists)"#.parse::<Filter>().unwrap(),
            expected
        );
    }

    #[test]
    fn a_mistake_is_pointed_at() {
        let problem = |text: &str| text.parse::<Filter>().unwrap_err().to_string();
        assert!(problem("kind = note").contains("at \"note\": expected a number"));
        assert!(problem("year >= 2020 kind = 'a'").contains("expected `and`"));
        assert!(problem("$teir = 'a'").contains("$tier"));
        assert!(problem(&"(".repeat(100_000)).contains("depth"));
    }
}
