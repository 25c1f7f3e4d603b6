use super::*;

fn named(name: &str) -> Json {
    json!({"version": 1, "name": name, "steps": []})
}

#[test]
fn a_save_gives_way_to_another_change_until_it_is_told_not_to() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let mine = edited(&window.receive(&named("first")), &named("mine"));
    let on_disk = || window.desk.on_disk(mine.ticket.as_deref().unwrap());
    assert_eq!(on_disk(), OnDisk::Same);

    fs::write(window.path(), named("theirs").to_string()).unwrap();
    assert_eq!(window.desk.save(&mine, false).unwrap(), OnDisk::Changed);
    assert!(fs::read_to_string(window.path()).unwrap().contains("theirs"));
    assert_eq!((window.desk.save(&mine, true).unwrap(), on_disk()), (OnDisk::Same, OnDisk::Same));
    assert!(fs::read_to_string(window.path()).unwrap().contains("mine"));
    assert_eq!(window.desk.recent(), [window.path()]);

    fs::remove_file(window.path()).unwrap();
    assert_eq!((on_disk(), window.desk.recent()), (OnDisk::Gone, vec![]));
}

#[test]
fn a_damaged_file_is_named_with_the_place_and_never_overwritten() {
    let home = tempfile::tempdir().unwrap();
    let window = Window::new(home.path());
    let draft = window.receive(&named("whole"));
    for (bytes, flaw) in [
        (&b"{\"steps\": [\n<<<<<<< ours"[..], "line 2, column 1: expected value"),
        (b"{\"steps\": [", "line 1, column 11: the text ends while parsing a list"),
        (b"{\"steps\": [],\n \"name\": \"\xe9\"}", "line 2, column 11: this is not UTF-8 text"),
        (b"{\"steps\": [],\n \"steps\": []}", "line 2, column 2: the key `steps` stands twice"),
        (b"{\"steps\": [\n 7]}", "line 2, column 2: a step must be an object"),
        (b"[]", "it has no list of `steps`"),
    ] {
        fs::write(window.path(), bytes).unwrap();
        let message = window.desk.open(&window.path()).unwrap_err().to_string();
        assert!(message.contains("a.pipeline.json") && message.contains(flaw), "{message}");
        assert_eq!(window.desk.save(&draft, true).unwrap(), OnDisk::Damaged { message });
        assert!(window.desk.save_as(&window.workbench, &draft, &window.path()).is_err());
        assert_eq!(fs::read(window.path()).unwrap(), bytes);
    }
}

#[test]
fn work_is_offered_once_its_window_is_gone_and_to_one_window_only() {
    let home = tempfile::tempdir().unwrap();
    let [filed, untitled, one, other] = [(); 4].map(|()| Window::new(home.path()));
    let theirs = filed.receive(&reading("https://theirs.test"));
    filed.desk.keep_unsaved(Some(&theirs)).unwrap();
    untitled.desk.keep_unsaved(Some(&untitled.type_in(&named("sketch")))).unwrap();
    assert!(one.desk.left_behind().is_empty());
    #[cfg(unix)]
    for entry in fs::read_dir(home.path().join("data/unsaved")).unwrap() {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&entry.unwrap().metadata().unwrap()) & 0o077, 0);
    }

    drop(filed);
    fs::write(one.path(), named("changed meanwhile").to_string()).unwrap();
    let [work] = &one.desk.left_behind()[..] else { panic!("one window has ended") };
    let Restored { text, ticket, path, .. } = one.desk.restore(&work.id).unwrap();
    assert_eq!((&text, path), (&theirs.text, Some(one.path())));
    assert_eq!(one.desk.on_disk(&ticket), OnDisk::Changed);
    assert!(one.is_barred(&Draft { text, ticket: Some(ticket), ..Draft::default() }));
    assert!(other.desk.restore(&work.id).is_err() && other.desk.left_behind().is_empty());

    one.desk.keep_unsaved(None).unwrap();
    drop((one, untitled));
    let [work] = &other.desk.left_behind()[..] else { panic!("only the sketch was unsaved") };
    assert_eq!((work.title.as_deref(), &work.path), (Some("sketch"), &None));
    other.desk.discard(&work.id).unwrap();
    assert!(other.desk.left_behind().is_empty());
}
