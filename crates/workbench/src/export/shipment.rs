//! The files that travel with a pipeline.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::mentions::Role;

const LARGEST_DATA: u64 = 1 << 20;
const LARGEST_PART: u64 = 16 << 20;

pub struct Shipment {
    /// The pipeline's, as it really is and as it was named.
    pub folder: PathBuf,
    named_folder: PathBuf,
    /// By path in the bundle.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Those of them that hold records.
    pub data: Vec<String>,
    borrowed: Vec<PathBuf>,
}

impl Shipment {
    pub fn from(folder: Option<&Path>) -> Self {
        let named_folder = std::path::absolute(folder.unwrap_or(Path::new("")).join(".")).unwrap_or_default();
        let folder = named_folder.canonicalize().unwrap_or_else(|_| named_folder.clone());
        Shipment { folder, named_folder, files: BTreeMap::new(), data: Vec::new(), borrowed: Vec::new() }
    }

    /// The way to a path from the pipeline's folder, unless it leads out of that, on this system or on Windows.
    pub fn inside(&self, text: &str) -> Option<String> {
        let path = Path::new(text);
        let below = [&self.folder, &self.named_folder].into_iter().find_map(|folder| path.strip_prefix(folder).ok());
        if below.is_none() && (text.starts_with(['~', '\\']) || text.get(1..2) == Some(":")) {
            return None;
        }
        let mut parts = Vec::new();
        for part in below.unwrap_or(path).components() {
            match part {
                Component::Normal(name) => parts.push(name.to_str()?),
                Component::ParentDir => _ = parts.pop()?,
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        let slash = if text.ends_with('/') { "/" } else { "" };
        Some(if parts.is_empty() { format!(".{slash}") } else { format!("{}{slash}", parts.join("/")) })
    }

    /// A folder in the bundle for parts that come from outside. Each origin has its own, as names may be the same.
    pub fn place_for(&mut self, origin: &str) -> String {
        let origin = self.folder.join(origin);
        let known = self.borrowed.iter().position(|known| *known == origin).unwrap_or_else(|| {
            self.borrowed.push(origin);
            self.borrowed.len() - 1
        });
        let mut free = String::from("parts");
        while self.folder.join(&free).exists() {
            free.push('_');
        }
        format!("{free}/{}", known + 1)
    }

    /// Says whether it could be taken. Data must be small, and really be in the pipeline's folder.
    pub fn take(&mut self, origin: &str, path: &str, role: Role) -> bool {
        let (Some(path), Ok(real)) = (self.inside(path), self.folder.join(origin).canonicalize()) else { return false };
        let is_data = role != Role::Part;
        let largest = if is_data { LARGEST_DATA } else { LARGEST_PART };
        let fits = fs::metadata(&real).is_ok_and(|found| found.is_file() && found.len() <= largest);
        let is_own = real.strip_prefix(&self.folder).is_ok_and(|below| !below.starts_with(crate::store::STATE_FOLDER));
        if !fits || is_data && (!is_own || has_open_log(&real)) {
            return false;
        }
        let Ok(content) = fs::read(real) else { return false };
        if self.files.insert(path.clone(), content).is_none() && is_data {
            self.data.push(path);
        }
        true
    }
}

/// A SQLite file is not whole without it.
fn has_open_log(file: &Path) -> bool {
    let mut log = file.as_os_str().to_owned();
    log.push("-wal");
    fs::metadata(log).is_ok_and(|log| log.len() > 0)
}

/// It means the same on every machine.
pub fn is_stream(text: &str) -> bool {
    matches!(text, "" | "-" | "/dev/null" | "/dev/stdin" | "/dev/stdout" | "/dev/stderr")
}

pub fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}
