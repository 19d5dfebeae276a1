//! The word lists of the analyser, in lower case and without accents.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

/// English function words, and the commonest of German, French, Spanish, Italian, Portuguese, Dutch and Russian
/// that are not also English words with a meaning of their own.
const STOP_WORDS: &str = "
    a about also am an and any are as at be because been being both but by can could d did do does doing during each
    for from had has have having he her here hers herself him himself his how i if in into is it its itself just ll m
    many me might much my myself of on onto or our ours ourselves re s shall she should so some such t than that the
    their theirs them themselves then there these they this those to too upon ve very was we were what when where
    whether which while who whom whose why will with would you your yours yourself
    auf aus das dem der des ein eine einem einen einer fur ich im ist nicht sich sie sind und von wann wer wie wo zu
    au aux avec ce cette dans de du elle en est et il j je l la le les nous ou qu que quel quelle qui sont sur un une
    cual cuando como del donde el es las lo los para por quien se una y che da della di gli nel sono um uma
    een het zijn
    а в во где и из к как когда кто на о он она они от по с у что это я
";

/// Each English verb or noun whose forms no stemmer joins, then those forms.
const IRREGULAR: &str = "
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, deal dealt, draw drew drawn, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, lend lent,
    lose lost, make made, man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden, rise risen, run ran,
    say said, see saw seen, seek sought, sell sold, send sent, shoot shot, show shown, sing sang sung, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, swim swam swum,
    take took taken, teach taught, tell told, think thought, throw threw thrown, tooth teeth, understand understood,
    wake woke woken, wear wore worn, wife wives, win won, woman women, write wrote written
";

/// Inflections of the Germanic, Romance and West Slavic languages as English stemming leaves them, longest first.
pub(super) const ENDINGS: [&str; 33] = [
    "ando", "endo", "ach", "ami", "ern", "ado", "ada", "ido", "ida", "ato", "ata", "amo", "ait",
    "ent", "ant", "ar", "em", "en", "er", "es", "et", "ez", "ir", "om", "on", "ow", "a", "e", "i",
    "o", "s", "u", "x",
];

pub(super) fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    WORDS.contains(word)
}

/// The base of an irregular form; any other word as it is.
pub(super) fn regular(word: &str) -> &str {
    static BASES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let entries = IRREGULAR.split(',').filter_map(|entry| entry.trim().split_once(' '));
        entries.flat_map(|(base, forms)| forms.split(' ').map(move |form| (form, base))).collect()
    });
    BASES.get(word).copied().unwrap_or(word)
}
