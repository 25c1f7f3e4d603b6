//! Input that never ends is refused at its limit. Caps on memory and processor time would kill a runner that read on.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::mishaps::{assert_failed, in_shell};
use crate::project;

fn assert_refused(format: &str, endless: &str, said: &str) {
    let folder = project(json!([
        {"id": "read", "type": "read_file", "path": "-", "format": format},
        {"id": "write", "type": "write_file", "path": "out.jsonl"},
    ]));
    assert_failed(&in_shell(&folder, &format!("({endless}) | (ulimit -d 1500000; ulimit -t 120; run)")), said);
    assert!(!folder.path().join("job/out.jsonl").exists());
}

#[test]
fn a_record_without_an_end() {
    let filler = "tr '\\0' x < /dev/zero";
    assert_refused("csv", &format!("printf 'a,b\\n1,\"'; {filler}"), "limit of 32 MiB");
    assert_refused("jsonl", &format!("printf '{{\"a\":\"'; {filler}"), "limit of 32 MiB");
    assert_refused("json", &format!("printf '[{{\"a\":\"'; {filler}"), "limit of 32 MiB");
    assert_refused("xml", &format!("printf '<all><one>'; {filler}"), "limit of 32 MiB");
}

#[test]
fn nesting_without_an_end() {
    assert_refused("json", "yes '{\"a\":'", "limit");
    assert_refused("xml", "yes '<a>'", "limit");
}

#[test]
fn gzip_that_swells_without_an_end() {
    assert_refused("jsonl", "yes \"$(printf '%4000s')\" | gzip", "times its size");
}

#[test]
fn entities_that_multiply() {
    let entities: String = (1..40).map(|n| format!("<!ENTITY e{n} \"&e{0};&e{0};\">", n - 1)).collect();
    let document = format!("<!DOCTYPE all [<!ENTITY e0 \"x\">{entities}]><all><one><a>&e39;</a></one></all>");
    assert_refused("xml", &format!("echo '{document}'"), "entit");
}
