use pipewright_formula::{Formula, MOST_BYTES, Operator, library};
use pipewright_record::{Arena, Decimal, Fields, Value, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{evaluate, fails, gives, params};

const PIECES: &str = "qty name tags home record params null if else in !in fn let switch this Fn 1 -1 2.5 1. 0x 1e9 \
    99999999999999999999999999999999999 \" ' ` ${ \\ \\u # #{ { } ( ) () [ ] ?[ . ?. .. , : ; ?? + - * / ** % ! = == < \
    && || | é 🙂 // /* */ \n \r round( .len() \"a\" `a${ _ $";

fn survives(text: &str) {
    let problems = match Formula::parse(text) {
        Ok(formula) => formula.check(&Fields::table::<&str>([]), &params()).diagnostics,
        Err(problem) => vec![problem],
    };
    let fault_range = evaluate(text).err().and_then(|fault| fault.range.clone());
    for range in problems.into_iter().filter_map(|problem| problem.range).chain(fault_range) {
        assert!(text.get(range.clone()).is_some(), "{range:?} is not within {text:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn broken_text_never_panics(
        pieces in prop::collection::vec(prop::sample::select(PIECES.split(' ').collect::<Vec<_>>()), 1..9),
        gap in " ?",
    ) {
        survives(&pieces.join(&gap));
    }

    #[test]
    fn short_numbers_calculate_as_decimals_do(one: i64, other: i32, places in (0..9u32, 0..9u32)) {
        let (left, right) = (Decimal::new(one >> 20, places.0), Decimal::new(other.into(), places.1));
        let (arena, digits) = (Arena::default(), left.to_string());
        let apply = |operator: Operator| operator.apply(Value::Digits(&digits), Value::Decimal(right), &arena).unwrap();
        let number = |operator| apply(operator).to_string().parse::<Decimal>().unwrap();
        prop_assert_eq!(number(Operator::Add), left + right);
        prop_assert_eq!(number(Operator::Subtract), left - right);
        prop_assert_eq!(number(Operator::Multiply), left * right);
        prop_assert_eq!(apply(Operator::Less), Value::Bool(left < right));
    }
}

#[test]
fn no_function_panics_on_awkward_arguments() {
    let (arena, patterns) = (Arena::default(), library::Patterns::default());
    let awkward = r#"[null, 0, -1, 0.5, 1e-28, 9223372036854775807, -9223372036854775808, 79228162514264337593543950335,
        1e999, "", "é%", "UTC", "9999-12-31T23:59:59-23:00", "-009999-01-01", [], [1, "a", null], {"a": 1}]"#;
    let Ok(Value::List(awkward)) = json::parse(awkward, &arena) else { panic!("the list is not one") };
    for function in library::all() {
        for count in function.counts().take_while(|count| *count <= 3) {
            for choice in 0..awkward.len().pow(count as u32) {
                let pick = |place| awkward[choice / awkward.len().pow(place) % awkward.len()];
                let arguments: Vec<Value> = (0..count as u32).map(pick).collect();
                if let Ok(value) = function.call(&arguments, &arena, &patterns) {
                    assert!(
                        json::parse(&value.to_string(), &Arena::default()).is_ok(),
                        "{} gave {value}",
                        function.name
                    );
                }
            }
        }
    }
}

#[test]
fn nesting_and_length_meet_a_limit_rather_than_the_end_of_the_stack() {
    for (open, close) in [("(", ")"), ("[", "]"), ("abs(", ")"), ("!", ""), ("#{a:", "}"), ("`${", "}`"), ("1+", "")] {
        fails(&[(&format!("{}1{}", open.repeat(3000), close.repeat(3000)), "limit")]);
        (40..220).step_by(19).for_each(|depth| survives(&format!("{}1{}", open.repeat(depth), close.repeat(depth))));
    }
    for link in [".a", "[0]", ".abs()", "[0].a"] {
        fails(&[(&format!("qty{}", link.repeat(3000)), "limit")]);
        (40..220).step_by(19).for_each(|length| survives(&format!("qty{}", link.repeat(length))));
    }
    fails(&[(&format!("\"{}\"", "a".repeat(MOST_BYTES)), "limit")]);
    gives(&[(&vec!["1"; 100].join(" + "), "100"), (&format!("{}{{ 2 }}", "if false { 1 } else ".repeat(60)), "2")]);
}
