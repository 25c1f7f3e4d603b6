//! Follows a `select` path down a document, and remembers where records could have been found instead.

use indexmap::IndexMap;
use pipewright_record::{Fault, Path, Segment, nearest};

const MOST_ALTERNATIVES: usize = 1_000;
const MOST_LISTED: usize = 5;

/// How many segments of the path lead to a place, or `None` for a place that is off the path.
pub(crate) type Level = Option<usize>;

pub(crate) struct Selection {
    path: Option<Path>,
    pub has_matched: bool,
    /// Each with how many records it would give.
    pub alternatives: IndexMap<String, usize>,
}

impl Selection {
    pub fn new(select: Option<&str>) -> Selection {
        let path = select.filter(|text| !text.is_empty()).map(Path::parse);
        Selection { has_matched: path.is_none(), path, alternatives: IndexMap::new() }
    }

    /// Matches nothing, so that every alternative is counted.
    pub fn nothing() -> Selection {
        Selection { path: Some(Path::key("\0")), has_matched: false, alternatives: IndexMap::new() }
    }

    pub fn segments(&self) -> &[Segment] {
        self.path.as_ref().map_or(&[], Path::segments)
    }

    pub fn is_complete(&self, level: Level) -> bool {
        level == Some(self.segments().len())
    }

    /// The level under a key.
    pub fn under_key(&self, level: Level, key: &str) -> Level {
        let (path, level) = (self.path.as_ref()?, level?);
        match path.segments().get(level)? {
            _ if path.literal_from(level) == Some(key) => Some(path.segments().len()),
            Segment::Key(wanted) if wanted == key => Some(level + 1),
            _ => None,
        }
    }

    /// The level in a member of a list. A path goes on into each member unless it names one.
    pub fn under_index(&self, level: Level, index: usize) -> Level {
        match self.segments().get(level?) {
            Some(Segment::Index(wanted)) if *wanted != index => None,
            Some(Segment::Index(_) | Segment::Each) => Some(level? + 1),
            _ => level,
        }
    }

    pub fn note_alternative<'k>(&mut self, keys: impl Iterator<Item = &'k str>, records: usize) {
        if !self.has_matched && self.alternatives.len() < MOST_ALTERNATIVES {
            let path = Path::of(keys.map(|key| Segment::Key(key.into())).collect());
            *self.alternatives.entry(path.to_string()).or_default() += records;
        }
    }

    /// The fault for a document that has ended without a match.
    pub fn unmatched(&self) -> Option<Fault> {
        let path = self.path.as_ref().filter(|_| !self.has_matched)?.as_str();
        let known = || self.alternatives.keys().map(String::as_str).filter(|path| !path.is_empty());
        let ending = format!(".{path}");
        let resolution = match known().find(|other| other.ends_with(&ending)).or_else(|| nearest(path, known())) {
            Some(near) => format!("Did you mean `{near}`?"),
            None if known().next().is_none() => "Leave `select` out to read the file from its top.".into(),
            None => format!("There are records at `{}`.", known().take(MOST_LISTED).collect::<Vec<_>>().join("`, `")),
        };
        let fault = Fault::new(format!("the file ends, and `select` has found nothing at `{path}`"));
        Some(fault.error("Nothing selected").resolution(resolution).setting("select"))
    }
}
