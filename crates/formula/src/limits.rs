//! How large the values that formulas and rules build may grow.

use pipewright_record::{Arena, Fault, MAX_DEPTH, Value};

use crate::Trouble;

/// The longest text that a function or `+` will build.
pub(crate) const MOST_TEXT_BYTES: usize = 64 << 20;
/// As many as the largest record of a file can hold.
pub const MOST_VALUES: usize = 16_000_000;
/// Nothing that is built is freed before its batch ends, so many texts below the limit add up.
pub(crate) const MOST_BATCH_BYTES: usize = 2 << 30;

/// Below this, it is not worth asking how full the batch is.
const LARGE_BYTES: usize = 16 << 10;
const BYTES_PER_VALUE: usize = 16;

/// Whether a text or a list of this size may be built.
#[inline]
pub(crate) fn room(bytes: usize, arena: &Arena) -> Result<(), Trouble> {
    if bytes > MOST_TEXT_BYTES { Err(Trouble::TooLong) } else { room_in_batch(bytes, arena) }
}

/// Whether a text of this size may be built, with the fault if not.
#[inline]
pub fn room_for_text(bytes: usize, arena: &Arena) -> Result<(), Fault> {
    room(bytes, arena).map_err(|met| if met == Trouble::TooLong { too_long() } else { batch_full() })
}

#[inline]
pub(crate) fn room_in_batch(bytes: usize, arena: &Arena) -> Result<(), Trouble> {
    let used = || arena.bump().allocated_bytes() - arena.bump().chunk_capacity();
    if bytes >= LARGE_BYTES && used() + bytes > MOST_BATCH_BYTES { Err(Trouble::BatchFull) } else { Ok(()) }
}

/// The value, unless it is too deep or too large to write. Values share their parts, so a small one in memory can be vast.
#[inline]
pub fn bounded(value: Value) -> Result<Value, Fault> {
    if !matches!(value, Value::List(_) | Value::Record(_)) {
        return Ok(value);
    }
    let mut left = MOST_VALUES;
    weigh(value, MAX_DEPTH, &mut left).map(|()| value)
}

fn weigh(value: Value, levels: usize, left: &mut usize) -> Result<(), Fault> {
    let (members, bytes) = match value {
        Value::Text(text) | Value::Digits(text) => return spend(text.len() / BYTES_PER_VALUE, left),
        Value::List(items) => (items, 0),
        Value::Record(record) => (record.values, record.shape.keys().map(str::len).sum()),
        _ => return Ok(()),
    };
    let levels = levels.checked_sub(1).ok_or_else(|| over(format!("{MAX_DEPTH} levels of nesting")))?;
    spend(members.len() + bytes / BYTES_PER_VALUE, left)?;
    members.iter().try_for_each(|member| weigh(*member, levels, left))
}

fn spend(values: usize, left: &mut usize) -> Result<(), Fault> {
    *left = left.checked_sub(values).ok_or_else(too_many)?;
    Ok(())
}

#[cold]
pub(crate) fn too_many() -> Fault {
    over(format!("{} million values", MOST_VALUES / 1_000_000))
}

#[cold]
fn over(limit: String) -> Fault {
    Fault::new(format!("the result is over the limit of {limit}"))
        .error("Value too large")
        .resolution("Look for a list or a record that is put into itself again and again.")
}

#[cold]
pub(crate) fn too_long() -> Fault {
    Fault::new(format!("joined together, the values are over the limit of {} MB", MOST_TEXT_BYTES >> 20))
        .error("Text too long")
        .resolution("Look for a text or a list that is added to itself again and again.")
}

/// It ends the run, as the record that meets it is no more at fault than its neighbours.
#[cold]
pub(crate) fn batch_full() -> Fault {
    Fault::new(format!("what is built for one batch of records is over the limit of {} GB", MOST_BATCH_BYTES >> 30))
        .error("Out of memory")
        .resolution("Look for long texts or lists that are built many times over.")
        .fatal()
}
