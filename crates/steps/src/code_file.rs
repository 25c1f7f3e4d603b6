//! A file that holds a step's script or rules, named by its setting `file`.

use pipewright_engine::Checker;
use pipewright_record::Diagnostic;

const MOST_BYTES: u64 = 16 << 20;

pub fn read(file: &str, checker: &Checker) -> Result<String, Diagnostic> {
    let path = checker.folder_of("file").join(file);
    let text = std::fs::metadata(&path).and_then(|about| match about.len() {
        ..=MOST_BYTES => std::fs::read_to_string(&path),
        _ => Err(std::io::Error::other(format!("it is over the limit of {} MB", MOST_BYTES >> 20))),
    });
    text.map(|text| text.trim_start_matches('\u{feff}').into())
        .map_err(|error| Diagnostic::error("unreadable-file", format!("`{file}` cannot be read: {error}")))
}
