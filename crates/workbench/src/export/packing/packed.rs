//! A pipeline that is ready to travel, and what it needs where it arrives.

use std::collections::HashSet;
use std::fs;

use indexmap::IndexMap;
use pipewright_engine::Params;
use serde_json::Value as Json;

use crate::export::NeededParam;
use crate::export::shipment::{Shipment, last_part};
use crate::files::pretty;
use crate::testing::{find_tests, tests_folder};

pub struct Packed {
    pub pipeline: Json,
    pub shipment: Shipment,
    /// Values for the machine where it runs. They go into its command.
    pub given: IndexMap<String, String>,
    /// The handles that lead to files in the export's environment.
    pub paths: IndexMap<String, PathParam>,
    pub(super) handles: Vec<String>,
    pub has_tests: bool,
}

pub struct PathParam {
    pub purpose: String,
    /// The name that the author's file has.
    pub example: Option<String>,
    /// The bundle cannot be written to, so its value is passed again and starts from the working folder.
    pub is_in_working_folder: bool,
    /// The bundle has a file that must then be put there.
    pub needs_copying: bool,
}

impl Packed {
    pub fn add_tests(&mut self, file_name: &str) -> Result<(), String> {
        let file = self.shipment.folder.join(file_name);
        let folder = tests_folder(&file);
        let tests =
            if folder.is_dir() { find_tests(&folder).map_err(|fault| format!("{fault}."))? } else { Vec::new() };
        for (_, test) in tests {
            let path = self.shipment.inside(&test.to_string_lossy()).unwrap_or_default();
            let text = fs::read_to_string(&test).map_err(|error| format!("`{path}` cannot be read: {error}."))?;
            let case: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                .map_err(|error| format!("The test `{path}` is not valid JSON: {error}."))?;
            let text = self.with_own_paths(&case).map_or(text, |case| pretty(&case));
            self.shipment.files.insert(path, text.into_bytes());
            self.has_tests = true;
        }
        Ok(())
    }

    /// A test opens no data file, but its pipeline must have a name for each. `None` if it has.
    fn with_own_paths(&self, case: &Json) -> Option<Json> {
        let overrides = &self.pipeline["environments"][case["environment"].as_str().unwrap_or("Development")]["params"];
        let mut params = case["params"].as_object().cloned().unwrap_or_default();
        for name in &self.handles {
            let stand_in = match params.get(name).or(overrides.get(name)).unwrap_or(&self.pipeline["params"][name]) {
                Json::String(path) if self.shipment.inside(path).is_none() => last_part(path).to_string(),
                Json::Null => self.paths.get(name).and_then(|path| path.example.clone()).unwrap_or(name.clone()),
                _ => continue,
            };
            params.insert(name.clone(), stand_in.into());
        }
        let mut changed =
            case.as_object().filter(|_| !params.is_empty() && case["params"].as_object() != Some(&params))?.clone();
        changed.insert("params".into(), params.into());
        Some(changed.into())
    }

    /// `params` are those that the bundled file gives in the export's environment.
    pub fn needs(&self, params: &Params) -> Result<Vec<NeededParam>, String> {
        let values = params.values();
        if let Some(name) = self.given.keys().find(|name| !values.contains_key(*name)) {
            let known: Vec<String> = values.keys().map(|name| format!("`{name}`")).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(format!("There is no parameter `{name}`. The export has {known}."));
        }
        let mut variables = HashSet::new();
        let mut variable_for = |name: &str| {
            let mut variable = name.to_ascii_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            while !variables.insert(variable.clone()) {
                variable.push('_');
            }
            format!("PIPEWRIGHT_PARAM_{variable}")
        };
        let is_idle = |name: &String, value: &Json| {
            value.is_null() && self.handles.contains(name) && !self.paths.contains_key(name)
        };
        let need = |(name, value): (&String, &Json)| {
            let path = self.paths.get(name);
            let is_open = path.is_some() && value.is_null() || params.is_placeholder(name);
            let own = (!is_open).then(|| value.as_str().map_or_else(|| value.to_string(), String::from));
            let purpose = path.map(|PathParam { purpose, example, .. }| match example.as_ref().filter(|_| is_open) {
                Some(example) => format!("{purpose}, such as `{example}`"),
                None => purpose.clone(),
            });
            let (value, variable) =
                (self.given.get(name).cloned().or(own), (is_open || path.is_some()).then(|| variable_for(name)));
            NeededParam { name: name.clone(), value, is_open, purpose, variable }
        };
        Ok(values.iter().filter(|(name, value)| !is_idle(name, value)).map(need).collect())
    }

    pub fn notes(&self) -> Vec<String> {
        let data: Vec<String> = self.shipment.data.iter().map(|path| format!("`{path}`")).collect();
        let copies = (!data.is_empty()).then(|| {
            format!(
                "The export holds the records in {}. A run reads that copy unless it is given another path.",
                data.join(", ")
            )
        });
        let to_copy = self.paths.iter().filter(|(name, path)| path.needs_copying && !self.given.contains_key(*name));
        let to_copy = to_copy.map(|(name, _)| {
            format!(
                "`{name}` starts from the working folder. Copy the bundle's files for it there before the first run."
            )
        });
        copies.into_iter().chain(to_copy).collect()
    }
}
