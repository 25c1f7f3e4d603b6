//! A Rhai engine with limits, the function library, and operators that behave as they do in formulas.

use std::any::TypeId;
use std::cell::RefCell;
use std::sync::Arc;

use pipewright_formula::Operator;
use pipewright_formula::library::{self, Function};
use pipewright_record::{Arena, Decimal, Value};
use rhai::{Dynamic, Engine, EvalAltResult, ImmutableString, Map, OptimizationLevel};

use super::audit::MEMBER_BYTES;
use super::bridge::{self, Bridge, Exact};
use crate::watch::Watch;
use crate::{Limits, faults};

type Outcome = Result<Dynamic, Box<EvalAltResult>>;

const MOST_CALL_LEVELS: usize = 200;
const MOST_EXPRESSION_LEVELS: usize = 200;
/// Rhai knows a function by its count of arguments. More than this many go in a list.
const MOST_ARGUMENTS: usize = 16;
const OPERATIONS_BETWEEN_LOOKS: u64 = 32;

thread_local! {
    static SCRATCH: RefCell<Arena> = RefCell::default();
}

pub(super) fn build(limits: Limits, watch: &Arc<Watch>) -> Engine {
    let mut engine = Engine::new();
    engine
        // The optimiser and the fast operators would both bypass our operators.
        .set_optimization_level(OptimizationLevel::None)
        .set_fast_operators(false)
        .set_max_call_levels(MOST_CALL_LEVELS)
        .set_max_expr_depths(MOST_EXPRESSION_LEVELS, MOST_EXPRESSION_LEVELS)
        .set_max_string_size(limits.memory_bytes / 2)
        .set_max_array_size(limits.memory_bytes / MEMBER_BYTES)
        .set_max_map_size(limits.memory_bytes / MEMBER_BYTES)
        .disable_symbol("eval")
        .register_fn("sleep", |_: i64| -> Outcome { Err("a script cannot sleep".into()) })
        .register_type_with_name::<Exact>("value")
        .register_fn("to_string", |exact: &mut Exact| exact.to_string())
        .register_fn("to_debug", |exact: &mut Exact| exact.to_string())
        .register_fn("print", |exact: &mut Exact| exact.to_string());

    let (clock, printer, debugger) = (watch.clone(), watch.clone(), watch.clone());
    engine
        .on_progress(move |count| (count % OPERATIONS_BETWEEN_LOOKS == 0 && clock.must_stop()).then_some(Dynamic::UNIT))
        .on_print(move |text| printer.log(text))
        .on_debug(move |text, _, _| debugger.log(text));
    register_operators(&mut engine, limits);
    register_library(&mut engine, limits, watch);
    engine
}

/// Works on the arguments as values, in memory that is freed afterwards.
fn with_values(
    name: &str,
    arguments: &[&mut Dynamic],
    limits: Limits,
    work: impl for<'a> FnOnce(&[Value<'a>], &'a Arena) -> Result<Value<'a>, String>,
) -> Outcome {
    SCRATCH.with_borrow_mut(|arena| {
        arena.reset();
        let mut bridge = Bridge::new(arena, None, limits);
        let values = arena.bump().alloc_slice_fill_copy(arguments.len(), Value::Null);
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = bridge.take_back(argument, Value::Null).map_err(|refusal| refusal.into_message(name))?;
        }
        Ok(bridge::lend(work(values, arena)?))
    })
}

fn register_operators(engine: &mut Engine, limits: Limits) {
    let any_two = [TypeId::of::<Dynamic>(); 2];
    for symbol in ["+", "-", "*", "/", "%", "**", "==", "!=", "<", "<=", ">", ">="] {
        let Some(operator) = Operator::spelt(symbol) else { continue };
        let apply = move |operands: &mut [&mut Dynamic]| {
            // A test for null must not copy a whole map to learn that it is not.
            if matches!(operator, Operator::Equal | Operator::NotEqual) && operands.iter().any(|it| it.is_unit()) {
                return Ok((operands.iter().all(|it| it.is_unit()) == (operator == Operator::Equal)).into());
            }
            with_values(symbol, operands, limits, |values, arena| {
                operator.evaluate(values[0], values[1], arena).map_err(faults::to_throw)
            })
        };
        engine.register_raw_fn(symbol, any_two, move |_, operands| apply(operands));
        if operator == Operator::Divide {
            engine.register_fn("/=", move |left: &mut Dynamic, mut right: Dynamic| {
                apply(&mut [left, &mut right]).map(|quotient| *left = quotient)
            });
        }
    }
}

fn register_library(engine: &mut Engine, limits: Limits, watch: &Arc<Watch>) {
    // Rhai prefers its own function where the types fit exactly. That suits lists and maps, but its `round` goes to
    // even and its `trim` returns nothing, so for plain values ours are put in their places.
    let plain = [TypeId::of::<ImmutableString>(), TypeId::of::<char>(), TypeId::of::<i64>(), TypeId::of::<Decimal>()];
    let mut signatures: Vec<(&Function, Vec<TypeId>)> = engine.collect_fn_metadata(
        None,
        |own| {
            let (name, types) = (&own.metadata.name, &own.metadata.param_types);
            let is_replaced = types.iter().all(|kind| plain.contains(kind))
                || (name == "to_json" && types[..] == [TypeId::of::<Map>()]);
            let function = is_replaced.then(|| library::find(name)).flatten()?;
            function.counts().contains(&types.len()).then(|| (function, types.to_vec()))
        },
        true,
    );
    for function in library::all() {
        let counts = function.counts().take_while(|count| *count <= MOST_ARGUMENTS);
        signatures.extend(counts.map(|count| (function, vec![TypeId::of::<Dynamic>(); count])));
    }
    for (function, types) in signatures {
        let watch = watch.clone();
        engine.register_raw_fn(function.name, types, move |_, arguments| {
            with_values(function.name, arguments, limits, |values, arena| watch.call(function, values, arena))
        });
    }
}
