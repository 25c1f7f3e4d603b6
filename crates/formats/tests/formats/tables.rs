//! Tables as people save them.

use pipewright_formats::ColumnType::{Integer, Text};
use pipewright_formats::Format::{Csv, Tsv};
use pipewright_formats::{MAX_RECORD_BYTES, ReadOptions, encoding_named};

use crate::harness::{check, plain, read_in_chunks, with_columns};

const CLEAN: [&str; 2] = [r#"{"id":"1","town":"Malmö"}"#, r#"{"id":"2","town":"Oslo"}"#];

#[test]
fn untidy_files_give_the_clean_records() {
    for text in [
        "id,town\n1,Malmö\n2,Oslo",
        "id;town\r\n1;Malmö\r\n2;Oslo\r\n",
        "id\ttown\r1\tMalmö\r2\tOslo\r",
        "id|town\n1|Malmö\r\n2|Oslo\r",
        "\u{feff}sep=:\nid:town\n1:Malmö\n2:Oslo\n",
        "\n \nid,town\n\n1,Malmö\n,\n\"\",\"\"\n2,Oslo\n,\n\n",
        "id,town,\n1,Malmö,\n2,Oslo,\n",
        " id , town \n 1 , \"Malmö\" \n\"2\",Oslo \n",
        "Towns\nid,town\n1,Malmö\n2,Oslo\n",
        "Towns, by id;\n;\nid;town\n1;Malmö\n2;Oslo\n",
        "# Exported: today, 10:00\n# Source: the shop\nid;town\n1;Malmö\n2;Oslo\n",
        "Exported,2026-03-31\nBy,Ines\n\nid,town\n1,Malmö\n2,Oslo\n",
    ] {
        check(Csv, text, &plain(), &CLEAN);
    }
}

#[test]
fn encodings_come_from_the_mark_or_the_setting() {
    let utf16: Vec<u8> = "\u{feff}id\ttown\n1\tMalmö\n2\tOslo\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    check(Tsv, &utf16, &plain(), &CLEAN);
    check(Tsv, &utf16[2..], &plain(), &["stop: f, line 1, column 2: "]);
    check(Csv, b"id\r\xf6\r2 and more\r", &plain(), &["stop: f, line 2, column 1: `\u{fffd}` has bytes"]);
    let latin = b"id,town\n1,Malm\xf6\n2,Oslo\n";
    let saved_in = |name| ReadOptions { encoding: encoding_named(name).ok(), ..plain() };
    check(Csv, latin, &saved_in("cp1252"), &CLEAN);
    check(
        Csv,
        latin,
        &plain(),
        &["stop: f, line 2, column 7: `1,Malm\u{fffd}` has bytes that are not UTF-8. Set `encoding`"],
    );
    check(
        Csv,
        latin,
        &saved_in("euc-kr"),
        &["stop: f, line 2, column 7: `1,Malm\u{fffd}` has bytes that are not EUC-KR"],
    );
}

#[test]
fn a_header_in_doubt_is_settled_by_a_setting() {
    let text = "tags\nred|green|blue\ncold|wet|grey\n";
    check(Csv, text, &plain(), &["stop: f: the header may be line 1 (`tags`) or line 2 (`red|green|blue`)"]);
    let one_column = [r#"{"tags":"red|green|blue"}"#, r#"{"tags":"cold|wet|grey"}"#];
    check(Csv, text, &with_columns(&[("tags", Text)]), &one_column);
    let header_on = |line| ReadOptions { header_row: Some(line), ..plain() };
    check(Csv, text, &header_on(1), &one_column);
    check(Csv, text, &header_on(2), &[r#"{"red":"cold","green":"wet","blue":"grey"}"#]);
    check(Csv, "1,2\n", &header_on(0), &[r#"{"column_1":"1","column_2":"2"}"#]);
    check(Csv, text, &header_on(9), &["stop: f ends before line 9"]);
}

#[test]
fn no_cell_is_lost() {
    check(Csv, "a,,a,a_2,\n1,2,3,4,5\n", &plain(), &[r#"{"a":"1","column_2":"2","a_3":"3","a_2":"4","column_5":"5"}"#]);
    let too_many = "bad: f, line 3: the row has 3 cells but the header has 2: `x` is in column 3";
    check(Csv, "a,b\n1\n1,2,x\n3,4,,\n5,6\n", &plain(), &[r#"{"a":"1","b":null}"#, too_many, "{", "{"]);
    check(Csv, "a,b\n1,2,3\n4,5,6\n", &plain(), &["bad: f, line 2", "bad: f, line 3"]);
    check(Csv, "a,b\n x ,\" y \"\n", &ReadOptions { trim: false, ..plain() }, &[r#"{"a":" x ","b":" y "}"#]);
}

#[test]
fn stray_quotes_are_text_and_unclosed_ones_are_refused() {
    let strays = [r#"{"a":"6\" pipe","b":"x\ny"}"#, r#"{"a":"\"Big\" Joe","b":"\""}"#];
    check(Csv, "a,b\n6\" pipe,\"x\ny\"\n\"Big\" Joe,\"\"\"\"\n", &plain(), &strays);
    let never = "stop: f, line 3, column 3: the quote that opens `\"x` is never closed";
    check(Csv, "a,b\n1,2\n3,\"x\n4,5\n", &plain(), &["{", never]);
    check(
        Csv,
        "a,b\n1,\"x\n2,\"y\"\n",
        &plain(),
        &["stop: f, line 2, column 3: the quote that opens `\"x` is not closed"],
    );
    check(Csv, "a,b\n\"x,\"y\"\n1,2\n", &plain(), &["bad: f, line 2, column 1", "{"]);
}

#[test]
fn a_file_that_ends_in_the_middle_of_a_row_is_refused() {
    check(Csv, "a,b,c\n1,2,3\n4,5", &plain(), &["{", "bad: f, line 3: the file ends in the middle of the row `4,5`"]);
    check(Csv, "a,b,c\n1,2,3\n4,5,", &plain(), &["{", "{"]);
    check(Csv, "a,b,c\n1,2\n\"", &plain(), &["{", "stop: f, line 3, column 1"]);
}

#[test]
fn a_record_over_the_limit_is_refused() {
    let mut text = b"a,b\n1,\"".to_vec();
    text.resize(MAX_RECORD_BYTES + 100, b'x');
    let lines = read_in_chunks(Csv, &text, &plain());
    assert!(
        matches!(&lines[..], [line] if line.starts_with("stop: f, line 2") && line.contains("32 MiB")),
        "{lines:?}"
    );
}

#[test]
fn declared_columns_take_their_declared_spelling() {
    let options = with_columns(&[("order_id", Integer)]);
    check(Csv, "note,ORDER ID\nx,7\n", &options, &[r#"{"note":"x","order_id":7}"#]);
    check(
        Csv,
        "order,order_di\n1,2\n",
        &options,
        &["stop: f: there is no column `order_id`. Did you mean `order_di`?"],
    );
    check(Csv, "OrderId,Order Id\n1,2\n", &options, &["stop: f: the column `order_id` may be `OrderId` or `Order Id`"]);
}

#[test]
fn the_last_records_can_be_left_out() {
    let options = ReadOptions { skip_last: 2, ..with_columns(&[("n", Integer)]) };
    check(Csv, "n\n1\n2\nTotal\n\nSource: the shop\n", &options, &[r#"{"n":1}"#, r#"{"n":2}"#]);
    check(Csv, "n\nTotal\n", &options, &[]);
}

#[test]
fn a_row_of_totals_is_never_handed_on_unasked() {
    let rows = format!("part,mass\n{}", "bolt,1\n".repeat(40));
    let options = ReadOptions { refuses_totals: true, ..plain() };
    for (foot, is_refused) in [("Total,40\nSource: the stock list,\n", true), ("Total Parts Ltd,2\n", false)] {
        for chunk_bytes in [1, 30, 1 << 20] {
            let lines = read_in_chunks(
                Csv,
                format!("{rows}{foot}").as_bytes(),
                &ReadOptions { chunk_bytes, ..options.clone() },
            );
            let refusal = "stop: f: the last 2 rows, from `Total, 40` on, look like totals";
            assert_eq!(lines.last().unwrap().starts_with(refusal), is_refused, "{lines:?}");
            assert_eq!(lines.iter().any(|line| line.starts_with(r#"{"part":"Total"#)), !is_refused, "{lines:?}");
        }
    }
}
