use crate::{evaluate, fails, gives};

#[test]
fn arithmetic_is_exact() {
    gives(&[
        ("price * qty", "2747.47"),
        ("0.1 + 0.2", "0.3"),
        ("1.10 + 1", "2.10"),
        ("7 / 2", "3.5"),
        ("6 / 2", "3"),
        ("2 / 3", "0.6666666666666666666666666667"),
        ("20 / 3", "6.666666666666666666666666667"),
        ("-7 % 3", "-1"),
        ("-price", "-249.77"),
        ("qty -1", "10"),
        ("price -1.5", "248.27"),
        ("2 ** 70", "1180591620717411303424"),
        ("2 ** -2", "0.25"),
        ("0.5 ** -90", "1237940039285380274899124224"),
        ("round(0.3 ** -40, 4)", "822526333996995908128.2058"),
        ("9 ** 0.5", "3"),
        ("[2 ** -200, 0.5 ** 200, exp(-80)]", "[0,0,0]"),
        ("round(1.05 ** 30, 20)", "4.32194237515066200916"),
        ("9223372036854775807 + 1", "9223372036854775808"),
        ("-9223372036854775808 - 1", "-9223372036854775809"),
        ("12345678901234567890123 * 10", "123456789012345678901230"),
        ("0.1234567890123456789012345678 * 1", "0.1234567890123456789012345678"),
        ("small * 1_000", "1.000"),
        ("007.50", "7.50"),
        ("-0.5 + 0.5", "0.0"),
        ("round(-0.004, 2)", "0.00"),
        ("round(-2.5)", "-3"),
        ("round(1250, -2)", "1300"),
    ]);
    fails(&[
        ("qty / zero", "division by zero"),
        ("qty % 0.0", "zero"),
        ("9999999999999999999999999999 + 1", "28 digits"),
        ("long + 1", "28 digits"),
        ("10 ** 9223372036854775807", "28 digits"),
        ("(0 - 8) ** 0.5", "negative"),
    ]);
}

#[test]
fn long_numbers_pass_through_and_compare() {
    gives(&[
        ("long", "123456789012345678901234567890123456789012"),
        ("long == 123456789012345678901234567890123456789012", "true"),
        ("long < 123456789012345678901234567890123456789013", "true"),
        ("long > qty && -123456789012345678901234567890123456789012 < -1.5", "true"),
        ("0.10000000000000000000000000000000001", "0.10000000000000000000000000000000001"),
        ("0.10000000000000000000000000000000001 > 0.1", "true"),
        ("small == 0.0010", "true"),
        ("1.0 == 1", "true"),
    ]);
}

#[test]
fn null_spreads_and_gives_way() {
    gives(&[
        ("none + 1", "null"),
        ("name + absent", "null"),
        ("none / 0", "null"),
        ("to_upper(none)", "null"),
        ("none < 1 || none >= 1", "false"),
        ("none == null && qty != null", "true"),
        ("none ?? absent.deep ?? 0", "0"),
        ("!none", "true"),
        ("if none { 1 } else { 2 }", "2"),
        ("if false { 1 }", "null"),
        ("qty ?? 1 / 0", "11"),
        ("zero != 0 && qty / zero > 1", "false"),
    ]);
}

#[test]
fn fields_are_reached_in_every_spelling() {
    gives(&[
        (r#"record["First name"]"#, r#""Bo""#),
        ("home.city", r#""Oslo""#),
        ("home?.default", "true"),
        ("größe * 2", "4"),
        ("x.y", "2"),
        (r#"x["y"]"#, "1"),
        (r#"record["x"].y"#, "1"),
        ("tags[1]", r#""b""#),
        ("tags[-1]", r#""b""#),
        ("tags[9]", "null"),
        ("tags[at[0]]", r#""b""#),
        ("tags[at[1]].to_upper()", r#""A""#),
        ("grid[0][1]", "2"),
        ("grid[at[0]][at[1]].n", "3"),
        ("(grid[1])[0].n", "3"),
        ("(record.grid)[1][0].n", "3"),
        ("grid[grid[1][0].n - 3][0]", "1"),
        (r#"home.city.split("s")[1].len()"#, "2"),
        (r#"record["na" + "me"]"#, r#""Ada""#),
        (r#"record["$recordId"]"#, "7"),
        (r#"record["$" + "environment"]"#, r#""Test""#),
        (r#"record["$fileName"]"#, "null"),
        ("params.rate * 4", "1.00"),
        ("params.zones[home.city]", "1"),
        (r#"params["two words"][0]"#, "7"),
    ]);
}

#[test]
fn lists_maps_text_and_dates() {
    gives(&[
        ("#{z: qty, \"a b\": [1.50, null]}", r#"{"z":11,"a b":[1.50,null]}"#),
        ("`${name} has ${qty + 1}${none}.`", r#""Ada has 12.""#),
        ("if qty > 20 { 1 } else if qty > 10 { to_text(2) } else { 3 }", r#""2""#),
        (r#"name in ["Bo", "Ada"] && qty !in [1, 2] && "d" in name && "city" in home"#, "true"),
        (r#"1 in ["a", 2]"#, "false"),
        (
            "#{z: 1, y: qty, x: ([#{b: 'c', a: ()}, -2,]), w: #{}, v: `${1}`, u: true,}",
            r#"{"z":1,"y":11,"x":[{"b":"c","a":null},-2],"w":{},"v":"1","u":true}"#,
        ),
        ("[#{a: 1}] == [#{a: 2}]", "false"),
        ("tags + [1]", r#"["a","b",1]"#),
        ("[1.0, #{a: 1, b: 2}] == [1, #{b: 2, a: 1}]", "true"),
        (r#"to_date("2026-03-01") - 1"#, r#""2026-02-28""#),
        (r#"to_date("2026-03-01") - to_date("2025-03-01")"#, "365"),
        (r#"to_date("2026-03-01") < "2026-03-01T00:00:01+05:00""#, "true"),
        (r#"to_datetime("2026-03-01T12:00+02:00") == "2026-03-01T10:00Z""#, "true"),
    ]);
}

#[test]
fn kinds_are_never_mixed_silently() {
    fails(&[
        ("code > 5", "`code` is text (\"10\") and `5` is a number"),
        ("code == 10", "`to_number(code)`"),
        ("code * 2", "`to_number(code)`"),
        ("code in [10, 20]", "`to_number(code)`"),
        (r#""No. " + qty"#, "`to_text(qty)`"),
        ("code == true", "`to_boolean(code)`"),
        ("round(code)", "`round` needs a number"),
        ("if qty { 1 }", "true or false"),
        ("tags[name]", "whole number"),
        (r#"today() > "01/02/2026""#, "%d/%m/%Y"),
        (r#"now() > "2026-03-01T10:00""#, "time zone"),
    ]);
}

#[test]
fn a_fault_points_at_the_part_that_failed() {
    for (text, part) in [
        ("1 + (qty + 1) / (zero)", "(qty + 1) / (zero)"),
        ("\"é\" +\n  left(name, -1) ", "left(name, -1)"),
        ("[home.city.round(), 2]", "home.city.round()"),
        (r#"true && record["First name"]"#, r#"record["First name"]"#),
    ] {
        assert_eq!(&text[evaluate(text).unwrap_err().range.clone().unwrap()], part);
    }
}

#[test]
fn a_number_may_have_an_exponent() {
    gives(&[
        ("1e3 + 1", "1001"),
        ("2-1e1 * -2.5E-1", "4.50"),
        ("[1e3 == 1000, \"1e3\", `2e1 ${2e1 + 0}`, #{a1e1: 1e0 + 0}]", r#"[true,"1e3","2e1 20",{"a1e1":1}]"#),
        ("0x1e3", "483"),
    ]);
}

#[test]
fn joining_has_a_limit() {
    let long = "pad_end(\"\", 1).repeat(40000000)";
    fails(&[(&format!("{long} + {long}"), "limit of 64 MB"), (&format!("concat({long}, {long})"), "limit of 64 MB")]);
}

#[test]
fn a_condition_holds_when_its_value_is_true() {
    use pipewright_record::{Arena, Origin, Row, Value, json};
    let (arena, origin) = (Arena::default(), Origin::default());
    let constants = ["null", "2", "2.0", "true", r#""a""#, r#""aé""#, r#""""#, r#"["a", "b"]"#, "[]"];
    let operators = ["==", "!=", "<", "<=", ">", ">=", "in", "!in"].map(|operator| format!("x {operator} C"));
    let others = ["starts_with(x, C)", "!contains(x, C)", "x == null || x > C && x != 3"].map(String::from);
    for text in operators.iter().chain(&others).flat_map(|form| constants.map(|it| form.replace('C', it))) {
        let evaluator = pipewright_formula::Formula::parse(&text).unwrap().evaluator(&Default::default());
        for value in ["null", "1", "2", "2.00", "3", "true", r#""a""#, r#""aéb""#, r#""é""#, r#"["a"]"#] {
            let line = arena.text(&format!(r#"{{"x":{value}}}"#));
            let Ok(Value::Record(record)) = json::parse(line, &arena) else { panic!("{line}") };
            let row = Row { record: *record, id: 1, origin: &origin };
            let wanted = evaluator.eval(&row, &arena).map(|value| value == Value::Bool(true));
            assert_eq!(evaluator.holds(&row, &arena), wanted, "{text} for {value}");
        }
    }
}

#[test]
fn a_number_is_read_as_written_or_not_at_all() {
    gives(&[("[0xFF, -0xFF, 1_000.5, -1e3 + 0, 1.5.floor(), 2.power(3)]", "[255,-255,1000.5,-1000,1,8]")]);
    fails(&[
        ("1_000.5e3", "e3"),
        ("1.e3", "not a number"),
        ("1.5.e3", "not a number"),
        ("0xFFFFFFFFFFFFFFFF", "not a number"),
    ]);
}
