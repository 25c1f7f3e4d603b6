//! Fetches one page after another, and reads each as a file.

use std::collections::HashSet;
use std::io::Seek;
use std::sync::Arc;

use pipewright_connect::http::{Answer, CONTENT_TYPE, Delivery, Outgoing, Purpose, Session, Url};
use pipewright_engine::{Cancel, RunContext};
use pipewright_formats::{Format, Reader};
use pipewright_record::{Arena, Chunk, ChunkReader, Fault, Origin, Record, Row};
use pipewright_state::Journal;
use xxhash_rust::xxh3::xxh3_64;

use super::Download;
use super::masked::MaskedChunk;
use super::paging::Paging;

/// After decompression. A page waits on disk until it is whole, so that one that breaks off can be fetched again.
const MOST_PAGE_BYTES: u64 = 4 << 30;
/// So much of a page is compared with earlier ones.
const MOST_INSPECTED_BYTES: usize = 4 << 20;

pub(super) struct Pages {
    download: Download,
    line: Option<(Arc<Session>, Purpose)>,
    journal: Arc<Journal>,
    cancel: Cancel,
    request: Outgoing,
    first: Url,
    next: Option<Url>,
    /// The page being read, and how many records it has given.
    current: Option<(Reader, u64)>,
    pages: u64,
    records: u64,
    /// Hashes of the pages' URLs or, where the URLs are ours and so never repeat, of their content.
    seen: HashSet<u64>,
}

impl Pages {
    pub fn start(mut download: Download, run: &RunContext) -> Result<Self, Fault> {
        let (question, journal) = (&mut download.question, run.service::<Journal>()?);
        let line = question.start(run, MOST_PAGE_BYTES)?;
        let (arena, origin) = (Arena::default(), Origin::default());
        let request = question.fill(&Row { record: Record::empty(), id: 0, origin: &origin }, &[], &arena)?;
        let base = line.as_ref().map_or(question.connection.base(), |(session, _)| session.client.base());
        let first = request.url(base).map_err(|error| Fault::new(format!("this is no URL: {error}")).setting("url"))?;
        if line.is_none() {
            journal.notice(format!("`{}` read nothing, as its POST is not marked `read_only`.", run.place().step_id()));
        }
        let next = download.paging.counted(&first, 0, 0).or(Some(first.clone()));
        let (cancel, seen) = (run.cancel().clone(), HashSet::new());
        Ok(Pages { download, line, journal, cancel, request, first, next, current: None, pages: 0, records: 0, seen })
    }

    fn fetch(&mut self, url: Url) -> Result<Option<Reader>, Fault> {
        let Download { question, paging, max_pages, .. } = &self.download;
        let Some((session, purpose)) = &self.line else { return Ok(None) };
        if self.pages == *max_pages {
            let fault = Fault::new(format!("there are more than {max_pages} pages")).setting("max_pages");
            return Err(fault.resolution("Ask for larger pages, or raise `max_pages`."));
        }
        self.pages += 1;
        self.request.link = Some(url.clone());
        let asking = question.send(session, &self.request, *purpose, 0);
        let delivery = session.wait_for(asking, || self.cancel.is_cancelled()).unwrap_or(Delivery::NotSent);
        let (shown, secrets) = (question.connection.show(&self.request), &question.connection.secrets);
        let mut answer = match delivery {
            Delivery::Answered(answer) if answer.status.is_success() && !answer.is_cut => answer,
            mut failed => return Err(failed.fault(&shown, secrets)),
        };
        let mask = secrets.mask();
        let of_page = |fault: Fault| Fault::new(format!("{}: {}", shown.url, mask.fault(fault))).setting("paging");
        let start = answer.bytes(MOST_INSPECTED_BYTES).map_err(|error| of_page(Fault::new(error.to_string())))?;
        // An empty page may still link to the next.
        if start.is_empty() && !matches!(paging, Paging::LinkHeader {}) {
            return Ok(None);
        }
        let mark = xxh3_64(if paging.is_counted() { &start } else { url.as_str().as_bytes() });
        self.next = paging.named_in(&mut answer, &self.first).map_err(of_page)?;
        let is_repeat = !self.seen.insert(mark);
        let advice = "Check the names in `paging` against the API's documentation.";
        if is_repeat || self.next.as_ref().is_some_and(|next| self.seen.contains(&xxh3_64(next.as_str().as_bytes()))) {
            let fault = of_page(Fault::new("the paging goes round: this leads to a page that was read before"));
            return Err(fault.resolution(advice));
        }
        if self.pages == 1
            && let Some(field) = paging.absent_field(&mut answer).map_err(|fault| of_page(fault).resolution(advice))?
        {
            self.journal.notice(format!("{} has no `{field}`, so it was taken for the only page.", shown.url));
        }
        if start.is_empty() {
            return Ok(None);
        }
        let format = self.download.format.unwrap_or_else(|| format_of(&answer));
        let mut options = self.download.options.clone();
        options.encoding = options.encoding.or(answer.encoding(&start)?);
        answer.body.rewind().map_err(|error| of_page(Fault::new(error.to_string())))?;
        Reader::open(&shown.url, Box::new(answer.body), format, &options).map(Some).map_err(|fault| mask.fault(fault))
    }
}

impl ChunkReader for Pages {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        loop {
            if let Some((reader, records)) = &mut self.current {
                let mask = self.download.question.connection.secrets.mask();
                if let Some(chunk) = reader.next_chunk().map_err(|fault| mask.fault(fault))? {
                    *records += chunk.count();
                    return Ok(Some(MaskedChunk::over(chunk, mask)));
                }
                self.records += *records;
                let paging = Some(&self.download.paging).filter(|_| *records > 0);
                self.next =
                    paging.and_then(|it| it.counted(&self.first, self.pages, self.records)).or(self.next.take());
            }
            self.current = None;
            let Some(url) = self.next.take() else { return Ok(None) };
            self.current = self.fetch(url)?.map(|reader| (reader, 0));
        }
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
