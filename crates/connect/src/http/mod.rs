//! HTTP: the two types of connection, the client, and the order in which requests go out.

mod auth;
mod client;
mod connection;
mod courier;
mod sandbox;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};

pub use client::{Answer, Client, Outgoing, SendError};
pub use connection::{Http, HttpConnection, Sandbox};
pub use courier::{Courier, Delivery, Parcel};
pub use reqwest::Method;
pub use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
pub use sandbox::SandboxLog;

/// What is escaped in one part of a path or query: all but the unreserved characters of RFC 3986.
pub const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
