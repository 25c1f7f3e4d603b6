//! Where a pipeline's connections lead, and which secrets go there.

use std::collections::BTreeSet;
use std::path::Path;

use pipewright_engine::{Draft, Environment, Params, Registry, Settings, Survey, SurveyedConnection, survey};
use pipewright_sql::SqlConnection;
use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;
use url::Url;

use super::scrub::without_sign_in;
use crate::files::is_outside;

/// What a connection uses in the environments where it is the same.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Reach {
    /// Empty for the secrets of steps that have none.
    pub connection: String,
    pub environments: Vec<Environment>,
    pub hosts: Vec<Host>,
    /// The names of those in its own settings, and in the steps that use it.
    pub secrets: Vec<String>,
    /// What the pipeline reads from outside its own folder, and so could send there.
    pub files: Vec<String>,
    pub is_allowed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Host {
    pub role: HostRole,
    /// Without a user name or a password.
    pub address: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum HostRole {
    Api,
    SignIn,
    Proxy,
    Database,
    Sandbox,
    /// The connection has a problem, so what its address is for cannot be told.
    Unclear,
}

/// What is agreed to: in an environment, a host, and a secret or a file that may go there or none.
pub(super) type Grant = (String, String, Option<String>);

impl Reach {
    pub(super) fn grants(&self) -> Vec<Grant> {
        let files = || self.files.iter().map(|file| format!("file:{file}"));
        let cargo = || self.secrets.iter().cloned().chain(files()).map(Some).chain([None]);
        let places = self.environments.iter().flat_map(|at| self.hosts.iter().map(move |host| (at.name(), host)));
        places.flat_map(|(at, host)| cargo().map(move |what| (at.into(), host.address.clone(), what))).collect()
    }
}

pub(super) fn grants_in(reaches: &[Reach]) -> BTreeSet<Grant> {
    reaches.iter().flat_map(Reach::grants).collect()
}

/// In the draft's own environment. A sandbox that gets no secret is left out.
pub(super) fn reaches(registry: &Registry, draft: &Draft) -> Vec<Reach> {
    let survey = survey(registry, draft);
    let with_secrets = survey.steps.iter().map(|step| (step, secrets_in(step)));
    let with_secrets: Vec<_> = with_secrets.filter(|(_, secrets)| !secrets.is_empty()).collect();
    let files = files_outside(registry, draft, &survey);
    let reach = |connection: &SurveyedConnection| {
        let mut secrets = secrets_in(&connection.settings);
        for (_, more) in with_secrets.iter().filter(|(step, _)| names(step, &connection.name)) {
            secrets.extend(more.iter().cloned());
        }
        let is_sandbox = connection.settings.written["type"] == "sandbox";
        (!is_sandbox || !secrets.is_empty()).then(|| Reach {
            connection: connection.name.clone(),
            environments: vec![draft.environment],
            hosts: hosts_of(connection, &survey.params),
            secrets: secrets.into_iter().collect(),
            files: if is_sandbox { Vec::new() } else { files.clone() },
            is_allowed: false,
        })
    };
    // A step that has no connection yet would send its secrets to the first that the user gives it.
    let strays = with_secrets.iter().filter(|(step, _)| survey.connections.iter().all(|it| !names(step, &it.name)));
    let secrets: BTreeSet<String> = strays.flat_map(|(_, secrets)| secrets).cloned().collect();
    let stray = (!secrets.is_empty()).then(|| Reach {
        connection: String::new(),
        environments: vec![draft.environment],
        hosts: vec![no_host()],
        secrets: secrets.into_iter().collect(),
        files: Vec::new(),
        is_allowed: false,
    });
    survey.connections.iter().filter_map(reach).chain(stray).collect()
}

pub(super) fn reaches_anywhere(registry: &Registry, draft: &Draft) -> Vec<Reach> {
    let of = |environment| reaches(registry, &Draft { environment, ..draft.clone() });
    Environment::ALL.into_iter().flat_map(of).collect()
}

pub(super) fn reads_outside(registry: &Registry, draft: &Draft) -> bool {
    !files_outside(registry, draft, &survey(registry, draft)).is_empty()
}

fn files_outside(registry: &Registry, draft: &Draft, survey: &Survey) -> Vec<String> {
    let folder = draft.folder.as_deref().unwrap_or(Path::new("."));
    let mut files = BTreeSet::new();
    for step in &survey.steps {
        let kind = registry.steps.iter().find(|kind| step.written["type"] == kind.about.type_name);
        let settings = kind.and_then(|kind| kind.schema["properties"].as_object()).into_iter().flatten();
        let inputs = settings.filter(|(_, setting)| setting["x-editor"] == "input-file");
        let paths = inputs.filter_map(|(key, _)| step.filled[key].as_str());
        files.extend(paths.filter(|path| is_outside(Path::new(path), folder)).map(String::from));
    }
    files.into_iter().collect()
}

/// Every text below a value, with the key that it stands under.
pub(super) fn texts<'j>(key: &'j str, value: &'j Json) -> Vec<(&'j str, &'j str)> {
    match value {
        Json::String(text) => vec![(key, text)],
        Json::Array(items) => items.iter().flat_map(|item| texts(key, item)).collect(),
        Json::Object(members) => members.iter().flat_map(|(key, member)| texts(key, member)).collect(),
        _ => Vec::new(),
    }
}

fn names(step: &Settings, connection: &str) -> bool {
    [&step.written, &step.filled].into_iter().flat_map(|it| texts("", it)).any(|(_, text)| text == connection)
}

fn secrets_in(settings: &Settings) -> BTreeSet<String> {
    let whole = format!("{}{}", settings.written, settings.filled);
    whole.split("${secret:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0.into())).collect()
}

fn hosts_of(SurveyedConnection { settings, checked, .. }: &SurveyedConnection, params: &Params) -> Vec<Host> {
    let host = |role, address| Host { role, address };
    if settings.written["type"] == "sandbox" {
        return vec![host(HostRole::Sandbox, "the sandbox on this computer".into())];
    }
    if let Some(database) = checked.as_ref().and_then(|it| it.downcast_ref::<SqlConnection>()) {
        let address = if database.dialect().is_some() { database.identity() } else { "an address in a secret".into() };
        return vec![host(HostRole::Database, address)];
    }
    let mut hosts = Vec::new();
    // What has a problem is read as it is written too: one click on its fix would make it an address.
    let written = texts("", &settings.written).into_iter().filter(|_| checked.is_none());
    for (key, text) in texts("", &settings.filled).into_iter().chain(written) {
        let role = match key {
            "base_url" => HostRole::Api,
            "token_url" => HostRole::SignIn,
            "proxy" => HostRole::Proxy,
            _ if (key.ends_with("url") || checked.is_none()) && params.fill(text).contains("://") => HostRole::Unclear,
            _ => continue,
        };
        let is_filled = checked.is_some() && role != HostRole::Proxy;
        let found = host(role, origin(&if is_filled { text.into() } else { params.fill(text) }, text));
        if !hosts.contains(&found) {
            hosts.push(found);
        }
    }
    if hosts.is_empty() {
        hosts.push(no_host());
    }
    hosts
}

fn no_host() -> Host {
    Host { role: HostRole::Unclear, address: "no address yet".into() }
}

/// As the HTTP client reads it, which takes an address without a scheme for `http`.
fn origin(filled: &str, written: &str) -> String {
    let url = Url::parse(filled).ok().filter(Url::has_host).or_else(|| Url::parse(&format!("http://{filled}")).ok());
    let shown = |url: Url| {
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        Some(format!("{}://{}{port}", url.scheme(), url.host_str()?))
    };
    let is_partly_secret = without_sign_in(written).contains("${secret:");
    url.filter(|_| !is_partly_secret).and_then(shown).unwrap_or_else(|| without_sign_in(written))
}
