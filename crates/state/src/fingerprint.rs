//! Knows input files again by their bytes, since a copy on another machine has another path and time.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use pipewright_record::Fault;
use xxhash_rust::xxh3::Xxh3;

use crate::Journal;

impl Journal {
    /// One run reads the same files for this only once.
    pub(crate) fn fingerprint(&self, files: &[&Path]) -> Result<String, Fault> {
        let (mut known, paths) = (self.fingerprints.lock(), files.iter().map(|path| path.to_path_buf()).collect());
        if let Some(fingerprint) = known.get(&paths) {
            return Ok(fingerprint.clone());
        }
        let mut hasher = Xxh3::new();
        for path in files {
            hash(path, &mut hasher)
                .map_err(|error| Fault::new(format!("{} cannot be read: {error}", path.display())))?;
        }
        Ok(known.entry(paths).or_insert(format!("{:032x}", hasher.digest128())).clone())
    }
}

fn hash(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    while let read @ [_, ..] = file.fill_buf()? {
        hasher.update(read);
        let length = read.len();
        file.consume(length);
    }
    Ok(())
}
