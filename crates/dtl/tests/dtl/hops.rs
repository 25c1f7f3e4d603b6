//! Joins into datasets that a host offers.

use std::cell::RefCell;

use pipewright_dtl::{Datasets, Probe};
use pipewright_record::{Arena, Fault, Record, Value, json};

use crate::{Trial, on};

const PEOPLE: &str = r#"[{"_id": "c", "boss": "b", "team": 2}, {"_id": "b", "boss": "a", "team": [1, 2]},
    {"_id": "a", "boss": "c", "team": null}, {"_id": "gone", "boss": "a", "_deleted": true}]"#;
const TEAMS: &str = r#"[{"_id": "t1", "no": 1}, {"_id": "t2", "no": 2.0}, {"_id": "t0", "no": null}]"#;

/// Gives all rows, and notes what it was asked for.
#[derive(Default)]
struct Office(RefCell<Vec<String>>);

impl Datasets for Office {
    fn rows<'a>(
        &self,
        dataset: &str,
        probe: Option<Probe<'a, '_>>,
        arena: &'a Arena,
    ) -> Result<Vec<Record<'a>>, Fault> {
        self.0.borrow_mut().push(format!("{dataset} by {}", probe.map_or("nothing", |probe| probe.field)));
        let Value::List(rows) = json::parse(if dataset == "people" { PEOPLE } else { TEAMS }, arena)? else { panic!() };
        Ok(rows.iter().filter_map(|row| if let Value::Record(row) = row { Some(**row) } else { None }).collect())
    }
}

#[test]
fn joins_overlap_and_skip_nulls_and_deletions() {
    let office = Office::default();
    let trial = Trial { datasets: Some(&office), ..on(r#"{"me": "a"}"#) };
    let teams = r#"["hops", {"datasets": ["teams t", "people p"], "return": "t._id",
        "where": [["eq", "t.no", "p.team"], ["eq", "_S.me", "p.boss"]]}]"#;
    assert_eq!(trial.value(teams), r#"["t1","t2"]"#);
    assert_eq!(*office.0.borrow(), ["people by boss", "teams by no"]);
    for (hops, ids) in [
        (r#"{"datasets": ["teams t"], "where": ["eq", "_S.none", "t.no"]}"#, "[]"),
        (r#"{"datasets": ["people p"], "where": ["and", ["neq", "p._id", "b"]]}"#, r#"["a","c"]"#),
        (r#"{"datasets": ["people p"], "subsets": {"p": ["eq", "_S.boss", "b"]}}"#, r#"["c"]"#),
        (
            r#"{"datasets": ["people p"], "where": ["eq", ["if-null", "_S._id", "_S.me"], "p.boss"], "recurse": true, "exclude_root": true, "max_depth": null}"#,
            r#"["b","c","a"]"#,
        ),
        (
            r#"{"datasets": ["people p"], "where": ["eq", "p._id", "c"]}, {"datasets": ["teams t"], "where": ["eq", "_S.team", "t.no"]}"#,
            r#"["t2"]"#,
        ),
    ] {
        assert_eq!(trial.value(&format!(r#"["path", "_id", ["hops", {hops}]]"#)), ids, "{hops}");
    }
    assert_eq!(
        trial.value(r#"["list", ["lookup-entity", "teams", "t1"], ["lookup-entity", "people", "gone"]]"#),
        r#"[{"_id":"t1","no":1},null]"#
    );
    let applied = r#"{"default": ["merge", ["apply-hops", "staff", {"datasets": ["people p"], "where": ["eq", "_S.me", "p.boss"]}]],
        "staff": ["add", "pair", ["list", "_P._S.me", "_S._id"]]}"#;
    assert_eq!(trial.run(applied), r#"[{"pair":["a","b"]}]"#);
    assert!(trial.value(r#"["hops", {"datasets": ["people"]}]"#).starts_with("rules.default.0.2.1: `hops` needs"));
}

#[test]
fn a_slip_in_an_option_is_refused() {
    for (option, problem) in [
        (r#""recurse": "true""#, "recurse: `recurse` must be true or false"),
        (r#""max_depth": "2""#, "max_depth: `max_depth` must be a whole number"),
        (r#""subsets": {"q": false}"#, "subsets.q: there is no alias `q`"),
    ] {
        let got = on("{}").value(&format!(r#"["hops", {{"datasets": ["people p"], {option}}}]"#));
        assert!(got.contains(problem), "{got}");
    }
}
