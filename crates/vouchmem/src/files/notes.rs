//! What the reader left out or reinterpreted, for the person who imports.

use indexmap::IndexMap;

/// Bounds the notes of a file whose every row has new field names.
const MOST_NOTES: usize = 32;

/// Each sentence, with the first line that it applies to and how many it applies to.
#[derive(Default)]
pub(super) struct Notes(IndexMap<String, (u64, u64)>);

impl Notes {
    pub fn add(&mut self, line: u64, sentence: &str) {
        if let Some((_, count)) = self.0.get_mut(sentence) {
            *count += 1;
        } else if self.0.len() < MOST_NOTES {
            self.0.insert(sentence.to_owned(), (line, 1));
        }
    }

    pub fn sentences(&self) -> Vec<String> {
        let describe = |(sentence, &(line, count)): (&String, _)| match count {
            1 => format!("line {line}: {sentence}"),
            _ => format!("line {line} and {} more: {sentence}", count - 1),
        };
        self.0.iter().map(describe).collect()
    }
}
