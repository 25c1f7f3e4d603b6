//! Rhai measures a value when a function makes it, but not when `map[key] = …` grows it. This measures the variables
//! now and then.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rhai::{Dynamic, EvalAltResult, EvalContext};

const READS_BETWEEN_LOOKS: u32 = 64;
const LEAST_PAUSE: Duration = Duration::from_millis(20);
/// The pause after an audit is this many times its length, so that large variables do not slow a script much.
const PAUSE_FACTOR: u32 = 10;

pub(super) struct Audit(Mutex<(u32, Instant)>);

impl Audit {
    pub fn new() -> Self {
        Audit(Mutex::new((0, Instant::now() + LEAST_PAUSE)))
    }

    /// Called whenever the script reads a variable.
    pub fn tick(&self, context: &EvalContext) -> Result<(), Box<EvalAltResult>> {
        let (reads, due) = &mut *self.0.lock();
        *reads = (*reads + 1) % READS_BETWEEN_LOOKS;
        if *reads > 0 || Instant::now() < *due {
            return Ok(());
        }
        let began = Instant::now();
        let free = context.scope().iter_raw().filter(|(_, _, value)| !value.is_locked());
        let outcome = free
            .filter_map(|(_, _, value)| value.read_lock::<Dynamic>())
            .try_for_each(|value| context.engine().ensure_data_size_within_limits(&value));
        *due = Instant::now() + LEAST_PAUSE.max(began.elapsed() * PAUSE_FACTOR);
        outcome
    }
}
