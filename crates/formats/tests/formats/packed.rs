//! Compressed files, whole, damaged and swelling.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use pipewright_formats::Format::{Csv, Jsonl, Parquet, Xlsx};
use pipewright_formats::{OutputFormat, Reader, WriteOptions};
use pipewright_record::{Arena, ChunkReader, Parsed, Value};

use crate::harness::{check, plain, read_in_chunks, saved};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::best());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn gzip_is_read_to_its_last_member_or_not_at_all() {
    let file = [gzip(b"a;b\n1;2\n"), gzip(b"3;4\n")].concat();
    check(Csv, &file, &plain(), &[r#"{"a":"1","b":"2"}"#, r#"{"a":"3","b":"4"}"#]);
    check(Csv, &file[..file.len() - 3], &plain(), &["stop: f cannot be read: the compressed file is cut off"]);
}

#[test]
fn gzip_that_swells_past_the_limit_is_refused() {
    let line = [&[b' '; 1 << 20][..], b"\n"].concat();
    let lines = read_in_chunks(Jsonl, &gzip(&line).repeat(140), &plain());
    assert!(lines[0].starts_with("stop: f cannot be read: it unpacks to over 128 MiB"), "{lines:?}");
}

#[test]
fn gzip_of_several_blocks_is_one_member() {
    let (arena, memo) = (Arena::default(), "memo ".repeat(20_000));
    let records =
        Vec::from_iter((0..50).map(|id| arena.record([("id", Value::Int(id)), ("memo", Value::Text(&memo))])));
    for records in [&records[..], &[]] {
        let packed = saved(WriteOptions { is_packed: true, ..OutputFormat::Jsonl.into() }, records);
        let mut unpacked = Vec::new();
        GzDecoder::new(&packed[..]).read_to_end(&mut unpacked).unwrap();
        assert!(unpacked == saved(OutputFormat::Jsonl, records));
    }
}

#[test]
fn parquet_of_several_row_groups_comes_back_in_order_and_in_small_chunks() {
    let (arena, memo) = (Arena::default(), "memo ".repeat(4_000));
    let record =
        |id| arena.record([("memo", Value::Text(&memo)), (if id < 1999 { "id" } else { "late" }, Value::Int(id))]);
    let file = saved(OutputFormat::Parquet, &Vec::from_iter((0..2000).map(record)));
    let mut reader = Reader::open("f", Box::new(std::io::Cursor::new(file)), Parquet, &plain()).unwrap();
    let mut ids = Vec::new();
    while let Some(chunk) = reader.next_chunk().unwrap() {
        assert!(chunk.count() <= 32, "the file is small, but its records are not");
        let mut records = chunk.records().unwrap();
        while let Some(Parsed::Good(record)) = records.next(&arena) {
            assert_eq!(record.values[0], Value::Text(&memo));
            ids.push(format!("{} {}", record.values[1], record.values[2]));
        }
    }
    assert_eq!(ids, Vec::from_iter((0..1999).map(|id| format!("{id} null")).chain(["null 1999".into()])));
}

#[test]
fn a_cut_off_workbook_or_parquet_file_is_refused() {
    let arena = Arena::default();
    for (format, output) in [(Xlsx, OutputFormat::Xlsx), (Parquet, OutputFormat::Parquet)] {
        let file = saved(output, &[arena.record([("a", Value::Int(1))])]);
        for length in [0, 3, file.len() / 2, file.len() - 9] {
            check(format, &file[..length], &plain(), &["stop: f cannot be read"]);
        }
    }
}
