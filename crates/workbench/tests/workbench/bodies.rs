//! Generated bodies pass the check and send what they should.

use pipewright_workbench::*;
use serde_json::{Value as Json, json};

use crate::harness::Bench;

fn sent(kind: Json) -> String {
    let fields = ["id", "a \"b\"", "in.@unit", "in.$text"].map(String::from);
    let GeneratedBody { body, content_type } =
        generate_body(&serde_json::from_value(kind.clone()).unwrap(), &fields).unwrap();
    let record = |id| json!({"id": id, "a \"b\"": "it's <", "in": {"@unit": "kg", "$text": null}});
    let upsert = json!({"method": "POST", "url": "/", "max_batch": 9, "body": body, "content_type": content_type, "sql_dialect": kind["dialect"]});
    let steps = json!([{"type": "inline", "records": [record(1), record(2)]}, {"type": "write_http", "connection": "sandbox", "upsert": upsert}]);
    let bench = Bench::new(steps, json!({}));
    assert_eq!(bench.run(&RunOptions::default()).problems, vec![]);
    bench.workbench.sandbox_requests().requests.remove(0).body.unwrap()
}

#[test]
fn documents_hold_the_fields_with_their_nesting() {
    let list: Json = serde_json::from_str(&sent(json!({"kind": "json", "is_batch": true}))).unwrap();
    assert_eq!(list[1], json!({"id": 2, "a \"b\"": "it's <", "in": {"@unit": "kg", "$text": null}}));
    let part =
        |id| format!("  <part>\n    <id>{id}</id>\n    <a__b_>it's &lt;</a__b_>\n    <in unit=\"kg\"></in>\n  </part>");
    assert_eq!(
        sent(json!({"kind": "xml", "element": "part", "root": "parts"})),
        format!("<parts>\n{}\n{}\n</parts>", part(1), part(2))
    );
}

#[test]
fn sql_payloads_quote_names_and_escape_values() {
    let sql = |statement: &str, dialect: &str| {
        let kind = json!({"kind": "sql", "statement": statement, "dialect": dialect, "table": "s.t", "key": ["id"], "json_key": "q"});
        serde_json::from_str::<Json>(&sent(kind)).unwrap()["q"].as_str().unwrap().to_string()
    };
    let row = |id| format!(r#"SELECT {id} AS "id", 'it''s <' AS "a ""b""", 'kg' AS "in_@unit", NULL AS "in_$text""#);
    let append =
        format!(r#"INSERT INTO "s"."t" ("id", "a ""b""", "in_@unit", "in_$text") {} UNION ALL {}"#, row(1), row(2));
    assert_eq!(sql("append", "ansi"), append);
    assert_eq!(
        sql("delete", "databricks"),
        "DELETE FROM `s`.`t` WHERE EXISTS (SELECT 1 FROM ( SELECT 1 AS `id` UNION ALL SELECT 2 AS `id` ) AS source WHERE `s`.`t`.`id` = source.`id`)"
    );
    assert!(
        sql("merge", "databricks")
            .contains("ON target.`id` = source.`id` WHEN MATCHED THEN UPDATE SET `a \"b\"` = source.")
    );
    assert!(sql("merge", "mysql").contains("AS source ON DUPLICATE KEY UPDATE `a \"b\"` = source."));
    assert!(generate_body(&BodyKind::Json { is_batch: false }, &["${secret:X}".into()]).is_err());
}
