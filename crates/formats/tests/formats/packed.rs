//! Compressed files, whole, damaged and swelling.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use pipewright_formats::Format::{Csv, Jsonl, Parquet, Xlsx};
use pipewright_formats::OutputFormat;
use pipewright_record::{Arena, Value};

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
fn a_cut_off_workbook_or_parquet_file_is_refused() {
    let arena = Arena::default();
    for (format, output) in [(Xlsx, OutputFormat::Xlsx), (Parquet, OutputFormat::Parquet)] {
        let file = saved(output, &[arena.record([("a", Value::Int(1))])]);
        for length in [0, 3, file.len() / 2, file.len() - 9] {
            check(format, &file[..length], &plain(), &["stop: f cannot be read"]);
        }
    }
}
