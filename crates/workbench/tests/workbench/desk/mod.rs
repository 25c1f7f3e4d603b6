//! The designer's desk: files on disk, unsaved work, trust and the clipboard.

mod clipboard;
mod files;
mod trust;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

/// One window of the designer. Those with the same home share a data folder.
struct Window {
    desk: Arc<Desk>,
    workbench: Workbench,
    home: PathBuf,
}

impl Window {
    fn new(home: &Path) -> Self {
        let (desk, vault) = (Arc::new(Desk::new(home.join("data"))), Vault::new(None));
        vault.store("TOKEN", Environment::Development, "canary-4417".into());
        Window { workbench: Workbench::new(Arc::new(vault)).behind(desk.clone()), desk, home: home.into() }
    }

    fn path(&self) -> PathBuf {
        self.home.join("a.pipeline.json")
    }

    fn open(&self) -> Draft {
        let Opened { file, ticket } = self.desk.open(&self.path()).unwrap();
        Draft { text: file.text, folder: Some(file.folder), ticket: Some(ticket), ..Draft::default() }
    }

    /// Opens a pipeline that someone else has written.
    fn receive(&self, pipeline: &Json) -> Draft {
        fs::write(self.path(), pipeline.to_string()).unwrap();
        self.open()
    }

    fn type_in(&self, pipeline: &Json) -> Draft {
        let ticket = Some(self.desk.begin());
        Draft { text: pipeline.to_string(), folder: Some(self.home.clone()), ticket, ..Draft::default() }
    }

    fn is_barred(&self, draft: &Draft) -> bool {
        self.workbench.check(draft).problems.iter().any(|problem| problem.code == "not-allowed")
    }
}

fn edited(draft: &Draft, pipeline: &Json) -> Draft {
    Draft { text: pipeline.to_string(), ..draft.clone() }
}

fn reading(base_url: &str) -> Json {
    json!({
        "version": 1,
        "connections": {
            "api": {"type": "http", "base_url": base_url, "auth": {"type": "bearer", "token": "${secret:TOKEN}"}},
        },
        "steps": [
            {"id": "get", "type": "read_http", "connection": "api", "url": "/parts"},
            {"id": "own", "type": "inline", "records": [{"n": 1}]},
            {"id": "out", "type": "write_file", "from": ["get", "own"], "path": "out.jsonl"},
        ],
    })
}
