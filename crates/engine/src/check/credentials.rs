//! Warns of credentials that are written out, in every environment, as the file takes them wherever it goes.

use pipewright_credentials::{Holder, Written, written_in};
use pipewright_record::{Diagnostic, Setting};
use serde_json::Value as Json;

use super::file::File;
use crate::document::{self, Finding, pieces};
use crate::{Params, Piece, Problem};

pub const WRITTEN_SECRET: &str = "written-secret";

pub(super) fn check(file: &File, problems: &mut Vec<Problem>) {
    let document = &file.document;
    let environments =
        || document.environments.iter().map(|(name, own)| (Setting::from("environments").join(name), own));
    let usual = document.params.iter().map(|(name, value)| (Setting::from("params").join(name), name, value));
    let overridden = environments()
        .flat_map(|(at, own)| own.params.iter().map(move |(name, value)| (at.join("params").join(name), name, value)));
    let params: Vec<(Setting, &String, &Json)> = usual.chain(overridden).collect();
    let declared = Params { values: document.params.clone(), ..Params::default() };

    let mut findings = Vec::new();
    let mut look = |step, at: Setting, holder: Holder, settings: &Json| {
        for Written { path, range, .. } in written_in(holder, settings) {
            let text = document::text_at(settings, &Setting(path.clone())).and_then(|text| text.get(range.clone()));
            let mut named = pieces(text.unwrap_or_default(), &declared, &mut |_| {});
            named.retain(|(_, piece)| matches!(piece, Piece::Param { .. }));
            if named.is_empty() {
                findings.push((step, Setting([at.0.clone(), path].concat()), Some(range)));
            }
            let is_named = |own: &str| named.iter().any(|it| matches!(&it.1, Piece::Param { name, .. } if name == own));
            let sources = params.iter().filter(|(_, name, value)| is_named(name) && !value.is_null() && *value != "");
            findings.extend(sources.map(|(at, ..)| (None, at.clone(), None)));
        }
    };
    for (at, name, value) in &params {
        look(None, at.clone(), Holder::Parameter(name), value);
    }
    for (name, settings) in &document.connections {
        look(None, Setting::from("connections").join(name), Holder::Connection, settings);
    }
    for (at, own) in environments() {
        for (name, settings) in &own.connections {
            look(None, at.join("connections").join(name), Holder::Connection, &settings.clone().into());
        }
    }
    for step in &document.steps {
        look(Some(step), Setting::default(), Holder::Step, step);
    }

    let mut told = std::collections::HashSet::new();
    for (step, setting, range) in findings {
        let is_param = params.iter().any(|(at, ..)| step.is_none() && setting.0.starts_with(&at.0));
        if is_param && !told.insert(setting.0.clone()) {
            continue;
        }
        let help = match is_param {
            true => "Write `${secret:NAME}` where the parameter is used, so that the file can be shared and exported.",
            false => "Write `${secret:NAME}` in its place, so that the file can be shared and exported.",
        };
        let warning = Diagnostic::warning(WRITTEN_SECRET, "this credential is written in the pipeline file").help(help);
        let finding = Finding::of_value(setting, Diagnostic { range, ..warning });
        problems.push(match step {
            Some(step) => {
                document::Written { raw: step.clone(), filled: Json::Null }.problem(step["id"].as_str(), finding)
            }
            None => file.problem(finding),
        });
    }
}
