//! What a running script shares with its runner: the clock, the cancel flag and the log.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use parking_lot::Mutex;
use pipewright_formula::library::{Function, Patterns};
use pipewright_record::{Arena, Fault, Value};

use crate::{Limits, faults};

const MOST_LOGS: usize = 100;
const MOST_LOG_BYTES: usize = 10_000;

pub(crate) struct Watch {
    limits: Limits,
    cancel: Arc<AtomicBool>,
    created: Instant,
    /// When the record began, in microseconds after `created`.
    began: AtomicU64,
    overran: AtomicBool,
    exhausted: AtomicBool,
    varied: AtomicBool,
    logs: Mutex<Vec<String>>,
    patterns: Mutex<Patterns>,
}

impl Watch {
    pub fn new(limits: Limits, cancel: Arc<AtomicBool>) -> Self {
        Watch {
            limits,
            cancel,
            created: Instant::now(),
            began: AtomicU64::new(0),
            overran: AtomicBool::new(false),
            exhausted: AtomicBool::new(false),
            varied: AtomicBool::new(false),
            logs: Mutex::default(),
            patterns: Mutex::default(),
        }
    }

    fn now(&self) -> u64 {
        self.created.elapsed().as_micros() as u64
    }

    /// Starts the time limit afresh. What the top level printed belongs to no record, and is dropped.
    pub fn begin(&self) {
        self.began.store(self.now(), Relaxed);
        self.overran.store(false, Relaxed);
        self.exhausted.store(false, Relaxed);
        self.logs.lock().clear();
    }

    pub fn must_stop(&self) -> bool {
        let overran = u128::from(self.now() - self.began.load(Relaxed)) > self.limits.time.as_micros();
        self.overran.store(overran, Relaxed);
        overran || self.exhausted.load(Relaxed) || self.cancel.load(Relaxed)
    }

    /// Why the script was interrupted, if it was.
    pub fn interruption(&self) -> Option<Fault> {
        if self.cancel.load(Relaxed) {
            Some(Fault::new("the run was cancelled").fatal())
        } else if self.exhausted.load(Relaxed) {
            Some(faults::memory(self.limits))
        } else {
            self.overran.load(Relaxed).then(|| faults::time(self.limits))
        }
    }

    /// Notes that the script was refused memory. It is stopped then, whether or not it catches the error.
    pub fn note_exhaustion(&self) {
        self.exhausted.store(true, Relaxed);
    }

    pub fn log(&self, text: &str) {
        let mut logs = self.logs.lock();
        match logs.len() {
            ..MOST_LOGS if text.len() <= MOST_LOG_BYTES => logs.push(text.into()),
            ..MOST_LOGS => logs.push(format!("{}…", &text[..text.floor_char_boundary(MOST_LOG_BYTES)])),
            MOST_LOGS => logs.push(format!("(only the first {MOST_LOGS} lines for a record are kept)")),
            _ => {}
        }
    }

    pub fn take_logs(&self) -> Vec<String> {
        std::mem::take(&mut self.logs.lock())
    }

    /// Calls the library for the script. The error is a message for the script to throw.
    pub fn call<'a>(
        &self,
        function: &Function,
        arguments: &[Value<'a>],
        arena: &'a Arena,
    ) -> Result<Value<'a>, String> {
        if function.varies() {
            self.note_variation();
        }
        function.call(arguments, arena, &self.patterns.lock()).map_err(faults::to_throw)
    }

    /// Notes that the script asked the clock or chance, which would answer each worker differently.
    pub fn note_variation(&self) {
        self.varied.store(true, Relaxed);
    }

    pub fn has_varied(&self) -> bool {
        self.varied.load(Relaxed)
    }
}
