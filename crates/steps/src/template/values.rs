//! The small moves on records that the templates are made of.

use pipewright_record::{Arena, DELETED, Record, Value};

pub const ID: &str = "_id";
pub const SOURCE: &str = "$source";
pub const ORIGIN: &str = "$origin";
pub const BASED_ON: &str = "$based_on";
pub const BASED_ON_PROPERTIES: &str = "$based_on_properties";
pub const GENERATED_ID: &str = "$generated_id";
pub const LAST_OPERATION: &str = "$last_operation";
/// In `$based_on_properties`: `$based_on` is the whole record as it was read.
pub const EVERYTHING: &str = "*";

/// A field that is there and not null.
pub fn given<'a>(record: Record<'a>, key: &str) -> Option<Value<'a>> {
    record.get(key).filter(|value| !value.is_null())
}

pub fn is_true(record: Record, key: &str) -> bool {
    record.get(key) == Some(Value::Bool(true))
}

pub fn is_deleted(record: Record) -> bool {
    is_true(record, DELETED)
}

pub fn as_record(value: Value<'_>) -> Option<Record<'_>> {
    if let Value::Record(record) = value { Some(*record) } else { None }
}

/// A key that is literally the whole path wins over nesting.
pub fn dotted<'a>(record: Record<'a>, path: &str) -> Option<Value<'a>> {
    record.get(path).or_else(|| {
        let (first, rest) = path.split_once('.')?;
        dotted(as_record(first_item(record.get(first)?))?, rest)
    })
}

/// A value that is no list counts as a list of one, and null as none.
pub fn items<'v, 'a: 'v>(value: &'v Value<'a>) -> &'v [Value<'a>] {
    match value {
        Value::List(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

pub fn first_item(value: Value<'_>) -> Value<'_> {
    items(&value).first().copied().unwrap_or(Value::Null)
}

/// A field that is there already keeps its place.
pub fn with<'a: 'k, 'k>(
    record: Record<'a>,
    more: impl IntoIterator<Item = (&'k str, Value<'a>)>,
    arena: &'a Arena,
) -> Record<'a> {
    arena.record(record.entries().map(|(key, value)| (key as &'k str, value)).chain(more))
}

pub fn only<'a>(record: Record<'a>, is_kept: impl Fn(&str) -> bool, arena: &'a Arena) -> Record<'a> {
    if record.shape.keys().all(&is_kept) {
        return record;
    }
    let values: Vec<Value> = record.entries().filter(|(key, _)| is_kept(key)).map(|(_, value)| value).collect();
    Record { shape: arena.shape(record.shape.keys().filter(|key| is_kept(key))), values: arena.values(&values) }
}

/// Whether a field is the API's, rather than a note of the pipeline's own.
pub fn is_data(key: &str) -> bool {
    !key.starts_with(['_', '$']) && !key.starts_with("sesam_")
}

/// Records merge key by key and lists place by place, to the overlay's length. Otherwise the overlay wins, even as null.
pub fn deep_merge<'a>(base: Value<'a>, overlay: Value<'a>, arena: &'a Arena) -> Value<'a> {
    match (base, overlay) {
        (Value::Record(base), Value::Record(overlay)) => merge_records(*base, *overlay, arena).into_value(arena),
        (Value::List(base), Value::List(overlay)) => {
            let merged = |(place, item): (usize, &Value<'a>)| match (base.get(place), item) {
                (Some(under @ Value::Record(_)), Value::Record(_)) => deep_merge(*under, *item, arena),
                _ => *item,
            };
            Value::List(arena.values(&overlay.iter().enumerate().map(merged).collect::<Vec<_>>()))
        }
        _ => overlay,
    }
}

pub fn merge_records<'a>(base: Record<'a>, overlay: Record<'a>, arena: &'a Arena) -> Record<'a> {
    let merged = |(key, value)| (key, base.get(key).map_or(value, |under| deep_merge(under, value, arena)));
    with(base, overlay.entries().map(merged), arena)
}
