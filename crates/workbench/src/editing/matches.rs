//! Suggests which field belongs at each place of a pasted sample of the target.

use pipewright_record::{Cell, Path, Segment};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use ts_rs::TS;

use crate::words::split_words;

const MOST_BYTES: usize = 1 << 20;
const MOST_TARGETS: usize = 1_000;
const LEAST_SCORE: f64 = 0.6;

/// Each is read as the word that it is short for.
const SHORT_WORDS: [(&str, &str); 14] = [
    ("addr", "address"),
    ("amt", "amount"),
    ("cust", "customer"),
    ("desc", "description"),
    ("mail", "email"),
    ("no", "id"),
    ("nr", "id"),
    ("num", "id"),
    ("number", "id"),
    ("postcode", "zip"),
    ("qty", "quantity"),
    ("tel", "phone"),
    ("telephone", "phone"),
    ("town", "city"),
];

#[derive(Clone, Deserialize, TS)]
pub struct SourceField {
    pub path: String,
    #[ts(optional = nullable)]
    pub sample: Option<Cell>,
}

#[derive(Debug, Serialize, TS)]
pub struct TargetField {
    pub path: String,
    /// As JSON.
    pub sample: String,
    /// No source is suggested twice.
    pub source: Option<String>,
}

/// The error is a sentence for the user.
pub fn suggest_matches(sample: &str, sources: &[SourceField]) -> Result<Vec<TargetField>, String> {
    if sample.len() > MOST_BYTES {
        return Err("The sample is over the limit of 1 MB. One record is enough.".into());
    }
    let sample: Json = serde_json::from_str(sample).map_err(|error| format!("This is not JSON: {error}."))?;
    match_fields(first_of_list(&sample).unwrap_or(&sample), sources)
}

/// The record of a sample that is a list of them, bare or as the only member of an object.
pub(super) fn first_of_list(sample: &Json) -> Option<&Json> {
    let only_member = sample.as_object().filter(|it| it.len() == 1).and_then(|it| it.values().next());
    only_member.unwrap_or(sample).as_array()?.first().filter(|first| first.is_object())
}

pub(super) fn match_fields(record: &Json, sources: &[SourceField]) -> Result<Vec<TargetField>, String> {
    let mut leaves = Vec::new();
    collect_leaves(record, &[], &mut leaves);
    if leaves.is_empty() {
        return Err(r#"The sample has no fields. Paste one record, such as `{"id": 7, "name": "Ada"}`."#.into());
    } else if leaves.len() > MOST_TARGETS {
        return Err(format!("The sample has more than {MOST_TARGETS} fields. One record is enough."));
    }
    let known: Vec<Likeness> =
        sources.iter().map(|it| Likeness::of(&Path::parse(&it.path), shown(&it.sample))).collect();
    let mut scores = Vec::new();
    for (target, (path, value)) in leaves.iter().enumerate() {
        let own = Likeness::of(path, value.as_str().map(Into::into).or(value.as_number().map(ToString::to_string)));
        let all = known.iter().enumerate().map(|(source, theirs)| (own.score(theirs), target, source));
        scores.extend(all.filter(|(score, ..)| *score >= LEAST_SCORE));
    }
    scores.sort_by(|one, other| other.0.total_cmp(&one.0));

    let field =
        |(path, value): &(Path, &Json)| TargetField { path: path.to_string(), sample: value.to_string(), source: None };
    let (mut targets, mut is_taken): (Vec<_>, _) = (leaves.iter().map(field).collect(), vec![false; sources.len()]);
    for (_, target, source) in scores {
        if targets[target].source.is_none() && !std::mem::replace(&mut is_taken[source], true) {
            targets[target].source = Some(sources[source].path.clone());
        }
    }
    Ok(targets)
}

fn collect_leaves<'j>(value: &'j Json, at: &[Segment], leaves: &mut Vec<(Path, &'j Json)>) {
    match value.as_object().filter(|members| !members.is_empty()) {
        Some(members) => {
            members
                .iter()
                .for_each(|(key, it)| collect_leaves(it, &[at, &[Segment::Key(key.clone())]].concat(), leaves));
        }
        None if at.is_empty() => {}
        None => leaves.push((Path::of(at.to_vec()), value)),
    }
}

fn shown(sample: &Option<Cell>) -> Option<String> {
    match sample.as_ref()? {
        Cell::Text(text) | Cell::Number { number: text } | Cell::Date { date: text } => Some(text.clone()),
        _ => None,
    }
}

struct Likeness {
    words: Vec<String>,
    /// The words without spaces, of the whole path and of its last key.
    whole: String,
    last: String,
    /// Unless it is so short that it could be equal by chance.
    value: Option<String>,
}

impl Likeness {
    fn of(path: &Path, value: Option<String>) -> Self {
        let key = |segment: &Segment| if let Segment::Key(key) = segment { words_of(key) } else { Vec::new() };
        let words: Vec<String> = path.segments().iter().flat_map(key).collect();
        let last = path.segments().last().map(key).unwrap_or_default().concat();
        Likeness { whole: words.concat(), words, last, value: value.filter(|value| value.len() > 2) }
    }

    fn score(&self, other: &Likeness) -> f64 {
        let shared = self.words.iter().filter(|word| other.words.contains(word)).count() as f64;
        let digits = |it: &Likeness| it.whole.matches(char::is_numeric).collect::<String>();
        let by_name = if self.whole.is_empty() || other.whole.is_empty() {
            0.0
        } else if self.whole == other.whole {
            2.0
        } else if self.last == other.last {
            0.9
        } else if self.whole.len().abs_diff(other.whole.len()) < 2
            && self.whole.len().min(other.whole.len()) > 4
            && digits(self) == digits(other)
            && strsim::osa_distance(&self.whole, &other.whole) < 2
        {
            0.85
        } else {
            2.0 * shared / (self.words.len() + other.words.len()) as f64
        };
        by_name + if self.value.is_some() && self.value == other.value { 0.8 } else { 0.0 }
    }
}

/// `custNo` and `Customer number` have the same words.
fn words_of(name: &str) -> Vec<String> {
    let in_full = |word: String| SHORT_WORDS.iter().find(|(short, _)| *short == word).map_or(word, |it| it.1.into());
    split_words(name).into_iter().map(in_full).collect()
}
