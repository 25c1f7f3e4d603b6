//! Steps on their way through the clipboard. They travel as a pipeline, with what they need and no credential.

use std::path::PathBuf;

use pipewright_engine::Draft;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};
use ts_rs::TS;

use super::reach::{Reach, grants_in, reaches_anywhere, reads_outside, texts};
use super::scrub::Scrubber;
use super::{Desk, damage, ticket_of};
use crate::files::{fingerprint, pretty, relocate};
use crate::{Catalogue, FileError};

const LAST_COPY: &str = "copied.json";
/// Under which a step names a connection. The last two are those of Sesam's templates.
const CONNECTION_KEYS: [&str; 3] = ["connection", "rest_system", "system"];
const MOST_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Serialize, TS)]
pub struct Copied {
    pub text: String,
    /// The secrets that stand in for written credentials, and the parameters that were emptied.
    pub left_out: Vec<String>,
}

/// How any window knows a text for one that this user copied. It stays off the clipboard, which anyone can write.
#[derive(Serialize, Deserialize)]
struct Origin {
    fingerprint: String,
    folder: Option<PathBuf>,
    is_allowed: bool,
}

impl Desk {
    /// The text for the clipboard, from a draft that has been cut down to the steps to copy.
    pub fn copy(&self, draft: &Draft) -> Result<Copied, FileError> {
        let mut pipeline: Json = serde_json::from_str(&draft.text)?;
        let steps = pipeline["steps"].clone();
        let mut named: Vec<Json> = connections_named(&steps).into_iter().map(Into::into).collect();
        let by_param = Json::from(named.clone());
        let through = members(&mut pipeline, "params").filter(|(name, _)| uses_param(&by_param, name));
        named.extend(through.map(|(_, value)| value.clone()));
        keep(&mut pipeline, "connections", |name| named.iter().any(|it| it == name));
        let allowed = self.paper(ticket_of(draft)).allowed;
        let is_allowed = self.reaches_of(&pipeline, draft).iter().all(|reach| allowed.covers(reach));

        let mut scrubber = scrub_connections(&mut pipeline);
        pipeline["steps"].as_array_mut().into_iter().flatten().for_each(|step| scrubber.step(step));
        let mut users = vec![pipeline["steps"].clone()];
        users.extend(members(&mut pipeline, "connections").map(|(_, settings)| settings.clone()));
        let users = Json::from(users);
        keep(&mut pipeline, "params", |name| uses_param(&users, name));
        members(&mut pipeline, "params").for_each(|(name, value)| scrubber.param(name, value));

        let text = pretty(&pipeline);
        let origin = Origin { fingerprint: mark_of(&text), folder: draft.folder.clone(), is_allowed };
        // Without the record, the steps are taken for someone else's, which is safe.
        let _ = self.drawer.write(LAST_COPY, &origin);
        Ok(Copied { text, left_out: scrubber.0.into_iter().collect() })
    }

    /// The pipeline to merge into a draft, without the connections that the draft has already.
    pub fn paste(&self, draft: &Draft, text: &str) -> Result<String, FileError> {
        let pasted = Some(text).filter(|text| text.len() <= MOST_BYTES).and_then(|text| damage::parse(text).ok());
        let mut pasted = pasted.ok_or(FileError::NoSteps)?;
        let origin = self.drawer.read::<Origin>(LAST_COPY).filter(|origin| origin.fingerprint == mark_of(text));
        if let Some((from, to)) = origin.as_ref().and_then(|it| it.folder.as_ref().zip(draft.folder.as_ref()))
            && from != to
        {
            relocate(&mut pasted, &Catalogue::of(&self.registry), from, to);
        }
        if origin.is_some_and(|origin| origin.is_allowed) {
            let grants = grants_in(&self.reaches_of(&pasted, draft));
            self.amend(ticket_of(draft), |paper| paper.allowed.add(&grants));
        } else {
            self.distrust(draft, &pasted);
        }

        let mut own: Json = serde_json::from_str(&draft.text)?;
        scrub_connections(&mut own);
        let names = pasted["connections"].as_object().into_iter().flat_map(Map::keys);
        let new: Vec<String> = names.filter(|it| versions(&pasted, it) != versions(&own, it)).cloned().collect();
        keep(&mut pasted, "connections", |name| new.iter().any(|it| it == name));
        Ok(pasted.to_string())
    }

    /// Narrows what a draft may use to what it uses now, less the connections that the pasted steps could use.
    fn distrust(&self, draft: &Draft, pasted: &Json) {
        let named = connections_named(&pasted["steps"]);
        // A parameter or Jinja could come to name any of them.
        let is_open =
            |(key, text): (&str, &str)| (key == "template" || CONNECTION_KEYS.contains(&key)) && text.contains('{');
        let names_any = texts("", &pasted["steps"]).into_iter().any(is_open);
        let is_named = |reach: &Reach| names_any || named.contains(&reach.connection.as_str());
        let (touched, others): (Vec<_>, Vec<_>) =
            reaches_anywhere(&self.registry, draft).into_iter().partition(is_named);
        let has_secret = pasted.to_string().contains("${secret:");
        let foreign = grants_in(&self.reaches_of(pasted, draft));
        let has_file = !others.is_empty() && reads_outside(&self.registry, &beside(draft, pasted));
        if !touched.is_empty() || has_secret || has_file || !foreign.is_empty() {
            self.amend(ticket_of(draft), |paper| paper.allowed.narrow(grants_in(&others), &foreign));
        }
    }

    fn reaches_of(&self, pipeline: &Json, draft: &Draft) -> Vec<Reach> {
        reaches_anywhere(&self.registry, &beside(draft, pipeline))
    }
}

fn beside(draft: &Draft, pipeline: &Json) -> Draft {
    Draft { text: pipeline.to_string(), folder: draft.folder.clone(), ..Draft::default() }
}

fn connections_named(steps: &Json) -> Vec<&str> {
    texts("", steps).into_iter().filter(|(key, _)| CONNECTION_KEYS.contains(key)).map(|(_, name)| name).collect()
}

/// A clipboard may change the ends of lines.
fn mark_of(text: &str) -> String {
    fingerprint(text.replace('\r', "").trim())
}

/// The `params` or the `connections` of the top and of each environment.
fn lists<'j>(pipeline: &'j mut Json, kind: &'j str) -> impl Iterator<Item = &'j mut Map<String, Json>> {
    let inside = move |(key, value): (&'j String, &'j mut Json)| match key.as_str() {
        "environments" => {
            let environments = value.as_object_mut().into_iter().flat_map(Map::values_mut);
            environments.filter_map(|holder| holder.get_mut(kind)).collect()
        }
        key if key == kind => vec![value],
        _ => Vec::new(),
    };
    pipeline.as_object_mut().into_iter().flatten().flat_map(inside).filter_map(Json::as_object_mut)
}

fn members<'j>(pipeline: &'j mut Json, kind: &'j str) -> impl Iterator<Item = (&'j String, &'j mut Json)> {
    lists(pipeline, kind).flatten()
}

/// Keeps some of the `params` or `connections`, and drops what that leaves empty.
fn keep(pipeline: &mut Json, kind: &str, is_wanted: impl Fn(&str) -> bool) {
    lists(pipeline, kind).for_each(|list| list.retain(|name, _| is_wanted(name)));
    let drop_empty = |holder: &mut Json| {
        let holder = holder.as_object_mut().into_iter();
        holder.for_each(|it| it.retain(|_, inner| inner.as_object().is_none_or(|inner| !inner.is_empty())));
    };
    if let Some(environments) = pipeline.get_mut("environments") {
        environments.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(drop_empty);
        drop_empty(environments);
    }
    drop_empty(pipeline);
}

fn scrub_connections(pipeline: &mut Json) -> Scrubber {
    let mut scrubber = Scrubber::default();
    members(pipeline, "connections").for_each(|(name, settings)| scrubber.connection(name, settings));
    scrubber
}

fn uses_param(users: &Json, name: &str) -> bool {
    let whole = users.to_string();
    let is_whole_word = |(at, found): (usize, &str)| {
        !whole[at + found.len()..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
    };
    let quoted = [format!("params[\\\"{name}\\\"]"), format!("params['{name}']"), format!("${{{name}}}")];
    quoted.iter().any(|it| whole.contains(it)) || whole.match_indices(&format!("params.{name}")).any(is_whole_word)
}

/// A connection as it usually is, and as each environment changes it.
fn versions<'j>(pipeline: &'j Json, name: &str) -> Vec<&'j Json> {
    let environments = pipewright_engine::Environment::ALL.map(|it| &pipeline["environments"][it.name()]);
    [pipeline].into_iter().chain(environments).map(|holder| &holder["connections"][name]).collect()
}
