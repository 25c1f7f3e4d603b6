//! Any text as DRL. Each problem points into it, and whatever parses can be evaluated.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pipewright_drl::{Evaluator, Statement, parse};
use pipewright_fuzz::{SAMPLE, assert_within, assert_writable, sample};
use pipewright_record::{Arena, Row, Value};

fuzz_target!(|text: &str| {
    let program = match parse(text, &SAMPLE) {
        Ok(program) => program,
        Err(problems) => return problems.iter().for_each(|problem| assert_within(text, &problem.range)),
    };
    let (arena, evaluator) = (Arena::default(), Evaluator::new(&program.symbols));
    let mut trial =
        Trial { text, evaluator: &evaluator, row: sample(&arena), locals: evaluator.locals(), arena: &arena };
    for rule in &program.rules {
        for one in &rule.matches {
            trial.value(&one.test);
            trial.run(&one.bindings);
        }
        trial.run(&rule.then);
    }
});

struct Trial<'a> {
    text: &'a str,
    evaluator: &'a Evaluator,
    row: Row<'a>,
    locals: Vec<Value<'a>>,
    arena: &'a Arena,
}

impl<'a> Trial<'a> {
    fn value(&mut self, expr: &'a pipewright_drl::Expr) -> Value<'a> {
        let value = self.evaluator.eval(expr, &self.row, &mut self.locals, self.arena);
        let value = value.inspect_err(|fault| assert_within(self.text, &fault.range)).unwrap_or(Value::Null);
        assert_writable(value);
        value
    }

    /// Takes both branches of each `if`.
    fn run(&mut self, statements: &'a [Statement]) {
        for statement in statements {
            match statement {
                Statement::Let(slot, expr) => self.locals[*slot] = self.value(expr),
                Statement::If(test, then, otherwise) => {
                    self.value(test);
                    self.run(then);
                    self.run(otherwise);
                }
                Statement::Set(_, expr) | Statement::Replace(expr) | Statement::Tag(expr) | Statement::Reject(expr) => {
                    self.value(expr);
                }
                Statement::Remove(_) | Statement::Update => {}
            }
        }
    }
}
