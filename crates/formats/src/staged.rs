//! Where output goes, and how a file comes to be replaced all at once or not at all.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use pipewright_record::Fault;
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_64;

use crate::packed::pack;

const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    StandardOutput,
    /// A pipe or a device, which can only be written to.
    Stream(PathBuf),
    /// A regular file, which need not exist, behind any symbolic links.
    File(PathBuf),
}

impl Target {
    /// Two spellings of one file give the same target.
    pub fn at(path: &Path) -> io::Result<Target> {
        let mut path = std::path::absolute(path)?;
        // These may lead to a file that a shell has opened, which is not ours to replace.
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| path.starts_with(name));
        match fs::metadata(&path) {
            Ok(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Ok(found) if is_descriptor || !found.is_file() => return Ok(Target::Stream(path)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        for _ in 0..MOST_LINKS {
            let Ok(next) = fs::read_link(&path) else { break };
            path.pop();
            path.push(next);
        }
        let folder = nearest_folder(&path);
        let below = path.strip_prefix(folder).map_err(io::Error::other)?;
        Ok(Target::File(folder.canonicalize()?.join(below)))
    }
}

fn nearest_folder(path: &Path) -> &Path {
    path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(path)
}

/// Output on its way to a target. Dropped before `publish`, it leaves a file as it was.
pub(crate) enum Staged {
    File {
        draft: NamedTempFile,
        path: PathBuf,
    },
    /// For output that may need a rewrite, which a stream does not allow. Having no name, it cannot outlast a kill.
    Held {
        draft: File,
        stream: Box<dyn Write + Send>,
    },
    Direct(Box<dyn Write + Send>),
}

impl Staged {
    pub fn open(target: &Target, may_rewrite: bool) -> io::Result<Staged> {
        let stream: Box<dyn Write + Send> = match target {
            Target::File(path) => return Ok(Staged::File { draft: draft_beside(path)?, path: path.clone() }),
            Target::Stream(path) => Box::new(File::options().append(true).open(path)?),
            Target::StandardOutput => Box::new(io::stdout()),
        };
        Ok(if may_rewrite { Staged::Held { draft: tempfile::tempfile()?, stream } } else { Staged::Direct(stream) })
    }

    pub fn out(&mut self) -> &mut (dyn Write + Send) {
        match self {
            Staged::File { draft, .. } => draft.as_file_mut(),
            Staged::Held { draft, .. } => draft,
            Staged::Direct(stream) => stream,
        }
    }

    /// The draft, for a format that goes back in it.
    pub fn file(&mut self) -> io::Result<&mut File> {
        match self {
            Staged::File { draft, .. } => Ok(draft.as_file_mut()),
            Staged::Held { draft, .. } => Ok(draft),
            Staged::Direct(_) => Err(io::ErrorKind::NotSeekable.into()),
        }
    }

    /// Replaces what has been written with what `copy` makes of it.
    pub fn rewrite(
        &mut self,
        copy: impl FnOnce(&mut BufReader<&File>, &mut (dyn Write + Send)) -> io::Result<()>,
    ) -> io::Result<()> {
        let fill = |mut old: &File, new: &File| {
            old.rewind()?;
            let mut out = BufWriter::with_capacity(256 << 10, new);
            copy(&mut BufReader::with_capacity(256 << 10, old), &mut out)?;
            out.flush()
        };
        match self {
            Staged::File { draft, path } => {
                let fresh = draft_beside(path)?;
                fill(draft.as_file(), fresh.as_file()).map(|()| *draft = fresh)
            }
            Staged::Held { draft, .. } => {
                let fresh = tempfile::tempfile()?;
                fill(draft, &fresh).map(|()| *draft = fresh)
            }
            Staged::Direct(_) => Err(io::ErrorKind::NotSeekable.into()),
        }
    }

    /// Compresses the draft if it is to be. Brings out any trouble that the disk has yet to report,
    /// and lets the draft survive a power cut.
    pub fn settle(&mut self, is_packed: bool) -> io::Result<()> {
        if is_packed {
            self.rewrite(|plain, out| pack(plain, out))?;
        }
        match self {
            Staged::File { draft, .. } => draft.as_file().sync_data(),
            _ => self.out().flush(),
        }
    }

    pub fn publish(self) -> io::Result<()> {
        match self {
            Staged::File { draft, path } => {
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                draft.persist(path).map(drop).map_err(|failure| failure.error)
            }
            Staged::Held { mut draft, mut stream } => {
                draft.rewind()?;
                io::copy(&mut BufReader::with_capacity(256 << 10, draft), &mut stream)?;
                stream.flush()
            }
            Staged::Direct(_) => Ok(()),
        }
    }
}

/// A hidden file on the same file system, with the permissions that the target has or would get.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let permissions = fs::metadata(path).ok().map(|old| old.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let create = |name: &Path| File::options().read(true).write(true).create_new(true).open(name);
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    let (folder, prefix) = (nearest_folder(path), format!(".pipewright-{:x}-", xxh3_64(name)));
    remove_abandoned(folder, &prefix);
    let draft = tempfile::Builder::new().prefix(&prefix).suffix(".tmp").make_in(folder, create)?;
    // Where there are no locks, no draft counts as abandoned either.
    let _ = draft.as_file().try_lock();
    permissions.map_or(Ok(()), |permissions| draft.as_file().set_permissions(permissions))?;
    Ok(draft)
}

/// A run that is killed leaves its draft behind, and no lock on it.
fn remove_abandoned(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_draft = entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes());
        if is_draft && File::open(entry.path()).is_ok_and(|draft| draft.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

pub(crate) fn unwritable(name: &str, error: &io::Error) -> Fault {
    use io::ErrorKind::{BrokenPipe, FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    let (cause, resolution) = match error.kind() {
        BrokenPipe => {
            ("the program that was reading it has closed it".into(), "To get only the first records, use `--head`.")
        }
        StorageFull | QuotaExceeded => ("the disk is full".into(), "Free some space, or write to another disk."),
        FileTooLarge => ("it has reached the largest size that is allowed there".into(), "Write to another disk."),
        PermissionDenied | ReadOnlyFilesystem => (
            error.to_string(),
            "Close any program that has the file open, and see that you may write to it and its folder.",
        ),
        _ => (error.to_string(), "Choose another `path`."),
    };
    let fault = Fault::new(format!("{name} cannot be written: {cause}"));
    fault.error("Unwritable file").resolution(resolution).setting("path").fatal()
}
