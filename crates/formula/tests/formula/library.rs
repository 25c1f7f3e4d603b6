use std::collections::HashSet;

use pipewright_formula::{Formula, Operator, functions, library};
use pipewright_record::{Arena, Fields, Value};

use crate::{fails, gives, params};

#[test]
fn every_example_passes_the_check_and_gives_its_result() {
    let (functions, mut names) = (functions(), HashSet::new());
    for function in &functions {
        assert!(names.insert(function.name) && !function.summary.is_empty(), "{}", function.name);
        assert!(function.example.contains(&format!("{}(", function.name)), "{}", function.name);
        let checked = Formula::parse(function.example).unwrap().check(&Fields::table::<&str>([]), &params());
        assert_eq!(checked.diagnostics, [], "{}", function.name);
    }
    gives(&functions.iter().map(|function| (function.example, function.result)).collect::<Vec<_>>());
}

#[test]
fn edges_give_what_a_spreadsheet_would() {
    gives(&[
        (r#"to_lower("ÉCOLE")"#, r#""école""#),
        (r#"sub_string("Tromsø", -2)"#, r#""sø""#),
        (r#"right("ab", 9)"#, r#""ab""#),
        (r#"split("aø", "")"#, r#"["a","ø"]"#),
        (r#"to_number(" +.50 ")"#, "0.50"),
        ("unique([#{a: 1, b: [2]}, #{b: [2.0], a: 1}, #{a: 1}])", r#"[{"a":1,"b":[2]},{"a":1}]"#),
        (r#"len(unique([to_datetime("2026-03-31T08:00Z"), to_datetime("2026-03-31T10:00+02:00"), today()]))"#, "2"),
        (r#"to_number("")"#, "null"),
        (r#"to_number("-1,234,567.5", ".")"#, "-1234567.5"),
        (r#"to_integer("12.0")"#, "12"),
        ("format_number(-0.001, 2)", r#""0.00""#),
        ("format_number(-1234567.005, 2, \",\")", r#""-1,234,567.01""#),
        ("[sum([]), average([]), median([]), max([null])]", "[0,null,null,null]"),
        (r#"to_date(20260331, "%Y%m%d")"#, r#""2026-03-31""#),
        (r#"years_between("2026-06-14", "1990-06-15")"#, "-35"),
        (r#"assume_zone("2026-03-29T02:30", "Europe/Oslo")"#, r#""2026-03-29T03:30:00+02:00""#),
    ]);
}

#[test]
fn nothing_is_guessed() {
    fails(&[
        (r#"to_date("01/02/2026")"#, "%d/%m/%Y"),
        (r#"to_date("31/02/2026", "%d/%m/%Y")"#, "does not fit"),
        (r#"to_date("01/02/26", "%d/%m/%Y")"#, "two digits"),
        (r#"format_date(today(), "yyyy-MM-dd")"#, "%d/%m/%Y"),
        (r#"to_unix("2026-03-31T08:00")"#, "no time zone"),
        (r#"to_zone(now(), "localtime")"#, "no such time zone"),
        (r#"to_number("1,234")"#, "decimal mark"),
        (r#"to_number("1.5", ",")"#, "not a number"),
        (r#"to_integer("1.5")"#, "whole"),
        (r#"sum([1, "2"])"#, "to_number"),
        (r#"sorted([1, "2"])"#, "compared"),
        ("make_date(2026, 2, 30)", "no date"),
        (r#"parse_json("[1,")"#, "not valid"),
    ]);
}

#[test]
fn results_are_bounded() {
    fails(&[
        (r#"repeat("ab", 9000000000000000000)"#, "limit"),
        (r#"pad_start("a", 9000000000000000000)"#, "limit"),
        ("format_number(1, 9000000000000000000)", "limit"),
        (r#"replace(repeat("a", 1000), "a", repeat("b", 1000000))"#, "limit"),
        (r#"regex_replace(repeat("a", 100000), "a+", repeat("$0", 100000))"#, "limit"),
        (r#"matches("a", "((a{1000}){1000}){1000}")"#, "limit"),
        (r#"regex_replace(repeat(repeat("a", 1024), 65536), "^", "b")"#, "limit of 64 MB"),
        (r#"[[parse_json(repeat("[", 127) + repeat("]", 127))]]"#, "limit of 128 levels"),
    ]);
}

#[test]
fn texts_below_the_limit_do_not_add_up_without_end() {
    let (arena, patterns, long) = (Arena::default(), library::Patterns::default(), "a".repeat(100_000));
    let both = [Value::Text(&long); 2];
    let outcomes = || {
        let by_name = |name, arguments| library::find(name).unwrap().call(arguments, &arena, &patterns).map(drop);
        let added = Operator::Add.evaluate(both[0], both[1], &arena).map(drop);
        [added, by_name("concat", &both), by_name("to_upper", &both[..1]), by_name("to_json", &both[..1])]
    };
    assert!(outcomes().iter().all(Result::is_ok));
    // Never written to, so it takes no real memory.
    arena.bump().alloc_layout(std::alloc::Layout::new::<[u8; 2 << 30]>());
    for fault in outcomes().map(Result::unwrap_err) {
        assert!(fault.fatal && fault.reason.contains("limit of 2 GB"), "{fault}");
    }
}
