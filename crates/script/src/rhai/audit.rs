//! Rhai measures one value when a function makes it, but neither their sum nor what `map[key] = …` grows. This adds
//! up the variables of all running functions now and then.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rhai::{Dynamic, EvalAltResult, EvalContext, Position};

/// About what a member of a list or a map takes.
pub(super) const MEMBER_BYTES: usize = 64;

const READS_BETWEEN_LOOKS: u32 = 8;
const LEAST_PAUSE: Duration = Duration::from_millis(2);
/// The pause after an audit is this many times its length, so that large variables do not slow a script much.
const PAUSE_FACTOR: u32 = 10;

pub(super) struct Audit {
    most_bytes: usize,
    books: Mutex<Books>,
}

struct Books {
    reads: u32,
    due: Instant,
    /// What each running function held when it was last measured, from the outermost on.
    frames: Vec<usize>,
}

impl Audit {
    pub fn new(most_bytes: usize) -> Self {
        Audit { most_bytes, books: Mutex::new(Books { reads: 0, due: Instant::now(), frames: Vec::new() }) }
    }

    /// Forgets the record before.
    pub fn begin(&self) {
        self.books.lock().frames.clear();
    }

    /// Called whenever the script reads a variable.
    pub fn tick(&self, context: &EvalContext) -> Result<(), Box<EvalAltResult>> {
        let (Books { reads, due, frames }, level) = (&mut *self.books.lock(), context.call_level());
        frames.truncate(level + 1);
        *reads = (*reads + 1) % READS_BETWEEN_LOOKS;
        // Deep in a recursion, a function may read only a few variables before it calls the next.
        if (*reads > 0 && level <= 2) || Instant::now() < *due {
            return Ok(());
        }
        frames.resize(level, 0);
        let (began, available) = (Instant::now(), self.most_bytes.saturating_sub(frames.iter().sum()));
        let mut left = available;
        let fits = context.scope().iter_raw().try_for_each(|(_, _, value)| spend(value, &mut left, 0));
        frames.push(available - left);
        *due = Instant::now() + LEAST_PAUSE.max(began.elapsed() * PAUSE_FACTOR);
        fits.ok_or_else(|| EvalAltResult::ErrorDataTooLarge("the variables".into(), Position::NONE).into())
    }
}

/// Takes the size of a value from what is left. `None` if it does not fit.
fn spend(value: &Dynamic, left: &mut usize, depth: usize) -> Option<()> {
    *left = left.checked_sub(MEMBER_BYTES)?;
    if value.is_locked() || depth > pipewright_record::MAX_DEPTH {
        return Some(());
    }
    if let Ok(text) = value.as_immutable_string_ref() {
        *left = left.checked_sub(text.len())?;
    } else if let Ok(items) = value.as_array_ref() {
        items.iter().try_for_each(|item| spend(item, left, depth + 1))?;
    } else if let Ok(map) = value.as_map_ref() {
        *left = left.checked_sub(map.keys().map(|key| key.len()).sum())?;
        map.values().try_for_each(|member| spend(member, left, depth + 1))?;
    } else if let Ok(bytes) = value.as_blob_ref() {
        *left = left.checked_sub(bytes.len())?;
    }
    Some(())
}
