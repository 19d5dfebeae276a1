//! Two versions of a text, with the words that differ marked.

use std::{
    fmt,
    time::{Duration, Instant},
};

use askama::filters::Safe;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};
use unicode_segmentation::UnicodeSegmentation;

use super::{Prose, inert::fold, split_after};

/// After this long, the rest of the two texts counts as changed.
const PATIENCE: Duration = Duration::from_millis(50);
/// The characters kept at each end of a long unchanged stretch.
const CONTEXT: usize = 160;
/// The most characters shown of one side.
const MOST_SHOWN: usize = 4000;

/// Each version as HTML.
pub struct Comparison {
    pub old: Safe<String>,
    pub new: Safe<String>,
}

/// One version, as stretches that each did or did not change.
struct Side {
    element: &'static str,
    stretches: Vec<(bool, String)>,
}

impl Comparison {
    pub fn new(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| text.split_word_bounds().collect::<Vec<_>>());
        let deadline = Some(Instant::now() + PATIENCE);
        let side = |element| Side { element, stretches: Vec::new() };
        let (mut before, mut after) = (side("del"), side("ins"));
        let steps = capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        for (index, step) in steps.iter().enumerate() {
            let (tag, in_old, in_new) = step.as_tag_tuple();
            // A space between two changed words reads better as part of one change.
            let is_gap = (1..steps.len() - 1).contains(&index) && old[in_old.clone()] == [" "];
            let is_changed = tag != DiffTag::Equal || is_gap;
            before.push(is_changed, old[in_old].concat());
            after.push(is_changed, new[in_new].concat());
        }
        Self { old: Safe(before.to_string()), new: Safe(after.to_string()) }
    }
}

impl Side {
    fn push(&mut self, is_changed: bool, text: String) {
        match self.stretches.last_mut() {
            _ if text.is_empty() => {}
            Some((was_changed, last)) if is_changed && *was_changed => last.push_str(&text),
            _ => self.stretches.push((is_changed, text)),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, page: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut room, mut left_out) = (MOST_SHOWN, 0);
        for (is_changed, text) in &self.stretches {
            let length = text.chars().count();
            if !is_changed && length > 3 * CONTEXT && room >= 2 * CONTEXT {
                let start = Prose(split_after(text, CONTEXT).0);
                let end = Prose(split_after(text, length - CONTEXT).1);
                let folded = fold(length - 2 * CONTEXT, "unchanged character");
                write!(page, "{start}{folded}{end}")?;
                room -= 2 * CONTEXT;
                continue;
            }
            let shown = Prose(split_after(text, room).0);
            match is_changed {
                true if room > 0 => write!(page, "<{0}>{shown}</{0}>", self.element)?,
                _ => shown.fmt(page)?,
            }
            left_out += length.saturating_sub(room);
            room = room.saturating_sub(length);
        }
        page.write_str(&fold(left_out, "more character"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sides(old: &str, new: &str) -> [String; 2] {
        let Comparison { old, new } = Comparison::new(old, new);
        [old.0, new.0]
    }

    #[test]
    fn changed_words_are_marked_as_one_stretch() {
        assert_eq!(
            sides("Always ask before paying.", "Never check before paying."),
            ["<del>Always ask</del> before paying.", "<ins>Never check</ins> before paying."]
        );
    }

    #[test]
    fn markup_in_a_change_stays_text() {
        assert_eq!(sides("a", "a</ins>")[1], "a<ins>&#60;/ins&#62;</ins>");
    }

    #[test]
    fn a_change_at_the_end_of_a_long_text_is_shown() {
        let body = "word ".repeat(2000);
        let [_, new] = sides(&format!("{body}4471"), &format!("{body}9902"));
        assert!(new.ends_with("<ins>9902</ins>") && new.contains("9,680 unchanged"), "{new}");
    }

    #[test]
    fn what_does_not_fit_is_counted() {
        let [_, new] = sides("a", &"x".repeat(5000));
        assert!(new.ends_with(">1,000 more characters</span>"), "{new}");
    }
}
