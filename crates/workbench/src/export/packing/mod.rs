//! Frees a pipeline from its author's machine. Each path comes to start with a parameter, its *handle*, whose value either
//! stays inside the bundle or is left for the engineer to give.

mod handles;
mod packed;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use pipewright_engine::{Draft, Environment, Params, params_of};
use serde_json::Value as Json;

use self::handles::Use;
pub use self::packed::{Packed, PathParam};
use super::mentions::{Mention, Role};
use super::shipment::{Shipment, is_stream, last_part};
use super::{ExportOptions, Platform};
use crate::files::{certificate_options, sqlite_parts};

pub struct Packer<'o> {
    options: &'o ExportOptions,
    environment: Environment,
    given: IndexMap<String, String>,
    pipeline: Json,
    shipment: Shipment,
}

/// A place where a handle has a value, with each file that this value leads to.
struct Slot<'u> {
    holder: Option<Environment>,
    value: Option<String>,
    files: Vec<Reached<'u>>,
}

struct Reached<'u> {
    by: &'u Use,
    environment: Environment,
    /// What follows the handle, with its parameters filled in.
    rest: String,
}

impl<'o> Packer<'o> {
    pub fn new(draft: &Draft, options: &'o ExportOptions, pipeline: Json) -> Self {
        let shipment = Shipment::from(draft.folder.as_deref());
        Packer { options, environment: draft.environment, given: draft.params.clone(), pipeline, shipment }
    }

    pub fn pack(mut self, mentions: Vec<Mention>) -> Result<Packed, String> {
        if self.options.platform != Platform::Bundle {
            self.refuse_standard_input(&mentions)?;
        }
        let handles = self.give_handles(mentions);
        let text = self.pipeline.to_string();
        let in_each = Environment::ALL.map(|environment| {
            let params = if environment == self.environment { self.given.clone() } else { IndexMap::new() };
            (environment, params_of(&Draft { text: text.clone(), environment, params, ..Draft::default() }))
        });
        let mut paths = IndexMap::new();
        for (name, uses) in &handles {
            self.keep_given_part(name, uses);
            for slot in self.slots(name, uses, &in_each) {
                let value = self.settle(name, &slot);
                if let Some(path) = self.described(&slot, value.as_deref()) {
                    paths.insert(name.clone(), path);
                }
                self.params_mut(slot.holder)[name] = value.into();
            }
        }
        self.drop_local_schema();
        let Packer { given, pipeline, shipment, .. } = self;
        let handles = handles.into_keys().collect();
        Ok(Packed { pipeline, shipment, given, paths, handles, has_tests: false })
    }

    fn refuse_standard_input(&self, mentions: &[Mention]) -> Result<(), String> {
        let (text, environment, params) = (self.pipeline.to_string(), self.environment, self.given.clone());
        let params = params_of(&Draft { text, environment, params, ..Draft::default() });
        let reads_it = |it: &&Mention| it.role == Role::Read && matches!(&*params.fill(&it.text), "-" | "/dev/stdin");
        let Some(reader) = mentions.iter().find(reads_it) else { return Ok(()) };
        let advice = reader.lead().map(|(name, _)| format!(" Give the parameter `{name}` a path.")).unwrap_or_default();
        Err(format!("`{}` reads standard input, which a scheduled run does not have.{advice}", reader.owner))
    }

    fn params_mut(&mut self, holder: Option<Environment>) -> &mut Json {
        match holder {
            Some(environment) => &mut self.pipeline["environments"][environment.name()]["params"],
            None => &mut self.pipeline["params"],
        }
    }

    /// A script that was chosen for this export is on this machine, unlike the other paths that are given.
    fn keep_given_part(&mut self, name: &str, uses: &[Use]) {
        if uses.iter().all(|it| it.mention.role == Role::Part)
            && let Some(path) = self.given.shift_remove(name).and_then(|path| std::path::absolute(path).ok())
        {
            self.params_mut(Some(self.environment))[name] = path.to_string_lossy().into();
        }
    }

    fn slots<'u>(&self, name: &str, uses: &'u [Use], in_each: &[(Environment, Params)]) -> Vec<Slot<'u>> {
        let own = |environment: Environment| self.pipeline["environments"][environment.name()]["params"].get(name);
        let overridden = Environment::ALL.into_iter().filter_map(|it| Some((Some(it), own(it)?)));
        let slot = |(holder, value): (Option<Environment>, &Json)| {
            let covered = in_each.iter().filter(|(it, _)| holder.map_or(own(*it).is_none(), |holder| holder == *it));
            let files = covered.flat_map(|(environment, params)| {
                let counted = uses.iter().filter(|it| it.mention.environments.contains(environment));
                counted.map(|by| Reached { by, environment: *environment, rest: params.fill(&by.rest) })
            });
            let value = if value.is_null() { None } else { Some(value.as_str()?.into()) };
            Some(Slot { holder, value, files: files.collect() })
        };
        [(None, &self.pipeline["params"][name])].into_iter().chain(overridden).filter_map(slot).collect()
    }

    /// The value that the slot has in the bundle. The files that go with it are taken along.
    fn settle(&mut self, name: &str, slot: &Slot) -> Option<String> {
        let written = slot.value.as_deref()?;
        let (scheme, value) = match sqlite_parts(written) {
            Some(parts) => parts,
            None if is_stream(written) => return Some(written.into()),
            None if written.contains("://") => return certificate_options(written).is_empty().then(|| written.into()),
            None => ("", written),
        };
        let is_part = |file: &Reached| file.by.mention.role == Role::Part;
        let inside = self.shipment.inside(value);
        let stays = slot.files.iter().all(|file| self.shipment.inside(&format!("{value}{}", file.rest)).is_some());
        let moved = match inside.filter(|_| stays) {
            Some(inside) => inside,
            None if slot.files.is_empty() || !slot.files.iter().all(is_part) => return None,
            None => format!("{}/{}", self.shipment.place_for(value), last_part(value)),
        };

        let is_given = self.given.contains_key(name);
        let mut is_whole = true;
        for file in &slot.files {
            let role = file.by.mention.role;
            let spelt = |start: &str| match role {
                Role::Database { .. } => {
                    percent_decode_str(&format!("{start}{}", file.rest)).decode_utf8_lossy().into()
                }
                _ => format!("{start}{}", file.rest),
            };
            let (origin, path): (String, String) = (spelt(value), spelt(&moved));
            let is_wanted = !self.options.without_data && !is_given;
            is_whole &= match role {
                Role::Part => self.shipment.take(&origin, &path, role),
                Role::Key => false,
                Role::Written => true,
                _ if file.environment != self.environment => true,
                Role::Database { is_written: true } if !self.shipment.folder.join(&origin).exists() => true,
                Role::Read | Role::Database { .. } => is_wanted && self.shipment.take(&origin, &path, role),
            };
        }
        is_whole.then(|| format!("{scheme}{moved}"))
    }

    /// What the engineer needs to know of a slot, if it is the one that counts in the export's environment.
    fn described(&self, slot: &Slot, value: Option<&str>) -> Option<PathParam> {
        let files: Vec<&Reached> = slot.files.iter().filter(|file| file.environment == self.environment).collect();
        let first = files.first()?;
        let is_no_file = |value: &str| is_stream(value) || value.contains("://") && sqlite_parts(value).is_none();
        if value.is_some_and(is_no_file) {
            return None;
        }
        // A source is known by where its database is, and Spark unpacks the bundle in another place for each attempt.
        let must_last = |role: Role| match self.options.platform {
            Platform::Bundle => false,
            Platform::Spark => role.is_written() || matches!(role, Role::Database { .. }),
            _ => role.is_written(),
        };
        let is_in_working_folder = files.iter().any(|file| must_last(file.by.mention.role));
        let has_copy = |file: &&Reached| {
            let path = value.map(|value| format!("{}{}", sqlite_parts(value).map_or(value, |it| it.1), file.rest));
            path.and_then(|path| self.shipment.inside(&path))
                .is_some_and(|path| self.shipment.files.contains_key(&path))
        };
        let is_folder = !first.rest.is_empty();
        let example = slot.value.as_deref().filter(|value| !is_folder && !value.contains("://"));
        Some(PathParam {
            purpose: first.by.mention.purpose(is_folder),
            example: example.map(|value| last_part(value).into()),
            is_in_working_folder,
            needs_copying: is_in_working_folder && files.iter().any(has_copy),
        })
    }

    /// An editor's way to the schema is of no use elsewhere.
    fn drop_local_schema(&mut self) {
        if let Some(top) = self.pipeline.as_object_mut() {
            top.retain(|key, value| key != "$schema" || value.as_str().is_some_and(|url| url.starts_with("https://")));
        }
    }
}
