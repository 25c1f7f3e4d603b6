//! Any acyclic graph gives what a plain reading of it says, however the work is divided.

use std::num::NonZero;

use pipewright_workbench::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value as Json, json};

use crate::harness::Bench;

#[derive(Clone, Debug)]
enum Planned {
    Source {
        records: u64,
    },
    /// Parts its input between its main port and `dropped`.
    Filter {
        from: Vec<Index>,
        divisor: u64,
    },
}

fn planned() -> impl Strategy<Value = Planned> {
    prop_oneof![
        1 => (0..2_500u64).prop_map(|records| Planned::Source { records }),
        3 => (prop::collection::vec(any::<Index>(), 1..4), 2..5u64).prop_map(|(from, divisor)| Planned::Filter { from, divisor }),
    ]
}

/// The steps, and each port with the numbers that must leave by it.
fn build(planned: &[Planned]) -> (Vec<Json>, Vec<(String, Vec<u64>)>) {
    let (mut steps, mut ports) = (Vec::new(), Vec::<(String, Vec<u64>)>::new());
    for (place, step) in [Planned::Source { records: 1_200 }].iter().chain(planned).enumerate() {
        let id = format!("s{place}");
        match step {
            Planned::Source { records } => {
                let numbers: Vec<u64> = (0..*records).map(|n| place as u64 * 10_000 + n).collect();
                let records: Vec<Json> = numbers.iter().map(|n| json!({"n": n})).collect();
                steps.push(json!({"id": id, "type": "inline", "records": records}));
                ports.push((id, numbers));
            }
            Planned::Filter { from, divisor } => {
                let inputs: indexmap::IndexMap<_, _> = from.iter().map(|index| index.get(&ports).clone()).collect();
                let (kept, dropped) = inputs.values().flatten().partition(|n| *n % divisor != 0);
                let from: Vec<&String> = inputs.keys().collect();
                steps.push(json!({"id": id, "type": "filter", "from": from, "where": format!("n % {divisor} != 0")}));
                ports.extend([(format!("{id}.dropped"), dropped), (id, kept)]);
            }
        }
    }
    (steps, ports)
}

fn divided(threads: usize, batch: usize) -> RunOptions {
    let limits =
        Limits { threads: NonZero::new(threads).unwrap(), batch: NonZero::new(batch).unwrap(), ..Limits::default() };
    RunOptions { limits, ..RunOptions::default() }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_port_gives_its_records_in_order(
        planned in prop::collection::vec(planned(), 1..8), threads in 1..6usize, batch in 1..400usize, reversed: bool,
    ) {
        let (mut steps, ports) = build(&planned);
        let writer = |port: &str| json!({"id": format!("to {}", port.replace('.', " ")), "type": "write_file", "from": port, "path": port, "format": "jsonl"});
        steps.extend(ports.iter().map(|(port, _)| writer(port)));
        if reversed {
            steps.reverse();
        }
        let bench = Bench::new(steps.into(), json!({}));
        prop_assert_eq!(bench.run(&divided(threads, batch)).status, Status::Succeeded);
        for (port, numbers) in ports {
            let wanted: String = numbers.iter().map(|n| format!("{{\"n\":{n}}}\n")).collect();
            prop_assert!(bench.read(&port) == Some(wanted), "{}", port);
        }
    }
}

fn numbered(count: u64) -> Json {
    json!({"id": "in", "type": "inline", "records": (1..=count).map(|n| json!({"n": n})).collect::<Vec<_>>()})
}

#[test]
fn the_failure_reported_is_the_first_in_input_order() {
    let early = json!({"type": "compute", "set": {"a": "1 / (n - 2100)"}});
    let late = json!({"id": "late", "type": "compute", "set": {"b": "1 / ((n - 1999) * (n - 4001))"}});
    let bench = Bench::new(json!([numbered(6_000), early, late]), json!({}));
    for (threads, batch) in [(1, 1), (2, 256), (6, 5_000)] {
        let failure = bench.run(&divided(threads, batch)).failure.unwrap();
        assert_eq!((failure.step.as_deref(), failure.record_id), (Some("late"), Some(1_999)));
        assert_eq!(bench.read("out.jsonl"), None);
    }
}

#[test]
fn a_merge_keeps_more_waiting_records_than_fit_in_memory() {
    let wide = json!({"id": "wide", "type": "compute", "set": {"text": format!("\"{}\"", "x".repeat(500))}});
    let merge = json!({"type": "select_fields", "from": ["in", "wide"], "fields": ["$recordId", "text"]});
    let bench = Bench::new(json!([numbered(5_000), wide, merge]), json!({}));
    bench.run(&RunOptions::default());
    let lines =
        |text: Json| (1..=5_000).map(|id| format!("{}\n", json!({"$recordId": id, "text": text}))).collect::<String>();
    assert!(bench.read("out.jsonl") == Some([lines(Json::Null), lines("x".repeat(500).into())].concat()));
}

#[test]
fn a_cancelled_run_leaves_the_old_output() {
    let (bench, cancel) = (Bench::new(json!([numbered(10)]), json!({})), Cancel::default());
    bench.write("out.jsonl", "old\n");
    cancel.cancel();
    assert_eq!(bench.run_until(&RunOptions::default(), &cancel).status, Status::Cancelled);
    assert_eq!(
        (bench.read("out.jsonl").unwrap(), bench.folder.path().read_dir().unwrap().count()),
        ("old\n".into(), 2),
        "only the output and the state are there"
    );
}

#[test]
fn a_preview_shows_what_is_sound_and_goes_on_past_a_failed_record() {
    let steps = json!([
        numbered(3_000),
        {"id": "divide", "type": "compute", "set": {"share": "6 / (n - 2)"}},
        {"id": "broken", "type": "filter"},
        {"id": "skipped", "type": "map_fields", "from": "in", "map": {}, "execution": "execute_only"},
    ]);
    let bench = Bench::new(steps, json!({}));
    let preview = bench.preview(PreviewOptions::default());
    assert_eq!(preview.steps.keys().collect::<Vec<_>>(), ["in", "divide"]);
    let divide = &preview.steps["divide"];
    assert_eq!((divide.ports["main"].rows.len(), divide.ports["errors"].rows[0].id), (49, 2));
    assert_eq!(divide.failure.as_ref().unwrap().record_id, Some(2));

    let rows = |options| bench.preview(options).steps["in"].ports["main"].rows.clone();
    assert_eq!(rows(PreviewOptions { limit: 9_999, record: None }).len(), 2_000);
    let one = rows(PreviewOptions { limit: 50, record: Some(2_900) });
    assert_eq!(json!(one), json!([{"id": 2_900, "source": "in", "fields": [["n", {"number": "2900"}]]}]));
}
