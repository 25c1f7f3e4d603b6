//! A connection while a run uses it: one client, and the threads that its requests run on.

use std::sync::Arc;
use std::time::Duration;

use pipewright_engine::RunContext;
use pipewright_record::Fault;
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use reqwest::{Certificate, ClientBuilder, Proxy};
use secrecy::ExposeSecret;
use tokio::runtime::Handle;
use url::{Host, Url};

use super::connection::Target;
use super::lane::Lane;
use super::message::root_cause;
use super::pace::HALT_INTERVAL;
use super::{Client, Courier, HttpConnection, sandbox};

/// Two keep up with any API. Each has its own sockets, so that neither fetches the other's memory.
const MOST_LANES: usize = 2;
/// Many servers close a socket after five idle seconds. A POST that leaves on it at that moment would be in doubt.
const LONGEST_IDLE: Duration = Duration::from_secs(4);

/// Dropping it abandons the requests in flight, so a task on its runtime holds the client and never the session.
pub struct Session {
    pub client: Arc<Client>,
    /// That of the first lane.
    pub handle: Handle,
    lanes: Vec<Lane>,
}

impl Session {
    pub fn courier(&self, concurrency: usize) -> Courier {
        Courier::new(self.lanes.iter().map(|lane| lane.handle.clone()).collect(), concurrency)
    }

    /// Blocks until the work is done, or abandons it once `is_halted` says so.
    pub fn wait_for<T>(&self, work: impl Future<Output = T>, is_halted: impl Fn() -> bool) -> Option<T> {
        let mut work = std::pin::pin!(work);
        self.handle.block_on(async {
            while !is_halted() {
                if let Ok(result) = tokio::time::timeout(HALT_INTERVAL, &mut work).await {
                    return Some(result);
                }
            }
            None
        })
    }
}

impl HttpConnection {
    /// Steps share it, and so its limits, its pauses and its token. It needs the connection's secrets.
    pub fn session(&self, run: &RunContext) -> Result<Arc<Session>, Fault> {
        let mut shared = self.session.lock();
        let session = shared.upgrade().map_or_else(|| self.open(run).map(Arc::new), Ok);
        session.inspect(|session| *shared = Arc::downgrade(session)).map_err(|fault| fault.setting("connection"))
    }

    fn open(&self, run: &RunContext) -> Result<Session, Fault> {
        let unusable = |error: &(dyn std::error::Error + 'static)| {
            Fault::new(format!("HTTP cannot be set up: {}", self.secrets.redact(&root_cause(error))))
        };
        let credentials = self.credentials.as_ref().filter(|_| !self.is_replayed());
        let client_for = |url: &Url| {
            let builder = self.pool_builder(url, run)?.read_timeout(self.manners.timeout);
            builder.pool_max_idle_per_host(0).build().map_err(|error| unusable(&error))
        };
        let signer = credentials.map(|it| it.signer(&self.secrets, &client_for, run)).transpose()?;
        let lanes = (0..run.threads().min(MOST_LANES)).map(|_| Lane::start()).collect::<Result<Vec<_>, _>>();
        let lanes = lanes.map_err(|error| unusable(&error))?;
        let handle = lanes[0].handle.clone();
        let _entered = handle.enter();
        let base = match &self.target {
            Target::Url(url) => url.clone(),
            Target::Sandbox(_) if self.is_replayed() => Url::parse(self.base()).map_err(|error| unusable(&error))?,
            Target::Sandbox(log) => {
                sandbox::serve(log.clone(), self.secrets.clone()).map_err(|error| unusable(&error))?
            }
        };
        let pool = |lane: &Lane| {
            Ok((lane.handle.id(), self.pool_builder(&base, run)?.build().map_err(|error| unusable(&error))?))
        };
        let pools = lanes.iter().map(pool).collect::<Result<_, Fault>>()?;
        let client = Client::new(pools, base, signer, self.manners).through(self.recorder());
        Ok(Session { client: client.into(), handle: handle.clone(), lanes })
    }

    fn pool_builder(&self, base: &Url, run: &RunContext) -> Result<ClientBuilder, Fault> {
        let mut builder = reqwest::Client::builder()
            .user_agent(HeaderValue::from_static(concat!("Pipewright/", env!("CARGO_PKG_VERSION"))))
            // The other clock also runs while it connects. If that ran out first, a POST that never left would be in doubt.
            .connect_timeout(self.manners.timeout / 2)
            .pool_idle_timeout(LONGEST_IDLE)
            .redirect(Policy::none());
        if base.scheme() == "http" {
            // reqwest keeps a copy of each request, to send again if HTTP/2 refuses it unread. That needs TLS.
            builder = builder.retry(reqwest::retry::never());
        }
        if self.is_replayed() {
            return Ok(builder.no_proxy().tls_certs_only([]));
        }
        if let Some(pieces) = &self.proxy {
            let proxy = Proxy::all(self.secrets.fill(pieces, run)?.expose_secret());
            builder = builder.proxy(
                proxy
                    .map_err(|error| Fault::new(format!("`proxy` is no URL: {}", root_cause(&error.without_url()))))?,
            );
        } else if is_loopback(base) {
            builder = builder.no_proxy();
            if base.scheme() == "http" && self.ca_file.is_none() {
                // Loading the system's certificates takes longer than a small run.
                builder = builder.tls_certs_only([]);
            }
        }
        if let Some(path) = &self.ca_file {
            let bad_file = |why: String| Fault::new(format!("the `ca_file` {} {why}", path.display()));
            let pem = std::fs::read(path).map_err(|error| bad_file(format!("cannot be read: {error}")))?;
            let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
            builder = builder.tls_certs_merge(certificates.ok_or_else(|| bad_file("holds no PEM certificate".into()))?);
        }
        Ok(builder)
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
