//! What is written, and what becomes of the target.

use std::fs;

use pipewright_formats::OutputFormat::{Csv, ExcelCsv, Json, Jsonl, Tsv, Xml};

use crate::harness::{stage, written};

#[test]
fn a_table_has_every_column_that_any_record_had() {
    let records = [r#"{"a":0,"b":"x\n\"y\""}"#, r#"{"c":{"d":[1,2]},"a":" z"}"#, "{}", r#"{"c.d":true,"c":{"d":{}}}"#];
    assert_eq!(written(Csv, &records), "a,b,c.d,c.d_2\n0,\"x\n\"\"y\"\"\",,\n\" z\",,\"[1,2]\",\n\"\",,,\n,,{},true\n");
    assert_eq!(written(Tsv, &[r#"{"a":"x,y","b":"\t"}"#]), "a\tb\nx,y\t\"\t\"\n");
}

#[test]
fn json_is_one_array() {
    assert_eq!(written(Json, &[r#"{"a":1.10}"#, "{}", "{}"]), "[\n{\"a\":1.10},\n{},\n{}\n]\n");
    assert_eq!(written(Json, &[""; 0]), "[]\n");
}

#[test]
fn nothing_shows_until_it_is_published() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/deep/out.jsonl");
    drop(stage(&path, Jsonl, &["{}"], 1));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    stage(&path, Jsonl, &["{}"], 1).publish().unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), "{}\n");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (real, link) = (folder.path().join("real.csv"), folder.path().join("link.csv"));
    fs::write(&real, "old").unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.csv", &link).unwrap();
    stage(&link, Csv, &[r#"{"a":1}"#, r#"{"b":2}"#], 1).publish().unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&real).unwrap(), "a,b\n1,\n,2\n");
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named() {
    let fault = stage("/dev/full".as_ref(), Csv, &[r#"{"a":1}"#], 1).publish().unwrap_err();
    assert_eq!(fault.reason, "f cannot be written: the disk is full");
}

#[test]
fn text_for_a_spreadsheet_is_never_a_formula() {
    let records = [r#"{"=a":"=1+1","b":-5}"#, r#"{"=a":" @x","b":"a;+b-c"}"#, r#"{"c":"-"}"#];
    assert_eq!(written(ExcelCsv, &records), "\u{feff}'=a,b,c\n'=1+1,-5,\n' @x,a;'+b-c,\n,,'-\n");
}

#[test]
fn any_key_makes_a_sound_element() {
    let record = r#"{"@id":"a\"b","First name":"<&>","First_name":1,"2":[[1],null],"x:y":{"@xmlns:p":"u","p:q":true}}"#;
    let expected = "  <record id=\"a&quot;b\"><First_name>&lt;&amp;&gt;</First_name><First_name_2>1</First_name_2>\
                    <_2><item>1</item></_2><_2></_2><x_y xmlns:p=\"u\"><p:q>true</p:q></x_y></record>";
    assert_eq!(written(Xml, &[record]).lines().skip(1).collect::<Vec<_>>(), ["<records>", expected, "</records>"]);
    assert!(written(Xml, &[""; 0]).ends_with("<records>\n</records>\n"));
}
