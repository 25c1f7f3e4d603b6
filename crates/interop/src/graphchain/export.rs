//! From a pipeline to GraphChain's objects. Nothing is exported unless all of it can be.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pipewright_formula::Params;
use pipewright_record::{Path, Segment, SpecialKey};
use serde_json::{Map, Value as Json, json};
use sha2::{Digest, Sha256};

use super::{MAPPING, RULE_SET, TRANSFORM, USUAL_FUNCTION, script};
use crate::Translation;

/// Gives the text of a file that a step names. The error is a clause.
type ReadFile<'r> = &'r dyn Fn(&str) -> Result<String, String>;

/// `pipeline` has its parameters filled in. The error names every step that GraphChain cannot express.
pub fn export(pipeline: &Json, params: &Params, read: ReadFile) -> Result<Translation, Vec<String>> {
    let name = pipeline["name"].as_str().unwrap_or("Pipeline");
    let steps = pipeline["steps"].as_array().map_or(&[][..], Vec::as_slice);
    let (mut objects, mut rules, mut notes, mut problems) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (place, step) in steps.iter().enumerate() {
        let (id, kind) = (text(step, "id"), text(step, "type"));
        let is_end = match kind {
            "read_file" | "inline" => place == 0,
            _ => kind == "write_file" && place + 1 == steps.len(),
        };
        let code = |setting| {
            if text(step, "file").is_empty() { Ok(text(step, setting).into()) } else { read(text(step, "file")) }
        };
        let settings = in_line(step, &steps[..place]).and_then(|()| match kind {
            _ if is_end => Ok(None),
            "map_fields" => mapping(step).map(Some),
            "script" => transform(step, code("code")?).map(Some),
            "rules" if text(step, "drl").is_empty() && !has_extension(step, ".drl") => {
                Err("its rules are formulas, and GraphChain's are Drools DRL".into())
            }
            "rules" => rule_set(&code("drl")?, params, &format!("{name}/{id}"), &mut rules).map(Some),
            _ => Err(format!("GraphChain has no step like `{kind}`")),
        });
        match settings {
            Ok(Some(settings)) => objects.push(object(&format!("{name}/{id}"), step, id, settings)),
            Ok(None) => notes.push(format!("`{id}` is left out, as GraphChain does its own reading and writing.")),
            Err(why) => problems.push(format!("the step `{id}` cannot be exported: {why}")),
        }
    }
    if objects.is_empty() && problems.is_empty() {
        problems.push("the pipeline has no mapping, script or rules to export".into());
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    let ids: Vec<&Json> = objects.iter().map(|step| &step["id"]).collect();
    let pipeline = object(name, pipeline, name, json!({"stepIds": ids}));
    Ok(Translation { json: json!({"pipeline": pipeline, "steps": objects, "rules": rules}), notes })
}

fn text<'j>(settings: &'j Json, key: &str) -> &'j str {
    settings[key].as_str().unwrap_or_default()
}

fn has_extension(step: &Json, extension: &str) -> bool {
    text(step, "file").to_lowercase().ends_with(extension)
}

/// The id comes from the object's place and content, so that exporting twice gives the same file.
fn object(place: &str, ours: &Json, usual_name: &str, settings: Json) -> Json {
    let hash = Sha256::digest(format!("{place}\n{settings}"));
    let id = uuid::Builder::from_random_bytes(std::array::from_fn(|index| hash[index])).into_uuid();
    let mut object = json!({"id": id.to_string(), "name": ours["name"].as_str().unwrap_or(usual_name)});
    let description = ours.as_object().and_then(|ours| ours.get_key_value("description"));
    for (key, value) in description.into_iter().chain(settings.as_object().into_iter().flatten()) {
        object[key] = value.clone();
    }
    object
}

/// A GraphChain pipeline is one line of steps, all of which run.
fn in_line(step: &Json, above: &[Json]) -> Result<(), String> {
    let inputs = step["from"].as_array().map_or(std::slice::from_ref(&step["from"]), Vec::as_slice);
    let previous = above.last().map(|previous| text(previous, "id"));
    match inputs {
        _ if step["execution"] == "disabled" => Err("it is disabled, and GraphChain runs every step".into()),
        [Json::Null] => Ok(()),
        [Json::String(from)] if Some(from.trim_end_matches(".main")) == previous => Ok(()),
        _ => Err("it does not simply follow the step above, and GraphChain has no branches".into()),
    }
}

fn mapping(step: &Json) -> Result<Json, String> {
    let empty = Map::new();
    let map = step["map"].as_object().unwrap_or(&empty);
    for written in map.iter().flat_map(|(from, to)| [Some(from.as_str()), to.as_str()]).flatten() {
        let path = Path::parse(written);
        let keys = path.segments().iter().map(|segment| if let Segment::Key(key) = segment { key } else { "" });
        if keys.collect::<Vec<_>>().join(".") != written || SpecialKey::named(written).is_some() {
            return Err(format!("GraphChain's paths are field names and dots, and `{written}` is more than that"));
        }
    }
    if map.is_empty() { Err("it maps nothing".into()) } else { Ok(json!({"type": MAPPING, "map": map})) }
}

fn transform(step: &Json, code: String) -> Result<Json, String> {
    if step["language"].as_str().map_or(has_extension(step, ".rhai"), |language| language != "js") {
        return Err("it is in Rhai, and GraphChain runs only JavaScript".into());
    }
    if let Some(borrowed) = script::first_borrowed(&code, step["classic"] != true) {
        return Err(format!("it uses {borrowed}, which GraphChain does not have"));
    }
    let function = step["function"].as_str().unwrap_or(USUAL_FUNCTION);
    Ok(json!({"type": TRANSFORM, "jsBase64": STANDARD.encode(code), "funcName": function}))
}

/// A GraphChain rule has no attributes. The order of the ids stands for salience, and the rest must not matter.
fn rule_set(drl: &str, params: &Params, place: &str, objects: &mut Vec<Json>) -> Result<Json, String> {
    let mut program = pipewright_drl::parse(drl, params).map_err(|problems| problems[0].message.clone())?;
    program.rules.retain(|rule| !rule.is_disabled);
    program.rules.sort_by_key(|rule| Reverse(rule.salience));
    let mut imports: Vec<&str> = program.imports.iter().map(String::as_str).collect();
    imports.extend(imports.is_empty().then_some("java.util.Map"));
    imports.sort_unstable();
    imports.dedup();

    let mut ids = Vec::new();
    for rule in &program.rules {
        let attributes = [
            ("no-loop", rule.no_loop && rule.updates),
            ("activation-group", rule.activation_group.is_some()),
            ("dialect \"mvel\"", rule.is_mvel),
        ];
        if let Some((attribute, _)) = attributes.iter().find(|(_, matters)| *matters) {
            return Err(format!(
                "its rule `{}` needs `{attribute}`, and GraphChain's rules have no attributes",
                rule.name
            ));
        }
        let [when, then] = [&rule.when_text, &rule.then_text].map(|range| STANDARD.encode(drl[range.clone()].trim()));
        let settings =
            json!({"importSet": imports, "globalSet": program.globals, "whenBase64": when, "thenBase64": then});
        let object = object(&format!("{place}/{}", rule.name), &Json::Null, &rule.name, settings);
        ids.push(object["id"].clone());
        objects.push(object);
    }
    if ids.is_empty() {
        Err("it has no rule that is enabled".into())
    } else {
        Ok(json!({"type": RULE_SET, "ruleIds": ids}))
    }
}
