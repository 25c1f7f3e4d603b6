//! Small JSON files in the app's data folder. Only their owner can read them, and each is replaced in one step.

use std::path::PathBuf;
use std::{fs, io, path};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::files::replace_privately;

pub(super) struct Drawer(PathBuf);

impl Drawer {
    pub fn new(folder: PathBuf) -> Self {
        Drawer(folder)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Makes a folder inside, if it is not there.
    pub fn folder(&self, name: impl AsRef<path::Path>) -> io::Result<PathBuf> {
        let (path, mut builder) = (self.0.join(name), fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&path).map(|()| path)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok()
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.folder(name.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        replace_privately(&self.path(name), &serde_json::to_vec(value)?)
    }
}
