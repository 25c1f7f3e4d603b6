//! The file that `--report` or `--junit` names.

use std::path::Path;
use std::{fs, io};

use crate::terminal::{Exit, print, refuse, say};

/// To learn of trouble only after the requests have gone out would lose the one account of them.
pub fn check_path(path: &Path) -> Result<(), Exit> {
    // Someone who takes the option for a switch gives it their pipeline or test.
    let is_precious = [".pipeline.json", ".test.json"].iter().any(|ending| path.to_string_lossy().ends_with(ending));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let tried = match path.metadata() {
        _ if path == Path::new("-") => Ok(()),
        _ if is_precious => Err(io::Error::other("that is the name of a pipeline or a test")),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if found.is_file() => fs::File::options().append(true).open(path).map(drop),
        Ok(_) => Ok(()),
        Err(_) => tempfile::tempfile_in(folder).map(drop),
    };
    tried.map_err(|error| refuse(unwritable(path, &error)))
}

pub fn write(path: &Path, text: &str) -> Result<(), Exit> {
    if path == Path::new("-") {
        return print(text);
    }
    fs::write(path, format!("{text}\n")).map_err(|error| {
        say(format_args!("error: {}", unwritable(path, &error)));
        Exit::Failed
    })
}

fn unwritable(path: &Path, error: &io::Error) -> String {
    format!("the report cannot be written to {}: {error}", path.display())
}
