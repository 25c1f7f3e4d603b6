//! A pipeline in a folder of its own.

use std::fs;
use std::sync::Arc;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};
use tempfile::TempDir;

/// The one secret that has a value.
pub const TOKEN: &str = "canary/4417+x";

struct OneSecret;

impl SecretStore for OneSecret {
    fn get(&self, name: &str, _environment: Environment) -> Option<SecretString> {
        (name == "TOKEN").then(|| TOKEN.into())
    }
}

pub struct Bench {
    pub workbench: Workbench,
    pub draft: Draft,
    pub folder: TempDir,
}

impl Bench {
    /// Steps without an id get `s1`, `s2` and so on. With no writer, the last step is written to `out.jsonl`.
    pub fn new(steps: Json, top: Json) -> Self {
        let mut steps = steps.as_array().unwrap().clone();
        if !steps.iter().any(|step| step["type"].as_str().is_some_and(|name| name.starts_with("write_"))) {
            steps.push(json!({"id": "out", "type": "write_file", "path": "out.jsonl", "allow_empty": true}));
        }
        for (place, step) in steps.iter_mut().enumerate() {
            step.as_object_mut().unwrap().entry("id").or_insert(format!("s{}", place + 1).into());
        }
        let mut pipeline = json!({"version": 1, "connections": {"sandbox": {"type": "sandbox"}}, "steps": steps});
        pipeline.as_object_mut().unwrap().extend(top.as_object().unwrap().clone());
        let folder = TempDir::new().unwrap();
        let draft = Draft { text: pipeline.to_string(), folder: Some(folder.path().into()), ..Draft::default() };
        Bench { workbench: Workbench::new(Arc::new(OneSecret)), draft, folder }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.folder.path().join(name)).ok()
    }

    /// Whether any file of the run state holds this text.
    pub fn state_holds(&self, text: &str) -> bool {
        let mut files = self.folder.path().join(".pipewright/Development").read_dir().unwrap();
        files.any(|file| String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains(text))
    }

    pub fn run(&self, options: &RunOptions) -> RunReport {
        self.run_until(options, &Cancel::default())
    }

    /// Every run of every test must have counts that add up.
    pub fn run_until(&self, options: &RunOptions, cancel: &Cancel) -> RunReport {
        let report = self.workbench.run(&self.draft, options, cancel, &|_| {});
        for (step, counts) in &report.steps {
            assert_eq!(counts.outcomes.values().sum::<u64>(), counts.input, "the counts of {step}: {counts:?}");
        }
        report
    }

    pub fn preview(&self, options: PreviewOptions) -> Preview {
        self.workbench.preview(&self.draft, &options, &Cancel::default())
    }

    /// What the sandbox received, sorted, since requests to different URLs overtake each other.
    pub fn requests(&self) -> Vec<String> {
        let mut requests: Vec<_> = self.workbench.sandbox_requests().requests.iter().map(Request::to_string).collect();
        requests.sort();
        requests
    }
}
