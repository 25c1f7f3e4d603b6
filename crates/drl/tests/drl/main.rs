//! The parser against broken and oversized text. What rules do is tested by the cases of the `rules` step.

use pipewright_drl::{Evaluator, Expr, MOST_LEVELS, Statement, parse};
use pipewright_record::{Arena, Origin, Record, Row, Value, json};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SOUND: &str = r#"import java . util . Map ; global java . util . List zones ;
    rule "a" salience - 5 no-loop activation-group "g" when
    $r : Map ( $n : this [ "n" ] > 1 && < 9 , this [ "t" ] not matches "\\d+" , home !. zip in ( "1" , 2 ) ,
    home . ( zip str [ length ] 4 ) , t memberOf zones ) not Map ( n == 0 ) or eval ( $n % 2 == 1 )
    then int half = ( int ) $n / 2 ; Map m = new HashMap < > ( ) ; m . put ( "k" , $r . remove ( "t" ) ) ;
    if ( half > 0 ? true : false ) { tag ( "é" + Math . abs ( - half ) ) ; } else half ++ ;
    modify ( $r ) { setM ( m ) , put ( "x" . substring ( 0 , 1 ) , [ 1.5 ] ) } update ( $r ) ; end"#;

fn expressions<'p>(statements: &'p [Statement], found: &mut Vec<&'p Expr>) {
    for statement in statements {
        match statement {
            Statement::If(test, then, otherwise) => {
                found.push(test);
                [then, otherwise].into_iter().for_each(|branch| expressions(branch, found));
            }
            Statement::Set(_, expr) | Statement::Let(_, expr) => found.push(expr),
            Statement::Replace(expr) | Statement::Tag(expr) | Statement::Reject(expr) => found.push(expr),
            Statement::Remove(_) | Statement::Update => {}
        }
    }
}

/// Parses the text and evaluates all of it. Gives its problems, each of which must point into the text.
fn problems(text: &str) -> Vec<String> {
    let is_inside =
        |range: &Option<_>| range.clone().is_some_and(|range: std::ops::Range<usize>| text.get(range).is_some());
    let program = match parse(text, &serde_json::from_str(r#"{"zones": ["a"]}"#).unwrap()) {
        Ok(program) => program,
        Err(problems) => {
            assert!(problems.iter().all(|problem| is_inside(&problem.range)), "{problems:?} in {text:?}");
            return problems.into_iter().map(|problem| problem.message).collect();
        }
    };
    let (arena, origin, evaluator) = (Arena::default(), Origin::default(), Evaluator::new(&program.symbols));
    let Ok(Value::Record(record)) = json::parse(r#"{"n":3,"t":"a","home":{"zip":"0150"}}"#, &arena) else { panic!() };
    let (row, mut locals) = (Row { record: *record, id: 1, origin: &origin }, evaluator.locals());
    for rule in &program.rules {
        let mut found: Vec<&Expr> = rule.matches.iter().map(|it| &it.test).collect();
        expressions(&rule.then, &mut found);
        for fault in found.into_iter().filter_map(|expr| evaluator.eval(expr, &row, &mut locals, &arena).err()) {
            assert!(is_inside(&fault.range), "{fault:?} in {text:?}");
        }
    }
    Vec::new()
}

#[test]
fn the_text_that_is_broken_below_is_sound() {
    assert_eq!(problems(SOUND), [""; 0]);
}

#[test]
fn deep_or_exploding_rules_are_refused() {
    let deep =
        |open: &str, close: &str| format!("{}n{}", open.repeat(50 * MOST_LEVELS), close.repeat(50 * MOST_LEVELS));
    for (when, then) in [
        (format!("Map({})", deep("(", ")")), String::new()),
        (format!("Map({})", deep("!", "")), String::new()),
        (format!("Map({} > 0)", deep("", " + 1")), String::new()),
        (format!("Map({} > 0)", deep("", ".a")), String::new()),
        (format!("Map({}n{})", "(".repeat(60), " == true && != false)".repeat(60)), String::new()),
        (deep("not ", "()"), String::new()),
        ("(Map() or Map()) ".repeat(40), String::new()),
        (String::new(), (0..300).map(|number| format!("int n{number};")).collect()),
        (String::new(), deep("if (true) ", "")),
    ] {
        let found = problems(&format!("rule r when {when} then {then} end"));
        assert!(found[0].contains("over the limit"), "{found:?}");
    }
}

#[test]
fn a_value_that_is_put_into_itself_meets_a_limit() {
    for (statement, limit) in [("l = List.of(l);", "128 levels"), ("l = List.of(l, l);", "16 million values")] {
        let text = format!(r#"rule r when then Object l = "x".repeat(100000); {} end"#, statement.repeat(200));
        let program = parse(&text, &Default::default()).unwrap();
        let (arena, origin, evaluator) = (Arena::default(), Origin::default(), Evaluator::new(&program.symbols));
        let (row, mut locals) = (Row { record: Record::empty(), id: 1, origin: &origin }, evaluator.locals());
        let outcome = program.rules[0].then.iter().try_for_each(|statement| {
            let Statement::Let(slot, expr) = statement else { panic!("each statement sets the variable") };
            evaluator.eval(expr, &row, &mut locals, &arena).map(|value| locals[*slot] = value)
        });
        assert!(outcome.unwrap_err().reason.contains(limit), "{statement}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn broken_rules_never_panic(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..5), 1..4),
        noise in r#"[ "'\\/*u0-9.eé🙂$:(){}\n-]{0,4}"#,
    ) {
        let mut words: Vec<&str> = SOUND.split(' ').collect();
        for (place, other, kind) in edits {
            let (place, other) = (place.index(words.len()), words[other.index(words.len())]);
            match kind {
                0 => words[place] = other,
                1 => words.insert(place, other),
                2 => words[place] = "",
                3 => words.insert(place, &noise),
                _ => words.truncate(place + 1),
            }
        }
        problems(&words.join(" "));
    }
}
