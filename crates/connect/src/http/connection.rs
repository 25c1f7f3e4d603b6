//! The settings of the `http` and `sandbox` connections, and what both become once checked.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use indexmap::IndexMap;
use parking_lot::Mutex;
use pipewright_engine::{Checker, Connection, Piece, Request};
use pipewright_record::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::auth::{self, Auth, Credentials};
use super::message::shown;
use super::operations::{Operations, OperationsSettings};
use super::sandbox::Practice;
use super::shelves::{Entity, Shelves};
use super::traffic::TrafficLog;
use super::{Outgoing, SandboxLog, Session};
use crate::Secrets;

/// The sandbox has no port until a run starts it.
const SANDBOX_AS_SHOWN: &str = "http://sandbox";

/// An API that is reached over HTTP or HTTPS.
#[derive(Deserialize, JsonSchema)]
pub struct Http {
    /// What every request's URL starts with, such as `https://shop.example.com/api`.
    #[schemars(title = "Base URL")]
    base_url: String,
    /// How to sign in.
    auth: Option<Auth>,
    #[serde(flatten)]
    operations: OperationsSettings,
    /// How many requests a second may leave, over all steps and shards. A fraction such as 0.5 is one in two seconds.
    #[schemars(extend("x-advanced" = true))]
    rate_limit: Option<f64>,
    /// How many requests may be under way at once, over all steps and shards.
    #[schemars(range(min = 1, max = 65_536), extend("x-advanced" = true))]
    max_in_flight: Option<usize>,
    /// How many seconds the API may take to receive a request and answer, or stay silent within an answer.
    #[serde(default = "usual_timeout")]
    #[schemars(range(min = 1, max = 86_400), extend("x-advanced" = true))]
    timeout: u64,
    /// How often a request is tried again after a passing failure, where that is safe.
    #[serde(default = "usual_retries")]
    #[schemars(range(min = 0, max = 100), extend("x-advanced" = true))]
    retries: u32,
    /// How many seconds one request may wait in all because the API asks for it with `Retry-After`.
    #[serde(default = "usual_max_wait")]
    #[schemars(range(min = 0, max = 86_400), extend("x-advanced" = true))]
    max_wait: u64,
    /// A proxy to go through, such as `http://proxy.example.com:3128`. Left out, the system's is used.
    #[schemars(extend("x-editor" = "template", "x-advanced" = true))]
    proxy: Option<String>,
    /// A PEM file of certificates to trust beside the system's.
    #[schemars(title = "CA file", extend("x-editor" = "input-file", "x-advanced" = true))]
    ca_file: Option<String>,
    /// Whether to send bodies compressed with gzip. Answers may always be compressed.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    compress: bool,
}

fn usual_timeout() -> u64 {
    60
}

fn usual_retries() -> u32 {
    5
}

fn usual_max_wait() -> u64 {
    900
}

/// A practice API on this computer. It accepts every request and shows what it got.
#[derive(Deserialize, JsonSchema)]
pub struct Sandbox {
    /// Collections that it holds at the start of each run. With `deals`, it lists and adds at `/deals`, and reads,
    /// changes and deletes at `/deals/ID`, where `ID` is the field `id`.
    #[serde(default)]
    #[schemars(extend("x-editor" = "sandbox-entities"))]
    entities: IndexMap<String, Vec<Entity>>,
    #[serde(flatten)]
    operations: OperationsSettings,
}

pub struct HttpConnection {
    pub(super) target: Target,
    pub(super) credentials: Option<Credentials>,
    pub(super) proxy: Option<Vec<Piece>>,
    pub(super) ca_file: Option<PathBuf>,
    pub(super) manners: Manners,
    /// Held by the steps that use it, so that it ends with the run.
    pub(super) session: Mutex<Weak<Session>>,
    pub(super) traffic: TrafficLog,
    pub operations: Operations,
    pub(super) outside: Option<pipewright_engine::Outside>,
    pub secrets: Secrets,
}

pub(super) enum Target {
    Url(Url),
    Sandbox(Arc<Mutex<Practice>>),
}

#[derive(Clone, Copy)]
pub(super) struct Manners {
    pub spacing: Duration,
    pub max_in_flight: Option<usize>,
    pub timeout: Duration,
    pub retries: u32,
    pub max_wait: Duration,
    pub compress: bool,
}

/// Which types of connection a pipeline has.
#[derive(Default)]
struct Kinds {
    has_api: AtomicBool,
    has_sandbox: AtomicBool,
}

/// Whether the pipeline has a sandbox and no real API.
pub fn is_rehearsal(checker: &Checker) -> bool {
    let kinds = checker.shared::<Kinds>();
    kinds.has_sandbox.load(Ordering::Relaxed) && !kinds.has_api.load(Ordering::Relaxed)
}

impl Connection for Http {
    const TYPE: &'static str = "http";
    const TITLE: &'static str = "HTTP API";
    type Checked = HttpConnection;

    fn check(self, checker: &mut Checker) -> Option<HttpConnection> {
        checker.shared::<Kinds>().has_api.store(true, Ordering::Relaxed);
        let credentials = self.auth.and_then(|auth| auth.check(checker));
        let operations = self.operations.check(checker);
        let proxy = self.proxy.map(|proxy| auth::pieces(checker, "proxy".into(), &proxy));
        let ca_file = self.ca_file.map(|file| checker.folder_of("ca_file").join(file));
        if self.rate_limit.is_some_and(|rate| rate < 1e-5) {
            checker.report("rate_limit", Diagnostic::error("out-of-range", "this must be at least 0.00001"));
            return None;
        }
        // The limits are the API's, and all shards may run at once.
        let shards = checker.shard().map_or(1, |shard| shard.count);
        let manners = Manners {
            spacing: self.rate_limit.map_or(Duration::ZERO, |rate| Duration::from_secs_f64(f64::from(shards) / rate)),
            max_in_flight: self.max_in_flight.map(|most| (most / shards as usize).max(1)),
            timeout: Duration::from_secs(self.timeout),
            retries: self.retries,
            max_wait: Duration::from_secs(self.max_wait),
            compress: self.compress,
        };
        let url = parse_url(&self.base_url).map_err(|problem| checker.report("base_url", *problem)).ok()?;
        if url.query().is_some() || url.fragment().is_some() {
            let problem = Diagnostic::error("bad-url", "a base URL ends before any `?` or `#`");
            checker.report("base_url", problem.help("Move the query to the `url` of the request."));
        }
        Some(HttpConnection {
            credentials,
            proxy,
            ca_file,
            manners,
            operations,
            ..HttpConnection::to(Target::Url(url), checker)
        })
    }
}

pub(super) fn parse_url(text: &str) -> Result<Url, Box<Diagnostic>> {
    let refused = |cause: &str, help: &str| Box::new(Diagnostic::error("bad-url", cause).help(help));
    let example = "Write it as in `https://shop.example.com/api`.";
    let url = Url::parse(text).map_err(|error| refused(&format!("this is not a URL: {error}"), example))?;
    if !matches!(url.scheme(), "http" | "https") {
        Err(refused("the URL must start with `https://` or `http://`", example))
    } else if !url.username().is_empty() || url.password().is_some() {
        Err(refused("the URL holds a user name or password", "Move them to `auth`."))
    } else {
        Ok(url)
    }
}

impl Connection for Sandbox {
    const TYPE: &'static str = "sandbox";
    const TITLE: &'static str = "Sandbox";
    type Checked = HttpConnection;

    fn check(self, checker: &mut Checker) -> Option<HttpConnection> {
        checker.shared::<Kinds>().has_sandbox.store(true, Ordering::Relaxed);
        let practice = Practice { log: SandboxLog::default(), shelves: Shelves::check(self.entities, checker) };
        let operations = self.operations.check(checker);
        Some(HttpConnection { operations, ..HttpConnection::to(Target::Sandbox(Mutex::new(practice).into()), checker) })
    }
}

impl HttpConnection {
    fn to(target: Target, checker: &Checker) -> Self {
        let manners = Manners {
            spacing: Duration::ZERO,
            max_in_flight: None,
            timeout: Duration::from_secs(usual_timeout()),
            retries: usual_retries(),
            max_wait: Duration::from_secs(usual_max_wait()),
            compress: false,
        };
        let (credentials, proxy, ca_file, session, traffic, operations, secrets) = Default::default();
        HttpConnection {
            target,
            credentials,
            proxy,
            ca_file,
            manners,
            session,
            traffic,
            operations,
            outside: checker.outside(),
            secrets,
        }
    }

    /// The same for as long as the connection leads to the same place.
    pub fn base(&self) -> &str {
        match &self.target {
            Target::Url(url) => url.as_str(),
            Target::Sandbox(_) => SANDBOX_AS_SHOWN,
        }
    }

    pub fn is_sandbox(&self) -> bool {
        matches!(self.target, Target::Sandbox(_))
    }

    /// What the sandbox has received, if this is one.
    pub fn sandbox_log(&self) -> Option<SandboxLog> {
        let Target::Sandbox(practice) = &self.target else { return None };
        Some(practice.lock().log.clone())
    }

    /// A request as it is or would be sent, without its secrets.
    pub fn show(&self, request: &Outgoing) -> Request {
        let url = request.url(self.base()).map_or_else(|_| request.path.clone(), String::from);
        let mut shown = shown(&request.method, &url, &request.headers, request.body.as_deref(), &self.secrets);
        self.credentials.iter().for_each(|credentials| credentials.mask_on(&mut shown));
        shown
    }
}
