//! Paths, variables, named rules, namespaces, problems and limits.

use pipewright_dtl::{Host, Namespaces, Rules, untagged};
use pipewright_record::{Arena, json};

use crate::{Trial, on};

#[test]
fn paths_fan_out_and_values_keep_their_digits() {
    let order =
        on(r#"{"a.b": 1.50, "lines": [{"n": [1, 2]}, {}, {"n": 3}], "big": 123456789012345678901234567890.10}"#);
    for (expression, value) in [
        (r#""_S.'a.b'""#, "1.50"),
        (r#""_S.lines.n""#, "[1,2,3]"),
        (r#""_S.none.deeper""#, "null"),
        (r#""_P._S.big""#, "null"),
        (r#""_R._S.big""#, "123456789012345678901234567890.10"),
        (r#"["decimal", "_S.big"]"#, "123456789012345678901234567890.10"),
        (r#"["integer", "_S.big"]"#, "123456789012345678901234567890"),
        (r#""_Something.else""#, r#""_Something.else""#),
        (r#"["map", ["map", "_.", "_.n"], "_S.lines"]"#, "[[1,2],[],[3]]"),
        (r#"["concat", "~:", "a:b"]"#, r#""~:a:b""#),
        (r#"["round", -2, 250]"#, "200"),
        (
            r#"["datetime-parse", "%Y-%m-%dT%H:%M:%S.%f%z", ["list", "2026-03-31T08:15:00.25+01:00", "2026-03-31T08:15:00.0Z", "soon"]]"#,
            r#"["2026-03-31T07:15:00.25Z","2026-03-31T08:15:00Z"]"#,
        ),
        (r#"["datetime-parse", "%Y-%m", "2026-03"]"#, r#""2026-03-01T00:00:00Z""#),
    ] {
        assert_eq!(order.value(expression), value, "{expression}");
    }
}

#[test]
fn the_last_day_of_the_calendar_is_a_datetime_like_any_other() {
    let row = on(r#"{"until": "~t9999-12-31T00:00:00Z"}"#);
    for (expression, value) in [
        (r#"["is-datetime", "_S.until"]"#, "true"),
        (r#"["gt", ["datetime", "9999-12-31"], ["now"]]"#, "true"),
        (r#"["datetime-format", "Asia/Tokyo", "%F %H%z", "_S.until"]"#, r#""9999-12-31 09+0900""#),
        (r#"["datetime-parse", "Asia/Tokyo", "%d.%m.%Y %H", "31.12.9999 23"]"#, r#""9999-12-31T14:00:00Z""#),
        (r#"["datetime-plus", "day", -1, "_S.until"]"#, r#""9999-12-30T00:00:00Z""#),
        (r#"["datetime-diff", "year", "_S.until", "~t2000-01-01"]"#, "7999"),
    ] {
        assert_eq!(row.value(expression), value, "{expression}");
    }
}

#[test]
fn an_applied_rule_has_its_own_source_and_target() {
    let rules = r#"{
        "default": [["add", "top", 1], ["add", "lines", ["apply", "line", "_S.lines"]], ["add", "none", ["apply", "line", null]]],
        "line": [["filter", ["gt", "_S.qty", 0]], ["copy", "qty"], ["create", {"seen": true}], ["merge", ["apply", "part", "K7"]]],
        "part": [["add", "all", ["list", "_S.", "_P._T.qty", "_P._P._S._id", "_R._T.top"]]]}"#;
    let got = on(r#"{"_id": "o1", "_deleted": true, "lines": [{"qty": 0}, {"qty": 2}]}"#).run(rules);
    let target = r#"{"_id":"o1","top":1,"lines":[{"qty":2,"all":["K7",2,"o1",1]}],"none":null,"_deleted":true}"#;
    assert_eq!(got, format!(r#"[{{"seen":true}},{target}]"#));
}

#[test]
fn a_host_can_be_the_caller() {
    let rules = serde_json::from_str(r#"{"hook": [["add", "v", ["list", "_S.", "_R._S.a", "_P._T.b"]]]}"#).unwrap();
    let (rules, arena) = (Rules::compile(&rules, &"rules".into()).0, Arena::default());
    let [source, outer, built] = ["0", r#"{"a": 1}"#, r#"{"b": 2}"#].map(|text| json::parse(text, &arena).unwrap());
    let applied = rules.apply("hook", source, &Host { caller: Some((outer, built)), ..Host::new(&arena) }).unwrap();
    assert_eq!(applied.target.unwrap().to_string(), r#"{"v":[0,1,2]}"#);
}

#[test]
fn only_tags_that_fit_are_taken_off() {
    let arena = Arena::default();
    let words = r#""~rough guess","~today","~:)","~bread","~few""#;
    let tagged = format!(r#"[{words},{{"a":["~f1.10","~t2026-03-31T08:15:00Z","~:crm:7","~rurn:x"]}}]"#);
    let plain = format!(r#"[{words},{{"a":[1.10,"2026-03-31T08:15:00Z","crm:7","urn:x"]}}]"#);
    assert_eq!(untagged(json::parse(&tagged, &arena).unwrap(), &arena).to_string(), plain);
}

#[test]
fn namespaces_qualify_what_is_added_and_widen_what_is_read() {
    let namespaces = Some(Namespaces { identity: "person".into(), property: "crm".into() });
    let person = Trial { namespaces, ..on(r#"{"erp:age": 36, "hr:age": 37, "hr:name": "Ada"}"#) };
    for (statements, target) in [
        (
            r#"[["add", "_id", "7"], ["add", "n", "_S.name"], ["add", "::m", "_T.n"]]"#,
            r#"{"_id":"person:7","crm:n":"Ada","m":"Ada"}"#,
        ),
        (r#"["add", "x:ages", "_S.age"]"#, r#"{"x:ages":[36,37]}"#),
        (r#"[["copy", "age"], ["remove", "h*:*"]]"#, r#"{"erp:age":36}"#),
        (r#"["rename", "age", "years"]"#, r#"{"erp:years":36,"hr:years":37}"#),
        (r#"["rename", "age", "x:years"]"#, r#"{"x:years":[36,37]}"#),
    ] {
        assert_eq!(person.statements(statements), format!("[{target}]"), "{statements}");
    }
}

#[test]
fn a_problem_has_its_place_and_its_cause() {
    for (statements, start) in [
        (r#"[["add", "a", ["uper", "x"]]]"#, "rules.default.0.2.0: there is no function `uper`. Did you mean `upper`?"),
        (
            r#"[["if", true, [["coppy", "*"]]]]"#,
            "rules.default.0.2.0.0: there is no statement `coppy`. Did you mean `copy`?",
        ),
        (r#"[["add", "a"]]"#, "rules.default.0: `add` takes 2 arguments, not 1."),
        (r#"[["merge", ["dict", "a", 1, "b"]]]"#, "rules.default.0.1: `dict` takes a value for each key"),
        (r#"[["upper", "a"]]"#, "rules.default.0.0: `upper` gives a value"),
        (
            r#"[["merge", ["apply", "defualt", 1]]]"#,
            "rules.default.0.1.1: there is no rule `defualt`. Did you mean `default`?",
        ),
        (r#"[["add", "a", "_P.x"]]"#, "rules.default.0.2: `_P` and `_R` must be followed"),
        (r#"[["add", "a", [1, 2]]]"#, "rules.default.0.2: this list does not start with a function's name"),
        (r#"[["comment", ["nonsense"]], 5]"#, "rules.default.1: 5 is not a statement"),
        (r#"[["if", true, ["fail!", ["concat", "no ", "lines"]]]]"#, "rules.default.0.2: no lines"),
        (
            r#"[["add", "a", ["datetime-format", "localtime", "%H", 0]]]"#,
            "rules.default.0.2: `localtime` is not a time zone",
        ),
        (r#"[["add", "a", ["*", 1e20, 1e20]]]"#, "rules.default.0.2: "),
    ] {
        let got = on("{}").statements(statements);
        assert!(got.starts_with(start), "{statements}: {got}");
    }
}

#[test]
fn limits_end_what_would_not() {
    let repeated =
        |statement: &str, times| format!(r#"[["add", "a", "text"]{}]"#, format!(", {statement}").repeat(times));
    for (statements, cause) in [
        (r#"[["merge", ["apply", "default", "_S."]]]"#.into(), "more than 48 levels"),
        (format!(r#"["filter", {}1{}]"#, r#"["not", "#.repeat(48), "]".repeat(48)), "more than 48 levels"),
        (r#"["add", "a", ["range", 1000000000000]]"#.into(), "million values"),
        (r#"["add", "a", ["tuples", ["range", 9000], ["range", 9000]]]"#.into(), "million values"),
        (r#"["add", "a", ["pow", 0, ["range", 60000]]]"#.into(), "million values"),
        (repeated(r#"["add", "a", ["list", "_T.a", "_T.a"]]"#, 60), "million values"),
        (repeated(r#"["add", "a", ["concat", "_T.a", "_T.a"]]"#, 60), "million values"),
        (repeated(r#"["add", "a", ["list", "_T.a"]]"#, 200), "more than 128 levels"),
    ] {
        let got = on("{}").statements(&statements);
        assert!(got.contains(cause), "{statements}: {got}");
    }
}
