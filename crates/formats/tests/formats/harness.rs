//! Reads and writes as the engine does, on one thread.

use std::io::{Cursor, Write};
use std::path::Path;

use pipewright_formats::{
    ColumnType, Encoder, Format, OutputFormat, ReadOptions, Reader, Target, WriteOptions, Writer,
};
use pipewright_record::{Arena, ChunkReader, Fault, Parsed, Record, Value, json};

/// A line for each record: its JSON, or `bad: …` if it follows `on_error`. A last `stop: …` ends the run.
pub fn read_in_chunks(format: Format, bytes: &[u8], options: &ReadOptions) -> Vec<String> {
    let describe = |kind: &str, fault: Fault| format!("{kind}: {fault}. {}", fault.resolution.as_deref().unwrap_or(""));
    let mut lines = Vec::new();
    let ending = Reader::open("f", Box::new(Cursor::new(bytes.to_vec())), format, options).and_then(|mut reader| {
        while let Some(chunk) = reader.next_chunk()? {
            let (arena, mut records) = (Arena::default(), chunk.records()?);
            for _ in 0..chunk.count() {
                lines.push(match records.next(&arena).expect("as many records as counted") {
                    Parsed::Good(record) => record.to_string(),
                    Parsed::Bad(fault, _) if fault.fatal => return Err(fault),
                    Parsed::Bad(fault, _) => describe("bad", fault),
                });
            }
            assert!(records.next(&arena).is_none());
        }
        Ok(())
    });
    lines.extend(ending.err().map(|fault| describe("stop", fault)));
    lines
}

/// As [`read_in_chunks`], holding that the size of the chunks changes nothing.
pub fn read(format: Format, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<String> {
    let lines = read_in_chunks(format, bytes.as_ref(), options);
    for chunk_bytes in [1, 7, 65] {
        let options = ReadOptions { chunk_bytes, ..options.clone() };
        assert_eq!(read_in_chunks(format, bytes.as_ref(), &options), lines, "in chunks of {chunk_bytes}");
    }
    lines
}

/// Holds that each line that was read starts as expected.
#[track_caller]
pub fn check(format: Format, bytes: impl AsRef<[u8]>, options: &ReadOptions, starts: &[&str]) {
    let lines = read(format, &bytes, options);
    let holds = lines.len() == starts.len() && lines.iter().zip(starts).all(|(line, start)| line.starts_with(start));
    assert!(holds, "{:?} gave {lines:#?}, not {starts:#?}", String::from_utf8_lossy(bytes.as_ref()));
}

pub fn plain() -> ReadOptions {
    ReadOptions::default()
}

pub fn with_columns(columns: &[(&str, ColumnType)]) -> ReadOptions {
    ReadOptions { columns: columns.iter().map(|(name, kind)| (name.to_string(), *kind)).collect(), ..plain() }
}

pub fn selecting(path: &str) -> ReadOptions {
    ReadOptions { select: Some(path.into()), ..plain() }
}

/// Writes records, given as JSON, through two encoders that take turns with `batch` records each.
pub fn stage(path: &Path, format: OutputFormat, records: &[impl AsRef<str>], batch: usize) -> Writer {
    let arena = Arena::default();
    let parse = |text: &str| match json::parse(arena.text(text), &arena) {
        Ok(Value::Record(record)) => *record,
        _ => panic!("not a record"),
    };
    stage_records(path, &format.into(), &records.iter().map(|text| parse(text.as_ref())).collect::<Vec<_>>(), batch)
}

pub fn stage_records(path: &Path, options: &WriteOptions, records: &[Record], batch: usize) -> Writer {
    let mut writer = Writer::create("f", &Target::at(path).unwrap(), options).unwrap();
    let mut encoders = [Encoder::new(options), Encoder::new(options)];
    for (turn, records) in records.chunks(batch).enumerate() {
        records.iter().for_each(|record| encoders[turn % 2].push(*record).unwrap());
        writer.commit(&mut encoders[turn % 2]).unwrap();
    }
    writer.finish(&[]).unwrap();
    writer
}

/// The file that records make, holding that the size of the batches changes nothing.
pub fn written(format: OutputFormat, records: &[impl AsRef<str>]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    let [one, others @ ..] = [1, 2, 100].map(|batch| {
        stage(&path, format, records, batch).publish().unwrap();
        std::fs::read_to_string(&path).unwrap()
    });
    assert_eq!(others, [one.clone(), one.clone()]);
    one
}

/// The bytes of the file that records make.
pub fn saved(options: impl Into<WriteOptions>, records: &[Record]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    stage_records(&path, &options.into(), records, 2).publish().unwrap();
    std::fs::read(path).unwrap()
}

pub fn zipped(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}
