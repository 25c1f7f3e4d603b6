//! The spellings of numbers, booleans and dates.

use pipewright_formats::ColumnType::{self, Boolean, Date, Datetime, Decimal, Integer};
use pipewright_formats::Format::Csv;
use pipewright_formats::{DateOrder, DecimalMark, ReadOptions};

use crate::harness::{check, read_in_chunks, with_columns};

/// Reads a column of cells, and holds that each value or fault starts as expected.
#[track_caller]
fn column(options: &ReadOptions, cells: &[&str], starts: &[&str]) {
    let text: String = cells.iter().map(|cell| format!("\"{cell}\",x\n")).collect();
    let expected = |start: &&str| if start.contains(": ") { start.to_string() } else { format!("{{\"v\":{start},") };
    let starts: Vec<String> = starts.iter().map(expected).collect();
    check(Csv, format!("v,w\n{text}"), options, &starts.iter().map(String::as_str).collect::<Vec<_>>());
}

fn of(kind: ColumnType) -> ReadOptions {
    with_columns(&[("v", kind)])
}

#[test]
fn single_values() {
    for (kind, cell, value) in [
        (Integer, "+007", "7"),
        (Integer, "12.0", "12"),
        (Integer, "1.2E+3", "1200"),
        (Integer, "1,234", "1234"),
        (Integer, "-123456789012345678901234567890", "-123456789012345678901234567890"),
        (Integer, "N/A", "null"),
        (Integer, "1.5", "bad: f, line 2, column `v`: `1.5` is not an integer"),
        (Integer, "1.234", "bad: f, line 2, column `v`: `1.234` is not an integer"),
        (Integer, "1e999999999", "bad: "),
        (Decimal, "1.10", "1.10"),
        (Decimal, "1.234", "1.234"),
        (Decimal, ".5", "0.5"),
        (Decimal, "0,125", "0.125"),
        (Decimal, "(1,234.50)", "-1234.50"),
        (Decimal, "1.234,5-", "-1234.5"),
        (Decimal, "−1\u{a0}234,5", "-1234.5"),
        (Decimal, "12,34,567.8", "1234567.8"),
        (Decimal, "1,5e-3", "1.5e-3"),
        (Decimal, "1.2.3", "bad: "),
        (Decimal, "12 kg", "bad: f, line 2, column `v`: `12 kg` is not a decimal number"),
        (Boolean, "Yes", "true"),
        (Boolean, "0", "false"),
        (Boolean, "maybe", "bad: f, line 2, column `v`: `maybe` is not a boolean"),
        (Date, "2026/3/4", "\"2026-03-04\""),
        (Date, "20260304", "\"2026-03-04\""),
        (Date, "4-Mar-2026", "\"2026-03-04\""),
        (Date, "Wednesday, March 4th, 2026", "\"2026-03-04\""),
        (Date, "31.03.2026 00:00", "\"2026-03-31\""),
        (Date, "2026-02-30", "bad: f, line 2, column `v`: `2026-02-30` is not a date"),
        (Date, "2026-03-04 10:00", "bad: f, line 2, column `v`: `2026-03-04 10:00` has a time of day"),
        (Date, "31/03/26", "bad: f, line 2, column `v`: `31/03/26` has a year of two digits"),
        (Datetime, "2026-03-04T08:15:00.250+0530", "\"2026-03-04T08:15:00.25+05:30\""),
        (Datetime, "3/31/2026 12:05 AM", "\"2026-03-31T00:05:00\""),
        (Datetime, "Wed, 04 Mar 2026 20:00:01 GMT", "\"2026-03-04T20:00:01Z\""),
        (Datetime, "2026-03-04 10:00 CET", "bad: "),
    ] {
        column(&of(kind), &[cell], &[value]);
    }
}

#[test]
fn one_value_decides_for_the_column() {
    column(&of(Decimal), &["1,234", "0,5"], &["1.234", "0.5"]);
    column(&of(Decimal), &["1,234", "0.5"], &["1234", "0.5"]);
    column(&of(Date), &["3/4/2026", "3/31/2026"], &["\"2026-03-04\"", "\"2026-03-31\""]);
    let contradiction =
        "bad: f, line 4, column `v`: `3/31/2026` has the month first, but the first records have the day";
    column(&of(Date), &["30/3/2026", "31/3/2026", "3/31/2026"], &["\"2026-03-30\"", "\"2026-03-31\"", contradiction]);
}

#[test]
fn doubt_stops_the_run_before_its_first_record() {
    column(&of(Decimal), &["7", "1,234"], &["stop: f, line 3, column `v`: `1,234` may have a decimal mark or"]);
    column(&of(Date), &["03/04/2026"], &["stop: f, line 2, column `v`: `03/04/2026` may have the day or the month"]);
    check(Csv, "v;w\n1.234;x\n", &of(Decimal), &["stop: f, line 2, column `v`: `1.234` may"]);
    column(&ReadOptions { decimal_mark: Some(DecimalMark::Comma), ..of(Decimal) }, &["1,234"], &["1.234"]);
    let day_first = ReadOptions { date_order: Some(DateOrder::DayFirst), ..of(Date) };
    column(&day_first, &["03/04/2026", "03/04/69"], &["\"2026-04-03\"", "\"1969-04-03\""]);
}

#[test]
fn only_the_first_ten_thousand_records_decide() {
    for (fillers, last) in [(9_998, "{"), (9_999, "stop: f, line 2,")] {
        let text = format!("v\n3/4/2026\n{}3/31/2026\n", "2026-01-01\n".repeat(fillers));
        let lines = read_in_chunks(Csv, text.as_bytes(), &of(Date));
        assert!(lines.last().is_some_and(|line| line.starts_with(last)), "{:?}", lines.last());
    }
}
