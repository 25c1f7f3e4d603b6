//! What an export holds and leaves out. The runner's tests run the exported files.

mod credentials;
mod paths;

use std::fs;

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::harness::Bench;

const PIPELINE: &str = "untitled.pipeline.json";

fn bundle(bench: &Bench) -> Result<Export, String> {
    exported(bench, ExportOptions::default())
}

fn exported(bench: &Bench, options: ExportOptions) -> Result<Export, String> {
    bench.workbench.export(&bench.draft, &options).map_err(|refusal| refusal.to_string())
}

fn text<'e>(export: &'e Export, path: &str) -> &'e str {
    str::from_utf8(&export.files.iter().find(|file| file.path == path).expect(path).content).unwrap()
}

fn inline(top: Json) -> Bench {
    Bench::new(json!([{"type": "inline", "records": [{"n": 1}]}]), top)
}

#[test]
fn only_an_earlier_exports_unedited_files_are_replaced() {
    let out = tempfile::tempdir().unwrap();
    let (first, second) =
        (bundle(&inline(json!({"name": "One"}))).unwrap(), bundle(&inline(json!({"name": "Two"}))).unwrap());
    let read = |name: &str| fs::read_to_string(out.path().join(name)).unwrap();
    fs::write(out.path().join("README.md"), "mine").unwrap();
    assert!(matches!(first.save(out.path(), true), Err(FileError::InTheWay(_))));
    assert_eq!(fs::read_dir(out.path()).unwrap().count(), 1);

    fs::rename(out.path().join("README.md"), out.path().join("mine.md")).unwrap();
    first.save(out.path(), false).unwrap();
    first.save(out.path(), false).unwrap();
    assert!(matches!(second.save(out.path(), false), Err(FileError::Exists(_))));
    second.save(out.path(), true).unwrap();
    assert!(read(PIPELINE).contains("Two") && read("mine.md") == "mine");

    fs::write(out.path().join("run.sh"), "edited").unwrap();
    assert!(matches!(first.save(out.path(), true), Err(FileError::InTheWay(_))));
    assert!(read(PIPELINE).contains("Two") && read("run.sh") == "edited");
}

#[test]
fn what_the_check_refuses_is_not_exported() {
    let broken = Bench::new(json!([{"id": "read", "type": "read_file", "path": "absent.csv"}]), json!({}));
    assert!(bundle(&broken).unwrap_err().contains("In `read`, `path`"));

    let sorting =
        json!([{"type": "inline", "records": [{"n": 1}]}, {"id": "order", "type": "sort", "by": [{"field": "n"}]}]);
    let sorting = Bench::new(sorting, json!({}));
    bundle(&sorting).unwrap();
    for platform in [Platform::Bundle, Platform::Kubernetes, Platform::Spark] {
        let refusal =
            exported(&sorting, ExportOptions { platform, shards: Some(4), ..Default::default() }).unwrap_err();
        assert!(refusal.contains("`order`") && refusal.contains("shards"), "{refusal}");
    }
    for text in ["", "[]", "{}", r#"{"version": 1, "steps": [7], "params": 1, "environments": {"Test": []}}"#] {
        let draft = Draft { text: text.into(), params: [("a".into(), "b".into())].into(), ..Draft::default() };
        assert!(sorting.workbench.export(&draft, &ExportOptions::default()).is_err());
    }
}

#[test]
fn a_schedule_means_the_same_to_cron_and_systemd() {
    let bench = inline(json!({}));
    let with = |platform, schedule: &str| {
        exported(&bench, ExportOptions { platform, schedule: Some(schedule.into()), ..Default::default() })
    };
    for (schedule, cron, calendar) in [
        ("30 2 * * *", "30 2 * * *", &["*-*-* 02:30:00 UTC"][..]),
        ("*/20 8-10 * * 5-7", "0,20,40 8,9,10 * * 0,5,6", &["Sun,Fri,Sat *-*-* 08,09,10:00,20,40:00 UTC"]),
        ("@daily", "0 0 * * *", &["*-*-* 00:00:00 UTC"]),
        ("0 2 * dec MON-wed", "0 2 * 12 1,2,3", &["Mon,Tue,Wed *-12-* 02:00:00 UTC"]),
        ("0 0 1 6 1", "0 0 1 6 1", &["*-06-01 00:00:00 UTC", "Mon *-06-* 00:00:00 UTC"]),
    ] {
        let units = with(Platform::Systemd, schedule).unwrap();
        let lines = text(&units, "untitled-development.timer").lines().filter_map(|it| it.strip_prefix("OnCalendar="));
        assert_eq!(lines.collect::<Vec<_>>(), calendar);
        let manifest = with(Platform::Kubernetes, schedule).unwrap();
        assert!(text(&manifest, "kubernetes.yaml").contains(&format!("schedule: \"{cron}\"")));
    }
    for wrong in ["daily", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "0 0 30 2 *", "0 0 * * *\nUser=root"] {
        assert!(with(Platform::Systemd, wrong).unwrap_err().contains("schedule"), "{wrong}");
    }
}

#[test]
fn free_text_reaches_no_unit_manifest_dockerfile_or_python() {
    let odd = "odd\"'%i $(x) {{ y }}\n[Service]: #";
    let steps = json!([{"type": "inline", "records": [{"n": 1}]}, {"type": "write_file", "path": format!("${{{}}}", "o'dd: #"), "format": "csv"}]);
    let mut bench = Bench::new(steps, json!({"name": odd, "params": {"o'dd: #": "/elsewhere/a.csv", "word": ""}}));
    bench.draft.name = Some(format!("{odd}.pipeline.json"));
    bench.draft.params.insert("word".into(), odd.into());
    for platform in [Platform::Docker, Platform::Systemd, Platform::Kubernetes, Platform::Spark] {
        let shards = (platform == Platform::Spark).then_some(2);
        let export = exported(&bench, ExportOptions { platform, shards, ..Default::default() }).unwrap();
        let is_bare = |path: &str| !path.starts_with("bundle/") && !["README.md", "export.json"].contains(&path);
        for file in export.files.iter().filter(|file| is_bare(&file.path)) {
            let text = text(&export, &file.path);
            assert!(["odd\"", "%i", "$(x)", "o'dd"].iter().all(|part| !text.contains(part)), "{text}");
        }
    }
    let image = Some("a\" b".into());
    assert!(exported(&bench, ExportOptions { platform: Platform::Docker, image, ..Default::default() }).is_err());
}

#[test]
fn a_scheduled_run_cannot_read_standard_input_through_a_parameter() {
    let steps = json!([{"type": "read_file", "path": "${input}", "format": "jsonl"}]);
    let mut bench = Bench::new(steps, json!({"params": {"input": "-"}}));
    let for_docker =
        |bench: &Bench| exported(bench, ExportOptions { platform: Platform::Docker, ..Default::default() });
    bundle(&bench).unwrap();
    assert!(for_docker(&bench).unwrap_err().contains("Give the parameter `input` a path"));
    bench.draft.params.insert("input".into(), "/exports/in.jsonl".into());
    for_docker(&bench).unwrap();
}
