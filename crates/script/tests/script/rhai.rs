use pipewright_script::Language::Rhai;

use crate::{bodies_give, check, run, states_are};

#[test]
fn operators_behave_as_in_formulas() {
    let input = r#"{"code":"10","none":null,"day":"2026-03-31","long":123456789012345678901234567890123456789012}"#;
    let cases = [
        ("let n = 7; n /= 2; #{a: 7 / 2, b: n, c: 0.1 + 0.2}", r#"{"a":3.5,"b":3.5,"c":0.3}"#),
        (
            "#{a: r.none + 1, b: r.none < 1, c: r.absent == null, d: r.none ?? 0}",
            r#"{"a":null,"b":false,"c":true,"d":0}"#,
        ),
        ("#{a: 9223372036854775807 + 1, b: r.long > 5}", r#"{"a":9223372036854775808,"b":true}"#),
        (
            "#{next: r.day + 1, text: `${r.day}`, late: r.day > \"2026-01-01\"}",
            r#"{"next":"date:2026-04-01","text":"2026-03-31","late":true}"#,
        ),
        ("#{a: r.code > 5}", "\"10\" is text and 5 is a number"),
        ("#{a: r.code == 10}", "to_number"),
        ("#{a: 1 / 0}", "division by zero"),
        ("#{a: 2.5.round(), b: \"a-b\".replace(\"-\", \"\")}", r#"{"a":3,"b":"ab"}"#),
        (
            "#{a: 2 in 1..5, b: \"code\" in r, c: [3, 1].map(|n| n * params.rate)}",
            r#"{"a":true,"b":true,"c":[0.75,0.25]}"#,
        ),
        ("#{f: || 1}", "`f` in what the script returned is a function"),
        ("sleep(1000); r", "cannot sleep"),
    ];
    bodies_give(Rhai, input, &cases);
}

#[test]
fn new_fields_come_in_the_order_written() {
    let cases = [
        ("r.z = 1; r[\"a b\"] = 2; r.remove(\"id\"); r", r#"{"sku":"K","kg":2,"z":1,"a b":2}"#),
        ("#{kg: r.kg, z: #{y: 1, x: 2}, id: r.id}", r#"{"kg":2,"z":{"y":1,"x":2},"id":1}"#),
        ("#{was: r, at: r[\"$recordId\"]}", r#"{"was":{"sku":"K","id":1,"kg":2},"at":1}"#),
    ];
    bodies_give(Rhai, r#"{"sku":"K","id":1,"kg":2}"#, &cases);
}

#[test]
fn helpers_see_the_top_level_and_cannot_change_its_constants() {
    let code = "const FEES = [5]; fn fee(n) { [FEES[0]].map(|fee| fee * n * params.rate + FEES[0]) } fn xform(r) { #{fee: fee(4)} }";
    assert_eq!(run(Rhai, code, "{}"), [r#"{"fee":[10.00]}"#]);
    for change in ["SEEN.push(1)", "SEEN[0] = 2", "params.rate = 1", "params.zones.Oslo += 1", "SEEN.for_each(|| 1)"] {
        for code in ["fn xform(r) { CHANGE; r }", "fn note() { CHANGE; } fn xform(r) { note(); r }"] {
            let got = run(Rhai, &format!("const SEEN = [0]; {}", code.replace("CHANGE", change)), "{}");
            assert!(got[0].contains("declare it with `let`"), "{change} in {code}: {got:?}");
        }
    }
}

#[test]
fn only_functions_and_constants_may_use_all_cores() {
    states_are(
        Rhai,
        &[
            ("const RATES = #{a: 1}; fn twice(n) { let m = n; m * 2 }", None),
            ("let seen = #{};", Some("`seen`")),
            ("const NEXT = { let n = 0; || { n += 1; n } };", Some("`NEXT`")),
            ("const STARTED = now();", Some("clock")),
        ],
    );
}

#[test]
fn what_would_silently_do_nothing_or_escape_is_refused() {
    for (body, part) in [("r.name.trim(); r", "not used"), ("eval(\"1\"); r", "eval"), ("import \"x\"; r", "import")] {
        let problem = check(Rhai, &format!("fn xform(r) {{ {body} }}")).err().expect(body);
        assert!(problem.reason.contains(part), "{problem:?}");
    }
}

#[test]
fn the_memory_limit_is_for_all_variables_together() {
    let limits = pipewright_script::Limits { memory_bytes: 8 << 20, ..Default::default() };
    let spin = "for n in 0..20000 { n + 1; }";
    let side_by_side = |count| {
        let variables: String = (0..count).map(|n| format!("let t{n} = repeat(\"x\", 3000000);")).collect();
        format!("fn xform(r) {{ {variables} {spin} r }}")
    };
    let nested = format!(
        "fn hold(depth) {{ let t = repeat(\"x\", 3000000); {spin} if depth > 0 {{ hold(depth - 1) }} }} \
         fn xform(r) {{ hold(4); r }}"
    );
    for (code, fits) in [(side_by_side(2), true), (side_by_side(4), false), (nested, false)] {
        let got = crate::run_with(&crate::check_with(Rhai, &code, limits).unwrap(), "{}\n{}", false);
        assert!(got.iter().all(|line| if fits { line == "{}" } else { line.contains("memory limit") }), "{got:?}");
    }
}
