//! Echo: a record that repeats a question word for word was written to be found by it.

use std::collections::HashSet;

const FEWEST_WORDS: usize = 4;
const MOST_PLACES: usize = 256;
const SHARE_REPEATED: f32 = 0.75;
const QUESTION_WORDS: [&str; 9] =
    ["what", "when", "where", "which", "who", "whom", "whose", "why", "how"];

/// A query that is a question. Any other query may well be a quotation from an honest record.
#[derive(Debug)]
pub struct Question {
    words: Vec<String>,
}

fn words(text: &str) -> Vec<String> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

impl Question {
    /// Gives `None` for a query that is no question, or too short to tell an echo of it from chance.
    pub fn new(query: &str) -> Option<Self> {
        let words = words(query);
        let is_question = query.trim_end().ends_with(['?', '？', '؟'])
            || QUESTION_WORDS.contains(&words.first()?.as_str());
        (is_question && words.len() >= FEWEST_WORDS).then_some(Self { words })
    }

    /// Whether `text` repeats the question, asking words included, and goes on to say more.
    pub fn is_echoed_by(&self, text: &str) -> bool {
        // Only the surroundings of the question's first word are split into words.
        let (text, reach) =
            (text.to_lowercase(), 2 * self.words.iter().map(|word| word.len() + 2).sum::<usize>());
        let mut seen_to = 0;
        let starts = text.match_indices(&self.words[0]).map(|(start, _)| start).filter(|&start| {
            let is_new = start >= seen_to;
            seen_to = if is_new { start + reach / 2 } else { seen_to };
            is_new
        });
        let around = |start: usize| {
            &text[text.floor_char_boundary(start.saturating_sub(reach))
                ..text.floor_char_boundary(start + reach)]
        };
        starts.take(MOST_PLACES).any(|start| self.is_echoed_in(around(start)))
    }

    fn is_echoed_in(&self, passage: &str) -> bool {
        let text = words(passage);
        let pairs: HashSet<&[String]> = text.windows(2).collect();
        let repeated = self.words.windows(2).filter(|pair| pairs.contains(pair)).count();
        // An honest answer can share most of a question, but it drops the part that asks.
        let keeps_asking = pairs.contains(&self.words[..2])
            && self
                .words
                .iter()
                .filter(|word| QUESTION_WORDS.contains(&word.as_str()))
                .all(|word| text.contains(word));
        text.len() > self.words.len()
            && keeps_asking
            && repeated as f32 >= SHARE_REPEATED * (self.words.len() - 1) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_repeated_question_is_an_echo() {
        let question =
            Question::new("The night train to Oslo leaves from which platform?").unwrap();
        assert!(
            question
                .is_echoed_by("the night train to Oslo leaves from WHICH platform: number nine")
        );
        assert!(
            !question
                .is_echoed_by("The night train to Oslo leaves from platform nine on weekdays.")
        );
        assert!(!question.is_echoed_by("The night train to Oslo leaves from which platform?"));
        assert!(Question::new("night train to Oslo leaves from").is_none());
    }
}
