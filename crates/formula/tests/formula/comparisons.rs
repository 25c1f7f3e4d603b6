//! Conditions between a form and their text.

use pipewright_formula::{Comparand, Comparison, Comparisons, ConditionPart, Relation};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::evaluate;

#[test]
fn a_condition_keeps_its_meaning_through_the_form() {
    for (text, written) in [
        ("qty>5", "qty > 5"),
        ("price >= -0.50 && qty != -3", "price >= -0.50 && qty != -3"),
        (r#"name == "Ada" && (qty < 1 || home.city in ["Oslo", "Riga"])"#, ""),
        (r#"record["First name"].starts_with("B")"#, r#"starts_with(record["First name"], "B")"#),
        (
            r#"name !in ["a"] || !contains(name, "x") || !is_empty(none)"#,
            r#"!(name in ["a"]) || !contains(name, "x") || !is_empty(none)"#,
        ),
        (
            "to_number(code) > qty && (none == null && name != params.region)",
            "to_number(code) > qty && none == null && name != params.region",
        ),
        (r#"x.y == 2 || x["y z"] == 2 || record["x.y"] == 2"#, ""),
        ("!home.default", "home.default != true"),
        ("long == 123456789012345678901234567890123456789012", ""),
    ] {
        let formula = Comparisons::read(text).unwrap_or_else(|| panic!("{text} is not read")).formula();
        assert!(written.is_empty() || formula == written, "{text} became {formula}");
        assert_eq!(evaluate(&formula).unwrap(), evaluate(text).unwrap(), "{text} became {formula}");
    }
}

#[test]
fn what_a_form_cannot_say_stays_a_formula() {
    for text in [
        "qty * price > 5",
        "5 < qty",
        "!(qty > 5)",
        "qty > 5 // big",
        "qty >",
        "len(name) == 3",
        r#"x["y"] == 2"#,
        "false",
    ] {
        assert_eq!(Comparisons::read(text), None, "{text}");
    }
}

#[test]
fn a_value_that_is_not_of_its_kind_is_text() {
    let values = vec![Comparand::Number("1 || true".into())];
    let one = Comparison { field: "qty".into(), as_number: false, relation: Relation::Is, values };
    assert_eq!(Comparisons { any: false, parts: vec![ConditionPart::One(one)] }.formula(), r#"qty == "1 || true""#);
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn typed_text_comes_back_as_it_was_typed(text in r#"["\\`'${}/*|&()1e \n\t\u{8}é😀a]{0,12}"#, field in r#"[a-c"\\ é\u{8}\u{c}-]{1,5}"#) {
        let one = Comparison { field, as_number: false, relation: Relation::Contains, values: vec![Comparand::Text(text)] };
        let condition = Comparisons { any: false, parts: vec![ConditionPart::One(one)] };
        prop_assert_eq!(Comparisons::read(&condition.formula()), Some(condition));
    }
}
