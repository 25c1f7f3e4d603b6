//! JSON, JSON Lines and XML.

use pipewright_formats::ColumnType::{Date, Decimal, Integer, Text};
use pipewright_formats::Format::{Json, Jsonl, Xml};
use pipewright_formats::ReadOptions;

use crate::harness::{check, plain, read_in_chunks, selecting, with_columns};

#[test]
fn json_gives_a_record_for_each_member_or_else_one() {
    let members = [r#"{"a":"]\"}"}"#, r#"{"value":1.10}"#, r#"{"value":null}"#, r#"{"value":[2]}"#];
    check(Json, r#" [{"a": "]\"}"}, 1.10, null, [2]] "#, &plain(), &members);
    check(Json, "{\"a\":1,\"b\":2,\"a\":3}\n{}", &plain(), &[r#"{"a":3,"b":2}"#, "{}"]);
    check(Json, "[]", &plain(), &[]);
    check(Json, "\x0c[1]", &plain(), &[r#"{"value":1}"#]);
    check(Jsonl, "[\n{\"a\":1},\n{\"a\":2}\n]", &plain(), &[r#"{"a":1}"#, r#"{"a":2}"#]);
}

#[test]
fn select_follows_keys_and_lists() {
    let text =
        r#"{"n": [1, {"rows": [9]}], "x.y": [5], "none": null, "pages": [{"rows": [1, 2]}, {"rows": {"a": 3}}]}"#;
    check(Json, text, &selecting("pages.rows"), &[r#"{"value":1}"#, r#"{"value":2}"#, r#"{"a":3}"#]);
    check(Json, text, &selecting("pages[1].rows"), &[r#"{"a":3}"#]);
    check(Json, text, &selecting("x.y"), &[r#"{"value":5}"#]);
    check(Json, text, &selecting("none"), &[]);
    let unmatched = "stop: f, line 1: the file ends, and `select` has found nothing at `page`. Did you mean `pages`?";
    check(Json, text, &selecting("page"), &[unmatched]);
}

#[test]
fn broken_json_names_its_place() {
    let cut_off = "stop: f, line 2, column 2: the JSON is not valid at `{\"a\": \"é`: the file is cut off";
    check(Json, "[{\"a\": 1},\n {\"a\": \"é", &plain(), &["{", cut_off]);
    check(
        Json,
        "[1, 2",
        &plain(),
        &["{", "{", "stop: f, line 1, column 6: the JSON is not valid: the file is cut off"],
    );
    check(
        Json,
        "[\"é\" 2]",
        &plain(),
        &["{", "stop: f, line 1, column 6: the JSON is not valid at `2]`: expected `,`"],
    );
    check(
        Json,
        "[{\"a\": 1,}]",
        &plain(),
        &["stop: f, line 1, column 10: the JSON is not valid at `}`: trailing comma"],
    );
    check(
        Jsonl,
        "{}\r\n\r\n{\"a\": 01}\r\n{}",
        &plain(),
        &["{}", "bad: f, line 3, column 8: the JSON is not valid", "{}"],
    );
}

#[test]
fn nesting_has_a_limit() {
    for (format, opening) in [(Json, "["), (Jsonl, "{\"a\":"), (Xml, "<a>")] {
        let lines = read_in_chunks(format, opening.repeat(100_000).as_bytes(), &plain());
        assert!(matches!(&lines[..], [line] if line.contains("more than 128 levels")), "{lines:?}");
    }
}

#[test]
fn columns_type_paths() {
    let options = with_columns(&[("id", Text), ("lines.qty", Integer), ("paid_on", Date)]);
    let text = r#"{"id": 1.50, "lines": [{"qty": "2"}, {"qty": 3.0}, {}], "Paid On": "31/03/2026"}
        {"lines": [{"qty": 1.5}]}"#;
    let typed = r#"{"id":"1.50","lines":[{"qty":2},{"qty":3},{}],"paid_on":"2026-03-31"}"#;
    check(Jsonl, text, &options, &[typed, "bad: f, line 2, column `lines.qty`: `1.5` is not an integer"]);
    let options = with_columns(&[("@n", Integer), ("w", Decimal)]);
    let text = "<r><b n='1'><w unit='kg'> 2,5 </w><w>3</w></b></r>";
    check(Xml, text, &options, &[r#"{"@n":1,"w":[{"@unit":"kg","$text":2.5},3]}"#]);
}

#[test]
fn elements_become_values() {
    for (element, record) in [
        ("<p>\r\n <a> x\r\ny </a>\r\n <b/> <c></c>\r\n</p>", r#"{"a":" x\ny ","b":null,"c":null}"#),
        ("<p><a>1</a><b>2</b><a>3</a></p>", r#"{"a":["1","3"],"b":"2"}"#),
        ("<p m:k='a>b' q=\"&quot;\n'\"><m:a>&#233;&lt;</m:a></p >", r#"{"@m:k":"a>b","@q":"\" '","m:a":"é<"}"#),
        ("<p>a<!-- </p> -->b<?pi <?> <![CDATA[</p>&]]></p>", r#"{"value":"ab </p>&"}"#),
        ("<p>Hello <b>you</b> all</p>", r#"{"b":"you","$text":"Hello  all"}"#),
    ] {
        check(Xml, format!("<?xml version='1.0'?>\n<r>{element}</r>\n<!-- end -->"), &plain(), &[record]);
    }
    check(Xml, b"<?xml version='1.0' encoding='ISO-8859-1'?><r><p>\xe9</p></r>", &plain(), &[r#"{"value":"é"}"#]);
}

#[test]
fn select_and_lists_choose_elements() {
    let text = "<r><meta>1</meta><all><p><t>a</t><u><t>b</t></u></p><q/><p><t>c</t><t>d</t></p></all></r>";
    let options = ReadOptions { lists: vec!["u.t".into(), "r.all.p.u".into()], ..selecting("r.all.p") };
    check(Xml, text, &options, &[r#"{"t":"a","u":[{"t":["b"]}]}"#, r#"{"t":["c","d"]}"#]);
    check(Xml, text, &selecting("r.all.p[1]"), &[r#"{"t":["c","d"]}"#]);
    let unmatched = "stop: f, line 1: the file ends, and `select` has found nothing at `p`. Did you mean `r.all.p`?";
    check(Xml, text, &selecting("p"), &[unmatched]);
    check(Xml, "<r><all/></r>", &selecting("r.all.p"), &[]);
}

#[test]
fn only_short_internal_entities_are_replaced() {
    let doctype = format!(
        "<!DOCTYPE r [<!-- it's > --><!ENTITY co 'A &amp; B'><!ENTITY ltd '&co; Ltd'><!ENTITY far SYSTEM 'other.txt'>\
         <!ENTITY many '{}'>]>\n",
        "&ltd;".repeat(200)
    );
    check(Xml, format!("{doctype}<r><p a='&co;'>&ltd;</p></r>"), &plain(), &[r#"{"@a":"A & B","$text":"A & B Ltd"}"#]);
    for name in ["far", "many"] {
        let refusal =
            format!("stop: f, line 2, column 7: the XML is not valid at `&{name};</p>`: the entity `&{name};`");
        check(Xml, format!("{doctype}<r><p>&{name};</p></r>"), &plain(), &[&refusal]);
    }
}

#[test]
fn broken_xml_names_its_place() {
    for (text, fault) in [
        ("<r>\n<p><a>1</a>", "line 2, column 1: the XML is not valid at `<p><a>1</a>`: the file is cut off"),
        ("<r>\n", "line 2, column 1: the XML is not valid: the file is cut off before `</r>`"),
        ("<r><p><a>1</p></r>", "line 1, column 11: the XML is not valid at `</p></r>`: expected `</a>`"),
        ("<r><p>1 < 2</p></r>", "line 1, column 9: the XML is not valid at `< 2</p></r>`: this is not a tag"),
        ("<r><p>A & B</p></r>", "line 1, column 7: the XML is not valid at `A & B</p>`: an `&`"),
        ("<r><p a='1' a='2'/></r>", "line 1, column 4: the XML is not valid at `<p a='1' a='2'/>`: an attribute"),
        ("id,town", "line 1, column 1: the XML is not valid at `i"),
    ] {
        check(Xml, text, &plain(), &[&format!("stop: f, {fault}")]);
    }
}

fn inheriting(select: &str, ancestors: &[(&str, &str)]) -> pipewright_formats::ReadOptions {
    let ancestors = ancestors.iter().map(|(name, path)| (name.to_string(), path.to_string())).collect();
    pipewright_formats::ReadOptions { ancestors, ..selecting(select) }
}

#[test]
fn a_record_carries_its_own_ancestors_values_wherever_they_stand() {
    let expected = [
        r#"{"n":"1","unit":"EUR","shop":"S&"}"#,
        r#"{"n":"2","unit":null,"shop":"S&"}"#,
        r#"{"n":"3","unit":"NOK","shop":"S&"}"#,
    ];
    let json = r#"{"bills": [{"head": {"unit": "EUR"}, "lines": [{"n": "1"}]}, {"lines": [{"n": "2"}]},
        {"lines": [{"n": "3"}], "head": {"unit": "NOK"}}], "shop": "S&"}"#;
    check(Json, json, &inheriting("bills.lines", &[("unit", "bills.head.unit"), ("shop", "shop")]), &expected);
    let xml = "<r shop='S&amp;'><bill><unit>EUR</unit><line><n>1</n></line></bill><bill><line><n>2</n></line></bill>\
               <bill><line><n>3</n></line><unit>NOK</unit></bill></r>";
    check(Xml, xml, &inheriting("r.bill.line", &[("unit", "r.bill.unit"), ("shop", "r.@shop")]), &expected);
}

#[test]
fn an_ancestors_value_is_never_guessed() {
    let options = inheriting("r.line", &[("n", "r.n")]);
    check(
        Xml,
        "<r><n>1</n><n>2</n><line/></r>",
        &options,
        &["stop: f, line 1, column 12: the same records have a second"],
    );
    check(
        Xml,
        "<r><n>1</n><line><n>2</n></line></r>",
        &options,
        &["bad: f, line 1, column `n`: the record has a field"],
    );
    check(Xml, "<r><line/>", &options, &["stop: f, line 1, column 11: the XML is not valid"]);
    check(Json, "{}", &inheriting("a", &[("n", "a.n")]), &["stop: `a.n` is inside the records"]);
}

#[test]
fn repeated_elements_are_lists_whatever_the_record_before_was_like() {
    let records =
        ["<a>1</a><b>2</b>", "<a>1</a><a>2</a><b>3</b><b>4</b>", "<a>1</a><b>2</b><a>3</a>", "<a>1</a><a>2</a>"];
    let file = format!("<all><r>{}</r></all>", records.join("</r><r>"));
    let expected = [
        r#"{"a":"1","b":"2"}"#,
        r#"{"a":["1","2"],"b":["3","4"]}"#,
        r#"{"a":["1","3"],"b":"2"}"#,
        r#"{"a":["1","2"]}"#,
    ];
    check(Xml, file, &plain(), &expected);
}
