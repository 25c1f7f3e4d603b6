//! Our reader and writer of Excel's cells, held against calamine and against what other programs write.

use std::io::Cursor;

use calamine::{Data, Reader};
use pipewright_formats::Format::Xlsx;
use pipewright_formats::{OutputFormat, ReadOptions};
use pipewright_record::{Arena, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;
use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value as Json, json};

use crate::harness::{check, plain, read_in_chunks, saved, zipped};
use crate::properties::{pieces, seeded};

const TEXT: &[&str] = &["a", "é", " ", "\n", "\r", "\t", "<", "&", "\"", "_x0041_", "_x", "\u{7}", "😀"];
/// Markup of both kinds of sheet, parted by `|`.
const DEBRIS: &str = "<row>|</row>|<row r='4294967295'>|<c>|<c r='XFD1' t='s'>|<c t='str'>|</c>|<v>|</v>|<is>|<t>|</t>|<f/>|1|é |_x|&|<|\
    <table name='T'>|</table>|<table-row>|<table-row number-rows-repeated='4294967295'>|</table-row>|<table-cell>|\
    <table-cell table:number-rows-spanned='9'>|</table-cell>|<p>|</p>|<s c='2'/>";

/// The first column of the first sheet under its header, as calamine reads it.
fn by_calamine(file: &[u8]) -> Vec<Data> {
    let mut book = calamine::Xlsx::new(Cursor::new(file)).unwrap();
    book.worksheet_range_at(0).unwrap().unwrap().rows().skip(1).map(|row| row[0].clone()).collect()
}

fn by_us(file: &[u8]) -> Vec<Json> {
    let lines = read_in_chunks(Xlsx, file, &ReadOptions { trim: false, ..plain() });
    lines.iter().map(|line| serde_json::from_str::<Json>(line).expect(line)["cell"].take()).collect()
}

fn column(fill: impl FnOnce(&mut rust_xlsxwriter::Worksheet)) -> Vec<u8> {
    let mut book = Workbook::new();
    fill(book.add_worksheet().write(0, 0, "cell").unwrap());
    book.save_to_buffer().unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 16, ..seeded() })]

    #[test]
    fn text_is_read_and_written_as_the_libraries_do(texts in vec((pieces(TEXT, 4), pieces(TEXT, 4)), 1..30)) {
        let texts: Vec<String> = texts.iter().map(|(start, end)| format!("{start}t{end}")).collect();
        let theirs = column(|sheet| _ = sheet.write_column(1, 0, &texts).unwrap());
        let expected: Vec<Json> = by_calamine(&theirs).iter().map(|text| json!(text.to_string())).collect();
        prop_assert_eq!(by_us(&theirs), expected);

        let arena = Arena::default();
        let records = Vec::from_iter(texts.iter().map(|text| arena.record([("cell", Value::Text(text))])));
        let written = Vec::from_iter(texts.iter().cloned().map(Data::String));
        prop_assert_eq!(by_calamine(&saved(OutputFormat::Xlsx, &records)), written);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_debris_in_a_sheet_makes_its_reader_panic(debris in vec(select(Vec::from_iter(DEBRIS.split('|'))), 0..16)) {
        let debris = debris.concat();
        let content = format!("<table name='S'><table-row><table-cell><p>{debris}</p></table-cell></table-row></table>");
        for file in [unusual(&format!("<row><c>{debris}</c></row>")), zipped(&[("content.xml", content.as_bytes())])] {
            let lines = read_in_chunks(Xlsx, &file, &plain());
            prop_assert!(!lines.iter().any(|line| line.contains("cannot be read: it is damaged")), "{:?}", lines);
        }
    }
}

#[test]
fn the_same_styles_make_a_date_as_in_calamine() {
    let patterns = r#"General|0.00|#,##0 "days"|0.0E+00|[Red]0;[Blue]d|0\h|_(* 0_)|[$€-407]0|[$-409]mmm\-yy|h:mm AM/PM|[h]:mm|[mm]|YYYY|aaa|[$-411]ge.m|@|0%"#;
    let formats = patterns.split('|').map(|pattern| Format::new().set_num_format(pattern));
    let formats: Vec<Format> = formats.chain((0..50).map(|id| Format::new().set_num_format_index(id))).collect();
    let file = column(|sheet| {
        (1..).zip(&formats).for_each(|(row, format)| _ = sheet.write_with_format(row, 0, 100.5, format).unwrap());
    });
    let shown = |data: &Data| match data {
        Data::DateTime(serial) if serial.is_duration() => json!("2412:00:00"),
        Data::DateTime(_) => json!("1900-04-09T12:00:00"),
        _ => json!(100.5),
    };
    assert_eq!(by_us(&file), Vec::from_iter(by_calamine(&file).iter().map(shown)));
}

#[test]
fn many_records_keep_their_rows_and_late_columns() {
    let (arena, memo) = (Arena::default(), "memo ".repeat(1_000));
    let record =
        |id| arena.record([("cell", Value::Int(id)), (if id < 299 { "memo" } else { "late" }, Value::Text(&memo))]);
    let file = saved(OutputFormat::Xlsx, &Vec::from_iter((0..300).map(record)));
    assert_eq!(by_calamine(&file), Vec::from_iter((0..300).map(|id| Data::Float(id.into()))));
    let lines = read_in_chunks(Xlsx, &file, &plain());
    assert_eq!(lines[299], json!({"cell": 299, "memo": null, "late": memo.trim()}).to_string());
}

/// A workbook that spells everything in a rarer way, and whose dates count from 1904.
fn unusual(rows: &str) -> Vec<u8> {
    let link = |id: &str, kind: &str, to: &str| format!("<Relationship Id='{id}' Type='urn:a/{kind}' Target='{to}'/>");
    let links = [link("a", "worksheet", "/Tabs/one.xml"), link("b", "sharedStrings", "../texts.xml")].concat();
    let texts = "\u{feff}<sst><si/><si><r><t>東</t></r><r><t><![CDATA[<京>]]></t></r><rPh><t>トウ</t></rPh></si></sst>";
    let texts: Vec<u8> = texts.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let sheet = format!("<x:worksheet><!-- <x:c> --><x:sheetData>{rows}</x:sheetData></x:worksheet>");
    zipped(&[
        ("_rels/.rels", link("a", "officeDocument", "book/main.xml").as_bytes()),
        ("book/_rels/main.xml.rels", links.as_bytes()),
        ("book/main.xml", b"<workbook><workbookPr date1904='true'/><sheet name='S' rel:id='a'/></workbook>"),
        ("book/styles.xml", b"<s><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId='14'/></cellXfs></s>"),
        ("texts.xml", &texts),
        ("tabs\\ONE.xml", sheet.as_bytes()),
    ])
}

#[test]
fn rarer_spellings_are_read_and_damage_is_named() {
    let header = "<x:row><x:c t='s'><x:v>1</x:v></x:c><x:c t = 'inlineStr'><x:is><x:t>b</x:t></x:is></x:c></x:row>";
    let file = |cells: &str| unusual(&format!("{header}<x:row>{cells}</x:row>"));
    for (cells, expected) in [
        ("<x:c s='1'><x:v>1</x:v></x:c><x:c t='b'><x:v>true</x:v></x:c>", r#"{"東<京>":"1904-01-02","b":true}"#),
        ("<x:c/><x:c t='str'><x:f>A1&amp;\">\"</x:f><x:v>a&lt;_x0042_</x:v></x:c>", r#"{"東<京>":null,"b":"a<B"}"#),
        ("<x:c r='B2' t='d'><x:v>2026-03-31</x:v></x:c>", r#"{"東<京>":null,"b":"2026-03-31"}"#),
        (
            "<x:c r='B2'><x:f>1+1</x:f><x:v/></x:c>",
            "bad: f, sheet `S`, row 2, column `b`: the cell has a formula, but no",
        ),
        ("<x:c t='s'><x:v>2</x:v></x:c>", "stop: f, sheet `S` cannot be read: a text of row 2 is missing"),
        ("<x:c r='2B'/>", "stop: f, sheet `S` cannot be read: `2B` is no cell's name"),
        ("<x:c><x:v>1 < 2</x:v></x:c>", "stop: f, sheet `S` cannot be read: its XML is damaged"),
    ] {
        check(Xlsx, file(cells), &plain(), &[expected]);
    }
    check(Xlsx, file("<x:c><x:v>1<x:t><x:c></x:t>"), &plain(), &[]);
    check(Xlsx, zipped(&[("a.csv", b"a")]), &plain(), &["stop: f cannot be read: it is a zip file, but no workbook"]);
}
