//! What a step tells the user about a record.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Something that a step tells about one record.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    /// A script printed this.
    Log { text: String },
    /// A rule fired.
    Rule { name: String, changes: Vec<String> },
    /// A real run would send this, for this record and the next ones that leave by the main port.
    Request { request: Request, records: usize, is_delete: bool },
    /// A real run would write this.
    Output { target: String, text: String },
}

/// An HTTP request to show, with its secrets masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
}

impl Request {
    /// As text, cut to what is kept with each failed record.
    pub fn abridged(&self) -> String {
        Self::abridge(&self.to_string())
    }

    /// Cuts the body to what is kept, and says whether it was longer.
    pub fn cut_body(&mut self) -> bool {
        let long = self.body.as_mut().filter(|body| body.len() > Self::MOST_KEPT);
        long.map(|body| *body = Self::abridge(body)).is_some()
    }

    pub fn abridge(text: &str) -> String {
        text[..text.floor_char_boundary(Self::MOST_KEPT)].into()
    }

    pub const MOST_KEPT: usize = 8 << 10;
}

impl fmt::Display for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.method, self.url)?;
        self.headers.iter().try_for_each(|(name, value)| write!(formatter, "\n{name}: {value}"))?;
        self.body.iter().try_for_each(|body| write!(formatter, "\n\n{body}"))
    }
}
