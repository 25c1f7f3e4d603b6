use std::time::Duration;

use pipewright_script::Language::Js;
use pipewright_script::Limits;

use crate::{bodies_give, check, check_with, entry, run, run_with, states_are};

#[test]
fn results_are_data_or_fail_by_name() {
    let input = r#"{"n":2,"id":9007199254740993,"a":0.10000000000000000001,"b":0.10000000000000000002}"#;
    let cases = [
        ("return {total: [1, r.absent * 2]}", "`total[1]` in what the script returned is NaN"),
        ("return {share: 1 / 0}", "`share` in what the script returned is Infinity"),
        ("r.inner = {me: r}; return r", "`inner.me` in what the script returned holds what it is part of"),
        ("return {f() {}}", "`f` in what the script returned is a function"),
        ("return Promise.resolve(r)", "promise"),
        ("return {p: new Proxy({}, {})}", "not data"),
        ("return {t: '🙂'[0]}", "half of a character"),
        ("return {c: r.a}", "cannot tell apart"),
        ("return {l: new Array(4e9)}", "memory limit"),
        ("let o = {}; for (let i = 0; i < 500; i++) o = {o}; return o", "limit of 128 levels"),
        ("return {id: r.id + 1}", "`id + 1n`"),
        (
            "return {id: r.id + 1n, json: JSON.stringify([r.id])}",
            r#"{"id":9007199254740994,"json":"[9007199254740993]"}"#,
        ),
        ("return {u: undefined, f: 0.1 + 0.2, big: 1e21}", r#"{"u":null,"f":0.30000000000000004,"big":1e21}"#),
        (
            "return {s: new Set([1]), m: new Map([['k', 2]]), d: new Date(0)}",
            r#"{"s":[1],"m":{"k":2},"d":"1970-01-01T00:00:00.000Z"}"#,
        ),
        ("return new (class { kg = 3 })()", r#"{"kg":3}"#),
        ("return {y: year(new Date(0))}", r#"{"y":1970}"#),
        ("console.log('got', {n: r.n}, r.id); return {}", r#"got {"n":2} 9007199254740993 | {}"#),
        ("return {k: Object.keys(r).length, id: r.$recordId}", r#"{"k":4,"id":1}"#),
        ("throw null", "null Correct the script"),
        ("'é🙂'; r.x.y", "line 1, column 27: TypeError"),
        ("try { 'x'.repeat(5e8) } catch {} return r", "memory limit"),
        ("throw {code: 7}", r#"{"code":7}"#),
    ];
    bodies_give(Js, input, &cases);
}

#[test]
fn a_spread_keeps_keys_that_look_like_numbers_in_place() {
    bodies_give(
        Js,
        r#"{"sku":"K","2026":1,"2025":2}"#,
        &[("return {...r, x: 1}", r#"{"sku":"K","2026":1,"2025":2,"x":1}"#)],
    );
}

#[test]
fn nothing_outside_can_be_reached() {
    let names = "['require', 'process', 'fetch', 'std', 'os', 'setTimeout', 'XMLHttpRequest', 'scriptArgs']";
    bodies_give(Js, "{}", &[(&format!("return {{found: {names}.filter(n => n in globalThis)}}"), r#"{"found":[]}"#)]);
}

#[test]
fn only_functions_and_constants_may_use_all_cores() {
    states_are(
        Js,
        &[
            ("", None),
            ("const RATE = 2, NAMES = {a: ['x']}, WORD = /\\w+/g; const twice = (n) => n * 2; // let n", None),
            ("function sum(list) { let n = 0; return n }", None),
            ("let count = 0", Some("`count`")),
            ("let sum = 0", Some("`sum`")),
            ("let größe = 0", Some("`größe`")),
            ("var last", Some("`last`")),
            ("var total", Some("`total`")),
            ("globalThis['a' + 'b'] = 0", Some("`ab`")),
            ("const seen = new Set()", Some("`seen`")),
            ("const cache = {}", Some("`cache`")),
            ("const next = (() => { let n = 0; const next = () => ++n; return next })()", Some("`next`")),
            ("const make = (n) => () => ++n; const next = make(0)", Some("`next`")),
            ("class Tally { static #n = 0 }", Some("`Tally`")),
            ("const started = Date.now()", Some("clock")),
            ("const batch = uuid()", Some("chance")),
            ("Math.calls = 0", Some("built-in")),
        ],
    );
}

#[test]
fn a_script_on_all_cores_cannot_remember() {
    for body in ["TALLY.n++", "xform.n = 1", "globalThis.n = 1", "Math.n = 1", "params.rate = 1", "xform = null"] {
        let got = run(Js, &format!("const TALLY = {{n: 0}}; function xform(r) {{ {body}; return r }}"), "{}");
        assert!(got[0].contains("declare it with `let`"), "{body}: {got:?}");
    }
    let code =
        "const A = /a/g; const xform = (r) => ({found: A.test('a'), rest: 'ab'.replace(A, ''), again: A.test('a')})";
    assert_eq!(run(Js, code, "{}\n{}"), [r#"{"found":true,"rest":"b","again":true}"#; 2]);
}

#[test]
fn records_of_one_shape_stay_apart() {
    let input: String = (0..20).map(|n| format!("{{\"__proto__\":\"p{n}\",\"a\":\"{n}\",\"b\":\"x\"}}\n")).collect();
    let got = run(Js, "function xform(r) { if (r.a % 2) delete r.a; else r.b = r.a; return r }", &input);
    assert_eq!(got[18..], [r#"{"__proto__":"p18","a":"18","b":"18"}"#, r#"{"__proto__":"p19","b":"x"}"#]);
}

#[test]
fn a_slow_call_is_not_made_once_the_script_must_stop() {
    let long = format!(r#"{{"text":"{}"}}"#, "a".repeat(5000));
    for call in ["r.text.indexOf('b')", "r.text.split('b')", "new Uint8Array(5000).fill(1)", "len(r.text)"] {
        let script = check(Js, &entry(Js, &format!("print('before'); {call}; print('after')"))).unwrap();
        let got = run_with(&script, &long, true).remove(0);
        assert!(got.starts_with("before | ") && !got.contains("after") && got.contains("cancelled"), "{call}: {got}");
    }
}

#[test]
fn no_call_of_a_built_in_outlasts_the_limits() {
    let short = Limits { time: Duration::from_millis(50), ..Limits::default() };
    for (call, limit) in [
        ("holes.join('')", "memory"),
        ("`${[holes]}`", "memory"),
        ("holes.reverse()", "memory"),
        ("holes.sort()", "memory"),
        ("holes.slice(1)", "memory"),
        ("holes.unshift(1)", "memory"),
        ("[].concat(holes)", "memory"),
        ("[[holes]].flat(2)", "memory"),
        ("[1].flatMap(() => holes)", "memory"),
        ("String.raw({raw: holes})", "memory"),
        ("Array.prototype.copyWithin.call({length: 1e15}, 0, 1)", "memory"),
        ("holes.indexOf(1)", "time"),
        ("holes.forEach(() => {})", "time"),
        ("JSON.stringify({holes})", "time"),
        ("/(a+)+b/.test('a'.repeat(80))", "time"),
        ("'a'.repeat(1e7).includes('a'.repeat(1e5) + 'b')", "time"),
    ] {
        let code = entry(Js, &format!("const holes = new Array(4e9); try {{ {call} }} catch {{}} return r"));
        let got = run_with(&check_with(Js, &code, short).unwrap(), "{}", false).remove(0);
        assert!(got.contains(&format!("{limit} limit")), "{call}: {got}");
    }
}

#[test]
fn built_ins_that_are_watched_give_what_they_should() {
    let cases = [
        (
            "return {v: [1, [2, [3]]].flat().concat([4], 5).flatMap(function (n) { return [n ?? this] }, 0)}",
            "[1,2,[3],4,5]",
        ),
        (
            "return {v: JSON.stringify({a: [1, undefined], b: 2}, null, 0) + JSON.stringify({a: 1, b: 2}, ['b'])}",
            r#"{\"a\":[1,null],\"b\":2}{\"b\":2}"#,
        ),
        ("const p = 'b'.repeat(300); return {v: ('a'.repeat(5e5) + p).indexOf(p)}", "500000"),
        (
            "return {v: new globalThis['Da' + 'te'](2026, 0).toJSON(), w: globalThis['to_' + 'upper']('a')}",
            r#""2026-01-01T00:00:00.000Z","w":"A""#,
        ),
    ];
    bodies_give(Js, "{}", &cases);
}
