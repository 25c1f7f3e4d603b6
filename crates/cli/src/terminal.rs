//! Writing to the two streams, either of which may be closed.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value as Json;
use tracing::Level;

use crate::log;

/// Why a command did not succeed, once it has said so.
#[derive(Clone, Copy)]
pub enum Exit {
    Failed = 1,
    Refused = 2,
}

/// A message on standard error. If that is closed, there is nobody to tell.
pub fn say(message: impl Display) {
    if !log::is_json() {
        let _ = writeln!(io::stderr(), "{message}");
        return;
    }
    let message = message.to_string();
    match message.strip_prefix("error: ") {
        Some(error) => log::entry(Level::ERROR, "message", error, Json::Null),
        None => log::entry(Level::INFO, "message", message.trim_end(), Json::Null),
    }
}

pub fn refuse(message: impl Display) -> Exit {
    say(format_args!("error: {message}"));
    Exit::Refused
}

/// With what to do about it.
pub fn refuse_for(fault: &pipewright_workbench::Fault) -> Exit {
    refuse(harmless(&fault.with_advice()))
}

pub fn print(data: impl Display) -> Result<(), Exit> {
    writeln!(io::stdout(), "{data}").map_err(|error| {
        if error.kind() != io::ErrorKind::BrokenPipe {
            say(format_args!("error: standard output cannot be written: {error}"));
        }
        Exit::Failed
    })
}

pub fn print_json(data: &impl Serialize) -> Result<(), Exit> {
    print(serde_json::to_string_pretty(data).map_err(refuse)?)
}

/// Users' text with its control characters spelt out, so that it cannot steer the terminal.
pub fn harmless(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\t' => shown.push(character),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// A count with its thousands set apart, and its noun.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(count), if count == 1 { "" } else { "s" })
}
