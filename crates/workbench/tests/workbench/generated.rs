//! Files that are made from Rust types stay in step with them. `UPDATE=1` writes them anew.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pipewright_workbench::*;
use ts_rs::{Config, TS};

use crate::reference;

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn is_updating() -> bool {
    std::env::var_os("UPDATE").is_some()
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap());
    entries.map(|entry| (entry.file_name().into(), fs::read_to_string(entry.path()).unwrap())).collect()
}

fn export_types(folder: &Path) {
    let config = Config::new().with_out_dir(folder);
    let exports = [
        BuiltInExample::export_all,
        BodyKind::export_all,
        GeneratedBody::export_all,
        Catalogue::export_all,
        editing::Comparisons::export_all,
        editing::Followed::export_all,
        editing::GivenRecord::export_all,
        editing::PastedRequest::export_all,
        editing::SentOne::export_all,
        editing::SourceField::export_all,
        editing::TargetField::export_all,
        editing::TriedResults::export_all,
        ColumnInfo::export_all,
        DatabaseError::export_all,
        DatabaseInfo::export_all,
        DatasetSummary::export_all,
        ShareListing::export_all,
        ShareQuery::export_all,
        Draft::export_all,
        Export::export_all,
        ExportOptions::export_all,
        ExportTarget::export_all,
        KeptWork::export_all,
        OnDisk::export_all,
        Opened::export_all,
        Reach::export_all,
        Restored::export_all,
        NamedText::export_all,
        PipelineFile::export_all,
        Overview::export_all,
        Refresh::export_all,
        Found::export_all,
        Progress::export_all,
        RunOptions::export_all,
        RunReport::export_all,
        RunSummary::export_all,
        SandboxLog::export_all,
        Trouble::export_all,
        FollowOptions::export_all,
        Trail::export_all,
        Count::export_all,
        DryPass::export_all,
        Traffic::export_all,
        SecretList::export_all,
        SecretPlace::export_all,
        SuggestedSource::export_all,
        Impact::export_all,
        NewTest::export_all,
        Origins::export_all,
        SavedTest::export_all,
        TestOffer::export_all,
        TestResult::export_all,
        Translated::export_all,
        Untranslatable::export_all,
    ];
    exports.iter().for_each(|export| export(&config).unwrap());
}

#[test]
fn the_typescript_types_are_current() {
    let (fresh, committed) = (tempfile::tempdir().unwrap(), in_project("ui/src/generated"));
    export_types(fresh.path());
    if is_updating() {
        let _ = fs::remove_dir_all(&committed);
        export_types(&committed);
    }
    assert!(files_in(fresh.path()) == files_in(&committed), "run `make generate`");
}

#[test]
fn the_references_and_the_schema_are_current() {
    let workbench = Workbench::new(Arc::new(EnvironmentSecrets));
    let catalogue = workbench.catalogue();
    for (path, fresh) in [
        ("docs/steps.md", reference::steps(&catalogue)),
        ("docs/functions.md", reference::functions(&catalogue)),
        ("docs/dtl-functions.md", reference::dtl(&catalogue)),
        ("docs/pipeline.schema.json", format!("{:#}\n", workbench.schema())),
    ] {
        if is_updating() {
            fs::write(in_project(path), &fresh).unwrap();
        }
        assert!(fs::read_to_string(in_project(path)).unwrap() == fresh, "{path} is out of date: run `make generate`");
    }
}
