//! JavaScript and Rhai over records. A script can reach nothing but its record, `params` and the function library.
//!
//! A [`Source`] is checked once into a [`Script`], from which each worker starts its own [`Runner`].

mod faults;
mod js;
mod output;
mod rhai;
mod source;
mod watch;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use pipewright_record::{Arena, Fault, Record, Row};

pub use faults::OVER_LIMIT;
pub use source::{Language, Limits, Source};
use watch::Watch;

/// The free stack that a thread needs to start and use a [`Runner`].
pub const STACK_BYTES: usize = 24 << 20;

/// A script that compiles, whose top level runs, and that has its entry function.
pub struct Script {
    source: Source,
    state: Option<String>,
}

impl Script {
    pub fn check(source: Source) -> Result<Script, Fault> {
        let state = stacker::maybe_grow(STACK_BYTES, STACK_BYTES, || start(&source, Arc::default()).map(|it| it.1))?;
        Ok(Script { source, state })
    }

    /// Why one runner must get every record in order, if it must. It reads as in "because *`seen` can change*".
    pub fn state(&self) -> Option<&str> {
        self.state.as_deref()
    }

    /// Setting `cancel` interrupts the script with a fatal fault.
    pub fn runner(&self, cancel: Arc<AtomicBool>) -> Result<Box<dyn Runner + '_>, Fault> {
        start(&self.source, cancel).map(|(runner, _)| runner)
    }
}

fn start(source: &Source, cancel: Arc<AtomicBool>) -> Result<(Box<dyn Runner + '_>, Option<String>), Fault> {
    let watch = Arc::new(Watch::new(source.limits, cancel));
    let (runner, state) = match source.language {
        Language::Js => js::start(source, watch.clone())?,
        Language::Rhai => rhai::start(source, watch.clone())?,
    };
    Ok((runner, state.or_else(|| watch.has_varied().then(|| "its top level depends on the clock or on chance".into()))))
}

/// What a script made of one row.
pub struct Outcome<'a, 'o> {
    pub row: Row<'a>,
    pub records: Result<&'o [Record<'a>], Fault>,
    /// What it printed meanwhile.
    pub logs: Vec<String>,
}

/// A script on one thread.
pub trait Runner {
    /// Calls the entry function for each row, for as long as `report` says to go on.
    fn run<'a>(&mut self, rows: &[Row<'a>], arena: &'a Arena, report: &mut dyn FnMut(Outcome<'a, '_>) -> bool);
}
