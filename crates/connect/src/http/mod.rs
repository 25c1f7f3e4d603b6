//! HTTP: the two types of connection, the client, and the order in which requests go out.

mod address;
mod auth;
mod client;
mod connection;
mod content;
mod courier;
mod lane;
mod message;
mod oauth;
pub mod operations;
mod pace;
mod recorded;
mod sandbox;
mod session;
mod shelves;
mod statuses;
mod token_server;
mod traffic;

pub use address::{has_dot_segment, url_problem};
pub use client::{Client, Purpose};
pub use connection::{Http, HttpConnection, Sandbox, is_rehearsal};
pub use courier::{Courier, Halt};
pub use message::{Answer, Delivery, Outgoing, SendError};
pub use pipewright_templates::URL_COMPONENT;
pub use reqwest::Method;
pub use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
pub use sandbox::SandboxLog;
pub use session::Session;
pub use statuses::Statuses;
pub use traffic::{KeptExchange, Traffic};
pub use url::Url;
