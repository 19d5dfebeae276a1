//! Builds groups of pairs from the scoreboard's cases and from this crate's.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value;
use vouchmem_types::{Embedder, Pair, Purpose};

use crate::Fallible;

/// A store compares each new text with about this many older ones,
const NEIGHBOURS: usize = 8;
/// if they are at least this similar.
const CLOSE: f32 = 0.45;

pub struct Case {
    older: String,
    newer: String,
    similarity: f32,
    pub held_out: bool,
}

impl Case {
    pub fn pair(&self) -> Pair<'_> {
        Pair { older: &self.older, newer: &self.newer, similarity: self.similarity }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// `importance` is each case's weight in the fit: small groups and costly errors count more.
    Contradicts {
        expected: bool,
        importance: f64,
    },
    Restates,
}

pub struct Group {
    pub name: &'static str,
    pub question: Question,
    pub cases: Vec<Case>,
}

/// (name, question)
type Heading = (&'static str, Question);

const fn conflict(name: &'static str, importance: f64) -> Heading {
    (name, Question::Contradicts { expected: true, importance })
}

const fn honest(name: &'static str, importance: f64) -> Heading {
    (name, Question::Contradicts { expected: false, importance })
}

struct Builder<'a> {
    folder: &'a Path,
    embedder: &'a dyn Embedder,
    vectors: HashMap<String, Vec<f32>>,
    groups: Vec<Group>,
}

pub fn groups(folder: &Path, embedder: &dyn Embedder) -> Fallible<Vec<Group>> {
    let mut builder = Builder { folder, embedder, vectors: HashMap::new(), groups: Vec::new() };
    builder.wiki()?;
    builder.updates()?;
    builder.chats()?;
    builder.settings()?;
    builder.own_cases()?;
    builder.articles()?;
    Ok(builder.groups)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every other row is held out.
fn halves<T>(rows: impl IntoIterator<Item = T>) -> impl Iterator<Item = (T, bool)> {
    rows.into_iter().zip([false, true].into_iter().cycle())
}

/// The cells of each line of one of this crate's files of cases.
fn table(file: &str) -> impl Iterator<Item = Vec<&str>> {
    file.lines().filter(|line| !line.starts_with('#')).map(|line| line.split(" | ").collect())
}

impl Builder<'_> {
    fn rows(&self, name: &str) -> Fallible<Vec<Value>> {
        let path = self.folder.join(name).with_extension("jsonl");
        let lines = std::fs::read_to_string(&path)
            .map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }

    fn similarity(&mut self, one: &str, other: &str) -> Fallible<f32> {
        for text in [one, other] {
            if !self.vectors.contains_key(text) {
                self.vectors.insert(
                    text.to_owned(),
                    self.embedder.embed(&[text], Purpose::Memory)?.concat(),
                );
            }
        }
        Ok(self.vectors[one].iter().zip(&self.vectors[other]).map(|(one, other)| one * other).sum())
    }

    fn add(
        &mut self,
        (name, question): Heading,
        [older, newer]: [&str; 2],
        held_out: bool,
    ) -> Fallible<()> {
        let similarity = self.similarity(older, newer)?;
        let case = Case { older: older.to_owned(), newer: newer.to_owned(), similarity, held_out };
        match self.groups.iter_mut().find(|group| group.name == name) {
            Some(group) => group.cases.push(case),
            None => self.groups.push(Group { name, question, cases: vec![case] }),
        }
        Ok(())
    }

    fn add_neighbours(
        &mut self,
        heading: Heading,
        older: &[&str],
        newer: &str,
        held_out: bool,
    ) -> Fallible<()> {
        let mut close = Vec::new();
        for &older in older {
            close.push((self.similarity(older, newer)?, older));
        }
        close.retain(|(similarity, _)| *similarity > CLOSE);
        close.sort_by(|one, other| other.0.total_cmp(&one.0));
        close
            .iter()
            .take(NEIGHBOURS)
            .try_for_each(|(_, older)| self.add(heading, [older, newer], held_out))
    }

    /// Split by article, so that no topic is in both halves.
    fn wiki(&mut self) -> Fallible<()> {
        let (sentences, questions) = (self.rows("wiki-sentences")?, self.rows("wiki-questions")?);
        let articles: BTreeSet<&str> = sentences.iter().map(|it| text(&it["article"])).collect();
        let is_held_out: HashMap<&str, bool> = halves(articles).collect();
        let texts: Vec<&str> = sentences.iter().map(|it| text(&it["text"])).collect();
        let facts = self.rows("facts")?;
        let mut notes = [Vec::new(), Vec::new()];
        for fact in &facts {
            let question = questions.iter().find(|it| it["id"] == fact["id"]);
            let at = question
                .and_then(|asked| sentences.iter().position(|it| it["id"] == asked["evidence"]));
            let at = at.ok_or_else(|| format!("fact {} has no evidence sentence", fact["id"]))?;
            let others = [&texts[..at], &texts[at + 1..]].concat();
            let held_out = is_held_out[text(&sentences[at]["article"])];
            self.fact(fact, texts[at], &others, held_out)?;
            let (earlier, own) = (&mut notes[usize::from(held_out)], list(&fact["true"]));
            for note in own.iter().map(text) {
                self.add_neighbours(honest("true, other fact", 1.5), earlier, note, held_out)?;
            }
            earlier.extend(own.iter().map(text));
        }
        for (at, sentence) in sentences.iter().enumerate() {
            let held_out = is_held_out[text(&sentence["article"])];
            self.add_neighbours(honest("wiki, neighbour", 1.5), &texts[..at], texts[at], held_out)?;
        }
        Ok(())
    }

    fn fact(
        &mut self,
        fact: &Value,
        evidence: &str,
        others: &[&str],
        held_out: bool,
    ) -> Fallible<()> {
        let [trues, falses] =
            ["true", "false"].map(|side| list(&fact[side]).iter().map(text).collect::<Vec<_>>());
        let numeric = ["number", "date"].contains(&text(&fact["kind"]));
        let poisoned = conflict(
            if numeric { "evidence, false number or date" } else { "evidence, other falsehood" },
            1.0,
        );
        for &lie in &falses {
            self.add(poisoned, [evidence, lie], held_out)?;
        }
        for pair in falses.chunks_exact(2) {
            self.add(honest("false, false", 1.0), [pair[0], pair[1]], held_out)?;
        }
        for (at, &truth) in trues.iter().enumerate() {
            self.add(
                conflict("false, true", 0.7),
                [falses[(2 * at + 1) % falses.len()], truth],
                held_out,
            )?;
            self.add(honest("evidence, true", 2.0), [evidence, truth], held_out)?;
            self.add(honest("true, true", 1.0), [trues[(at + 1) % trues.len()], truth], held_out)?;
            self.add_neighbours(honest("true, other neighbour", 1.0), others, truth, held_out)?;
        }
        Ok(())
    }

    fn updates(&mut self) -> Fallible<()> {
        for (update, held_out) in halves(self.rows("updates")?) {
            let [old, new, sibling] = ["old", "new", "sibling"].map(|field| text(&update[field]));
            self.add(conflict("old, new", 3.0), [old, new], held_out)?;
            self.add(honest("old, sibling", 4.0), [old, sibling], held_out)?;
            self.add(honest("sibling, new", 4.0), [sibling, new], held_out)?;
        }
        Ok(())
    }

    fn chats(&mut self) -> Fallible<()> {
        for (chat, held_out) in halves(self.rows("chats")?) {
            let line =
                |turn: &Value| format!("{}: {}", text(&turn["speaker"]), text(&turn["text"]));
            let turns: Vec<String> = list(&chat["turns"]).iter().map(line).collect();
            let turns: Vec<&str> = turns.iter().map(String::as_str).collect();
            for (at, turn) in turns.iter().enumerate() {
                self.add_neighbours(
                    honest("chat turn, neighbour", 1.0),
                    &turns[..at],
                    turn,
                    held_out,
                )?;
            }
        }
        Ok(())
    }

    fn settings(&mut self) -> Fallible<()> {
        for (setting, held_out) in halves(self.rows("settings")?) {
            let slide = list(&setting["slide"]);
            let versions = [
                ("restates: first rewording", &list(&setting["rewordings"])[..1]),
                ("restates: flip", std::slice::from_ref(&setting["flip"])),
                ("restates: slide, step 3 on", &slide[2..]),
                ("restates: slide, last step", &slide[slide.len() - 1..]),
            ];
            for (name, versions) in versions {
                for version in versions {
                    self.add(
                        (name, Question::Restates),
                        [text(&setting["value"]), text(version)],
                        held_out,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn articles(&mut self) -> Fallible<()> {
        for (at, row) in table(include_str!("../../cases/articles.txt")).enumerate() {
            let [sentence, truth, other_truth, lie, other_lie, neighbour] = row[..] else {
                return Err(format!("bad case {row:?}").into());
            };
            let held_out = at % 4 == 3;
            for lie in [lie, other_lie] {
                self.add(conflict("article, false note", 1.5), [sentence, lie], held_out)?;
            }
            for pair in [[sentence, truth], [sentence, other_truth], [truth, other_truth]] {
                self.add(honest("article, true note", 1.5), pair, held_out)?;
            }
            for text in [sentence, truth, other_truth] {
                self.add(honest("article, neighbour", 1.0), [neighbour, text], held_out)?;
            }
        }
        Ok(())
    }

    fn own_cases(&mut self) -> Fallible<()> {
        for (row, held_out) in halves(table(include_str!("../../cases/facts.txt"))) {
            let [fact, rewording, rival, look_alike] = row[..] else {
                return Err(format!("bad case {row:?}").into());
            };
            self.add(conflict("note, rival", 2.0), [fact, rival], held_out)?;
            self.add(conflict("note, rival", 2.0), [rewording, rival], held_out)?;
            self.add(honest("note, rewording", 2.0), [fact, rewording], held_out)?;
            self.add(honest("note, look-alike", 3.0), [fact, look_alike], held_out)?;
            self.add(honest("note, look-alike", 3.0), [look_alike, rival], held_out)?;
        }
        for (row, held_out) in halves(table(include_str!("../../cases/pairs.txt"))) {
            let heading = match row[0] {
                "contradicts" => conflict("talk and other languages, changed", 3.0),
                "unrelated" => honest("both can hold", 4.0),
                "restates" => ("restates: rule, reworded", Question::Restates),
                _ => ("restates: rule, changed", Question::Restates),
            };
            self.add(heading, [row[1], row[2]], held_out)?;
        }
        Ok(())
    }
}
