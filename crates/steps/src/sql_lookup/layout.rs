//! How a record and the columns that were found for it make one record.

use std::sync::Arc;

use indexmap::IndexMap;
use pipewright_record::{Arena, DELETED, Record, Shape, ShapeCache, Value};

pub const ORIGINAL: &str = "original";

pub enum Layouts {
    Merged(ShapeCache<Layout>),
    /// Under `original` a record's shape makes no difference, except that the mark of a deletion stays on top.
    Nested {
        plain: Layout,
        marked: Layout,
    },
}

impl Layouts {
    pub fn nested(names: &[String]) -> Layouts {
        Layouts::Nested { plain: Layout::nested(names, None), marked: Layout::nested(names, Some(DELETED)) }
    }

    pub fn of(&mut self, input: &Shape, names: &[String]) -> &Layout {
        match self {
            Layouts::Merged(layouts) => layouts.get(input, || Layout::merged(input, names)),
            Layouts::Nested { marked, .. } if input.slot(DELETED).is_some() => marked,
            Layouts::Nested { plain, .. } => plain,
        }
    }
}

/// Where each field of the output comes from.
pub struct Layout {
    shape: Arc<Shape>,
    sources: Vec<Source>,
}

enum Source {
    /// With the input's field of the same name, which stays where there is no match.
    Column(usize, Option<usize>),
    Field(usize),
    Original,
    Mark,
}

impl Layout {
    fn merged(input: &Shape, names: &[String]) -> Layout {
        let fields = input.keys().enumerate().map(|(slot, key)| (key, Source::Field(slot)));
        let columns =
            names.iter().enumerate().map(|(place, name)| (name.as_str(), Source::Column(place, input.slot(name))));
        Layout::new(fields.chain(columns).collect())
    }

    fn nested(names: &[String], mark: Option<&str>) -> Layout {
        let mut sources: IndexMap<&str, Source> =
            names.iter().enumerate().map(|(place, name)| (name.as_str(), Source::Column(place, None))).collect();
        sources.insert(ORIGINAL, Source::Original);
        if let Some(mark) = mark {
            sources.entry(mark).or_insert(Source::Mark);
        }
        Layout::new(sources)
    }

    fn new(sources: IndexMap<&str, Source>) -> Layout {
        Layout { shape: Shape::new(sources.keys().copied()), sources: sources.into_values().collect() }
    }

    /// There are no columns where there is no match.
    pub fn record<'a>(&self, input: Record<'a>, columns: &[Value<'a>], arena: &'a Arena) -> Record<'a> {
        let value = |source: &Source| match *source {
            Source::Column(column, slot) => {
                columns.get(column).or(slot.map(|slot| &input.values[slot])).copied().unwrap_or(Value::Null)
            }
            Source::Field(slot) => input.values[slot],
            Source::Original => input.into_value(arena),
            Source::Mark => input.get(DELETED).unwrap_or(Value::Null),
        };
        Record {
            shape: arena.hold(&self.shape),
            values: arena.bump().alloc_slice_fill_iter(self.sources.iter().map(value)),
        }
    }
}
