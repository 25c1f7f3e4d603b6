//! A file gives the same records and errors wherever its chunks are cut, and the same records as other libraries read.
//!
//! The input is a byte each for the format, the options and the size of a chunk, and then the file.
#![no_main]

use std::io::{Cursor, Read};

use libfuzzer_sys::fuzz_target;
use pipewright_formats::{ColumnType, Format, ReadOptions, Reader};
use pipewright_fuzz::xml_text;
use pipewright_record::{Arena, ChunkReader, Fault, Parsed};
use quick_xml::events::Event;
use serde_json::{Value as Json, json};

const FORMATS: [Format; 4] = [Format::Csv, Format::Json, Format::Jsonl, Format::Xml];

/// Each record, or the fault in its place.
type Lines = Vec<Result<Json, String>>;

fuzz_target!(|input: &[u8]| {
    let [format, choice, size, file @ ..] = input else { return };
    let (format, options) = (FORMATS[usize::from(*format) % FORMATS.len()], options(*choice));
    let whole = read(format, file, &options);
    let cut = read(format, file, &ReadOptions { chunk_bytes: usize::from(*size).max(1), ..options });
    assert_eq!(cut, whole);
    // Other encodings, and a byte order mark, are ours to deal with.
    let Some(text) = str::from_utf8(file).ok().filter(|text| !text.contains(['\0', '\u{feff}'])) else { return };
    match format {
        _ if choice % 8 != 0 => {}
        Format::Csv => agrees_with_csv(text),
        Format::Xml => agrees_with_quick_xml(text),
        _ => agrees_with_serde(format, text, &whole),
    }
});

fn options(choice: u8) -> ReadOptions {
    let plain = ReadOptions::default();
    let columns = [("a".into(), ColumnType::Decimal), ("b".into(), ColumnType::Datetime)];
    match choice % 8 {
        0 => plain,
        1 => ReadOptions { columns: columns.into(), ..plain },
        2 => ReadOptions { select: Some("a".into()), header_row: Some(2), ..plain },
        3 => ReadOptions { select: Some("a.b".into()), ancestors: [("up".into(), "a.c".into())].into(), ..plain },
        4 => ReadOptions { skip_first: 1, skip_last: 2, lists: vec!["b".into()], ..plain },
        5 => ReadOptions { select: Some("a[1].b".into()), delimiter: Some(b';'), trim: false, ..plain },
        6 => ReadOptions { header_row: Some(0), ..plain },
        _ => ReadOptions { encoding: pipewright_formats::encoding_named("shift_jis").ok(), ..plain },
    }
}

fn read(format: Format, file: &[u8], options: &ReadOptions) -> Lines {
    let mut lines = Lines::new();
    let describe = |fault: Fault| format!("{fault}. {:?} {}", fault.resolution, fault.fatal);
    let source: Box<dyn Read + Send> = Box::new(Cursor::new(file.to_vec()));
    let ending = Reader::open("file", source, format, options).and_then(|mut reader| {
        while let Some(chunk) = reader.next_chunk()? {
            let (arena, mut records) = (Arena::default(), chunk.records()?);
            for _ in 0..chunk.count() {
                lines.push(match records.next(&arena).expect("as many records as counted") {
                    Parsed::Good(record) => {
                        pipewright_fuzz::assert_writable(record.into_value(&arena));
                        Ok(serde_json::from_str(&record.to_string()).unwrap_or_default())
                    }
                    Parsed::Bad(fault, _) if fault.fatal => return Err(fault),
                    Parsed::Bad(fault, _) => Err(describe(fault)),
                });
            }
            assert!(records.next(&arena).is_none(), "more records than counted");
        }
        Ok(())
    });
    lines.extend(ending.err().map(describe).map(Err));
    lines
}

fn agrees_with_serde(format: Format, text: &str, ours: &Lines) {
    let record = |value: Json| if value.is_object() { value } else { json!({"value": value}) };
    let theirs: Result<Vec<Json>, _> = match format {
        Format::Json => serde_json::from_str(text).map(|all| if let Json::Array(all) = all { all } else { vec![all] }),
        _ => text.split(['\n', '\r']).filter(|line| !line.trim_ascii().is_empty()).map(serde_json::from_str).collect(),
    };
    match theirs {
        Ok(theirs) => assert_eq!(*ours, theirs.into_iter().map(record).map(Ok).collect::<Lines>()),
        // Several values in a row are no error of ours.
        Err(_) if serde_json::Deserializer::from_str(text).into_iter::<Json>().all(|value| value.is_ok()) => {}
        // Between records, a form feed is white space to us.
        Err(_) if text.contains('\x0c') && ours.iter().all(Result::is_ok) => {
            agrees_with_serde(format, &text.replace('\x0c', " "), ours);
        }
        Err(error) => assert!(ours.iter().any(Result::is_err) || text.trim().is_empty(), "{error}, but {ours:?}"),
    }
}

/// The csv crate reads anything, and mends stray quotes in a way of its own. So it reads what it has itself written.
fn agrees_with_csv(text: &str) {
    let mut cells = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut writer = csv::Writer::from_writer(b"a,b,c\n".to_vec());
    let mut theirs = Lines::new();
    for row in cells.records().map(Result::unwrap) {
        let [a, b, c] = [0, 1, 2].map(|place| row.get(place).filter(|cell| !cell.is_empty()));
        if [a, b, c].iter().flatten().any(|cell| !cell.trim().is_empty()) {
            writer.write_record([a, b, c].map(Option::unwrap_or_default)).unwrap();
            theirs.push(Ok(json!({"a": a, "b": b, "c": c})));
        }
    }
    let options = ReadOptions { delimiter: Some(b','), header_row: Some(1), trim: false, ..ReadOptions::default() };
    assert_eq!(read(Format::Csv, &writer.into_inner().unwrap(), &options), theirs);
}

/// What is accepted as the text of one element is the text that quick-xml finds there.
fn agrees_with_quick_xml(content: &str) {
    let file = format!("<r><p>{content}</p></r>");
    let (mut reader, mut theirs, mut elements) = (quick_xml::Reader::from_str(&file), String::new(), 0);
    loop {
        let Ok(event) = reader.read_event() else { return };
        match (xml_text(&event), event) {
            (Some(None), _) => return,
            (Some(Some(text)), _) => theirs += &text,
            (_, Event::Start(_) | Event::Empty(_) | Event::DocType(_)) => elements += 1,
            (_, Event::Eof) => break,
            _ => {}
        }
    }
    if let ([Ok(ours)], 2) = (&read(Format::Xml, file.as_bytes(), &ReadOptions::default())[..], elements) {
        assert_eq!(*ours, json!({"value": (!theirs.is_empty()).then_some(theirs)}));
    }
}
