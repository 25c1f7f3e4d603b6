//! Entities go round between an API and a pipeline, while someone else edits them and the runner is killed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::endpoint::{Endpoint, Received, Reply};
use crate::{command, pipewright, project};

const ENTITIES: usize = 5_000;
const KILLS: usize = 10;
const CONCURRENCY: usize = 16;

/// An entity's id is its place in the list.
#[derive(Default)]
struct Api {
    deals: Vec<Json>,
    by_ref: HashMap<String, usize>,
    inserts: usize,
    /// Inserts and updates by the pipeline.
    writes: usize,
}

impl Api {
    fn answer(&mut self, request: &Received) -> Reply {
        let (method, path) = request.line.split_once(' ').unwrap();
        let given = || serde_json::from_str::<Json>(&request.body).unwrap();
        let (status, body) = match (method, path.strip_prefix("/deals/").map(|id| id.parse::<usize>().unwrap())) {
            ("GET", Some(id)) => (200, self.deals[id].clone()),
            ("GET", None) => match path.strip_prefix("/deals?ref=") {
                Some(wanted) => (200, self.by_ref.get(wanted).map(|id| self.deals[*id].clone()).into_iter().collect()),
                None => (200, self.deals.clone().into()),
            },
            ("POST", None) => {
                let (mut deal, id) = (given(), self.deals.len());
                deal["id"] = id.into();
                self.by_ref.extend(deal["ref"].as_str().map(|name| (name.into(), id)));
                (self.inserts, self.writes) = (self.inserts + 1, self.writes + 1);
                self.deals.push(deal.clone());
                (201, deal)
            }
            ("PUT", Some(id)) => {
                (self.deals[id], self.writes) = (given(), self.writes + 1);
                (200, self.deals[id].clone())
            }
            ("PATCH", Some(id)) => {
                self.deals[id].as_object_mut().unwrap().extend(given().as_object().unwrap().clone());
                (200, self.deals[id].clone())
            }
            other => panic!("{other:?}"),
        };
        Reply::With(status, String::new(), body.to_string())
    }
}

struct Scene {
    api: Arc<Mutex<Api>>,
    endpoint: Endpoint,
    folder: TempDir,
}

impl Scene {
    /// With this many deals in the API, and as many new ones in `new.jsonl`.
    fn new(entities: usize) -> Self {
        let deals = (0..entities).map(|id| json!({"id": id, "stage": "open", "price": id})).collect();
        let api = Arc::new(Mutex::new(Api { deals, ..Api::default() }));
        let (served, folder) = (api.clone(), project(json!([])));
        let new = |number| format!("{}\n", json!({"ref": format!("erp-{number}"), "$origin": "erp", "stage": "new"}));
        fs::write(folder.path().join("job/new.jsonl"), (0..entities).map(new).collect::<String>()).unwrap();
        Scene { api, endpoint: Endpoint::start(move |request| served.lock().unwrap().answer(request)), folder }
    }

    fn set_steps(&self, steps: Json) {
        let mut pipeline = self.endpoint.as_connection(json!({"operations": {
            "lookup": {"method": "GET", "url": "/deals/{{ entity.id }}"},
            "insert": {"method": "POST", "url": "/deals"},
            "update": {"method": "PUT", "url": "/deals/{{ entity.id }}"},
            "find": {"method": "GET", "url": "/deals", "params": {"ref": "{{ entity._id }}"}},
        }}));
        (pipeline["version"], pipeline["steps"]) = (1.into(), steps);
        fs::write(self.folder.path().join("job/p.pipeline.json"), pipeline.to_string()).unwrap();
    }

    fn collect(&self) -> Vec<Json> {
        let properties = json!({"primary_key": "id", "share_dataset": "deals", "attach_based_on": true});
        self.set_steps(json!([
            {"id": "list", "type": "read_http", "connection": "api", "url": "/deals"},
            {"id": "collect", "type": "template", "template": "transform-collect-rest", "properties": properties},
            {"id": "keep", "type": "write_file", "path": "collected.jsonl"},
        ]));
        let ran = pipewright(&self.folder, "run", &[]);
        assert_eq!(ran.code, Some(0), "{}", ran.err);
        let lines = fs::read_to_string(self.folder.path().join("job/collected.jsonl")).unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn set_share(&self, input: &str, finder: Option<&str>) {
        let properties = json!({
            "rest_system": "api", "primary_key": "id", "share_dataset": "deals", "id_field": "ref",
            "operation_lookup_insert": finder, "concurrency": CONCURRENCY,
        });
        self.set_steps(json!([
            {"id": "read", "type": "read_file", "path": input},
            {"id": "share", "type": "template", "template": "transform-share-rest", "properties": properties},
        ]));
    }

    fn edit_as_someone_else(&self, id: usize, change: &Json) {
        let (mut stream, body) =
            (TcpStream::connect(&self.endpoint.url["http://".len()..]).unwrap(), change.to_string());
        stream
            .write_all(format!("PATCH /deals/{id} HTTP/1.1\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        stream.read_exact(&mut [0]).unwrap();
    }

    /// Spreads the kills over this many writes.
    fn kill_again_and_again(&self, writes: usize) {
        for kill in 1..=KILLS {
            let mut runner = command(self.folder.path(), "run", &[]).stderr(Stdio::null()).spawn().unwrap();
            while self.api.lock().unwrap().writes < kill * writes / (KILLS + 2) {
                assert_eq!(runner.try_wait().unwrap(), None, "the runner ended before kill {kill}");
                std::thread::sleep(Duration::from_millis(1));
            }
            runner.kill().unwrap();
            runner.wait().unwrap();
        }
    }

    fn run(&self, args: &[&str]) -> (Option<i32>, Json) {
        let ran = pipewright(&self.folder, "run", &[&["--report", "-"], args].concat());
        let report: Json = serde_json::from_str(&ran.out).unwrap_or_else(|_| panic!("{}", ran.err));
        (ran.code, report["steps"]["share"]["outcomes"].clone())
    }
}

#[test]
fn no_edit_is_overwritten_and_nothing_is_inserted_twice() {
    let scene = Scene::new(ENTITIES);
    let collected = scene.collect();
    // Some of the other's edits are to a field that we change too, and some add one that we have never seen.
    let their_change = |id: usize| match id % 20 {
        3 => Some(json!({"stage": "lost"})),
        11 => Some(json!({"owner": "sales"})),
        _ => None,
    };
    (0..ENTITIES).for_each(|id| their_change(id).iter().for_each(|change| scene.edit_as_someone_else(id, change)));

    let new = fs::read_to_string(scene.folder.path().join("job/new.jsonl")).unwrap();
    let edited_and_new = |(mut deal, new): (Json, &str)| {
        deal["stage"] = "won".into();
        format!("{deal}\n{new}\n")
    };
    let input: String = collected.into_iter().zip(new.lines()).map(edited_and_new).collect();
    fs::write(scene.folder.path().join("job/both.jsonl"), input).unwrap();
    scene.set_share("both.jsonl", Some("find"));
    let conflicts = ENTITIES / 10;
    // Each run looks up again what the last one updated, so late kills would only make this slow.
    scene.kill_again_and_again(ENTITIES / 2);
    let (code, outcomes) = scene.run(&[]);
    assert_eq!((code, &outcomes["conflict"]), (Some(0), &json!(conflicts)), "{outcomes}");

    let after = scene.collect();
    for (id, deal) in after[..ENTITIES].iter().enumerate() {
        let mut wanted = json!({"id": id, "stage": "open", "price": id});
        let change = their_change(id).unwrap_or(json!({"stage": "won"}));
        wanted.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        assert_eq!((&deal["$based_on"], &deal["$origin"]), (&wanted, &Json::Null));
    }
    let api = scene.api.lock().unwrap();
    assert_eq!((api.inserts, api.by_ref.len()), (ENTITIES, ENTITIES));
    assert!(after[ENTITIES..].iter().all(|deal| deal["$origin"] == "erp"));
}

#[test]
fn a_raise_is_made_once_however_often_the_runner_is_killed() {
    const DEALS: usize = 1_000;
    let scene = Scene::new(DEALS);
    let collect = json!({"primary_key": "id", "share_dataset": "deals", "attach_based_on": true});
    let share =
        json!({"rest_system": "api", "primary_key": "id", "share_dataset": "deals", "concurrency": CONCURRENCY});
    scene.set_steps(json!([
        {"id": "list", "type": "read_http", "connection": "api", "url": "/deals"},
        {"id": "collect", "type": "template", "template": "transform-collect-rest", "properties": collect},
        {"id": "raise", "type": "compute", "set": {"price": "price + 1"}},
        {"id": "share", "type": "template", "template": "transform-share-rest", "properties": share},
    ]));
    scene.kill_again_and_again(DEALS / 2);
    let (code, outcomes) = scene.run(&["--resume"]);
    assert!(code == Some(0) && outcomes["already_updated"].as_u64() > Some(400), "{outcomes}");
    assert_eq!(scene.api.lock().unwrap().deals.iter().enumerate().find(|(id, deal)| deal["price"] != id + 1), None);
}

#[test]
fn where_the_api_cannot_be_asked_an_insert_in_doubt_is_listed_and_not_repeated() {
    const NEW: usize = 1_000;
    let scene = Scene::new(NEW);
    scene.set_share("new.jsonl", None);
    scene.kill_again_and_again(NEW);
    assert_eq!(scene.run(&[]).0, Some(1));

    let mut show = std::process::Command::new(env!("CARGO_BIN_EXE_pipewright"));
    let shown =
        show.current_dir(&scene.folder).args(["runs", "show", "job/p.pipeline.json", "--json"]).output().unwrap();
    let name_of =
        |line: &str| format!("erp-{}", serde_json::from_str::<Json>(line).unwrap()["record_id"].as_u64().unwrap() - 1);
    let listed: HashSet<String> = String::from_utf8(shown.stdout).unwrap().lines().skip(1).map(name_of).collect();
    assert!((1..=KILLS * 2 * CONCURRENCY).contains(&listed.len()), "{} are in doubt", listed.len());

    let (code, outcomes) = scene.run(&["--in-doubt", "skip"]);
    assert_eq!((code, outcomes), (Some(0), json!({"already_inserted": NEW})));
    let api = scene.api.lock().unwrap();
    assert_eq!(api.inserts, api.by_ref.len());
    assert!(
        (0..NEW)
            .map(|number| format!("erp-{number}"))
            .all(|name| api.by_ref.contains_key(&name) || listed.contains(&name))
    );
}
