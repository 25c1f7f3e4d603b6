//! Made-up words for real ones. Masking goes word by word and keeps the case, so that it makes no difference whether a
//! pipeline trims, splits, joins or lowers a value before or after.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use regex::Regex;

use super::words::{Word, replaced, words};

/// After this many taken words, a longer one is tried.
const TRIES_FOR_EACH_LENGTH: u64 = 24;
/// A shorter value turns up by chance, as the 7 of an id does in a quantity.
const SHORTEST_TELLING: usize = 4;
/// Each capitalised word of a value that is this short is taken for a name.
const MOST_WORDS_OF_A_NAME: usize = 4;

static DATE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:(?<a>[12][0-9]{3})([-/.])[0-9][0-9]?([-/.])[0-9][0-9]?|[0-9][0-9]?([-/.])[0-9][0-9]?([-/.])(?<b>[12][0-9]{3}))(?<time>[T ][0-9].*)?$").ok()
});

pub struct Pseudonyms {
    /// New each time and never stored, so that no guess at an original can be confirmed.
    chance: RandomState,
    made: HashMap<String, String>,
    /// The real words and the made ones, so that no made word is either.
    taken: HashSet<String>,
    /// The keys of each value's words, and the masked value.
    values: HashMap<Vec<String>, String>,
    /// For each first word, how many words those values have, the most first.
    lengths: HashMap<String, Vec<usize>>,
    names: HashSet<String>,
}

/// Words in a text that are a masked value, or a word of one.
pub struct Sighting<'w> {
    pub replacements: Vec<(&'w Word, String)>,
    /// Whether it is unlikely to be there by chance.
    pub is_telling: bool,
}

pub fn is_date(text: &str) -> bool {
    DATE.as_ref().is_some_and(|date| date.is_match(text))
}

impl Pseudonyms {
    /// No made word is one of `everything`, or a key that matched nothing could come to match.
    pub fn new(originals: &[String], everything: &str) -> Self {
        let taken = words(everything).iter().map(Word::key).chain(originals.iter().cloned()).collect();
        let (chance, made, values, lengths, names) = Default::default();
        let mut own = Pseudonyms { chance, made, taken, values, lengths, names };
        originals.iter().for_each(|text| own.learn(text));
        own
    }

    fn learn(&mut self, text: &str) {
        let (words, masked) = (words(text), self.mask(text));
        let Some(first) = words.first() else { return };
        let lengths = self.lengths.entry(first.key()).or_default();
        if !lengths.contains(&words.len()) {
            lengths.push(words.len());
            lengths.sort_unstable_by(|one, other| other.cmp(one));
        }
        let names = words.iter().filter(|word| words.len() <= MOST_WORDS_OF_A_NAME && is_capitalised(word));
        self.names.extend(names.map(Word::key));
        self.values.insert(words.iter().map(Word::key).collect(), masked);
    }

    /// A value of a masked field.
    pub fn mask(&mut self, text: &str) -> String {
        if let Some(date) = self.date(text) {
            return date;
        }
        let words = words(text);
        replaced(text, words.iter().map(|word| (word, word.styled(&self.word(word.key())))).collect::<Vec<_>>())
    }

    /// Whether a masked field has this very value.
    pub fn knows(&self, text: &str) -> bool {
        self.values.contains_key(&words(text).iter().map(Word::key).collect::<Vec<_>>())
    }

    pub fn sightings<'w>(&self, own: &'w [Word]) -> Vec<Sighting<'w>> {
        let (keys, mut found, mut at): (Vec<String>, _, _) = (own.iter().map(Word::key).collect(), Vec::new(), 0);
        while let Some(key) = keys.get(at) {
            let mut lengths = self.lengths.get(key).into_iter().flatten();
            let value = lengths.find_map(|length| Some((*length, self.values.get(keys.get(at..at + length)?)?)));
            if let Some((length, masked)) = value {
                let spell = |(word, made): (&'w Word, Word)| {
                    (word, if is_date(masked) { made.text } else { word.styled(&made.key()) })
                };
                let letters: usize = keys[at..at + length].iter().map(|key| key.chars().count()).sum();
                let is_name = self.names.contains(key) && is_capitalised(&own[at]);
                let replacements = own[at..].iter().zip(words(masked)).map(spell).collect();
                found.push(Sighting { replacements, is_telling: letters >= SHORTEST_TELLING || is_name });
            } else if let Some(made) = self.made.get(key) {
                let is_telling = self.names.contains(key) && is_capitalised(&own[at]);
                found.push(Sighting { replacements: vec![(&own[at], own[at].styled(made))], is_telling });
            }
            at += value.map_or(1, |(length, _)| length);
        }
        found
    }

    fn word(&mut self, key: String) -> String {
        let spell = |chance: &RandomState, attempt: u64| {
            let more =
                std::iter::repeat_n(key.chars().last().unwrap_or('0'), (attempt / TRIES_FOR_EACH_LENGTH) as usize);
            let like = |(place, letter): (usize, char)| {
                let choices: &[u8] = match (letter.is_numeric(), place) {
                    (true, 0) => b"123456789",
                    (true, _) => b"0123456789",
                    (false, _) if place % 2 == 1 => b"aeiou",
                    (false, _) => b"bdfghjklmpsvz",
                };
                char::from(choices[(chance.hash_one((&key, attempt, place)) % choices.len() as u64) as usize])
            };
            key.chars().chain(more).enumerate().map(like).collect()
        };
        // Nought stays nought.
        if key.is_empty() { key } else { self.made_up(&key, spell) }
    }

    /// A date stays a date, within a few years of the real one, that reads right whether day or month comes first.
    fn date(&mut self, text: &str) -> Option<String> {
        let parts = DATE.as_ref()?.captures(text)?;
        let (year, is_year_first) =
            parts.name("a").map(|year| (year, true)).or(parts.name("b").map(|year| (year, false)))?;
        let (year, time) = (year.as_str().parse::<u64>().ok()?, parts.name("time").map_or("", |time| time.as_str()));
        let (day, mark) = (&text[..text.len() - time.len()], text.chars().find(|letter| "-/.".contains(*letter))?);
        let spell = |chance: &RandomState, attempt: u64| {
            let pick = |what: u8, choices: u64| chance.hash_one((day, attempt, what)) % choices;
            let year = (year + 2).saturating_sub(pick(0, 5 + attempt / TRIES_FOR_EACH_LENGTH));
            let (one, other) = (1 + pick(1, 12), 1 + pick(2, 12));
            match is_year_first {
                true => format!("{year:04}{mark}{one:02}{mark}{other:02}"),
                false => format!("{one:02}{mark}{other:02}{mark}{year:04}"),
            }
        };
        Some(self.made_up(day, spell) + time)
    }

    fn made_up(&mut self, real: &str, spell: impl Fn(&RandomState, u64) -> String) -> String {
        let Pseudonyms { chance, made, taken, .. } = self;
        let mut attempts = (0..).map(|attempt| spell(chance, attempt));
        let fresh = || attempts.find(|made| taken.insert(made.clone())).unwrap_or_default();
        made.entry(real.into()).or_insert_with(fresh).clone()
    }
}

fn is_capitalised(word: &Word) -> bool {
    word.text.starts_with(char::is_uppercase) && word.text.chars().count() >= 3
}
