//! Files through the whole engine, and the source that is suggested for one.

use std::num::NonZero;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::harness::Bench;

fn succeeds(bench: &Bench, options: &RunOptions) {
    let report = bench.run(options);
    assert_eq!((report.problems, report.failure), (vec![], None));
}

fn with_steps(bench: &mut Bench, steps: Json) {
    bench.draft.text = Bench::new(steps, json!({})).draft.text;
}

#[test]
fn no_format_depends_on_threads_or_batches() {
    let line = |n| format!("{{\"n\":{n},\"note\":\"{}{n}\"}}\n", "long text ".repeat(60));
    let input: String = (0..1_200).map(line).collect();
    for name in ["a.xlsx", "a.parquet", "a.xml.gz", "a.csv.gz"] {
        for (threads, batch) in [(1, 1_000), (4, 7)] {
            let limits = Limits {
                threads: NonZero::new(threads).unwrap(),
                batch: NonZero::new(batch).unwrap(),
                ..Limits::default()
            };
            let options = RunOptions { limits, ..RunOptions::default() };
            let mut bench = Bench::new(
                json!([{"type": "read_file", "path": "in.jsonl"}, {"type": "write_file", "path": name}]),
                json!({}),
            );
            bench.write("in.jsonl", &input);
            succeeds(&bench, &options);
            with_steps(&mut bench, json!([{"type": "read_file", "path": name, "columns": {"n": "integer"}}]));
            succeeds(&bench, &options);
            assert!(bench.read("out.jsonl").unwrap() == input, "{name} on {threads} threads");
        }
    }
}

#[test]
fn writers_share_a_workbook_and_ids_continue_across_its_sheets() {
    let steps = json!([
        {"type": "inline", "records": [{"id": 1234567890123456789_i64, "memo": "=1+1"}]},
        {"type": "write_file", "path": "b.xlsx", "sheet": "Ids"},
        {"type": "inline", "records": [{"at": {"bin": 1.5}}]},
        {"id": "stock", "type": "write_file", "path": "./b.xlsx"},
    ]);
    let mut bench = Bench::new(steps, json!({}));
    succeeds(&bench, &RunOptions::default());
    let read = json!({"type": "read_file", "path": "b.xlsx"});
    with_steps(&mut bench, json!([read, {"type": "map_fields", "map": {"$sheetName": "sheet", "$recordId": "n"}}]));
    succeeds(&bench, &RunOptions::default());
    let expected = "{\"id\":\"1234567890123456789\",\"memo\":\"=1+1\",\"sheet\":\"Ids\",\"n\":1}\n\
                    {\"at.bin\":1.5,\"sheet\":\"stock\",\"n\":2}\n";
    assert_eq!(bench.read("out.jsonl").unwrap(), expected);
}

#[test]
fn a_path_can_hold_the_date() {
    let steps =
        json!([{"type": "inline", "records": [{"n": 1}]}, {"type": "write_file", "path": "{{date:%C}}/{{date}}.csv"}]);
    let bench = Bench::new(steps, json!({}));
    succeeds(&bench, &RunOptions::default());
    let name = bench.folder.path().join("20").read_dir().unwrap().next().unwrap().unwrap().file_name();
    assert!(name.to_str().unwrap().trim_end_matches(".csv").parse::<pipewright_record::Date>().is_ok(), "{name:?}");
}

#[test]
fn the_check_sees_totals_at_the_end_of_a_long_table() {
    let bench = Bench::new(json!([{"type": "read_file", "path": "in.csv"}]), json!({}));
    bench.write("in.csv", format!("item,note,qty\n{}Total,,9\n", "bolt,\"a\nb\",1\n".repeat(50_000)));
    let problems = bench.workbench.check(&bench.draft).problems;
    assert!(matches!(&problems[..], [only] if only.message.contains("`Total, 9`, looks like totals")), "{problems:?}");
}

#[test]
fn small_files_come_in_order_and_totals_end_the_run_in_one_that_the_check_does_not_open() {
    let bench = Bench::new(json!([{"type": "read_file", "path": "*.csv"}]), json!({}));
    (0..70).for_each(|file| bench.write(&format!("{file:02}.csv"), format!("item,qty\nbolt,{file}\n")));
    succeeds(&bench, &RunOptions::default());
    let expected: String = (0..70).map(|file| format!("{{\"item\":\"bolt\",\"qty\":\"{file}\"}}\n")).collect();
    assert_eq!(bench.read("out.jsonl").unwrap(), expected);
    bench.write("50.csv", "item,qty\nbolt,1\nnut,2\nTotal,3\n");
    let failure = format!("{:?}", bench.run(&RunOptions::default()).failure);
    assert!(failure.contains("50.csv: the last row, `Total, 3`, looks like totals"), "{failure}");
}

#[cfg(unix)]
#[test]
fn a_cancel_ends_a_check_that_waits_for_input() {
    let mut bench = Bench::new(json!([{"type": "read_file", "path": "pipe.csv"}]), json!({}));
    assert!(std::process::Command::new("mkfifo").arg(bench.folder.path().join("pipe.csv")).status().unwrap().success());
    bench.draft.may_read_stdin = true;
    let cancel = Cancel::default();
    cancel.cancel();
    assert_eq!(bench.run_until(&RunOptions::default(), &cancel).status, Status::Cancelled);
}

/// The settings, and the patch of each choice.
fn suggested(name: &str, content: &str) -> (Json, Vec<Json>) {
    let bench = Bench::new(json!([]), json!({}));
    bench.write(name, content);
    let SuggestedSource { settings, offers } =
        suggest_source(&bench.folder.path().join(name), Some(bench.folder.path()));
    let patches =
        offers.iter().flat_map(|offer| &offer.choices).map(|choice| serde_json::from_str(&choice.patch).unwrap());
    (serde_json::from_str(&settings).unwrap(), patches.collect())
}

#[test]
fn a_dropped_table_gets_its_types_and_keeps_its_codes() {
    let table = "Id;Zip code;Qty;Price;Paid;Sold;Due\n007;10115;2;1,50;yes;31.01.2026;03/04/2026\n\
                 108;80331;n/a;20,00;no;01.02.2026;05/06/2026\n109;80333;1;3,00;no;02.02.2026;\nTotal;;3;24,50;;;\n";
    let (settings, patches) = suggested("t.csv", table);
    let columns = json!({"Id": "text", "Zip code": "text", "Qty": "integer", "Price": "decimal", "Paid": "boolean", "Sold": "date", "Due": "text"});
    assert_eq!(settings, json!({"path": "t.csv", "columns": columns}));
    // `Sold` rules out that the month is first.
    let dates = json!({"date_order": "day_first", "columns": {"Due": "date"}});
    assert_eq!(patches, [json!({"skip_last": 1}), json!({"skip_last": 0}), dates]);
}

#[test]
fn a_dropped_document_gets_its_select_and_lists() {
    let json = r#"{"links": [{"to": "x"}], "data": {"items": [{"n": "1", "on": "2026-03-31", "parts": [{}, {}, {}]}, {"n": "2"}]}}"#;
    let (settings, patches) = suggested("d.json", json);
    assert_eq!(settings, json!({"path": "d.json", "select": "data.items", "columns": {"on": "date"}}));
    assert_eq!(patches[0], json!({"sheets": null, "select": "links", "lists": null, "columns": {"on": null}}));
    let xml = r#"<shop><about>x</about><boxes><box n="01"><tag>a</tag><tag>b</tag><w unit="kg">2.5</w></box>
        <box n="02"><tag>c</tag></box></boxes></shop>"#;
    let expected = json!({"path": "d.xml", "select": "shop.boxes.box", "lists": ["tag"], "columns": {"w": "decimal"}});
    assert_eq!(suggested("d.xml", xml).0, expected);
    assert_eq!(suggested("d.json", "[{\"a\": [{}, {}]}]").0, json!({"path": "d.json"}));
    assert_eq!(suggested("broken.xlsx", "no").0, json!({"path": "broken.xlsx"}));
}

#[test]
fn a_preview_reads_a_side_of_long_records_only_in_part_and_says_so() {
    let steps = json!([
        {"id": "side", "type": "read_file", "path": "side.jsonl"},
        {"type": "inline", "records": [{"n": 0}, {"n": 39}]},
        {"id": "join", "type": "join", "with": "side", "on": {"n": "n"}},
    ]);
    let (bench, memo) = (Bench::new(steps, json!({})), "x".repeat(1 << 19));
    bench.write("side.jsonl", String::from_iter((0..40).map(|n| format!("{{\"n\":{n},\"memo\":\"{memo}\"}}\n"))));
    let join = &bench.preview(PreviewOptions::default()).steps["join"];
    assert_eq!((join.ports["unmatched"].total, join.rests_on_sample), (1, true));
}
