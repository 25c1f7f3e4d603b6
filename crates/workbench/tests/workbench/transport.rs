//! TLS and compression, which need more of a server than the usual endpoint.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, mpsc};

use flate2::read::{GzDecoder, GzEncoder};
use pipewright_workbench::*;
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::harness::Bench;

/// Reads one gzipped request, and gives its text back gzipped.
fn echo(stream: impl Read + Write) -> Option<String> {
    let mut stream = BufReader::new(stream);
    let head: Vec<String> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: "))?.parse().ok()?;
    let (mut text, mut answer) = (String::new(), Vec::new());
    GzDecoder::new(stream.by_ref().take(length)).read_to_string(&mut text).ok()?;
    GzEncoder::new(text.as_bytes(), flate2::Compression::fast()).read_to_end(&mut answer).ok()?;
    let lead = format!("HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: {}\r\n\r\n", answer.len());
    stream.get_mut().write_all(&[lead.as_bytes(), &answer].concat()).and_then(|()| stream.get_mut().flush()).ok()?;
    head.contains(&"content-encoding: gzip".into()).then_some(text)
}

#[test]
fn a_certificate_is_verified_and_bodies_are_compressed_both_ways() {
    let own = rcgen::generate_simple_self_signed(["127.0.0.1".to_string()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(own.signing_key.serialize_der().into());
    let config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![own.cert.der().clone()], key);
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let (url, (bodies, received)) = (format!("https://{}", listener.local_addr().unwrap()), mpsc::channel());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let _ = bodies.send(echo(StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket)));
        }
    });

    for ca_file in [None, Some("ca.pem")] {
        let api = json!({"type": "http", "base_url": url, "ca_file": ca_file, "compress": true});
        let steps = json!([
            {"type": "inline", "records": [{"n": 1}]},
            {"type": "write_http", "connection": "api", "upsert": {"method": "POST", "url": "/"}},
            {"type": "write_file", "path": "out.jsonl"},
        ]);
        let bench = Bench::new(steps, json!({"connections": {"api": api}}));
        bench.write("ca.pem", own.cert.pem());
        let (failure, body) = (bench.run(&RunOptions::default()).failure, received.recv().unwrap());
        if ca_file.is_none() {
            assert!(body.is_none() && failure.unwrap().reason.contains("could not be sent: invalid peer certificate"));
        } else {
            assert_eq!((failure, body.as_deref()), (None, Some(r#"{"n":1}"#)));
            assert_eq!(
                bench.read("out.jsonl").unwrap(),
                "{\"n\":1,\"response\":{\"status\":200,\"body\":{\"n\":1}}}\n"
            );
        }
    }
}
