//! Ctrl+C and SIGTERM.

use std::io;
use std::sync::Arc;

use pipewright_workbench::Cancel;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::terminal::{Exit, refuse};

/// The first signal asks the run to stop. Ctrl+C after that ends the process, but a further SIGTERM does not: a
/// wrapper often passes on the one that its whole group has had.
pub fn cancel_on_signals() -> Result<Cancel, Exit> {
    register().map_err(|error| refuse(format_args!("signals cannot be handled: {error}")))
}

fn register() -> io::Result<Cancel> {
    let (cancel, was_signalled) = (Cancel::default(), Arc::default());
    // Unless it is caught, a write past the limit on a file's size ends the process without a word.
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGXFSZ, Arc::default())?;
    flag::register_conditional_shutdown(SIGINT, Exit::Failed as i32, Arc::clone(&was_signalled))?;
    for signal in [SIGINT, SIGTERM] {
        flag::register(signal, Arc::clone(&was_signalled))?;
        flag::register(signal, cancel.flag())?;
    }
    Ok(cancel)
}
