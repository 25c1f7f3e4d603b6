//! Seeded random records come back the same from every format that can hold them, in chunks of any size.

use pipewright_formats::ColumnType::{Boolean, Date, Datetime, Decimal, Integer, Text};
use pipewright_formats::{Format, OutputFormat, ReadOptions, WriteOptions};
use pipewright_record::{Arena, Cell, Record};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::Config;

use crate::harness::{plain, read, saved, with_columns};
use crate::properties::{pieces, seeded};

type Fields = Vec<(String, Cell)>;

fn or_null(cells: impl Strategy<Value = Cell>) -> impl Strategy<Value = Cell> {
    weighted(0.8, cells).prop_map(|cell| cell.unwrap_or(Cell::Null))
}

fn text() -> impl Strategy<Value = Cell> {
    let parts = pieces(&["a", "é", "0", ",", ";", "\"", " ", "\n", "\r", "\t", "<", "&", "=", "_x0041_", "😀"], 6);
    parts.prop_map(|text| Cell::Text(format!("t{text}t")))
}

fn number(spelt: impl Strategy<Value = impl ToString>) -> impl Strategy<Value = Cell> {
    spelt.prop_map(|digits| Cell::Number { number: digits.to_string() })
}

/// With two places, the last of which is not 0, since a workbook's number has no scale.
fn decimal(most: i128) -> impl Strategy<Value = Cell> {
    number((-most..most, 0..10, 1..10).prop_map(|(whole, tenths, last)| format!("{whole}.{tenths}{last}")))
}

fn day() -> impl Strategy<Value = String> {
    (1700..2250, 1..=12, 1..=28).prop_map(|(year, month, day)| format!("{year}-{month:02}-{day:02}"))
}

fn moment(zone: &'static str) -> impl Strategy<Value = Cell> {
    let fraction = prop::sample::select(&["", ".25", ".999", ".000001", ".123456789"][..]);
    (day(), 0..24, 0..60, 0..60, fraction).prop_map(move |(day, hour, minute, second, fraction)| Cell::DateTime {
        datetime: format!("{day}T{hour:02}:{minute:02}:{second:02}{fraction}{zone}"),
    })
}

fn named<const N: usize>(names: [&str; N], cells: [Cell; N]) -> Fields {
    names.map(String::from).into_iter().zip(cells).collect()
}

fn flat(most_decimal: i128, zone: &'static str) -> impl Strategy<Value = Fields> {
    let (truth, date) = (any::<bool>().prop_map(Cell::Bool), day().prop_map(|date| Cell::Date { date }));
    let times = (or_null(moment("")), or_null(moment(zone)));
    (number(any::<i64>()), or_null(text()), or_null(decimal(most_decimal)), or_null(truth), or_null(date), times)
        .prop_map(|(id, text, price, truth, date, (local, zoned))| {
            named(
                ["id", "text", "price", "truth", "date", "local", "zoned"],
                [id, text, price, truth, date, local, zoned],
            )
        })
}

fn list(members: impl Strategy<Value = Cell>) -> impl Strategy<Value = Cell> {
    or_null(vec(members, 0..3).prop_map(|list| Cell::List { list }))
}

fn nested() -> impl Strategy<Value = Fields> {
    let record = || or_null(flat(10_i128.pow(30), "Z").prop_map(|record| Cell::Record { record }));
    let holder = (list(or_null(text())), record());
    let holder =
        or_null(holder.prop_map(|(tags, inner)| Cell::Record { record: named(["tags", "inner"], [tags, inner]) }));
    (list(list(or_null(number(any::<i64>())))), list(holder), record())
        .prop_map(|(grid, holders, one)| named(["grid", "holders", "one"], [grid, holders, one]))
}

fn assert_comes_back(rows: &[Fields], writing: WriteOptions, reading: &ReadOptions) {
    let (arena, format) = (Arena::default(), writing.format);
    let records: Vec<Record> = rows.iter().map(|fields| Cell::record(fields, &arena)).collect();
    let lines: Vec<String> = records.iter().map(Record::to_string).collect();
    assert_eq!(read(format.read_as(), saved(writing, &records), reading), lines, "{format:?}");
}

proptest! {
    #![proptest_config(Config { cases: 24, ..seeded() })]

    #[test]
    fn typed_rows_survive_every_format(rows in vec(flat(10_i128.pow(12), "-03:30"), 1..6), is_packed: bool) {
        use OutputFormat::{Csv, Json, Jsonl, Tsv, Xlsx, Xml};
        let types = [("id", Integer), ("text", Text), ("price", Decimal), ("truth", Boolean), ("date", Date)];
        let reading = with_columns(&[&types[..], &[("local", Datetime), ("zoned", Datetime)]].concat());
        for format in [Csv, Tsv, Json, Jsonl, Xml, Xlsx] {
            let is_packed = is_packed && format.read_as() != Format::Xlsx;
            assert_comes_back(&rows, WriteOptions { is_packed, ..format.into() }, &reading);
        }
    }

    #[test]
    fn parquet_needs_no_columns(rows in vec(flat(10_i128.pow(12), "Z"), 1..6), trees in vec(nested(), 1..6)) {
        assert_comes_back(&rows, OutputFormat::Parquet.into(), &plain());
        assert_comes_back(&trees, OutputFormat::Parquet.into(), &plain());
    }
}
