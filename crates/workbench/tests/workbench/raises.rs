//! An edit that builds on a value is made once, whatever becomes of the update that carries it.

use std::sync::{Arc, Mutex};

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::endpoint::{Endpoint, Received, Reply};
use crate::harness::Bench;
use crate::sharing::{outcomes, plain, sharing};

const RESUME: Recovery =
    Recovery { resume: true, resend: None, fresh: false, in_doubt: None, resync: false, allow_mass_delete: false };

/// Three prices. Each part also has a version, which every write raises.
struct Api {
    parts: [(i64, i64); 3],
    /// Whether the first update of part 1 is applied. It gets no answer.
    mishap: Option<bool>,
}

impl Api {
    fn answer(&mut self, request: &Received) -> Reply {
        let part = |id: usize, (n, version): (i64, i64)| json!({"id": id, "n": n, "version": version});
        let Some(id) = request.line.rsplit('/').next().and_then(|id| id.parse::<usize>().ok()) else {
            return Reply::With(
                200,
                String::new(),
                Json::from_iter((0..3).map(|id| part(id, self.parts[id]))).to_string(),
            );
        };
        let etag = format!("\"{}\"", self.parts[id].1);
        if request.line.starts_with("PUT") {
            if request.header("if-match") != Some(&etag) {
                return Reply::status(412);
            }
            let mishap = self.mishap.take_if(|_| id == 1);
            if mishap != Some(false) {
                let n = serde_json::from_str::<Json>(&request.body).unwrap()["n"].as_i64().unwrap();
                self.parts[id] = (n, self.parts[id].1 + 1);
            }
            if mishap.is_some() {
                return Reply::HangUp;
            }
        }
        Reply::With(200, format!("etag: {etag}\r\n"), part(id, self.parts[id]).to_string())
    }
}

/// Reads the parts, raises each price by one, and shares them.
fn raising(is_applied: bool) -> (Bench, Arc<Mutex<Api>>) {
    let api = Arc::new(Mutex::new(Api { parts: [(10, 0), (20, 0), (30, 0)], mishap: Some(is_applied) }));
    let served = api.clone();
    let endpoint = Endpoint::start(move |request| served.lock().unwrap().answer(request));
    let mut bench = sharing(&endpoint, json!({}), json!({"concurrency": 1}), json!([]));
    let mut pipeline: Json = serde_json::from_str(&bench.draft.text).unwrap();
    let collect = json!({"primary_key": "id", "share_dataset": "parts", "attach_based_on": true});
    let above = [
        json!({"id": "list", "type": "read_http", "connection": "api", "url": "/parts"}),
        json!({"id": "collect", "type": "template", "template": "transform-collect-rest", "properties": collect}),
        json!({"id": "raise", "type": "compute", "set": {"n": "n + 1"}}),
    ];
    pipeline["steps"].as_array_mut().unwrap().splice(..1, above);
    bench.draft.text = pipeline.to_string();
    (bench, api)
}

fn prices(api: &Mutex<Api>) -> [i64; 3] {
    api.lock().unwrap().parts.map(|(n, _)| n)
}

#[test]
fn the_next_run_finds_out_whether_an_update_without_an_answer_arrived() {
    for (is_applied, recovery) in [(true, RESUME), (false, RESUME), (true, Recovery::default())] {
        let (bench, api) = raising(is_applied);
        assert_eq!(plain(&bench).0, Status::Failed);
        let done = 1 + u8::from(is_applied);
        let dry = bench.run(&RunOptions { recovery, dry_run: true, ..RunOptions::default() });
        assert_eq!(json!(dry.steps["share"].outcomes), json!({"already_updated": done, "would_update": 3 - done}));
        let wanted = json!({"already_updated": done, "updated": 3 - done});
        assert_eq!((outcomes(&bench, recovery), prices(&api)), ((Status::Succeeded, wanted), [11, 21, 31]));
        assert_eq!((plain(&bench).1, prices(&api)), (json!({"updated": 3}), [12, 22, 32]));
    }
}

#[test]
fn where_the_lookup_cannot_tell_the_user_is_asked() {
    for (choice, price) in [(InDoubt::Skip, 50), (InDoubt::Resend, 51)] {
        let (bench, api) = raising(true);
        plain(&bench);
        // The last was entered with the others, and withdrawn as it was never sent.
        api.lock().unwrap().parts[1..].fill((50, 9));
        let held = json!({"already_updated": 1, "in_doubt": 1, "updated": 1});
        assert_eq!((outcomes(&bench, RESUME), prices(&api)), ((Status::Failed, held), [11, 50, 51]));
        let status = outcomes(&bench, Recovery { in_doubt: Some(choice), ..RESUME }).0;
        assert_eq!((status, prices(&api)), (Status::Succeeded, [11, price, 51]));
    }
}

#[test]
fn a_retry_that_meets_its_own_update_is_no_conflict() {
    let (mut bench, api) = raising(true);
    bench.draft.text = bench.draft.text.replace(r#""retries":0"#, r#""retries":1"#);
    assert_eq!((plain(&bench), prices(&api)), ((Status::Succeeded, json!({"updated": 3})), [11, 21, 31]));
}

#[test]
fn a_fresh_run_makes_the_edit_again() {
    let (bench, api) = raising(true);
    plain(&bench);
    outcomes(&bench, Recovery { fresh: true, ..Recovery::default() });
    assert_eq!(prices(&api), [12, 22, 31]);
}
