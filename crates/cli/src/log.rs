//! The log on standard error: lines for people, or one JSON object a line.

use std::fmt::{Debug, Display};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::ProgressBar;
use serde_json::{Map, Value as Json, json};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;

use crate::terminal::{harmless, say};

static IS_JSON: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn use_json() {
    IS_JSON.store(true, Ordering::Relaxed);
    std::panic::set_hook(Box::new(|panic| entry(Level::ERROR, "panic", panic, Json::Null)));
}

pub fn is_json() -> bool {
    IS_JSON.load(Ordering::Relaxed)
}

/// One line of the JSON log. The members of `details` follow those that every line has.
pub fn entry(level: Level, event: &str, message: impl Display, details: Json) {
    let (time, level) = (jiff::Timestamp::now().to_string(), level.as_str().to_lowercase());
    let mut line = json!({"time": time, "level": level, "event": event, "message": message.to_string()});
    if let (Json::Object(line), Json::Object(details)) = (&mut line, details) {
        details.into_iter().for_each(|(key, value)| _ = line.entry(key).or_insert(value));
    }
    // In one write, as shards may share the stream. If it is closed, there is nobody to tell.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// Sends what the engine logs to standard error, above the progress bar.
pub fn follow_engine(most: LevelFilter, bar: &ProgressBar) {
    let bar = bar.clone();
    let text = tracing_subscriber::fmt::layer().with_target(false).with_writer(move || AboveBar(bar.clone()));
    let lines = if is_json() { JsonLines.boxed() } else { text.boxed() };
    // The HTTP libraries log URLs and headers, which may hold secrets.
    let only_ours = tracing_subscriber::filter::Targets::new().with_target("pipewright", most);
    tracing_subscriber::registry().with(lines).with(only_ours).init();
}

struct AboveBar(ProgressBar);

impl Write for AboveBar {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| say(harmless(String::from_utf8_lossy(line).trim_end())));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct JsonLines;

impl<S: Subscriber> tracing_subscriber::Layer<S> for JsonLines {
    fn on_event(&self, event: &Event, _context: Context<S>) {
        let mut fields = Fields::default();
        event.record(&mut fields);
        let message = fields.0.shift_remove("message").unwrap_or_default();
        entry(*event.metadata().level(), "log", message.as_str().unwrap_or_default(), fields.0.into());
    }
}

#[derive(Default)]
struct Fields(Map<String, Json>);

impl Visit for Fields {
    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}
