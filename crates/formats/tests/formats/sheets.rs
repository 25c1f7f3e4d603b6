//! Workbooks as people keep them.

use pipewright_formats::ColumnType::{Decimal, Text};
use pipewright_formats::Format::{Ods, Xlsx};
use pipewright_formats::{Area, Encoder, OutputFormat, ReadOptions, Target, Writer};
use pipewright_record::{Arena, Value};
use rust_xlsxwriter::{Format, Formula, Table, TableColumn, Workbook, Worksheet};

use crate::harness::{check, plain, with_columns, zipped};

/// A cell that reads as a number is one.
fn fill(sheet: &mut Worksheet, top: u32, left: u16, rows: &[&[&str]]) {
    for (row, cells) in (top..).zip(rows) {
        for (column, cell) in (left..).zip(*cells) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number),
                Err(_) => sheet.write(row, column, *cell),
            }
            .unwrap();
        }
    }
}

fn workbook(build: impl FnOnce(&mut Workbook)) -> Vec<u8> {
    let mut book = Workbook::new();
    build(&mut book);
    book.save_to_buffer().unwrap()
}

#[test]
fn titles_gaps_and_merged_cells() {
    let file = workbook(|book| {
        let sheet = book.add_worksheet();
        sheet.merge_range(0, 1, 0, 4, "Sales by region", &Format::new()).unwrap();
        fill(sheet, 2, 1, &[&["Region", "", "n", "n"], &["", "x", "0.30000000000000004", "1"], &["", "", "", "2"]]);
        sheet.merge_range(3, 1, 5, 1, " North ", &Format::new()).unwrap();
    });
    let records = [
        r#"{"Region":"North","column_2":"x","n":0.3,"n_2":1}"#,
        r#"{"Region":"North","column_2":null,"n":null,"n_2":2}"#,
    ];
    check(Xlsx, file, &plain(), &records);
}

#[test]
fn sheets_ranges_and_tables_are_chosen() {
    let file = workbook(|book| {
        fill(book.add_worksheet().set_name("One").unwrap(), 0, 0, &[&["a", "b"], &["1", "2"], &["3", "4"]]);
        fill(book.add_worksheet().set_name("Lookups").unwrap().set_hidden(true), 0, 0, &[&["z"], &["9"]]);
        book.add_worksheet();
        let sheet = book.add_worksheet();
        let columns = ["B", "A"].map(|name| TableColumn::new().set_header(name));
        sheet.add_table(4, 2, 5, 3, &Table::new().set_name("Stock").set_columns(&columns)).unwrap();
        fill(sheet, 5, 2, &[&["6", "5"]]);
        book.define_name("Top", "=One!$A$1:$B$2").unwrap();
    });
    let (first, second) = (r#"{"a":1,"b":2}"#, r#"{"a":3,"b":4}"#);
    check(Xlsx, &file, &with_columns(&[("a", Decimal)]), &[first, second, r#"{"B":6,"a":5}"#]);
    let sheets = |name: &str| ReadOptions { sheets: vec![name.into()], ..plain() };
    check(Xlsx, &file, &sheets("lookups"), &[r#"{"z":9}"#]);
    check(Xlsx, &file, &sheets("Lokups"), &["stop: f: there is no sheet `Lokups`. Did you mean `Lookups`?"]);
    check(
        Xlsx,
        &file,
        &ReadOptions { range: Area::named("b1:B").ok(), skip_last: 1, ..sheets("One") },
        &[r#"{"b":2}"#],
    );
    let table = |name: &str| ReadOptions { table: Some(name.into()), ..plain() };
    check(Xlsx, &file, &table("Stock"), &[r#"{"B":6,"A":5}"#]);
    check(Xlsx, &file, &table("Top"), &[first]);
}

#[test]
fn a_sheet_of_notes_is_left_out_but_not_a_table_that_lacks_a_column() {
    let file = |other: &[&str]| {
        workbook(|book| {
            fill(book.add_worksheet(), 0, 0, &[other, &["on Monday"]]);
            fill(book.add_worksheet(), 0, 0, &[&["a", "b"], &["1", "2"]]);
        })
    };
    let options = with_columns(&[("a", Decimal), ("b", Text)]);
    check(Xlsx, file(&["Exported"]), &options, &[r#"{"a":1,"b":"2"}"#]);
    check(Xlsx, file(&["a"]), &options, &["stop: f, sheet `Sheet1`: there is no column `b`"]);
}

#[test]
fn an_error_cell_fails_its_record_only_in_a_typed_column() {
    let file = workbook(|book| {
        let sheet = book.add_worksheet();
        fill(sheet, 0, 0, &[&["id", "share"], &["1"], &["2", "1,5"]]);
        sheet.write(1, 1, Formula::new("1/0").set_result("#DIV/0!")).unwrap();
    });
    check(Xlsx, &file, &plain(), &[r##"{"id":1,"share":"#DIV/0!"}"##, r#"{"id":2,"share":"1,5"}"#]);
    let bad = "bad: f, sheet `Sheet1`, row 2, column `share`: the cell shows the error `#DIV/0!`";
    check(Xlsx, &file, &with_columns(&[("id", Text), ("share", Decimal)]), &[bad, r#"{"id":"2","share":1.5}"#]);
}

fn open_document(rows: &str) -> Vec<u8> {
    let content = format!(
        r#"<office:document-content><table:table table:name="S">{rows}</table:table></office:document-content>"#
    );
    zipped(&[("META-INF/manifest.xml", b"<manifest/>"), ("content.xml", content.as_bytes())])
}

#[test]
fn open_document_has_the_text_of_a_cell_and_nothing_that_hangs_on_it() {
    let rows = r#"<table:table-row><table:table-cell table:number-columns-repeated="2"><text:p>n</text:p></table:table-cell></table:table-row>
        <table:table-row table:number-rows-repeated="2">
          <table:table-cell office:value-type="string">
            <office:annotation><text:p>a comment</text:p></office:annotation>
            <text:p>a<text:s text:c="2"/><text:span>b &amp; c</text:span></text:p><text:p>d<text:tab/>e</text:p>
            <draw:frame><draw:text-box><text:p>a caption</text:p></draw:text-box></draw:frame>
          </table:table-cell>
          <table:table-cell office:value="0" calcext:value-type="error"><text:p>#DIV/0!</text:p></table:table-cell>
        </table:table-row>
        <table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="16384"/></table:table-row>"#;
    check(Ods, open_document(rows), &plain(), &[r##"{"n":"a  b & c\nd\te","n_2":"#DIV/0!"}"##; 2]);
}

#[test]
fn open_document_has_dates_merges_and_a_limit_on_repeats() {
    let text = |text: &str, more: &str| {
        format!(r#"<table:table-cell office:value-type="string" office:string-value="{text}" {more}/>"#)
    };
    let row = |cells: [String; 2]| format!("<table:table-row>{}</table:table-row>", cells.concat());
    let rows = [
        row([text("who", ""), text("when", "")]),
        row([
            text("Ann", r#"table:number-rows-spanned="2""#),
            r#"<table:table-cell office:date-value="2026-03-31"/>"#.into(),
        ]),
        row(["<table:covered-table-cell/>".into(), r#"<table:table-cell office:time-value="PT08H15M00S"/>"#.into()]),
    ];
    let records = [r#"{"who":"Ann","when":"2026-03-31"}"#, r#"{"who":"Ann","when":"08:15:00"}"#];
    check(Ods, open_document(&rows.concat()), &plain(), &records);
    let wide = text("x", r#"table:number-columns-repeated="90""#);
    let bomb = format!(r#"<table:table-row table:number-rows-repeated="1000000">{wide}</table:table-row>"#);
    check(Ods, open_document(&bomb), &plain(), &["stop: f cannot be read: it unpacks to over"]);
}

#[test]
fn what_a_sheet_cannot_hold_is_refused() {
    let (folder, arena, options) = (tempfile::tempdir().unwrap(), Arena::default(), OutputFormat::Xlsx.into());
    let mut writer = Writer::create("f", &Target::at(&folder.path().join("f")).unwrap(), &options).unwrap();
    let mut encoder = Encoder::new(&options);
    let fault = encoder.push(arena.record([("memo", Value::Text(&"x".repeat(32_768)))])).unwrap_err();
    assert_eq!(
        (fault.fatal, &*fault.reason),
        (false, "`memo` has over 32,767 characters, which is Excel's limit for a cell")
    );
    (0..1_048_575).for_each(|_| encoder.push(pipewright_record::Record::empty()).unwrap());
    writer.commit(&mut encoder).unwrap();
    encoder.push(pipewright_record::Record::empty()).unwrap();
    assert!(writer.commit(&mut encoder).unwrap_err().reason.contains("Excel's limit"));
}
