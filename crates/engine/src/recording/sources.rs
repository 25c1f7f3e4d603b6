//! Opens a source through a recording.

use std::ops::Range;
use std::sync::Arc;
use std::time::SystemTime;

use pipewright_record::{Chunk, ChunkReader, Fault};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::excerpt::{BlockChunk, Gap, Packed};
use super::{Excerpt, Policy, Recording, Stash};
use crate::check::Node;
use crate::{Reading, RunContext, Source, spill_trouble};

/// A preview that reads on without a set end is a search, whose records are not kept.
const LONGEST_KEPT_WINDOW: u64 = 100_000;
const MOST_RECORDED_BYTES: usize = 256 << 20;

/// An excerpt, and the fault that ended it early.
type Taken = (Arc<Excerpt>, Option<Fault>);

/// `window` has the ids of the records that the run takes.
pub(crate) fn open_source(
    recording: Option<&Recording>,
    source: Box<dyn Source>,
    node: &Node,
    window: &Range<u64>,
    run: &RunContext,
) -> Result<Reading, Fault> {
    let Some(recording) = recording else { return source.open(run) };
    // A record that is followed from beyond a pinned sample comes from the source itself.
    if let Some(excerpt) = recording.stand_in(&node.id).filter(|it| window.start <= it.count().max(1)) {
        return Ok(served(&(excerpt.clone(), None), None));
    }
    match (recording.policy, node.mark) {
        (Policy::Reuse, mark) if window.end - window.start <= LONGEST_KEPT_WINDOW => {
            recording.reuse(source, node, mark, window, run)
        }
        (Policy::Record, _) => recording.record(source, node, window, run),
        (Policy::Replay, Some(_)) => {
            let reason = format!("the test has no input for the step `{}`", node.id);
            recording.note_gap(reason.clone());
            Err(Fault::new(reason))
        }
        // Files are the same for both runs without a copy.
        (Policy::Share, Some(mark)) if node.files.is_empty() => shared(&recording.stash, source, mark, window, run),
        _ => source.open(run),
    }
}

impl Recording {
    /// Without a mark, the source is in the pipeline itself or is a stream, and is read each time.
    fn reuse(
        &self,
        source: Box<dyn Source>,
        node: &Node,
        mark: Option<u128>,
        window: &Range<u64>,
        run: &RunContext,
    ) -> Result<Reading, Fault> {
        let key = mark.map(|mark| [window.start, window.end, run.most_input].into_iter().fold(mark, keyed));
        let (result, came) = match key.and_then(|key| self.stash.get::<Result<Taken, Fault>>(key)) {
            Some((result, came)) => (Result::clone(&result), came),
            None => {
                let result = match source.open(run).map(|reading| take(reading, window, self.stash.largest(), run)) {
                    Ok((taken, Some(rest))) => return Ok(served(&taken, Some(rest))),
                    result => result.map(|(taken, _)| taken),
                };
                if let Some(key) = key.filter(|_| !run.cancel().is_cancelled()) {
                    let bytes = result.as_ref().map_or(0, |(excerpt, _)| bytes_of(excerpt));
                    self.stash.put(key, Arc::new(result.clone()), bytes, !matches!(result, Ok((_, None))));
                }
                (result, SystemTime::now())
            }
        };
        if mark.is_some() && node.files.is_empty() {
            self.note_answer(came);
        }
        let taken = result?;
        if taken.1.is_none() {
            self.usage.lock().excerpts.insert(node.id.clone(), taken.0.clone());
        }
        Ok(served(&taken, None))
    }

    fn record(
        &self,
        source: Box<dyn Source>,
        node: &Node,
        window: &Range<u64>,
        run: &RunContext,
    ) -> Result<Reading, Fault> {
        let window = window.start..window.end.min(window.start + Self::MOST_RECORDED);
        let run = &RunContext { last_record: Some(window.end - 1), ..*run };
        match take(source.open(run)?, &window, MOST_RECORDED_BYTES, run) {
            ((_, Some(fault)), _) => Err(fault),
            (_, Some(_)) => Err(Fault::new(format!("the sample takes more than {} MiB", MOST_RECORDED_BYTES >> 20))
                .resolution("Take fewer records.")),
            (taken, None) => {
                self.usage.lock().excerpts.insert(node.id.clone(), taken.0.clone());
                Ok(served(&taken, None))
            }
        }
    }
}

fn keyed(mark: u128, number: u64) -> u128 {
    xxh3_128_with_seed(&mark.to_le_bytes(), number)
}

fn bytes_of(excerpt: &Excerpt) -> usize {
    excerpt.blocks.iter().map(|block| block.bytes).sum()
}

/// Hands on the records of a window, chunk by chunk, until `keep` says no. Tells whether it did.
fn read_window(
    chunks: &mut dyn ChunkReader,
    window: &Range<u64>,
    run: &RunContext,
    mut keep: impl FnMut(Packed) -> Result<bool, Fault>,
) -> Result<bool, Fault> {
    let (mut next_id, mut input) = (1, 0);
    while next_id < window.end && input < run.most_input {
        if run.cancel().is_cancelled() {
            return Err(Fault::new("the run was cancelled"));
        }
        let Some(chunk) = chunks.next_chunk()? else { break };
        let places = window.start.saturating_sub(next_id)..chunk.count().min(window.end - next_id);
        next_id += chunk.count();
        input += chunk.input_bytes();
        if !places.is_empty() && !keep(Packed::of(&*chunk, places)?)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// With the rest of the source, if the window has more than `most_bytes`.
fn take(
    mut reading: Reading,
    window: &Range<u64>,
    most_bytes: usize,
    run: &RunContext,
) -> (Taken, Option<Box<dyn ChunkReader>>) {
    let (mut blocks, mut bytes) = (Vec::new(), 0);
    let ending = read_window(&mut *reading.chunks, window, run, |packed| {
        let block = packed.unpack()?;
        bytes += block.bytes;
        blocks.push(block);
        Ok(bytes <= most_bytes)
    });
    let excerpt = Arc::new(Excerpt { skipped: window.start - 1, blocks, total_bytes: reading.total_bytes });
    let rest = matches!(ending, Ok(true)).then_some(reading.chunks);
    ((excerpt, ending.err()), rest)
}

fn served((excerpt, fault): &Taken, mut rest: Option<Box<dyn ChunkReader>>) -> Reading {
    let gap = (excerpt.skipped > 0).then(|| Box::new(Gap(excerpt.skipped)) as Box<dyn Chunk>);
    let blocks = excerpt.blocks.clone().into_iter().map(|block| Box::new(BlockChunk(block)) as Box<dyn Chunk>);
    let rest = std::iter::from_fn(move || rest.as_mut()?.next_chunk().transpose());
    let chunks = gap.into_iter().chain(blocks).map(Ok).chain(fault.clone().map(Err)).chain(rest);
    Reading { chunks: Box::new(Chunks(chunks)), total_bytes: excerpt.total_bytes }
}

/// The first run to ask copies the whole window to disk, so that the second has it however the first one ends.
fn shared(
    stash: &Arc<Stash>,
    source: Box<dyn Source>,
    mark: u128,
    window: &Range<u64>,
    run: &RunContext,
) -> Result<Reading, Fault> {
    let key = keyed(mark, window.end);
    let (count, fault) = match stash.get::<(u64, Option<Fault>)>(key) {
        Some((copied, _)) => (copied.0, copied.1.clone()),
        None => {
            let mut count = 0;
            let ending = read_window(&mut *source.open(run)?.chunks, &(1..window.end), run, |packed| {
                count += 1;
                stash.shelf.lock().put(keyed(key, count), packed.into_bytes()).map(|()| true).map_err(spill_trouble)
            });
            stash.put(key, Arc::new((count, ending.clone().err())), 0, false);
            (count, ending.err())
        }
    };
    let stash = stash.clone();
    let chunk = move |number| {
        let bytes = stash.shelf.lock().get(keyed(key, number)).map_err(spill_trouble)?;
        Ok(Box::new(BlockChunk(Packed::from_bytes(&bytes.unwrap_or_default())?.unpack()?)) as Box<dyn Chunk>)
    };
    Ok(Reading { chunks: Box::new(Chunks((1..=count).map(chunk).chain(fault.map(Err)))), total_bytes: None })
}

struct Chunks<I>(I);

impl<I: Iterator<Item = Result<Box<dyn Chunk>, Fault>> + Send> ChunkReader for Chunks<I> {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        self.0.next().transpose()
    }
}
