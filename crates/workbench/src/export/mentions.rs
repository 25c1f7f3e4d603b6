//! Where a pipeline names files, and what it does with each.

use std::ops::Range;

use pipewright_engine::Environment;
use serde_json::Value as Json;

use crate::Catalogue;
use crate::files::{Spelling, certificate_options, file_settings, sqlite_parts};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A script, rules or an authority's certificate: a part of the pipeline.
    Part,
    Read,
    Written,
    Database {
        is_written: bool,
    },
    /// A client's certificate or key, which never travels.
    Key,
}

#[derive(Clone)]
pub struct Mention {
    pub pointer: String,
    /// The part of the setting that is the path, or the parameter that is a whole database URL.
    pub range: Range<usize>,
    pub text: String,
    pub role: Role,
    pub is_whole_url: bool,
    /// The step or connection.
    pub owner: String,
    /// With the owner, it names a parameter for the path.
    pub label: String,
    /// The environment among whose overrides it stands.
    pub holder: Option<Environment>,
    /// Those in which it counts.
    pub environments: Vec<Environment>,
}

pub fn find(pipeline: &Json, catalogue: &Catalogue) -> Vec<Mention> {
    let mut found = Vec::new();
    for (pointer, spelling) in file_settings(pipeline, catalogue) {
        let text = pipeline.pointer(&pointer).and_then(Json::as_str).unwrap_or_default();
        let keys: Vec<String> =
            pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
        let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
        let (owner, key, holder, environments) = match keys[..] {
            ["environments", name, _, connection, key, ..] => {
                let holder = Environment::ALL.into_iter().find(|it| it.name() == name);
                (connection, key, holder, Vec::from_iter(holder))
            }
            ["connections", connection, key, ..] => (connection, key, None, not_overridden(pipeline, connection, key)),
            [_, place, key, ..] => {
                let step = &pipeline["steps"][place.parse::<usize>().unwrap_or_default()];
                (step["id"].as_str().unwrap_or_default(), key, None, Environment::ALL.into())
            }
            _ => continue,
        };
        let mut add = |range: Range<usize>, role, label: &str, is_whole_url| {
            let (pointer, text, environments) = (pointer.clone(), text[range.clone()].into(), environments.clone());
            let (owner, label) = (owner.into(), label.into());
            found.push(Mention { pointer, range, text, role, is_whole_url, owner, label, holder, environments });
        };
        if spelling == Spelling::Path {
            let step = pointer.rsplit_once('/').and_then(|(step, _)| pipeline.pointer(step));
            let role = match key {
                "path" if step.is_some_and(|step| is_writer(step, catalogue)) => Role::Written,
                "path" => Role::Read,
                _ => Role::Part,
            };
            add(0..text.len(), role, if role == Role::Part { key } else { "" }, false);
            continue;
        }
        let database = Role::Database { is_written: is_written_to(pipeline, owner, catalogue) };
        match sqlite_parts(text) {
            Some((scheme, _)) => add(scheme.len()..text.len(), database, "database", false),
            None if text.starts_with("${") && !text.contains('?') => add(0..text.len(), database, "database", true),
            None => {
                for (option, range) in certificate_options(text) {
                    let is_authority = option.ends_with("rootcert") || option.ends_with("ca");
                    add(range, if is_authority { Role::Part } else { Role::Key }, &option, false);
                }
            }
        }
    }
    found
}

fn not_overridden(pipeline: &Json, connection: &str, key: &str) -> Vec<Environment> {
    let keeps_it = |environment: &Environment| {
        let own = &pipeline["environments"][environment.name()]["connections"][connection];
        own.get(key).is_none() && own.get("type").is_none_or(|own| *own == pipeline["connections"][connection]["type"])
    };
    Environment::ALL.into_iter().filter(keeps_it).collect()
}

fn is_writer(step: &Json, catalogue: &Catalogue) -> bool {
    catalogue.steps.iter().any(|info| step["type"] == info.type_name && info.family == crate::Family::Writer)
}

fn is_written_to(pipeline: &Json, connection: &str, catalogue: &Catalogue) -> bool {
    let may_use =
        |step: &Json| step["connection"].as_str().is_some_and(|name| name == connection || name.contains("${"));
    pipeline["steps"].as_array().into_iter().flatten().any(|step| may_use(step) && is_writer(step, catalogue))
}

impl Role {
    pub fn is_written(self) -> bool {
        matches!(self, Role::Written | Role::Database { is_written: true })
    }
}

impl Mention {
    /// The parameter that it starts with, and the rest.
    pub fn lead(&self) -> Option<(&str, &str)> {
        self.text.strip_prefix("${")?.split_once('}')
    }

    pub fn purpose(&self, is_folder: bool) -> String {
        let (owner, what) = (&self.owner, if is_folder { "The folder" } else { "The file" });
        match self.role {
            Role::Read => format!("{what} that `{owner}` reads"),
            Role::Written => format!("{what} that `{owner}` writes"),
            Role::Database { .. } if self.is_whole_url => format!("The database URL of `{owner}`"),
            Role::Database { .. } => format!("{what} of the SQLite database `{owner}`"),
            Role::Part | Role::Key => format!("{what} for `{}` of `{owner}`", self.label),
        }
    }
}
