//! Puts records together from columns, by their definition and repetition levels.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::{ConvertedType, Repetition};
use parquet::schema::types::Type;
use pipewright_record::{Arena, MAX_DEPTH, Record, Shape, Value};

use super::scalars::{Meaning, Stored};
use crate::names::make_distinct;

/// Some rows of one column. A column that needs no levels has none.
pub(super) struct Leaf {
    pub meaning: Meaning,
    pub definitions: Vec<i16>,
    pub repetitions: Vec<i16>,
    pub values: Stored,
}

pub(super) struct Node {
    /// The definition level from which on it is not null.
    defined: i16,
    leaves: Range<usize>,
    form: Form,
}

enum Form {
    Scalar,
    Record(Arc<Shape>, Vec<Node>),
    /// It has members from the next definition level on, and `repeated` marks each but the first.
    List {
        repeated: i16,
        member: Box<Node>,
        is_map: bool,
    },
}

#[derive(Clone, Copy, Default)]
struct Levels {
    defined: i16,
    repeated: i16,
    depth: usize,
}

impl Node {
    /// `None` if the schema is nested too deeply, or has a group without fields.
    pub fn root(schema: &Type) -> Option<Node> {
        Node::record(schema, Levels::default(), &mut 0)
    }

    fn field(field: &Type, mut levels: Levels, leaves: &mut usize) -> Option<Node> {
        match field.get_basic_info().repetition() {
            Repetition::REPEATED => return Node::list(levels, false, |levels| Node::content(field, levels, leaves)),
            Repetition::OPTIONAL => levels.defined += 1,
            Repetition::REQUIRED => {}
        }
        Node::content(field, levels, leaves)
    }

    /// A field, once its own repetition is accounted for.
    fn content(field: &Type, levels: Levels, leaves: &mut usize) -> Option<Node> {
        if field.is_primitive() {
            *leaves += 1;
            return Some(Node { defined: levels.defined, leaves: *leaves - 1..*leaves, form: Form::Scalar });
        }
        let marked = field.get_basic_info().converted_type();
        let is_map = matches!(marked, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
        match field.get_fields() {
            [entry]
                if (is_map || marked == ConvertedType::LIST)
                    && entry.get_basic_info().repetition() == Repetition::REPEATED =>
            {
                // Older writers make the repeated field itself the member, and some mark that by its name.
                let is_member = entry.name() == "array" || entry.name().ends_with("_tuple");
                let inside = if entry.is_group() { entry.get_fields() } else { &[] };
                Node::list(levels, is_map && inside.len() == 2, |levels| match inside {
                    [member] if !is_member => Node::field(member, levels, leaves),
                    _ => Node::content(entry, levels, leaves),
                })
            }
            [] => None,
            _ => Node::record(field, levels, leaves),
        }
    }

    fn list(levels: Levels, is_map: bool, member: impl FnOnce(Levels) -> Option<Node>) -> Option<Node> {
        let inside = Levels { defined: levels.defined + 1, repeated: levels.repeated + 1, depth: levels.depth + 1 };
        let member = Box::new(Some(inside).filter(|inside| inside.depth <= MAX_DEPTH).and_then(member)?);
        let leaves = member.leaves.clone();
        Some(Node { defined: levels.defined, leaves, form: Form::List { repeated: inside.repeated, member, is_map } })
    }

    fn record(group: &Type, levels: Levels, leaves: &mut usize) -> Option<Node> {
        let (first, inside) =
            (*leaves, Some(Levels { depth: levels.depth + 1, ..levels }).filter(|it| it.depth <= MAX_DEPTH)?);
        let fields =
            group.get_fields().iter().map(|field| Node::field(field, inside, leaves)).collect::<Option<_>>()?;
        let names = make_distinct(&group.get_fields().iter().map(|field| field.name()).collect::<Vec<_>>());
        Some(Node { defined: levels.defined, leaves: first..*leaves, form: Form::Record(Shape::new(names), fields) })
    }
}

pub(super) struct Assembler<'c> {
    leaves: &'c [Leaf],
    /// For each leaf, the next level and the next value.
    cursors: Vec<(usize, usize)>,
    /// A leaf whose value could not be read, and why. It is null in the record.
    pub trouble: Option<(usize, &'static str)>,
}

impl<'c> Assembler<'c> {
    pub fn new(leaves: &'c [Leaf]) -> Self {
        Assembler { leaves, cursors: vec![(0, 0); leaves.len()], trouble: None }
    }

    /// Fills a slot that is null.
    #[inline(always)]
    fn put<'a>(&mut self, node: &Node, slot: &mut Value<'a>, arena: &'a Arena)
    where
        'c: 'a,
    {
        if !matches!(node.form, Form::Scalar) {
            return *slot = self.group(node, arena);
        }
        let (first, leaves) = (node.leaves.start, self.leaves);
        let (leaf, (level, at)) = (&leaves[first], &mut self.cursors[first]);
        let definition = leaf.definitions.get(*level).copied().unwrap_or(0);
        *level += 1;
        if definition >= node.defined {
            *at += 1;
            if let Err(cause) = leaf.meaning.put(&leaf.values, *at - 1, slot, arena) {
                self.trouble.get_or_insert((first, cause));
            }
        }
    }

    /// The value of a node that is no scalar.
    pub fn group<'a>(&mut self, node: &Node, arena: &'a Arena) -> Value<'a>
    where
        'c: 'a,
    {
        let (first, leaves) = (node.leaves.start, self.leaves);
        let definition =
            leaves.get(first).and_then(|leaf| leaf.definitions.get(self.cursors[first].0)).copied().unwrap_or(0);
        match &node.form {
            _ if definition < node.defined => self.pass(node, Value::Null),
            Form::Scalar => unreachable!("a scalar is put in its slot"),
            Form::Record(shape, fields) => {
                let values = arena.bump().alloc_slice_fill_copy(fields.len(), Value::Null);
                fields.iter().zip(&mut *values).for_each(|(field, slot)| self.put(field, slot, arena));
                Record { shape: arena.hold(shape), values }.into_value(arena)
            }
            Form::List { is_map, .. } if definition == node.defined => {
                self.pass(node, if *is_map { Record::empty().into_value(arena) } else { Value::List(&[]) })
            }
            Form::List { repeated, member, is_map } => {
                let more = leaves[first].repetitions.iter().skip(self.cursors[first].0 + 1);
                let length = 1 + more.take_while(|level| *level >= repeated).filter(|level| *level == repeated).count();
                let members = arena.bump().alloc_slice_fill_copy(length, Value::Null);
                members.iter_mut().for_each(|slot| self.put(member, slot, arena));
                if !is_map {
                    return Value::List(members);
                }
                let entry = |entry: &Value<'a>| match *entry {
                    Value::Record(&Record { values: &[key, value], .. }) => Some((key.to_plain(arena), value)),
                    _ => None,
                };
                arena.record(members.iter().filter_map(entry)).into_value(arena)
            }
        }
    }

    /// What is null or empty has one level in each of its leaves, and no value.
    fn pass<'a>(&mut self, node: &Node, value: Value<'a>) -> Value<'a> {
        self.cursors[node.leaves.clone()].iter_mut().for_each(|(level, _)| *level += 1);
        value
    }
}
