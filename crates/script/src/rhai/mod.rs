//! Rhai, with the operators and the functions of formulas.

mod audit;
mod bridge;
mod engine;
mod survey;

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use pipewright_record::{Arena, Fault, Row, SpecialKey, Value, json};
use rhai::{AST, ASTFlags, CallFnOptions, Dynamic, Engine, EvalAltResult, ParseErrorType, Scope, Stmt};

use crate::watch::Watch;
use crate::{Outcome, Runner, Source, faults, output};
use audit::Audit;
use bridge::Bridge;
use survey::Survey;

struct RhaiRunner<'s> {
    engine: Engine,
    ast: AST,
    scope: Scope<'static>,
    survey: Survey,
    source: &'s Source,
    special_keys: Vec<SpecialKey>,
    watch: Arc<Watch>,
    audit: Arc<Audit>,
}

pub(crate) fn start(source: &Source, watch: Arc<Watch>) -> Result<(Box<dyn Runner + '_>, Option<String>), Fault> {
    let mut engine = engine::build(source.limits, &watch);
    let (ast, survey) = Survey::compile(&mut engine, &source.code);
    let ast = ast.map_err(|error| explain(error.into(), source, &watch))?;
    if let Some((name, position)) = survey.discarded_call() {
        let fault = Fault::new(format!("`{name}` gives a new text, which is not used here"))
            .resolution(format!("Assign it, as in `text = text.{name}(…)`."));
        return Err(placed(fault, position, source));
    }
    if !ast.iter_functions().any(|function| function.name == source.function && function.params.len() == 1) {
        let defined: Vec<String> = ast.iter_functions().map(|function| function.name.into()).collect();
        let example = format!("fn {}(record) {{ record }}", source.function);
        return Err(faults::no_entry(&source.function, &defined, &example));
    }

    watch.begin();
    let audit = Arc::new(Audit::new(source.limits.memory_bytes));
    let scope =
        run_top_level(&mut engine, &ast, source, audit.clone()).map_err(|error| explain(*error, source, &watch))?;
    let state = state(&ast, &scope, &survey, source);
    let special_keys = source.special_keys();
    Ok((Box::new(RhaiRunner { engine, ast, scope, survey, source, special_keys, watch, audit }), state))
}

/// In plain Rhai only the entry function would see `params` and the top level. Here every function does.
fn run_top_level(
    engine: &mut Engine,
    ast: &AST,
    source: &Source,
    audit: Arc<Audit>,
) -> Result<Scope<'static>, Box<EvalAltResult>> {
    let (arena, mut scope) = (Arena::default(), Scope::new());
    let params = bridge::lend(json::record_from_config(&source.params, &arena).into_value(&arena));
    scope.push_constant("params", params.clone());

    let top_level = Arc::new(OnceLock::<HashMap<String, Dynamic>>::new());
    let visible = top_level.clone();
    // Rhai marks this hook as deprecated only to say that it may change.
    #[allow(deprecated)]
    engine.on_var(move |name, index, context| {
        audit.tick(&context)?;
        Ok(match visible.get() {
            _ if index > 0 || context.scope().contains(name) => None,
            Some(values) => values.get(name).cloned(),
            None => (name == "params").then(|| params.clone()),
        })
    });
    engine.run_ast_with_scope(&mut scope, ast)?;

    // Shared, so that a helper sees the present value and reading one copies nothing.
    let (mut shared, mut values) = (Scope::new(), HashMap::new());
    for (name, is_constant, value) in scope.iter_raw() {
        let value = value.clone();
        let value = if is_constant { value.into_read_only() } else { value }.into_shared();
        values.insert(name.to_string(), value.clone());
        match is_constant {
            true => shared.push_constant_dynamic(name, value),
            false => shared.push_dynamic(name, value),
        };
    }
    top_level.get_or_init(|| values);
    Ok(shared)
}

fn state(ast: &AST, scope: &Scope, survey: &Survey, source: &Source) -> Option<String> {
    let variable = ast.statements().iter().find_map(|statement| match statement {
        Stmt::Var(declared, flags, _) if !flags.contains(ASTFlags::CONSTANT) => Some(declared.0.name.as_str()),
        _ => None,
    });
    // A closure can hold variables, and a method can change a constant through `this`.
    let arena = Arena::default();
    let is_data = |value: &Dynamic| Bridge::new(&arena, None, source.limits).take_back(value, Value::Null).is_ok();
    let unfrozen =
        || scope.iter_raw().find(|(_, _, value)| survey.uses_this() || !is_data(value)).map(|(name, ..)| name);
    variable.or_else(unfrozen).map(|name| format!("`{name}` can change"))
}

impl Runner for RhaiRunner<'_> {
    fn run<'a>(&mut self, rows: &[Row<'a>], arena: &'a Arena, report: &mut dyn FnMut(Outcome<'a, '_>) -> bool) {
        let (Source { function, limits, .. }, mut records) = (self.source, Vec::new());
        for row in rows {
            self.watch.begin();
            self.audit.begin();
            let mut record = bridge::lend_record(row.record);
            for key in &self.special_keys {
                record
                    .entry(key.name().into())
                    .or_insert_with(|| row.special(*key).map_or(Dynamic::UNIT, bridge::lend));
            }
            let options = CallFnOptions::new().eval_ast(false);
            let returned = (self.engine.call_fn_with_options(options, &mut self.scope, &self.ast, function, (record,)))
                .map_err(|error| explain(*error, self.source, &self.watch))
                .and_then(|returned: Dynamic| {
                    let original = row.record.into_value(arena);
                    let mut bridge = Bridge::new(arena, Some((&self.survey, original)), *limits);
                    bridge.take_back(&returned, original).map_err(|refusal| refusal.into_fault(*limits))
                });
            let records = returned.and_then(|value| output::collect(value, function, &mut records));
            if !report(Outcome { row: *row, records, logs: self.watch.take_logs() }) {
                break;
            }
        }
    }
}

fn explain(mut error: EvalAltResult, source: &Source, watch: &Watch) -> Fault {
    let mut position = error.take_position();
    while let EvalAltResult::ErrorInFunctionCall(_, _, inner, _) = error {
        error = *inner;
        position = error.take_position().or_else(position);
    }
    let fault = watch.interruption().unwrap_or_else(|| match error {
        EvalAltResult::ErrorDataTooLarge(..) => faults::memory(source.limits),
        EvalAltResult::ErrorStackOverflow(_) | EvalAltResult::ErrorParsing(ParseErrorType::ExprTooDeep, _) => {
            faults::depth()
        }
        EvalAltResult::ErrorRuntime(thrown, _) => faults::thrown(&thrown.to_string()),
        EvalAltResult::ErrorAssignmentToConstant(..) | EvalAltResult::ErrorNonPureMethodCallOnConstant(..) => {
            faults::thrown(&error.to_string()).resolution(
                "To keep something between records, declare it with `let` at the top level, and change it in the \
                 entry function.",
            )
        }
        EvalAltResult::ErrorParsing(..) => {
            faults::thrown(&error.to_string()).resolution("Correct the script at that place.")
        }
        other => faults::thrown(&other.to_string()),
    });
    placed(fault, position, source)
}

fn placed(fault: Fault, position: rhai::Position, source: &Source) -> Fault {
    match position.line() {
        Some(line) => faults::at(fault, &source.code, line, position.position().unwrap_or(1)),
        None => fault,
    }
}
