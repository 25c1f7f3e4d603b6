//! The part of a file that has been read and decoded, but not yet handed on.

use std::io::Read;
use std::sync::Arc;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use pipewright_record::Fault;

use super::{Flaw, Position};
use crate::packed::Unpacked;
use crate::piece::unreadable;

/// Enough to hold a byte-order mark or an XML declaration.
const HEAD_BYTES: usize = 256;
/// Stands for bytes that are not in the encoding. Not being UTF-8, it is reported with its place.
const MALFORMED: u8 = 0xff;

pub(crate) struct Input {
    pub file: Arc<str>,
    pub encoding: &'static Encoding,
    source: Unpacked,
    /// None for UTF-8, which goes straight into the buffer.
    decoder: Option<Decoder>,
    buffer: Vec<u8>,
    position: Position,
    at_end: bool,
    /// Bytes read from the source that no piece has accounted for yet.
    unreported: u64,
}

impl Input {
    /// `declared` gives the encoding from the first bytes. A byte-order mark overrules it.
    pub fn open(
        file: &str,
        source: Box<dyn Read + Send>,
        declared: impl FnOnce(&[u8]) -> Result<Option<&'static Encoding>, Flaw>,
    ) -> Result<Input, Fault> {
        let source = Unpacked::new(source).map_err(|error| unreadable(file, error))?;
        let (buffer, position) = (Vec::new(), Position::START);
        let (file, encoding) = (file.into(), UTF_8);
        let mut input = Input { file, encoding, source, decoder: None, buffer, position, at_end: false, unreported: 0 };
        input.fill(HEAD_BYTES)?;
        let (encoding, mark_length) = match Encoding::for_bom(&input.buffer) {
            Some(marked) => marked,
            None => (declared(&input.buffer).map_err(|flaw| input.fault(flaw))?.unwrap_or(UTF_8), 0),
        };
        input.encoding = encoding;
        input.buffer.drain(..mark_length);
        if encoding != UTF_8 {
            input.decoder = Some(encoding.new_decoder_without_bom_handling());
            input.decode_from(0);
        }
        Ok(input)
    }

    /// The next bytes, as many as wanted unless the file ends, and whether it ends with them.
    pub fn peek(&mut self, wanted: usize) -> Result<(&[u8], bool), Fault> {
        self.fill(wanted)?;
        Ok((&self.buffer[..wanted.min(self.buffer.len())], self.at_end && self.buffer.len() <= wanted))
    }

    pub fn buffered(&self) -> usize {
        self.buffer.len()
    }

    pub fn position(&self) -> Position {
        self.position
    }

    pub fn skip(&mut self, length: usize) {
        self.position = self.position.after(&self.buffer[..length]);
        self.buffer.drain(..length);
    }

    /// Hands on the next bytes, with how much of the file they stand for.
    pub fn take(&mut self, length: usize) -> (Vec<u8>, u64) {
        let rest = self.buffer.split_off(length);
        let bytes = std::mem::replace(&mut self.buffer, rest);
        self.position = self.position.after(&bytes);
        let input_bytes = self.unreported * length as u64 / (length + self.buffer.len()).max(1) as u64;
        self.unreported -= input_bytes;
        (bytes, input_bytes)
    }

    /// A flaw in the next bytes as a fault that ends the run.
    pub fn fault(&self, flaw: Flaw) -> Fault {
        let (before, onward) = self.buffer.split_at(flaw.offset);
        let position = self.position.after(before);
        flaw.placed(&self.file, position, onward).fatal()
    }

    fn fill(&mut self, wanted: usize) -> Result<(), Fault> {
        while self.buffer.len() < wanted && !self.at_end {
            let (start, missing) = (self.buffer.len(), wanted - self.buffer.len());
            self.buffer.reserve_exact(missing);
            let consumed = self.source.consumed();
            let read = self.source.append(missing, &mut self.buffer);
            let length = read.map_err(|error| unreadable(&self.file, error))?;
            self.at_end = length < missing;
            self.unreported += self.source.consumed() - consumed;
            self.decode_from(start);
        }
        Ok(())
    }

    fn decode_from(&mut self, start: usize) {
        let Some(decoder) = &mut self.decoder else { return };
        let raw = self.buffer.split_off(start);
        let (mut rest, mut decoded) = (&raw[..], [0; 4096]);
        loop {
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(rest, &mut decoded, self.at_end);
            self.buffer.extend_from_slice(&decoded[..written]);
            rest = &rest[read..];
            match result {
                DecoderResult::InputEmpty => return,
                DecoderResult::OutputFull => {}
                DecoderResult::Malformed(..) => self.buffer.push(MALFORMED),
            }
        }
    }
}
