//! What holds in either language.

use std::time::Duration;

use pipewright_formula::functions;
use pipewright_script::Language::{self, Js, Rhai};
use pipewright_script::Limits;

use crate::{bodies_give, check, check_with, entry, run, run_with};

const LANGUAGES: [Language; 2] = [Js, Rhai];

#[test]
fn what_is_not_touched_comes_out_as_it_went_in() {
    let fields = concat!(
        r#""z":9007199254740993,"2026":1.10,"10":5.00,"e":1E3,"huge":1e999,"minus":-0.0,"__proto__":{"b":1,"1":2},"#,
        r#""long":123456789012345678901234567890123456789012,"fine":0.1234567890123456789012345678901234,"#,
        r#""lines":[{"y":2.50,"x":null},[true,"é\u0000🙂"]]"#,
    );
    for language in LANGUAGES {
        let got = run(language, &entry(language, "r.a = 1; return r"), &format!(r#"{{{fields},"day":"2026-03-31"}}"#));
        assert_eq!(got, [format!(r#"{{{fields},"day":"date:2026-03-31","a":1}}"#)], "{language:?}");
    }
}

#[test]
fn a_copy_keeps_its_digits_its_kind_and_its_order() {
    let input = r#"{"id":9007199254740993,"p":1.10,"w":5.00,"day":"2026-03-31","o":{"z":1.50,"7":2}}"#;
    let body = "r.id2 = r.id; r.p2 = r.p; r.w2 = r.w; r.day2 = r.day; r.o2 = r.o; r.five = 5; return r";
    let added =
        r#""id2":9007199254740993,"p2":1.10,"w2":5.00,"day2":"date:2026-03-31","o2":{"z":1.50,"7":2},"five":5}"#;
    LANGUAGES.into_iter().for_each(|language| bodies_give(language, input, &[(body, added)]));
}

#[test]
fn results_special_keys_params_and_the_library() {
    let cases = [
        ("return [r, r]", r#"{"n":2} | {"n":2}"#),
        ("r.n = 3;", "must return a record, but returned nothing"),
        ("return r.n", "but returned a number"),
        ("return [r, 1]", "a list with a number"),
        (r#"r.id = r["$recordId"]; r.at = r["$environment"]; return r"#, r#"{"n":2,"id":1,"at":"Test"}"#),
        ("r.n = r.n * params.rate * 2 + params.zones.Oslo; return r", r#"{"n":2"#),
        (r#"r.n = round(2.345, 2); r.t = trim(" a "); return r"#, r#"{"n":2.35,"t":"a"}"#),
        (r#"r.n = to_number("x"); return r"#, "`to_number` cannot use"),
        (r#"print("n is " + r.n); throw "too few""#, "n is 2 | "),
    ];
    for language in LANGUAGES {
        bodies_give(language, r#"{"n":2}"#, &cases);
        assert_eq!(run(language, &entry(language, "return []"), "{}"), [""]);
    }
}

#[test]
fn every_function_of_the_library_gives_its_example() {
    // JavaScript's floats have neither trailing zeros nor 20 digits.
    let differs_in_js = ["abs", "sqrt", "exp", "ln", "to_number", "to_text", "to_json", "parse_json"];
    // Rhai's maps are sorted.
    let differs_in_rhai = ["keys", "values", "having"];
    for (language, differs) in [(Js, &differs_in_js[..]), (Rhai, &differs_in_rhai[..])] {
        let functions: Vec<_> = functions().into_iter().filter(|function| !differs.contains(&function.name)).collect();
        let each = functions.iter().map(|function| format!("#{{v: [{}]}}", function.example));
        let body = format!("return [{}]", each.collect::<Vec<_>>().join(",\n"));
        let body = if language == Js { body.replace("#{", "{") } else { body };
        let got = run(language, &entry(language, &body), "{}").remove(0);
        let wanted: Vec<_> = functions.iter().map(|function| format!(r#"{{"v":[{}]}}"#, function.result)).collect();
        assert_eq!(got.split(" | ").collect::<Vec<_>>(), wanted, "{language:?}");
    }
}

#[test]
fn the_check_finds_bad_syntax_and_a_missing_entry() {
    for language in LANGUAGES {
        let code = entry(language, "\n  r.n = 1 + ;\n");
        let problem = check(language, &code).err().unwrap();
        assert!(problem.reason.starts_with("line 2, column "), "{problem:?}");
        assert!(code[..problem.range.clone().unwrap().start].lines().count() == 2);

        let problem = check(language, &entry(language, "return r").replace("xform", "convert")).err().unwrap();
        assert!(
            problem.reason.contains("no function `xform`")
                && problem.resolution.as_ref().unwrap().contains("`convert`")
        );
    }
}

#[test]
fn a_fault_has_its_line_and_spares_the_next_record() {
    for language in LANGUAGES {
        let code = entry(language, "\n if (r.n == 1) {\n r.n = missing(r) }\n return r");
        let got = run(language, &code, "{\"n\":1}\n{\"n\":2}");
        assert!(got[0].starts_with("line 3, column ") && got[0].contains("missing"), "{got:?}");
        assert_eq!(got[1], r#"{"n":2}"#);
    }
}

#[test]
fn limits_stop_a_script_that_cannot_catch_them() {
    let short = Limits { time: Duration::from_millis(50), ..Limits::default() };
    let small = Limits { memory_bytes: 8 << 20, time: Duration::from_secs(600) };
    for language in LANGUAGES {
        for (body, limits, part) in [
            ("while (true) { try { while (true) {} } catch (e) {} }", short, "time limit of 50ms"),
            (
                "let l = [1]; let t = \"ab\"; while (true) { t += t; l.push(to_upper(t)) }",
                small,
                "memory limit of 8 MB",
            ),
            (
                "let m = r; let i = 0; while (true) { m[`k${i}`] = repeat(\"x\", 1000) + i; i += 1 }",
                small,
                "memory limit",
            ),
            ("let t = repeat(\"x\", 5000000); while (true) { t = to_upper(t + \"\") }", short, "time limit"),
            ("return [xform(r)]", small, "limit on how deeply calls may nest"),
        ] {
            let code = entry(language, &format!("if (r.n == 2) {{ return r }} {body}"));
            let got = run_with(&check_with(language, &code, limits).unwrap(), "{\"n\":1}\n{\"n\":2}", false);
            assert!(got[0].contains(part) && got[1] == r#"{"n":2}"#, "{language:?}: {got:?}");
        }
        let endless_top_level = format!("while (true) {{}}\n{}", entry(language, "return r"));
        assert!(check_with(language, &endless_top_level, short).err().unwrap().reason.contains("time limit"));
    }
}

#[test]
fn cancel_interrupts() {
    for language in LANGUAGES {
        let script = check(language, &entry(language, "while (true) {}")).unwrap();
        assert!(run_with(&script, "{}", true)[0].contains("cancelled"));
    }
}

#[test]
fn state_lasts_from_record_to_record() {
    for language in LANGUAGES {
        let code = format!("let count = 0;\n{}", entry(language, "count += 1; r.n = count; return r"));
        assert_eq!(run(language, &code, "{}\n{}"), [r#"{"n":1}"#, r#"{"n":2}"#]);
    }
}

#[test]
fn a_flood_of_logs_is_cut() {
    for language in LANGUAGES {
        let got = run(language, &entry(language, "let n = 0; while (n < 500) { print(n); n += 1 } return r"), "{}");
        assert!(got[0].ends_with("99 | (only the first 100 lines for a record are kept) | {}"), "{got:?}");
    }
}
