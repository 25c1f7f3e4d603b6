//! Other people's files, with known answers. They are not part of the project: these tests run only where
//! `PIPEWRIGHT_PUBLIC_DATA` names a folder that has them.

use std::fs;
use std::path::{Path, PathBuf};

use pipewright_formats::{ColumnType, Format, ReadOptions};
use serde_json::{Value as Json, json};

use crate::harness::{plain, read_in_chunks, selecting, with_columns};

fn public(name: &str) -> Option<PathBuf> {
    std::env::var_os("PIPEWRIGHT_PUBLIC_DATA").map(|folder| Path::new(&folder).join(name))
}

fn records(path: &Path, options: &ReadOptions) -> Vec<Json> {
    let lines = read_in_chunks(Format::of(path).unwrap(), &fs::read(path).unwrap(), options);
    lines.iter().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{path:?}: {line}"))).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<PathBuf> = paths.filter(|path| Format::of(path).is_some()).collect();
    assert!(!paths.is_empty(), "{folder:?}");
    paths
}

fn by_serde(path: &Path) -> Json {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn birdstrikes() {
    let Some(path) = public("real/birdstrikes.csv") else { return };
    let strikes = records(&path, &with_columns(&[("Cost Total $", ColumnType::Integer)]));
    let costs: Vec<i64> =
        strikes.iter().filter_map(|strike| strike["Cost Total $"].as_i64()).filter(|cost| *cost > 0).collect();
    assert_eq!((strikes.len(), costs.len(), costs.iter().sum()), (10_000, 209, 40_545_276_i64));
}

#[test]
fn earthquakes() {
    let Some(path) = public("real/earthquakes.json") else { return };
    let features = records(&path, &selecting("features"));
    assert_eq!(features.len(), 1_707);
    assert_eq!(Json::from(features), by_serde(&path)["features"]);
}

#[test]
fn csv_spectrum() {
    let Some(folder) = public("csv-spectrum") else { return };
    for path in files_in(&folder.join("csvs")) {
        let mut expected = by_serde(&folder.join("json").join(path.file_name().unwrap()).with_extension("json"));
        let cells =
            expected.as_array_mut().unwrap().iter_mut().flat_map(|row| row.as_object_mut().unwrap().values_mut());
        cells.filter(|cell| *cell == "").for_each(|cell| *cell = Json::Null);
        assert_eq!(Json::from(records(&path, &plain())), expected, "{path:?}");
    }
}

#[test]
fn json_test_suite() {
    let Some(folder) = public("json-test-suite") else { return };
    for path in files_in(&folder) {
        let whole = by_serde(&path);
        let values = whole.as_array().cloned().unwrap_or(vec![whole]).into_iter();
        let expected: Vec<Json> =
            values.map(|value| if value.is_object() { value } else { json!({"value": value}) }).collect();
        assert_eq!(records(&path, &plain()), expected, "{path:?}");
    }
}

fn workbook(name: &str, options: &ReadOptions) -> Option<Vec<Json>> {
    public("readxl").map(|folder| records(&folder.join(name), options))
}

#[test]
fn every_workbook_is_read_and_both_forms_of_excel_agree() {
    let Some(folder) = public("readxl") else { return };
    for path in files_in(&folder) {
        assert!(!records(&path, &ReadOptions { header_row: Some(0), ..plain() }).is_empty(), "{path:?}");
    }
    let sheets = ["logical_coercion", "numeric_coercion", "date_coercion"].map(String::from).into();
    let options = ReadOptions { sheets, ..plain() };
    assert_eq!(workbook("type-me.xls", &options), workbook("type-me.xlsx", &options));
}

#[test]
fn a_table_between_notes_is_the_named_table() {
    let Some(found) = workbook("deaths.xlsx", &ReadOptions { skip_last: 4, ..plain() }) else { return };
    let table = |name: &str| workbook("deaths.xlsx", &ReadOptions { table: Some(name.into()), ..plain() }).unwrap();
    assert_eq!((found.len(), &found), (20, &[table("Table1"), table("Table13")].concat()));
}

#[test]
fn dates_are_as_shown_in_both_systems() {
    let Some(rounded) = workbook("datetime-rounding.xlsx", &with_columns(&[("dttm_string", ColumnType::Datetime)]))
    else {
        return;
    };
    assert!(!rounded.is_empty() && rounded.iter().all(|row| row["dttm"] == row["dttm_string"]), "{rounded:?}");
    for name in ["dates-1900-LibreOffice.xlsx", "dates-1904.xls"] {
        let rows = workbook(name, &ReadOptions { header_row: Some(0), ..plain() }).unwrap();
        assert!(rows[0].as_object().unwrap().values().all(|day| day == "2000-01-01"), "{rows:?}");
    }
}
