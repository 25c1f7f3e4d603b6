//! One answer, read as a file. In a preview, only its start may be at hand.

use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pipewright_connect::http::{Answer, CONTENT_TYPE};
use pipewright_formats::{Format, Reader};
use pipewright_record::{Chunk, ChunkReader, Fault};

use super::Download;

/// So much of a page shows its encoding, and is compared with earlier pages.
const MOST_INSPECTED_BYTES: usize = 4 << 20;

pub(super) fn start_of(answer: &mut Answer) -> Result<Vec<u8>, Fault> {
    answer.bytes(MOST_INSPECTED_BYTES).map_err(Answer::lost)
}

pub(super) struct Page {
    reader: Result<Reader, Fault>,
    ran_out: Arc<AtomicBool>,
    pub chunks: u64,
    pub records: u64,
}

impl Page {
    /// A fault in its content comes in place of the first chunk.
    pub fn open(name: &str, mut answer: Answer, start: &[u8], download: &Download) -> Result<Page, Fault> {
        let format = download.format.unwrap_or_else(|| format_of(&answer));
        let mut options = download.options.clone();
        options.encoding = options.encoding.or(answer.encoding(start)?);
        answer.body.rewind().map_err(Answer::lost)?;
        let ran_out = Arc::new(AtomicBool::new(false));
        let body = answer.body.chain(Tripwire(answer.is_cut.then(|| ran_out.clone())));
        Ok(Page { reader: Reader::open(name, Box::new(body), format, &options), ran_out, chunks: 0, records: 0 })
    }

    /// Whether the reader has met the end of a mere start. What it gave last is then of no use.
    pub fn has_run_out(&self) -> bool {
        self.ran_out.load(Ordering::Relaxed)
    }
}

impl ChunkReader for Page {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        let chunk = self.reader.as_mut().map_err(|fault| fault.clone())?.next_chunk()?;
        if let Some(chunk) = chunk.as_ref().filter(|_| !self.has_run_out()) {
            (self.chunks, self.records) = (self.chunks + 1, self.records + chunk.count());
        }
        Ok(chunk)
    }
}

/// Has no bytes, and raises its flag when it is asked for some.
struct Tripwire(Option<Arc<AtomicBool>>);

impl Read for Tripwire {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
        Ok(0)
    }
}

/// By the content type where that names a format, else by the URL. Most APIs speak JSON.
fn format_of(answer: &Answer) -> Format {
    let content_type = answer.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let extension = match essence.rsplit(['/', '+']).next().unwrap_or_default() {
        "x-ndjson" | "jsonlines" | "x-jsonlines" => "jsonl",
        "tab-separated-values" => "tsv",
        "vnd.openxmlformats-officedocument.spreadsheetml.sheet" => "xlsx",
        "vnd.oasis.opendocument.spreadsheet" => "ods",
        subtype => subtype.rsplit('.').next().unwrap_or_default(),
    };
    let of = |name: &str| Format::of(std::path::Path::new(name));
    of(&format!("page.{extension}")).or_else(|| of(answer.url.path())).unwrap_or(Format::Json)
}
