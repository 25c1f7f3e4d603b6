//! What earlier runs of a job did, for a resumed run to look records up in.

use std::io::{self, Read, Seek, SeekFrom, Write};

use pipewright_record::Fault;
use tempfile::SpooledTempFile;

use super::{Entry, Fate};
use crate::database::{Database, params};

const RESPONSES_KEPT_IN_MEMORY: usize = 1 << 20;

pub struct Past {
    /// By identity, content and ticket. Of equal records, those that are taken come first.
    lines: Vec<Line>,
    responses: SpooledTempFile,
    taken: usize,
}

struct Line {
    entry: Entry,
    response_start: u64,
    response_length: u32,
    is_taken: bool,
}

impl Default for Past {
    fn default() -> Self {
        Past { lines: Vec::new(), responses: SpooledTempFile::new(RESPONSES_KEPT_IN_MEMORY), taken: 0 }
    }
}

impl Past {
    pub(super) fn load(job: i64, db: &mut Database) -> Result<Past, Fault> {
        let (mut past, mut response_start, mut response_length) = (Past::default(), 0, 0);
        db.each("SELECT entries FROM ledger WHERE job = $1 ORDER BY id", params![job], |(block,): (Vec<u8>,)| {
            let mut rest = &block[..];
            while !rest.is_empty() {
                let (entry, response) =
                    Entry::read(&mut rest).ok_or_else(|| io::Error::other("the ledger is damaged"))?;
                if let Some(response) = response {
                    past.responses.write_all(response)?;
                    (response_start, response_length) =
                        (response_start + u64::from(response_length), response.len() as u32);
                }
                past.lines.push(Line { entry, response_start, response_length, is_taken: false });
            }
            Ok(true)
        })?;
        // A ticket's lines share its identity and content, so the sort puts them together, the latest first.
        past.lines.reverse();
        past.lines.sort_by_key(|line| (line.entry.identity, line.entry.content, line.entry.ticket));
        past.lines.dedup_by_key(|line| line.entry.ticket);
        Ok(past)
    }

    /// How many records may have been applied by a request that must not be repeated.
    pub(super) fn posted(&self) -> usize {
        let is_applied = |entry: &Entry| !matches!(entry.fate, Fate::Failed | Fate::Tolerated);
        self.lines.iter().filter(|line| line.entry.is_post && is_applied(&line.entry)).count()
    }

    /// The entry of a record, with the response that was kept for it. Each is given once, so that of two equal records
    /// the second gets the second entry.
    pub fn take(&mut self, identity: u64, content: u64) -> Result<Option<(Entry, String)>, Fault> {
        let order = |line: &Line| (line.entry.identity, line.entry.content, !line.is_taken);
        let place = self.lines.partition_point(|line| order(line) < (identity, content, true));
        let Some(line) = self.lines.get_mut(place).filter(|line| order(line) == (identity, content, true)) else {
            return Ok(None);
        };
        line.is_taken = true;
        self.taken += 1;
        line.read(&mut self.responses).map(Some)
    }

    /// Whether every record of the earlier runs has been met again.
    pub fn is_used_up(&self) -> bool {
        self.taken == self.lines.len()
    }

    /// Whether a record of this identity, with any content, has one of these fates and is not yet accounted for.
    pub fn has(&self, identity: u64, fates: &[Fate]) -> bool {
        untaken(&self.lines, identity).any(|line| fates.contains(&line.entry.fate))
    }

    /// The entries of this identity, with any content, that are not yet accounted for.
    pub fn others(&mut self, identity: u64) -> Result<Vec<(Entry, String)>, Fault> {
        untaken(&self.lines, identity).map(|line| line.read(&mut self.responses)).collect()
    }
}

fn untaken(lines: &[Line], identity: u64) -> impl Iterator<Item = &Line> {
    let from = lines.partition_point(|line| line.entry.identity < identity);
    lines[from..].iter().take_while(move |line| line.entry.identity == identity).filter(|line| !line.is_taken)
}

impl Line {
    fn read(&self, responses: &mut SpooledTempFile) -> Result<(Entry, String), Fault> {
        let mut response = vec![0; self.response_length as usize];
        if !response.is_empty() {
            let read =
                responses.seek(SeekFrom::Start(self.response_start)).and_then(|_| responses.read_exact(&mut response));
            read.map_err(|error| Fault::new(format!("the ledger cannot be read: {error}")).fatal())?;
        }
        Ok((self.entry, String::from_utf8_lossy(&response).into()))
    }
}
