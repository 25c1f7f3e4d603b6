//! `read_http` and `http_request` against a real socket.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;

fn reading(endpoint: &Endpoint, settings: Json, connection: Json) -> Bench {
    let mut read = json!({"type": "read_http", "connection": "api", "url": "/t?size=2", "select": "items"});
    read.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    Bench::new(json!([read]), endpoint.as_connection(connection))
}

fn page(items: &[u64], next: Json, headers: &str) -> Reply {
    let items: Vec<Json> = items.iter().map(|n| json!({"n": n})).collect();
    Reply::With(
        200,
        format!("content-type: application/json\r\n{headers}"),
        json!({"items": items, "next": next}).to_string(),
    )
}

#[test]
fn every_kind_of_paging_reads_to_the_end() {
    let endpoint = Endpoint::start(|request| match &request.line["GET /t?size=2".len()..] {
        "" | "&page=1" | "&offset=0" => {
            page(&[1, 2], json!("?size=2&a+b"), "link: </x>; rel=prev, <t?size=2&a+b>; rel=\"last next\"\r\n")
        }
        "&a+b" | "&cursor=%3Fsize%3D2%26a%2Bb" | "&page=2" | "&offset=2" => page(&[3], Json::Null, ""),
        "&page=3" | "&offset=3" => page(&[], Json::Null, ""),
        _ => Reply::status(404),
    });
    for paging in ["next_url", "link_header", "cursor", "page", "offset"] {
        let mut paging = json!({"type": paging});
        if ["next_url", "cursor"].contains(&paging["type"].as_str().unwrap()) {
            paging["field"] = "next".into();
        }
        let bench = reading(&endpoint, json!({"paging": paging}), json!({}));
        assert_eq!(bench.run(&RunOptions::default()).failure, None, "{paging}");
        assert_eq!(bench.read("out.jsonl").unwrap(), "{\"n\":1}\n{\"n\":2}\n{\"n\":3}\n", "{paging}");
    }
}

#[test]
fn paging_that_goes_round_is_stopped() {
    let endpoint = Endpoint::start(|_| page(&[1], json!("/t?size=2"), ""));
    for paging in [json!({"type": "next_url", "field": "next"}), json!({"type": "page"})] {
        let failure = reading(&endpoint, json!({"paging": paging}), json!({})).run(&RunOptions::default()).failure;
        assert!(failure.unwrap().reason.contains("goes round"), "{paging}");
    }
    assert!(endpoint.lines().len() <= 4);
}

#[test]
fn credentials_follow_neither_a_link_nor_a_redirect_to_another_origin() {
    let other = Endpoint::start(|_| page(&[2], Json::Null, ""));
    let elsewhere = other.url.clone();
    let endpoint = Endpoint::start(move |request| match &*request.line {
        "GET /moved" => Reply::With(302, format!("location: {elsewhere}/b\r\n"), String::new()),
        _ => page(&[1], json!(format!("{elsewhere}/a")), ""),
    });
    let auth = json!({"auth": {"type": "api_key", "key": "${secret:TOKEN}"}});
    for url in ["/t", "/moved"] {
        let settings = json!({"url": url, "headers": {"X-Own": "${secret:TOKEN}"}, "paging": {"type": "next_url", "field": "next"}});
        assert_eq!(reading(&endpoint, settings, auth.clone()).run(&RunOptions::default()).failure, None);
    }
    assert_eq!(other.lines(), ["GET /a", "GET /b"]);
    assert!(
        !format!("{:?}", other.received()).contains("canary") && endpoint.received()[0].header("x-api-key").is_some()
    );
}

#[test]
fn a_file_at_a_url_is_read_as_on_disk() {
    let endpoint =
        Endpoint::start(|_| Reply::With(200, "content-type: text/csv\r\n".into(), "Bin;Price\n007;1,50\n".into()));
    let bench =
        reading(&endpoint, json!({"url": "/export", "select": null, "columns": {"price": "decimal"}}), json!({}));
    bench.run(&RunOptions::default());
    assert_eq!(bench.read("out.jsonl").unwrap(), "{\"Bin\":\"007\",\"price\":1.50}\n");
}

#[test]
fn a_preview_takes_the_start_of_a_large_page_and_the_whole_only_if_it_must() {
    let text = |n: u64| format!("{n}:{}", "é".repeat(1_500));
    let lines: String = (1..=3_000).map(|n| format!("{}\n", json!({"text": text(n)}))).collect();
    let body = lines.clone();
    let endpoint = Endpoint::start(move |_| Reply::With(200, String::new(), body.clone()));
    let bench = || reading(&endpoint, json!({"url": "/all.jsonl", "select": null}), json!({}));
    for (limit, requests) in [(50, 1), (2_000, 2)] {
        let before = endpoint.lines().len();
        let read = &bench().preview(PreviewOptions { limit, record: None }).steps["s1"];
        let rows = read.ports[0].rows.iter().map(|row| json!(row.fields).to_string());
        assert_eq!((&read.failure, rows.len(), endpoint.lines().len() - before), (&None, limit, requests));
        assert!(rows.zip(1..).all(|(row, n)| row.contains(&format!("\"{}\"", text(n)))));
    }
    let bench = bench();
    bench.preview(PreviewOptions::default());
    assert_eq!(bench.run(&RunOptions::default()).failure, None);
    assert!(bench.read("out.jsonl").unwrap() == lines);
}

#[test]
fn a_preview_does_not_wait_for_the_end_of_a_page_that_has_none() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let api = json!({"type": "http", "base_url": format!("http://{}", listener.local_addr().unwrap())});
    let server = std::thread::spawn(move || {
        let (mut stream, mut sent, rows) = (listener.accept().unwrap().0, 0, "7,paid\n".repeat(10_000));
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\nid,status\n").unwrap();
        while sent < 200 << 20 && stream.write_all(rows.as_bytes()).is_ok() {
            sent += rows.len();
        }
        sent
    });
    let read = json!([{"type": "read_http", "connection": "api", "url": "/all.csv"}]);
    let preview = Bench::new(read, json!({"connections": {"api": api}})).preview(PreviewOptions::default());
    assert_eq!(preview.steps["s1"].ports[0].total, 50);
    assert!(server.join().unwrap() < 100 << 20);
}

fn asking(endpoint: &Endpoint, settings: Json) -> Bench {
    let mut ask = json!({"id": "ask", "type": "http_request", "connection": "api", "url": "/{{k}}", "select": "v"});
    ask.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    let records: Vec<Json> = (0..3_000).map(|n| json!({"k": n % 3})).collect();
    Bench::new(json!([{"type": "inline", "records": records}, ask]), endpoint.as_connection(json!({})))
}

#[test]
fn a_repeated_question_is_asked_once_misses_included() {
    let endpoint = Endpoint::start(|request| match &*request.line {
        "GET /1" => Reply::status(404),
        line => Reply::With(200, String::new(), format!(r#"{{"v": {}.10}}"#, &line[5..])),
    });
    let bench = asking(&endpoint, json!({"continue_on": "404"}));
    let tallies = json!(bench.run(&RunOptions::default()).steps["ask"].tallies);
    assert_eq!((tallies, endpoint.lines().len()), (json!({"requests": 3, "cache hits": 2_997}), 3));
    let three = "{\"k\":0,\"answer\":0.10}\n{\"k\":1,\"answer\":null}\n{\"k\":2,\"answer\":2.10}\n";
    assert!(bench.read("out.jsonl").unwrap() == three.repeat(1_000));
    assert_eq!(asking(&endpoint, json!({})).run(&RunOptions::default()).failure.unwrap().record_id, Some(2));
}

#[test]
fn a_preview_and_a_dry_run_send_a_post_only_if_it_is_marked_read_only() {
    for (read_only, requests) in [(false, 0), (true, 8)] {
        let endpoint = Endpoint::start(|_| page(&[], Json::Null, ""));
        let settings = json!({"method": "POST", "read_only": read_only, "body": "{}"});
        for bench in [asking(&endpoint, settings.clone()), reading(&endpoint, settings, json!({}))] {
            bench.preview(PreviewOptions::default());
            assert_eq!(bench.run(&RunOptions { dry_run: true, ..RunOptions::default() }).failure, None);
        }
        assert_eq!(endpoint.lines().len(), requests);
    }
}
