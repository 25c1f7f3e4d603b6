//! What a step or connection is given while it is checked.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path as FilePath, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use pipewright_record::{Diagnostic, Fields, Kind, Lookup, Path, Segment, Setting, Severity, SpecialKey};

use super::{ERROR_KEYS, OutsideWrite, Port, Shard, Sharding};
use crate::check::Share;
use crate::document::{self, Finding, Params, Piece};

/// By name. `None` for one that has errors of its own.
pub(crate) type Connections = IndexMap<String, Option<Arc<dyn Any + Send + Sync>>>;

/// What is the same for every step of a pipeline.
pub(crate) struct Scope {
    pub params: Params,
    pub folder: PathBuf,
    pub may_read_stdin: bool,
    pub live: Option<crate::LiveSecrets>,
    pub connections: Connections,
    /// The connections that the shell does not allow.
    pub barred: Vec<String>,
    pub claims: RefCell<HashMap<String, String>>,
    pub shared: RefCell<Vec<Arc<dyn Any + Send + Sync>>>,
    pub cancel: super::Cancel,
    pub shard: Option<Shard>,
    pub guesses: RefCell<Vec<Guess>>,
    pub recording: Option<Arc<crate::Recording>>,
}

/// A field that a step took from records whose fields are not known, with the lineage that it got there.
pub(crate) struct Guess {
    pub step: String,
    pub path: Path,
    pub lineage: u64,
}

/// What the check of one step found.
pub(crate) struct Findings {
    pub problems: Vec<Finding>,
    /// In the order of their [`Port`] numbers.
    pub ports: IndexMap<String, Fields>,
    pub remark: Option<String>,
    /// File settings that start with a parameter from the command line.
    pub typed_paths: Vec<Setting>,
    pub identity: Option<String>,
    pub files: Vec<PathBuf>,
    pub share: Share,
    /// For a recording, which tells by these whether the settings or a connection have changed.
    pub settings_mark: Option<u128>,
    pub connection_marks: Vec<u128>,
    pub writes: Vec<OutsideWrite>,
}

impl Findings {
    pub fn new(input: &Fields, extra_ports: &[&str]) -> Self {
        let mut ports = IndexMap::from([("main".into(), Fields::unknown()), ("errors".into(), error_fields(input))]);
        ports.extend(extra_ports.iter().map(|name| (name.to_string(), Fields::unknown())));
        Findings {
            problems: Vec::new(),
            ports,
            remark: None,
            typed_paths: Vec::new(),
            identity: None,
            files: Vec::new(),
            share: Share::default(),
            settings_mark: None,
            connection_marks: Vec::new(),
            writes: Vec::new(),
        }
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(|finding| finding.diagnostic.severity == Severity::Error)
    }
}

pub struct Checker<'c> {
    pub(crate) id: &'c str,
    pub(crate) scope: &'c Scope,
    pub(crate) input: &'c Fields,
    pub(crate) side_input: &'c Fields,
    pub(crate) findings: &'c mut Findings,
}

impl<'c> Checker<'c> {
    /// The fields of the records that come in.
    pub fn input(&self) -> &'c Fields {
        self.input
    }

    /// The fields of the step that a setting with `x-editor: step` names. Its records go to [`crate::Operator::load`].
    pub fn side_input(&self) -> &'c Fields {
        self.side_input
    }

    /// Says which fields leave by the main port. Unless it is called, they are those that came in.
    pub fn output(&mut self, fields: Fields) {
        self.findings.ports[Port::MAIN.0] = fields;
    }

    /// A further port, and the fields that leave by it.
    pub fn port(&mut self, name: &str, fields: Fields) -> Port {
        Port(self.findings.ports.insert_full(name.into(), fields).0)
    }

    /// A further port for [`crate::Outlet::reject`].
    pub fn reject_port(&mut self, name: &str) -> Port {
        self.port(name, error_fields(self.input))
    }

    /// Tells the user something about how the step will run.
    pub fn remark(&mut self, remark: impl Into<String>) {
        self.findings.remark = Some(remark.into());
    }

    pub fn report(&mut self, setting: impl Into<Setting>, diagnostic: Diagnostic) {
        self.findings.problems.push(Finding::of_value(setting.into(), diagnostic));
    }

    /// Reports a problem with the key of a setting rather than its value, as on the left of a mapping.
    pub fn report_key(&mut self, setting: impl Into<Setting>, diagnostic: Diagnostic) {
        self.findings.problems.push(Finding::of_key(setting.into(), diagnostic));
    }

    /// Runs a check of settings that are kept in another file, and hands back what it reports, for the caller to place:
    /// the setting, whether its key is meant, and the problem.
    pub fn aside<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> (T, Vec<(Setting, bool, Diagnostic)>) {
        let known = self.findings.problems.len();
        let checked = check(self);
        (checked, self.findings.problems.drain(known..).map(|it| (it.setting, it.in_key, it.diagnostic)).collect())
    }

    /// What is known of an input field that a setting names. One that is missing is reported.
    pub fn field(&mut self, setting: impl Into<Setting>, path: &Path) -> Fields {
        self.find(path).unwrap_or_else(|problem| {
            self.report(setting, *problem);
            self.guess(path)
        })
    }

    /// As [`Checker::field`], leaving the report to the caller.
    pub fn find(&self, path: &Path) -> Result<Fields, Box<Diagnostic>> {
        match self.input.lookup(path) {
            Lookup::Found(field) => Ok(field),
            Lookup::Unknown => Ok(self.guess(path)),
            Lookup::Missing(problem) => Err(Box::new(problem)),
        }
    }

    fn guess(&self, path: &Path) -> Fields {
        let mut guesses = self.scope.guesses.borrow_mut();
        let lineage = u64::MAX - guesses.len() as u64;
        guesses.push(Guess { step: self.id.into(), path: path.clone(), lineage });
        Fields { lineage, ..Fields::of_kind(Kind::Any) }
    }

    /// What is wrong with a path as a place to put a value, if anything.
    pub fn unwritable(path: &Path) -> Option<Diagnostic> {
        match path.segments() {
            _ if path.as_str().is_empty() => Some(Diagnostic::error("empty-field", "the field has no name")),
            [Segment::Key(key), ..] if SpecialKey::named(key).is_some() => Some(
                Diagnostic::error("special-key", format!("`{key}` is a special key, and cannot be set"))
                    .help("Choose a name of your own."),
            ),
            _ => None,
        }
    }

    pub fn params(&self) -> &'c serde_json::Map<String, serde_json::Value> {
        &self.scope.params.values
    }

    /// Splits a `template` or `secret` setting, in which the engine leaves `${…}` for the step to fill in.
    pub fn pieces(&mut self, setting: impl Into<Setting>, text: &str) -> Vec<(Range<usize>, Piece)> {
        let setting = setting.into();
        document::pieces(text, &self.scope.params, &mut |problem| self.report(&setting, problem))
    }

    /// The folder that a relative path in this setting starts from. Empty for the current folder.
    pub fn folder_of(&self, setting: impl Into<Setting>) -> &'c FilePath {
        if self.findings.typed_paths.contains(&setting.into()) { FilePath::new("") } else { &self.scope.folder }
    }

    /// The folder that a relative path in this parameter starts from.
    pub fn folder_of_param(&self, name: &str) -> &'c FilePath {
        if self.scope.params.typed.contains(name) { FilePath::new("") } else { &self.scope.folder }
    }

    /// Given only where the user has asked for a check that reaches servers.
    pub fn live(&self) -> Option<&'c crate::LiveSecrets> {
        self.scope.live.as_ref()
    }

    /// Whether records are about to be read by a runner that owns standard input.
    pub fn may_read_stdin(&self) -> bool {
        self.scope.may_read_stdin
    }

    /// Says what a source or writer resolves to, without secrets. State that is kept between runs belongs to it.
    pub fn identify(&mut self, identity: impl Into<String>) {
        self.findings.identity = Some(identity.into());
    }

    /// Says what a real run changes, for the user to confirm beforehand.
    pub fn writes(&mut self, write: OutsideWrite) {
        self.findings.writes.push(write);
    }

    /// Says which files a source reads, so that a resumed run can tell whether they changed.
    pub fn reads_files(&mut self, files: impl IntoIterator<Item = PathBuf>) {
        self.findings.files.extend(files);
    }

    /// Says what the step needs in a run in shards. One that says nothing is refused there if it is a writer, takes
    /// turns or holds records.
    pub fn sharding(&mut self, need: Sharding) {
        self.findings.share.need = Some(need);
    }

    /// Says that fields which the check does not know of pass unchanged, so that a key can be traced through the step.
    pub fn keeps_other_fields(&mut self) {
        self.findings.share.keeps_other_fields = true;
    }

    /// The shard that is to run, if only one is.
    pub fn shard(&self) -> Option<Shard> {
        self.scope.shard
    }

    /// For a check that has to wait.
    pub fn cancel(&self) -> &'c super::Cancel {
        &self.scope.cancel
    }

    /// The one value of a type that all steps of this pipeline see.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut all = self.scope.shared.borrow_mut();
        all.iter().find_map(|one| one.clone().downcast().ok()).unwrap_or_else(|| {
            let fresh = Arc::<T>::default();
            all.push(fresh.clone());
            fresh
        })
    }

    /// Takes something that only one step can have, such as an output file. Gives the step that already has it.
    pub fn claim(&mut self, what: impl Into<String>) -> Option<String> {
        let mut claims = self.scope.claims.borrow_mut();
        let owner = claims.entry(what.into()).or_insert_with(|| self.id.into());
        (owner != self.id).then(|| owner.clone())
    }

    /// The connection that the setting `connection` names. `wanted` reads as in "needs *an HTTP connection*".
    pub fn connection<T: Send + Sync + 'static>(&mut self, name: &str, wanted: &str) -> Option<Arc<T>> {
        self.connection_at("connection", name, wanted)
    }

    pub fn connection_at<T: Send + Sync + 'static>(
        &mut self,
        setting: impl Into<Setting>,
        name: &str,
        wanted: &str,
    ) -> Option<Arc<T>> {
        self.mark_connection(name);
        let connections = &self.scope.connections;
        let problem = match connections.get(name).map(|checked| checked.clone().map(Arc::downcast)) {
            Some(Some(Ok(connection))) => return Some(connection),
            Some(Some(Err(_))) => Diagnostic::error("wrong-connection", format!("`{name}` is not {wanted}")),
            Some(None) if self.scope.barred.iter().any(|it| it == name) => crate::check::not_allowed(name),
            Some(None) => Diagnostic::error("broken-connection", format!("the connection `{name}` has a problem")),
            None if name.is_empty() => Diagnostic::error("missing-setting", format!("this step needs {wanted}")),
            None => Diagnostic::unknown("unknown-connection", "connection", name, connections.keys().map(|key| &**key)),
        };
        self.report(setting, problem);
        None
    }
}

fn error_fields(original: &Fields) -> Fields {
    let mut fields = Fields::table(ERROR_KEYS.map(|key| (key, Kind::Text)));
    fields.members["original"] = original.clone();
    fields
}
