//! Fetches one page after another.

use std::collections::HashSet;
use std::sync::Arc;

use pipewright_connect::http::{Answer, Delivery, Outgoing, Purpose, Session, Url};
use pipewright_engine::{Cancel, Mode, RunContext};
use pipewright_record::{Arena, Chunk, ChunkReader, Fault, Origin, Record, Row};
use pipewright_state::Journal;
use xxhash_rust::xxh3::xxh3_64;

use super::Download;
use super::masked::MaskedChunk;
use super::page::{Page, start_of};
use super::paging::Paging;

/// After decompression. A page waits on disk until it is whole, so that one that breaks off can be fetched again.
const MOST_PAGE_BYTES: u64 = 4 << 30;
/// A preview downloads so much of a page, and all of it only if that proves too little.
const GLANCED_BYTES: u64 = 4 << 20;

pub(super) struct Pages {
    download: Download,
    line: Option<(Arc<Session>, Purpose)>,
    journal: Arc<Journal>,
    cancel: Cancel,
    request: Outgoing,
    first: Url,
    next: Option<Url>,
    is_preview: bool,
    current: Option<Page>,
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
        let (cancel, is_preview) = (run.cancel().clone(), run.mode() == Mode::Preview);
        let (current, pages, records, seen) = Default::default();
        Ok(Pages { download, line, journal, cancel, request, first, next, is_preview, current, pages, records, seen })
    }

    fn fetch(&mut self, url: Url) -> Result<Option<Page>, Fault> {
        let Download { paging, max_pages, .. } = &self.download;
        if self.pages == *max_pages {
            let fault = Fault::new(format!("there are more than {max_pages} pages")).setting("max_pages");
            return Err(fault.resolution("Ask for larger pages, or raise `max_pages`."));
        }
        self.pages += 1;
        self.request.link = Some(url.clone());
        let Some(mut answer) = self.ask(self.is_preview && !paging.is_in_body())? else { return Ok(None) };
        let (name, mask) = (self.shown_url(), self.download.question.connection.secrets.mask());
        let of_page = |fault: Fault| Fault::new(format!("{name}: {}", mask.fault(fault))).setting("paging");
        let start = start_of(&mut answer).map_err(of_page)?;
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
            self.journal.notice(format!("{name} has no `{field}`, so it was taken for the only page."));
        }
        if start.is_empty() {
            return Ok(None);
        }
        Page::open(&name, answer, &start, &self.download).map(Some)
    }

    /// The page that is being read, this time whole, and past the chunks that its start has given.
    fn fetch_rest(&self, given: u64) -> Result<Option<Page>, Fault> {
        let Some(mut answer) = self.ask(false)? else { return Ok(None) };
        let start = start_of(&mut answer)?;
        let mut page = Page::open(&self.shown_url(), answer, &start, &self.download)?;
        while page.chunks < given && page.next_chunk()?.is_some() {}
        Ok(Some(page))
    }

    /// `None` where this run may not ask.
    fn ask(&self, is_start_enough: bool) -> Result<Option<Answer>, Fault> {
        let Some((session, purpose)) = &self.line else { return Ok(None) };
        let (question, connection) = (&self.download.question, &self.download.question.connection);
        let purpose = if is_start_enough { Purpose::Glance { bytes: GLANCED_BYTES } } else { *purpose };
        let asking = question.send(session, &self.request, purpose, 0);
        match session.wait_for(asking, || self.cancel.is_cancelled()).unwrap_or(Delivery::NotSent) {
            Delivery::Answered(answer) if answer.status.is_success() && (is_start_enough || !answer.is_cut) => {
                Ok(Some(*answer))
            }
            mut failed => Err(failed.fault(&connection.show(&self.request), &connection.secrets)),
        }
    }

    fn shown_url(&self) -> String {
        self.download.question.connection.show(&self.request).url
    }
}

impl ChunkReader for Pages {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        loop {
            if let Some(page) = &mut self.current {
                let (chunk, mask) = (page.next_chunk(), self.download.question.connection.secrets.mask());
                let (given, records) = (page.chunks, page.records);
                if page.has_run_out() {
                    self.current = self.fetch_rest(given).map_err(|fault| mask.fault(fault))?;
                    continue;
                }
                if let Some(chunk) = chunk.map_err(|fault| mask.fault(fault))? {
                    return Ok(Some(MaskedChunk::over(chunk, mask)));
                }
                self.records += records;
                let paging = Some(&self.download.paging).filter(|_| records > 0);
                self.next =
                    paging.and_then(|it| it.counted(&self.first, self.pages, self.records)).or(self.next.take());
            }
            self.current = None;
            let Some(url) = self.next.take() else { return Ok(None) };
            self.current = self.fetch(url)?;
        }
    }
}
