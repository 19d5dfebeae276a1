//! General English word lists, read once from the text files beside this one.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};

/// What a word without a topic does in its sentence. `grammar.txt` has the words of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Article,
    Preposition,
    Relation,
    Auxiliary,
    Past,
    Negation,
    Modal,
    Hedge,
    Quantifier,
    Condition,
    Conjunction,
    Speaker,
    Listener,
    Pronoun,
    Interrogative,
    Bound,
    Moment,
    Change,
    Filler,
    Foreign,
    /// An operator, an emoji or any other sign that is not punctuation.
    Symbol,
}

const ROLES: [(&str, Role); 20] = [
    ("article", Role::Article),
    ("preposition", Role::Preposition),
    ("relation", Role::Relation),
    ("auxiliary", Role::Auxiliary),
    ("past", Role::Past),
    ("negation", Role::Negation),
    ("modal", Role::Modal),
    ("hedge", Role::Hedge),
    ("quantifier", Role::Quantifier),
    ("condition", Role::Condition),
    ("conjunction", Role::Conjunction),
    ("speaker", Role::Speaker),
    ("listener", Role::Listener),
    ("pronoun", Role::Pronoun),
    ("interrogative", Role::Interrogative),
    ("bound", Role::Bound),
    ("moment", Role::Moment),
    ("change", Role::Change),
    ("filler", Role::Filler),
    ("foreign", Role::Foreign),
];

/// A unit, a calendar word or a part of a number, as `measures.txt` lists it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Measure {
    pub dimension: &'static str,
    pub size: f64,
}

/// What the lists say of one spelling.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Spelling {
    /// The role, and the spelling that stands for all that mean the same.
    pub grammar: Option<(Role, &'static str)>,
    pub measure: Option<Measure>,
    /// The verb of which this is an irregular past form.
    pub past_of: Option<&'static str>,
    pub starts_phrase: bool,
}

/// What the lists say of all forms of one word.
#[derive(Debug, Default)]
pub(crate) struct Sense {
    /// The stem that stands for this word and its synonyms.
    pub key: String,
    pub common: bool,
    pub verb: bool,
    /// Tells of a change, as "moved" does.
    pub change: bool,
    /// Can hold of many things at once: to like one is not to dislike another.
    pub many: bool,
    /// (line, side) in `contrasts.txt`.
    contrasts: Vec<(usize, usize)>,
}

impl Sense {
    pub fn excludes(&self, other: &Self) -> bool {
        self.contrasts.iter().any(|(line, side)| {
            other.contrasts.iter().any(|opposite| opposite.0 == *line && opposite.1 != *side)
        })
    }
}

/// The most words in any listed phrase.
pub(crate) const LONGEST_PHRASE: usize = 3;

/// Looks up a lower-case word, or a phrase joined by `_`.
pub(crate) fn spelling(word: &str) -> Spelling {
    SPELLINGS.get(word).copied().unwrap_or_default()
}

/// The key that a lower-case word is compared by, and its sense if it is listed.
pub(crate) fn sense(word: &str) -> (String, Option<&'static Sense>) {
    let stem = stem(word);
    match SENSES.get(&stem) {
        Some(sense) if sense.key != stem => (sense.key.clone(), SENSES.get(&sense.key)),
        sense => (stem, sense),
    }
}

fn stem(word: &str) -> String {
    // The stemmer is not linear in the length of a word.
    if word.len() > 32 || !word.is_ascii() {
        return word.to_owned();
    }
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

fn lines(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.starts_with('#'))
}

/// Each (heading, entry) of a list whose lines read `heading: entry entry`.
fn entries(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    lines(list)
        .filter_map(|line| line.split_once(": "))
        .flat_map(|(heading, entries)| entries.split(' ').map(move |entry| (heading, entry)))
}

static SPELLINGS: LazyLock<HashMap<&'static str, Spelling>> = LazyLock::new(|| {
    let mut spellings = HashMap::<&str, Spelling>::default();
    for (heading, group) in entries(include_str!("grammar.txt")) {
        let role = ROLES.iter().find(|(name, _)| *name == heading).map(|(_, role)| *role);
        for word in group.split('=') {
            spellings.entry(word).or_default().grammar = role.zip(group.split('=').next());
        }
    }
    for (heading, word) in entries(include_str!("measures.txt")) {
        spellings.entry(word).or_default().measure = heading
            .split_once(' ')
            .and_then(|(dimension, size)| Some(Measure { dimension, size: size.parse().ok()? }));
    }
    for (_, group) in entries(include_str!("common.txt")).filter(|entry| entry.0 == "past") {
        for form in group.split('=').skip(1) {
            spellings.entry(form).or_default().past_of = group.split('=').next();
        }
    }
    let starts: HashSet<&str> =
        spellings.keys().filter_map(|&phrase| Some(phrase.split_once('_')?.0)).collect();
    for start in starts {
        spellings.entry(start).or_default().starts_phrase = true;
    }
    spellings
});

static SENSES: LazyLock<HashMap<String, Sense>> = LazyLock::new(|| {
    let mut senses = HashMap::<String, Sense>::default();
    for group in lines(include_str!("synonyms.txt")) {
        let stems: Vec<String> = group.split(' ').map(stem).collect();
        for word in &stems {
            senses.entry(word.clone()).or_default().key.clone_from(&stems[0]);
        }
    }
    let mut describe = |word: &str, change: &dyn Fn(&mut Sense)| {
        let stem = stem(word);
        let key = senses.get(&stem).map_or(stem, |sense| sense.key.clone());
        change(senses.entry(key.clone()).or_insert(Sense { key, ..Sense::default() }));
    };
    for (heading, word) in entries(include_str!("common.txt")).filter(|entry| entry.0 != "past") {
        describe(word, &|sense| {
            sense.common |= matches!(heading, "verb" | "other");
            sense.verb |= matches!(heading, "verb" | "action");
            sense.many |= heading == "many";
            sense.change |= heading == "change";
        });
    }
    for (line, sides) in lines(include_str!("contrasts.txt")).enumerate() {
        for (side, words) in sides.split(" | ").enumerate() {
            for word in words.split(' ') {
                describe(word, &|sense| sense.contrasts.push((line, side)));
            }
        }
    }
    senses
});
