//! Reads one file of any format as chunks.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek};

use pipewright_record::{Certainty, Chunk, ChunkReader, Fault, Fields};

use crate::piece::{Section, Warnings, guarded, unreadable};
use crate::section::{SectionReader, Survey};
use crate::text::{Foot, Input};
use crate::{Format, ReadOptions, csv, json, parquet, sheet, xml};

pub struct Reader {
    pub(crate) sections: VecDeque<SectionReader>,
    /// Whether a survey can read on without waiting for another program.
    is_at_hand: bool,
    late_warnings: Warnings,
}

impl Reader {
    /// Reads as far as the header. `name` is for `$fileName` and for messages.
    ///
    /// A workbook or Parquet is first copied to a temporary file, as its index is at its end.
    pub fn open(
        name: &str,
        mut source: Box<dyn Read + Send>,
        format: Format,
        options: &ReadOptions,
    ) -> Result<Self, Fault> {
        if format.is_text() {
            return Ok(Reader::of(name, vec![open_text(name, source, None, format, options)?], false, options));
        }
        let copy = tempfile::tempfile().and_then(|mut copy| {
            io::copy(&mut source, &mut copy)?;
            copy.rewind().map(|()| copy)
        });
        Reader::open_file(name, copy.map_err(|error| unreadable(name, error))?, format, options)
    }

    /// As [`Reader::open`], for a regular file.
    pub fn open_file(name: &str, mut file: File, format: Format, options: &ReadOptions) -> Result<Self, Fault> {
        let sections = match format {
            Format::Parquet => vec![guarded(name, || parquet::open(name, file, options))?],
            _ if format.is_workbook() => guarded(name, || sheet::open(name, file, options))?,
            _ => {
                let foot = if format.is_table() { Foot::of(&mut file) } else { Ok(None) };
                let foot = foot.map_err(|error| unreadable(name, error))?;
                vec![open_text(name, Box::new(file), foot, format, options)?]
            }
        };
        Ok(Reader::of(name, sections, true, options))
    }

    fn of(name: &str, sections: Vec<Section>, is_at_hand: bool, options: &ReadOptions) -> Reader {
        let sections = sections.into_iter().map(|section| SectionReader::new(name, section, options)).collect();
        Reader { sections, is_at_hand, late_warnings: Vec::new() }
    }

    /// Cuts the first records now. A fault still comes in its turn.
    pub fn started(mut self) -> Reader {
        self.sections.front_mut().into_iter().for_each(SectionReader::cut_ahead);
        self
    }

    /// Looks at the first records without using them up. A fault is one that is sure to end a run before its first
    /// record; one further on is a warning, so that the records before it can still be previewed.
    pub fn survey(&mut self) -> Result<Survey, Fault> {
        let (mut fields, mut has_records, mut warnings) = (None::<Fields>, false, Vec::new());
        // Sheets are read one at a time, so of those behind a long one only the header is known.
        let mut is_next = true;
        for section in &mut self.sections {
            let own = if is_next { section.survey(self.is_at_hand)? } else { section.survey_header() };
            is_next &= section.has_ended();
            if own.fields.certainty != Certainty::Unknown || own.has_records {
                fields.get_or_insert_with(|| own.fields.clone()).merge(&own.fields);
            }
            has_records |= own.has_records;
            warnings.extend(own.warnings);
        }
        Ok(Survey { fields: fields.unwrap_or_else(Fields::unknown), has_records, warnings })
    }

    /// What only the end of a table has shown, and no survey has told.
    pub fn late_warnings(&mut self) -> Warnings {
        std::mem::take(&mut self.late_warnings)
    }
}

impl ChunkReader for Reader {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        while let Some(section) = self.sections.front_mut() {
            if let Some(chunk) = section.next_chunk()? {
                return Ok(Some(chunk));
            }
            self.late_warnings.extend(section.untold.iter().map(|stray| stray.warning()));
            self.sections.pop_front();
        }
        Ok(None)
    }
}

pub(crate) fn text_input(
    name: &str,
    source: Box<dyn Read + Send>,
    format: Format,
    options: &ReadOptions,
) -> Result<Input, Fault> {
    Input::open(name, source, |head| match options.encoding {
        None if format == Format::Xml => xml::declared_encoding(head),
        given => Ok(given),
    })
}

fn open_text(
    name: &str,
    source: Box<dyn Read + Send>,
    foot: Option<Foot>,
    format: Format,
    options: &ReadOptions,
) -> Result<Section, Fault> {
    let mut input = text_input(name, source, format, options)?;
    let opened = match format {
        Format::Json => json::open_document(options)?,
        Format::Jsonl => json::open_lines(&mut input, options)?,
        Format::Xml => xml::open(options)?,
        _ => csv::open(&mut input, options.delimiter.or((format == Format::Tsv).then_some(b'\t')), options)?,
    };
    Ok(opened.into_section(input, foot, options))
}
