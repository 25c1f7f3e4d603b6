//! Which files a `path` stands for.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use glob::Pattern;
use pipewright_engine::{Cancel, Checker};
use pipewright_formats::{Format, ReadOptions, Reader};
use pipewright_record::{Diagnostic, Fault, nearest};

use super::stream::Stream;
use crate::destination::{Files, MATCHING};

/// A spreadsheet program keeps such a file beside one that it has open.
const LOCK_FILE_PREFIX: &str = "~$";

pub(super) struct Input {
    /// For `$fileName` and messages: relative if the setting is.
    name: String,
    format: Format,
    pub kind: Kind,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    File { path: PathBuf, size: u64 },
    Pipe(PathBuf),
    StandardInput,
}

impl Input {
    pub fn size(&self) -> Option<u64> {
        if let Kind::File { size, .. } = self.kind { Some(size) } else { None }
    }

    pub fn path(&self) -> Option<PathBuf> {
        if let Kind::File { path, .. } = &self.kind { Some(path.clone()) } else { None }
    }

    pub fn open(&self, options: &ReadOptions, cancel: &Cancel) -> Result<Reader, Fault> {
        let source: Box<dyn Read + Send> = match &self.kind {
            Kind::StandardInput => Box::new(Stream::of(|| Ok(io::stdin()), cancel)),
            Kind::Pipe(path) => {
                let path = path.clone();
                Box::new(Stream::of(|| File::open(path), cancel))
            }
            Kind::File { path, .. } => {
                let file = File::open(path).map_err(|error| {
                    Fault::new(format!("{} cannot be opened: {error}", self.name))
                        .error("Unreadable file")
                        .setting("path")
                })?;
                return Reader::open_file(&self.name, file, self.format, options);
            }
        };
        Reader::open(&self.name, source, self.format, options)
    }
}

/// The inputs in name order, or else a setting and what is wrong with it.
pub(super) fn find(
    path: &str,
    format: Option<Format>,
    checker: &Checker,
) -> Result<Vec<Input>, (&'static str, Box<Diagnostic>)> {
    let input = |(name, kind): (String, Kind)| match format.or_else(|| Format::of(Path::new(&name))) {
        // `$fileName` must not depend on whether the path says that it starts here.
        Some(format) => Ok(Input { name: name.trim_start_matches("./").into(), format, kind }),
        None => {
            let problem =
                Diagnostic::error("unknown-format", format!("the format of {name} cannot be told from its name"));
            Err((
                "format",
                Box::new(problem.help("Set `format` to `csv`, `tsv`, `json`, `jsonl`, `xml`, `xlsx` or `parquet`.")),
            ))
        }
    };
    locate(path, checker.folder_of("path"), &checker.shared())
        .map_err(|problem| ("path", problem))?
        .into_iter()
        .map(input)
        .collect()
}

fn locate(setting: &str, folder: &Path, others: &Files) -> Result<Vec<(String, Kind)>, Box<Diagnostic>> {
    let path = folder.join(setting);
    let problem = match fs::metadata(&path) {
        _ if setting == "-" => return Ok(vec![("standard input".into(), Kind::StandardInput)]),
        _ if setting.is_empty() => {
            Diagnostic::error("missing-setting", "no file is chosen").help("Choose the file to read.")
        }
        Ok(found) if found.is_file() => return Ok(vec![(setting.into(), Kind::File { path, size: found.len() })]),
        Ok(found) if found.is_dir() => Diagnostic::error("missing-file", format!("`{setting}` is a folder")).help(
            format!("For the files in it, use a pattern such as `{}`.", Path::new(setting).join("*.csv").display()),
        ),
        Ok(_) => return Ok(vec![(setting.into(), Kind::Pipe(path))]),
        Err(_) if setting.contains(['*', '?', '[']) => return matches(setting, folder, others),
        Err(error) if error.kind() == io::ErrorKind::NotFound => missing(setting, folder),
        Err(error) => Diagnostic::error("bad-file", format!("`{setting}` cannot be opened: {error}")),
    };
    Err(Box::new(problem))
}

/// A setting as the deepest folder of it that exists, and the rest.
fn split_at_real_folder<'s>(setting: &'s str, folder: &Path) -> (&'s Path, &'s Path) {
    let path = Path::new(setting);
    let real = path.ancestors().skip(1).find(|above| folder.join(above).is_dir()).unwrap_or(Path::new(""));
    (real, path.strip_prefix(real).unwrap_or(path))
}

fn matches(setting: &str, folder: &Path, others: &Files) -> Result<Vec<(String, Kind)>, Box<Diagnostic>> {
    let unusable = |cause: &dyn std::fmt::Display| {
        Box::new(Diagnostic::error("bad-pattern", format!("the pattern `{setting}` cannot be followed: {cause}")))
    };
    // The real folders are taken as they are, as their names may have brackets.
    let (real, rest) = split_at_real_folder(setting, folder);
    let base = std::path::absolute(folder.join(real).join(".")).map_err(|error| unusable(&error))?;
    let below =
        |base: &Path| Path::new(&Pattern::escape(&base.to_string_lossy())).join(rest).to_string_lossy().into_owned();
    let behind_links = below(&base.canonicalize().map_err(|error| unusable(&error))?);
    others.add_pattern(Pattern::new(&behind_links).map_err(|error| unusable(&error.msg))?, setting)?;
    let mut files = Vec::new();
    for path in glob::glob_with(&below(&base), MATCHING).map_err(|error| unusable(&error.msg))? {
        let path = path.map_err(|error| unusable(&error))?;
        let found = fs::metadata(&path).map_err(|error| unusable(&format!("{}: {error}", path.display())))?;
        let is_lock = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(LOCK_FILE_PREFIX));
        if found.is_file() && !is_lock {
            let name = real.join(path.strip_prefix(&base).unwrap_or(&path)).to_string_lossy().into_owned();
            files.push((name, Kind::File { path, size: found.len() }));
        }
    }
    if files.is_empty() {
        let problem = Diagnostic::error("missing-file", format!("no file matches `{setting}`"));
        return Err(Box::new(problem.help(format!("The search started in {}.", base.display()))));
    }
    files.sort_by(|one, other| one.0.cmp(&other.0));
    Ok(files)
}

/// Suggests the nearest real name for the first part of the path that is not there.
fn missing(setting: &str, folder: &Path) -> Diagnostic {
    let (real, rest) = split_at_real_folder(setting, folder);
    let searched = std::path::absolute(folder.join(real).join(".")).unwrap_or_default();
    let entries = fs::read_dir(&searched).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let mut parts = rest.iter();
    let near = parts.next().and_then(|part| nearest(part.to_str()?, names.iter().map(String::as_str)));
    let problem = Diagnostic::error("missing-file", format!("there is no file `{setting}`"));
    match near.map(|near| real.iter().chain([near.as_ref()]).chain(parts).collect::<PathBuf>()) {
        Some(path) if folder.join(&path).is_file() => problem.suggest(path.to_string_lossy()),
        _ => problem.help(format!("It was looked for in {}.", searched.components().as_path().display())),
    }
}
