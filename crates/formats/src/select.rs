//! Follows a `select` path down a document, and remembers where records could have been found instead.

use indexmap::IndexSet;
use pipewright_record::{Fault, Path, Segment, nearest};

const MOST_ALTERNATIVES: usize = 200;
const MOST_LISTED: usize = 5;

/// How many segments of the path lead to a place, or `None` for a place that is off the path.
pub(crate) type Level = Option<usize>;

pub(crate) struct Selection {
    path: Option<Path>,
    pub has_matched: bool,
    alternatives: IndexSet<String>,
}

impl Selection {
    pub fn new(select: Option<&str>) -> Selection {
        let path = select.filter(|text| !text.is_empty()).map(Path::parse);
        Selection { has_matched: path.is_none(), path, alternatives: IndexSet::new() }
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

    pub fn note_alternative<'k>(&mut self, keys: impl Iterator<Item = &'k str>) {
        if !self.has_matched && self.alternatives.len() < MOST_ALTERNATIVES {
            let path = Path::of(keys.map(|key| Segment::Key(key.into())).collect());
            self.alternatives.extend(Some(path.to_string()).filter(|path| !path.is_empty()));
        }
    }

    /// The fault for a document that has ended without a match.
    pub fn unmatched(&self) -> Option<Fault> {
        let path = self.path.as_ref().filter(|_| !self.has_matched)?.as_str();
        let known = || self.alternatives.iter().map(String::as_str);
        let ending = format!(".{path}");
        let resolution = match known().find(|other| other.ends_with(&ending)).or_else(|| nearest(path, known())) {
            Some(near) => format!("Did you mean `{near}`?"),
            None if self.alternatives.is_empty() => "Leave `select` out to read the file from its top.".into(),
            None => format!("There are records at `{}`.", known().take(MOST_LISTED).collect::<Vec<_>>().join("`, `")),
        };
        let fault = Fault::new(format!("the file ends, and `select` has found nothing at `{path}`"));
        Some(fault.error("Nothing selected").resolution(resolution).setting("select"))
    }
}
