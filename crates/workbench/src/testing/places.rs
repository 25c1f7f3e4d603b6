//! Where the tests of a pipeline lie.

use std::fs;
use std::path::{Path, PathBuf};

use pipewright_engine::Draft;
use pipewright_record::Fault;

use crate::recorded::file_of;

const PIPELINE_ENDING: &str = ".pipeline.json";
const FOLDER_ENDING: &str = ".tests";
const TEST_ENDING: &str = ".test.json";
const LONGEST_NAME: usize = 100;

/// The folder of a pipeline file's tests.
pub fn tests_folder(pipeline: &Path) -> PathBuf {
    let name = pipeline.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.strip_suffix(PIPELINE_ENDING).or(name.strip_suffix(".json")).unwrap_or(&name);
    pipeline.with_file_name(format!("{stem}{FOLDER_ENDING}"))
}

/// The tests at or below a path, in order, each with its pipeline file.
pub fn find_tests(path: &Path) -> Result<Vec<(PathBuf, PathBuf)>, Fault> {
    let unreadable = |path: &Path, error| Fault::new(format!("{} cannot be read: {error}", path.display()));
    let is_named = |path: &Path, ending| path.as_os_str().to_string_lossy().ends_with(ending);
    if fs::metadata(path).map_err(|error| unreadable(path, error))?.is_file() {
        return match (is_named(path, TEST_ENDING), tests_folder(path)) {
            (true, _) => Ok(vec![(pipeline_of(path)?, path.into())]),
            (false, folder) if folder.is_dir() => find_tests(&folder),
            (false, _) => Ok(Vec::new()),
        };
    }
    let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(|error| unreadable(path, error))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let holds_tests = std::path::absolute(path).is_ok_and(|path| is_named(path.components().as_path(), FOLDER_ENDING));
    let mut found = Vec::new();
    for entry in entries.into_iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        // Links to folders are not followed, as they can go round.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(find_tests(&entry.path())?);
        } else if holds_tests && is_named(&entry.path(), TEST_ENDING) {
            found.push((pipeline_of(&entry.path())?, entry.path()));
        }
    }
    Ok(found)
}

fn pipeline_of(test: &Path) -> Result<PathBuf, Fault> {
    let named = |test: &Path| {
        let (folder, name) = test.parent().and_then(|folder| Some((folder, folder.file_name()?.to_str()?)))?;
        let beside = |ending| Some(folder.with_file_name(format!("{}{ending}", name.strip_suffix(FOLDER_ENDING)?)));
        beside(".json")
            .filter(|plain| plain.exists() && !beside(PIPELINE_ENDING).is_some_and(|it| it.exists()))
            .or(beside(PIPELINE_ENDING))
    };
    named(test).or_else(|| named(&test.canonicalize().ok()?)).ok_or_else(|| {
        Fault::new(format!("{} belongs to no pipeline", test.display()))
            .resolution("Put it in the folder NAME.tests beside NAME.pipeline.json.")
    })
}

fn folder_of(draft: &Draft) -> Result<PathBuf, Fault> {
    let unsaved =
        || Fault::new("tests are kept beside the pipeline's file, and it has none").resolution("Save it first.");
    file_of(draft).map(|file| tests_folder(&file)).ok_or_else(unsaved)
}

pub fn tests_of(draft: &Draft) -> Result<Vec<PathBuf>, Fault> {
    let folder = folder_of(draft)?;
    let found = if folder.exists() { find_tests(&folder)? } else { Vec::new() };
    Ok(found.into_iter().map(|(_, test)| test).collect())
}

pub fn path_of(draft: &Draft, name: &str) -> Result<PathBuf, Fault> {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_.".contains(letter);
    if !name.starts_with(char::is_alphanumeric) || !name.chars().all(is_plain) || name.len() > LONGEST_NAME {
        return Err(Fault::new(format!("`{}` cannot name a test", pipewright_record::excerpt(name)))
            .resolution("Use letters, digits, spaces, `-`, `_` and `.`, and start with a letter or digit."));
    }
    Ok(folder_of(draft)?.join(format!("{name}{TEST_ENDING}")))
}

pub fn name_of(test: &Path) -> String {
    test.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(TEST_ENDING).into()
}
