//! What each type of step does with a renamed field: where it reads it, and under what name it lets it out.

use pipewright_record::{Path, Segment, Setting};
use serde_json::Value as Json;

use super::names::{Rename, Renames, is_within, keys_of, mapped, moved};
use super::rewrite::Rewriter;

/// Settings that name a field which the step adds.
const ADDED: [&str; 4] = ["into", "index_into", "names_into", "values_into"];

#[derive(Default)]
pub struct Passage {
    arriving: Renames,
    main: Renames,
}

impl Passage {
    pub fn at(&self, port: &str) -> Renames {
        match port {
            "main" => self.main.clone(),
            "errors" | "rejected" => in_original(&self.arriving),
            _ => self.arriving.clone(),
        }
    }

    /// The step in which the user renamed. Its formulas below a renamed one follow too.
    pub fn from_origin(step: &mut Json, mut renames: Renames, rewriter: &mut Rewriter) -> Passage {
        if step.get("set").is_some() {
            let (is_grouped, at) = (step["type"] == "aggregate", Setting::from("set"));
            let mut reached = Renames::default();
            for (name, formula) in step["set"].as_object_mut().into_iter().flatten() {
                rewriter.formula(formula, &at.join(name), &reached, is_grouped.then_some(&Renames::default()));
                reached.0.extend(renames.0.extract_if(.., |rename| rename.to.as_str() == name));
            }
            renames = reached;
        }
        Passage { arriving: Renames::default(), main: renames }
    }

    /// Rewrites a later step. `is_taken` says whether the records that came in had a field of that name.
    pub fn through(
        step: &mut Json,
        schema: &Json,
        arriving: Renames,
        side: Renames,
        is_taken: &dyn Fn(&str) -> bool,
        rewriter: &mut Rewriter,
    ) -> Passage {
        let (before, mut main, id) = (step.clone(), arriving.clone(), rewriter.step);
        rewriter.settings(step, schema, &Setting::default(), &arriving);
        let listed = |key: &str| -> Vec<Path> {
            before[key].as_array().into_iter().flatten().filter_map(Json::as_str).map(Path::parse).collect()
        };
        let keep = |renames: &mut Renames, fields: Vec<Path>, are_kept: bool| {
            let is_listed = |path: &Path| fields.iter().any(|field| is_within(path, field) || is_within(field, path));
            renames.0.retain(|rename| is_listed(&rename.from) == are_kept);
        };
        match before["type"].as_str().unwrap_or_default() {
            "map_fields" => main = past_mapping(&arriving, &before["map"], &step["map"], id),
            "compute" => rewriter.assignments(step.get_mut("set"), &mut main, None),
            "aggregate" => {
                keep(&mut main, listed("by"), true);
                rewriter.assignments(step.get_mut("set"), &mut main, Some(&arriving));
            }
            "pivot" => keep(&mut main, listed("by"), true),
            "select_fields" => keep(&mut main, listed("fields"), true),
            "unpivot" if listed("fields").is_empty() => keep(&mut main, listed("keep"), true),
            "unpivot" => keep(&mut main, listed("fields"), false),
            "explode" => {
                let list = Path::parse(before["field"].as_str().unwrap_or_default());
                let members = Path::of([list.segments(), &[Segment::Each]].concat());
                main = arriving.placed(|path| moved(path, &members, &list).or(Some(path.clone())));
            }
            "sql_lookup" if before["merge"] == true => {
                listed("output_fields").iter().for_each(|it| main.redefine(it, id))
            }
            "sql_lookup" => main = in_original(&arriving),
            "join" => {
                for (own, theirs) in step.get_mut("on").and_then(Json::as_object_mut).into_iter().flatten() {
                    rewriter.path(theirs, &Setting::from("on").join(own), &side);
                }
                main.0.extend(side.placed(|path| joined(path, &before, is_taken)).0);
            }
            "detect_changes" if step["key"] != before["key"] => {
                let message = "under its new key it starts afresh, so every record counts as new and none as gone";
                rewriter.tell(&"key".into(), message.into());
            }
            "write_sql" => {
                for Rename { from, to, .. } in &arriving.0 {
                    rewriter.tell(&"table".into(), format!("`{from}` now goes to a column named `{to}`"));
                }
            }
            _ => {}
        }
        for key in ADDED {
            let Some(field) = before.get(key).unwrap_or(&schema["properties"][key]["default"]).as_str() else {
                continue;
            };
            let field = Path::parse(field);
            main.redefine(&field, id);
            if before["type"] == "load_records" {
                main.0.extend(side.under(&[field.segments(), &[Segment::Each]].concat()).0);
            }
        }
        Passage { arriving, main }
    }
}

fn in_original(renames: &Renames) -> Renames {
    renames.under(&[Segment::Key("original".into())])
}

fn past_mapping(arriving: &Renames, before: &Json, after: &Json, id: &str) -> Renames {
    let mut leaving = Renames::default();
    for rename in &arriving.0 {
        let Some((from, to)) = mapped(before, &rename.from).zip(mapped(after, &rename.to)) else { continue };
        let mut own = Renames(Vec::from_iter((from != to).then(|| Rename { from, to, ..rename.clone() })));
        let others = keys_of(before).filter(|source| !is_within(&rename.from, &Path::parse(source)));
        others.filter_map(|source| before[source].as_str()).for_each(|target| own.redefine(&Path::parse(target), id));
        leaving.0.extend(own.0);
    }
    leaving
}

/// What a join calls a field of its other records, unless that only repeats the key.
fn joined(path: &Path, join: &Json, is_taken: &dyn Fn(&str) -> bool) -> Option<Path> {
    let [Segment::Key(key), rest @ ..] = path.segments() else { return None };
    if join["on"].as_object()?.values().any(|theirs| theirs == key.as_str()) {
        return None;
    }
    let mut name = format!("{}{key}", join["prefix"].as_str().unwrap_or_default());
    while is_taken(&name) {
        name = format!("{}_{name}", join["with"].as_str()?.replace('.', "_"));
    }
    Some(Path::of([&[Segment::Key(name)], rest].concat()))
}
