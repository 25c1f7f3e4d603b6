//! A secret that an API echoes, in every form that an answer can have.

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::harness::{Bench, TOKEN};
use crate::protocol::always;

fn answering(status: u16, content_type: &str, body: &[u8]) -> Json {
    let head = format!("HTTP/1.1 {status} X\r\ncontent-type: {content_type}\r\n\r\n");
    let mut top = always([head.as_bytes(), body].concat());
    top["connections"]["api"]["auth"] = json!({"type": "bearer", "token": "${secret:TOKEN}"});
    top
}

fn reading(name: &str, top: Json) -> Bench {
    Bench::new(json!([{"type": "read_http", "connection": "api", "url": format!("/{name}")}]), top)
}

fn asking(top: Json) -> Bench {
    let ask = json!({"type": "http_request", "connection": "api", "url": "/"});
    Bench::new(json!([{"type": "inline", "records": [{}]}, ask]), top)
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn the_records_of_a_packed_page_are_masked() {
    for name in ["page.xlsx", "page.parquet", "page.csv.gz", "page.jsonl.gz"] {
        let records = json!([{"n": 1, "note": format!("sent with {TOKEN}")}, {"n": 2, "note": "canary"}]);
        let maker = Bench::new(
            json!([{"type": "inline", "records": records}, {"type": "write_file", "path": name}]),
            json!({}),
        );
        assert_eq!(maker.run(&RunOptions::default()).failure, None);
        let page = std::fs::read(maker.folder.path().join(name)).unwrap();
        let bench = reading(name, answering(200, "application/octet-stream", &page));
        assert_eq!(bench.run(&RunOptions::default()).failure, None, "{name}");
        let out = bench.read("out.jsonl").unwrap();
        assert!(out.contains(r#""note":"sent with ********""#) && out.contains(r#""note":"canary""#), "{name}: {out}");
        assert!(!format!("{:?}", bench.preview(PreviewOptions::default())).contains("4417"), "{name}");
    }
}

#[test]
fn no_encoding_or_escape_hides_a_secret() {
    let plain = format!(r#"{{"a": "å{TOKEN}"}}"#);
    let escaped: String = TOKEN.bytes().map(|byte| format!("\\u{byte:04x}")).collect();
    for (content_type, body) in [
        ("application/json", format!(r#"{{"a": "å{escaped}"}}"#).into_bytes()),
        ("application/json", utf16(&format!("\u{feff}{plain}"))),
        ("application/json; charset=utf-16le", utf16(&plain)),
        ("application/json; charset=latin1", plain.chars().map(|letter| letter as u8).collect()),
    ] {
        let top = answering(200, content_type, &body);
        for bench in [reading("", top.clone()), asking(top)] {
            assert_eq!(bench.run(&RunOptions::default()).failure, None, "{content_type}");
            assert!(bench.read("out.jsonl").unwrap().contains(r#"{"a":"å********"}"#), "{content_type}");
        }
    }
    let xml = "<all><one><a>&#99;anary/44<![CDATA[17+x]]></a></one><one><a>b</a></one></all>";
    let bench = reading("", answering(200, "text/xml", xml.as_bytes()));
    bench.run(&RunOptions::default());
    assert!(bench.read("out.jsonl").unwrap().contains(r#"{"a":"********"}"#));
}

#[test]
fn a_failure_does_not_quote_a_secret() {
    let cut_short = (0..80).step_by(8).map(|width| format!("[oops {} {TOKEN}]", "x".repeat(width)).into_bytes());
    let refusals = [utf16(&format!("no {TOKEN}")), utf16(&format!("\u{feff}no {TOKEN}"))];
    for (status, body) in cut_short.map(|body| (200, body)).chain(refusals.map(|body| (400, body))) {
        let failure = reading("", answering(status, "application/json", &body)).run(&RunOptions::default()).failure;
        let shown = format!("{:?}", failure.unwrap()).replace("\\0", "");
        assert!(!shown.contains("canary/4"), "{shown}");
    }
}
