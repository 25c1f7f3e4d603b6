//! What the HTTP specification says, and where the client library would do otherwise by itself.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Reply};
use crate::harness::Bench;
use crate::http::{scripted, sending};

fn posting(top: Json) -> Bench {
    sending(1, "", json!({"upsert": {"method": "POST", "url": "/a"}}), top)
}

fn reading(settings: Json, top: Json) -> Result<String, String> {
    let mut read = json!({"type": "read_http", "connection": "api", "url": "/1"});
    read.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    outcome(&Bench::new(json!([read]), top))
}

fn outcome(bench: &Bench) -> Result<String, String> {
    bench.run(&RunOptions::default()).failure.map_or_else(|| Ok(bench.read("out.jsonl").unwrap()), |it| Err(it.reason))
}

/// A connection to a server that gives these bytes to every request.
pub fn always(answer: Vec<u8>) -> Json {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut socket in listener.incoming().flatten() {
            BufReader::new(&socket).lines().map_while(Result::ok).find(String::is_empty);
            let _ = socket.write_all(&answer);
        }
    });
    json!({"connections": {"api": {"type": "http", "base_url": url, "retries": 0}}})
}

#[test]
fn a_post_whose_connection_never_came_about_is_not_in_doubt() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let api = json!({"type": "http", "base_url": format!("https://{}", silent.local_addr().unwrap()), "timeout": 2, "retries": 0});
    assert!(
        outcome(&posting(json!({"connections": {"api": api}})))
            .unwrap_err()
            .ends_with("could not be sent: it timed out")
    );
}

#[test]
fn an_answer_that_may_stand_for_an_applied_post_is_not_followed_by_another() {
    for (status, posts) in [(207, 1), (302, 1), (303, 1), (301, 2)] {
        let endpoint = scripted(&[status]);
        let bench = posting(endpoint.as_connection(json!({})));
        assert_eq!(bench.run(&RunOptions::default()).status, Status::Failed, "{status}");
        bench.run(&RunOptions { recovery: Recovery { resume: true, ..Recovery::default() }, ..RunOptions::default() });
        assert_eq!(endpoint.lines().len(), posts, "{status}");
    }
}

#[test]
fn a_post_without_a_body_says_that_its_length_is_nought() {
    let endpoint = scripted(&[]);
    reading(json!({"method": "POST", "read_only": true, "body": ""}), endpoint.as_connection(json!({}))).unwrap();
    assert_eq!(endpoint.received()[0].header("content-length"), Some("0"));
}

#[test]
fn a_body_is_read_as_its_headers_say() {
    let json = |more: &str, body: &[u8]| {
        let head = format!("HTTP/1.1 103 Early\r\n\r\nHTTP/1.1 200 OK\r\ncontent-type: application/json{more}\r\n\r\n");
        always([head.as_bytes(), body].concat())
    };
    for (top, wanted) in [
        (json("; Charset=\"ISO-8859-1\"", b"{\"v\":\"\xe5\"}"), Ok(())),
        (json("; charset=iso-8859-1", "{\"v\":\"å\"}".as_bytes()), Ok(())),
        (json("", "\u{feff}{\"v\":\"å\"}".as_bytes()), Ok(())),
        (json("\r\ncontent-encoding: br", b"\x8b\x00"), Err("compressed with `br`")),
        (json("\r\ncontent-length: 99", b"{}"), Err("got no answer")),
    ] {
        let ask = json!({"type": "http_request", "connection": "api", "url": "/", "select": "v", "into": "v"});
        let asking = Bench::new(json!([{"type": "inline", "records": [{}]}, ask]), top.clone());
        for result in [reading(json!({}), top), outcome(&asking)] {
            match wanted {
                Ok(()) => assert_eq!(result.as_deref(), Ok("{\"v\":\"å\"}\n")),
                Err(part) => assert!(result.as_ref().is_err_and(|it| it.contains(part)), "{result:?}"),
            }
        }
    }
}

#[test]
fn no_page_is_left_unread_in_silence() {
    let endpoint = Endpoint::start(|request| match &*request.line {
        "GET /1" => Reply::With(200, "link: </2>; title=\"neste på\"; rel=next\r\n".into(), "[1]".into()),
        "GET /2" => Reply::With(204, "link: </3>; rel=next\r\n".into(), String::new()),
        "GET /3" => Reply::With(200, String::new(), "[3]".into()),
        _ => Reply::With(200, String::new(), r#"{"meta": {"nextCursor": "b", "nextSyncToken": "c"}}"#.into()),
    });
    let read = |settings| reading(settings, endpoint.as_connection(json!({})));
    assert_eq!(read(json!({})).unwrap(), "{\"value\":1}\n{\"value\":3}\n");
    assert_eq!(read(json!({"paging": {"type": "one_page"}})).unwrap(), "{\"value\":1}\n");
    let by = |field| read(json!({"url": "/cursors", "paging": {"type": "cursor", "field": field}}));
    assert!(by("next_cursor").unwrap_err().contains("by its `meta.nextCursor` more pages follow"));
    assert!(by("meta.nextPageToken").is_ok());
}

#[test]
fn a_token_that_is_rotated_while_the_run_is_cancelled_is_kept() {
    let (cancel, issued) = (Cancel::default(), AtomicUsize::new(0));
    let canceller = cancel.clone();
    let endpoint = Endpoint::start(move |request| {
        if request.line != "POST /token" {
            return Reply::status(200);
        } else if issued.fetch_add(1, Ordering::SeqCst) == 0 {
            canceller.cancel();
            std::thread::sleep(Duration::from_millis(300));
        } else if !request.body.ends_with("=rotated") {
            return Reply::status(400);
        }
        Reply::With(200, String::new(), r#"{"access_token": "access", "refresh_token": "rotated"}"#.into())
    });
    let auth = json!({"type": "oauth2", "token_url": format!("{}/token", endpoint.url), "client_id": "app", "refresh_token": "${secret:TOKEN}"});
    let read = json!([{"type": "read_http", "connection": "api", "url": "/"}]);
    let bench = Bench::new(read, endpoint.as_connection(json!({"auth": auth})));
    assert_eq!(bench.run_until(&RunOptions::default(), &cancel).status, Status::Cancelled);
    assert_eq!(bench.run(&RunOptions::default()).failure, None);
}
