//! From GraphChain's objects to a pipeline that reads and writes JSON Lines.

use indexmap::IndexSet;
use serde_json::{Map, Value as Json, json};

use super::USUAL_FUNCTION;
use super::objects::{Kind, Object, Objects};
use crate::Translation;
use crate::names::{Taken, slug};

const NOTHING_KNOWN: &str = "no file holds a GraphChain pipeline, which is an object with `stepIds`, or a Sesam pipe, \
                             system or transform";

/// The error lists every reason why there is no pipeline.
pub(crate) fn import(values: Vec<(&str, Json)>) -> Result<Translation, Vec<String>> {
    let objects = Objects::read(values).map_err(|problem| vec![problem])?;
    let pipeline = match &objects.pipelines[..] {
        [only] => only,
        [] => return Err(vec![NOTHING_KNOWN.into()]),
        all => {
            return Err(all
                .iter()
                .map(|it| format!("{} is one of several; import one at a time", it.described()))
                .collect());
        }
    };
    let (mut problems, mut ids) = (Vec::new(), Taken::default());
    let [read, write] = ["read", "write"].map(|id| ids.unused(id.into(), "_"));
    let mut steps = vec![json!({"id": read, "type": "read_file", "path": "${input}", "format": "jsonl"})];
    for step in objects.listed(pipeline, "stepIds", &mut problems) {
        let settings = match step.kind {
            Kind::Mapping => mapping(step),
            Kind::Transform => transform(step),
            Kind::RuleSet => rule_set(&objects.listed(step, "ruleIds", &mut problems)),
            _ => Err(format!("{} is not a field mapping, a JavaScript transform or a rule set", step.described())),
        };
        match settings {
            Ok((kind, settings)) => {
                let id = ids.unused(slug(step.text("name").unwrap_or(kind)), "_");
                steps.push(joined(json!({"id": id, "type": kind}), step, settings));
            }
            Err(problem) => problems.push(problem),
        }
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    steps.push(json!({"id": write, "type": "write_file", "path": "${output}", "format": "jsonl"}));
    let rest = json!({"params": {"input": "-", "output": "-"}, "steps": steps});
    let note = "It reads and writes JSON Lines, from standard input to standard output until the parameters `input` and \
                `output` name files.";
    Ok(Translation { json: joined(json!({"version": 1}), pipeline, rest), notes: vec![note.into()] })
}

/// The object's name and description between two sets of settings.
fn joined(mut start: Json, object: &Object, end: Json) -> Json {
    for key in ["name", "description"] {
        if let Some(text) = object.text(key) {
            start[key] = if object.kind == Kind::Pipeline { text.into() } else { literal(text) };
        }
    }
    end.as_object().into_iter().flatten().for_each(|(key, value)| start[key] = value.clone());
    start
}

/// Text as a setting in which nothing is taken for a parameter or a secret.
fn literal(text: &str) -> Json {
    text.replace("${", "$${").into()
}

type Settings = Result<(&'static str, Json), String>;

fn mapping(step: &Object) -> Settings {
    let pair = |(from, to): (&String, &Json)| match to {
        Json::String(to) => Some((from.clone(), literal(to))),
        Json::Null => Some((from.clone(), Json::Null)),
        _ => None,
    };
    let map: Option<Map<_, _>> = step.fields.get("map").and_then(|map| map.as_object()?.iter().map(pair).collect());
    Ok(("map_fields", json!({"map": map.ok_or_else(|| step.bad("map", "must lead from paths to paths or null"))?})))
}

fn transform(step: &Object) -> Settings {
    let mut settings = json!({"language": "js", "classic": true, "code": step.decoded("jsBase64")?});
    if let Some(function) = step.text("funcName").filter(|function| *function != USUAL_FUNCTION) {
        settings["function"] = literal(function);
    }
    Ok(("script", settings))
}

fn rule_set(rules: &[&Object]) -> Settings {
    let (mut heading, mut body, mut names) = (IndexSet::new(), String::new(), Taken::default());
    for rule in rules {
        if rule.kind != Kind::Rule {
            return Err(format!("{} is listed in `ruleIds`, but is not a rule", rule.described()));
        }
        for (keyword, field) in [("import", "importSet"), ("global", "globalSet")] {
            let line = |text: &str| format!("{keyword} {};\n", without(keyword, text).trim_end_matches(';'));
            heading.extend(rule.texts(field)?.into_iter().map(line));
        }
        let name = Json::from(names.unused(rule.text("name").unwrap_or("rule").into(), " "));
        body.push('\n');
        for line in rule.text("description").unwrap_or_default().lines() {
            body.push_str(&format!("// {line}\n"));
        }
        let (when, then) = (rule.decoded("whenBase64")?, rule.decoded("thenBase64")?);
        let (when, then) = (without("when", &when), without("then", &then));
        let end = if then.lines().last().map(str::trim) == Some("end") { "" } else { "end\n" };
        body.push_str(&format!("rule {name}\nwhen\n  {when}\nthen\n  {then}\n{end}"));
    }
    let text: String = heading.iter().map(String::as_str).chain([body.as_str()]).collect();
    Ok(("rules", json!({"drl": text.trim_start()})))
}

/// A part of a rule may or may not come with its keyword.
fn without<'t>(keyword: &str, text: &'t str) -> &'t str {
    let text = text.trim();
    text.strip_prefix(keyword).filter(|rest| rest.chars().next().is_none_or(char::is_whitespace)).unwrap_or(text).trim()
}
