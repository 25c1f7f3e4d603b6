//! What a script finds around it: the function library, `params` and `console`.

use std::sync::Arc;

use pipewright_formula::library;
use pipewright_record::{Arena, clock, json};
use rquickjs::function::Rest;
use rquickjs::{Ctx, Exception, Function, Object, Result, String as JsString, Value as Js, qjs};

use super::bridge::{Bridge, Stop};
use crate::watch::Watch;
use crate::{Limits, Source};

/// Gives the helpers that the prelude returns.
pub(super) fn install<'js>(ctx: &Ctx<'js>, source: &Source, watch: &Arc<Watch>) -> Result<Object<'js>> {
    let (globals, limits) = (ctx.globals(), source.limits);
    // The global object inherits the library, so that a script's own `var last` starts out undefined.
    let functions = Object::new(ctx.clone())?;
    globals.set_prototype(Some(&functions))?;
    for function in library::all().filter(|function| !source.is_classic && may_use(source, function.name)) {
        let watch = watch.clone();
        let call = move |ctx: Ctx<'js>, arguments: Rest<Js<'js>>| call(&ctx, function, &arguments, &watch, limits);
        functions.set(function.name, Function::new(ctx.clone(), call)?.with_name(function.name)?)?;
    }
    let arena = Arena::default();
    let params = json::record_from_config(&source.params, &arena);
    globals.set("params", Bridge::new(ctx, &arena, None, limits).lend_record(params)?.js)?;

    let (logger, noter) = (watch.clone(), watch.clone());
    let write =
        Function::new(ctx.clone(), move |text: JsString<'js>| text.to_string_lossy().map(|it| logger.log(&it)))?;
    let note_variation = Function::new(ctx.clone(), move || noter.note_variation())?;
    let fixed = clock::fixed().map(|moment| moment.as_millisecond() as f64);
    if fixed.is_some() {
        let random = || (clock::draw().unwrap_or(0) >> 11) as f64 / (1u64 << 53) as f64;
        globals.get::<_, Object>("Math")?.set("random", Function::new(ctx.clone(), random)?)?;
    }
    let (watcher, measurer) = (watch.clone(), watch.clone());
    let must_stop = Function::new(ctx.clone(), move || watcher.must_stop())?;
    let note_exhaustion = Function::new(ctx.clone(), move || measurer.note_exhaustion())?;
    let most_members = (limits.memory_bytes / size_of::<qjs::JSValue>()) as f64;
    ctx.eval::<Function, _>(include_str!("lookout.js"))?.call::<_, ()>((must_stop, note_exhaustion, most_members))?;
    match may_use(source, "Date") {
        true => ctx.eval::<Function, _>(include_str!("utc.js"))?.call::<_, ()>((fixed,))?,
        // So that no detour leads to one in the machine's zone.
        false => globals.remove("Date")?,
    }
    ctx.eval::<Function, _>(include_str!("prelude.js"))?.call((write, note_variation))
}

/// Whether the script names a global, or has a way to work out its name. Setting up the others would slow every start.
fn may_use(source: &Source, name: &str) -> bool {
    source.is_classic || [name, "globalThis", "this", "eval", "Function"].iter().any(|word| source.code.contains(word))
}

fn call<'js>(
    ctx: &Ctx<'js>,
    function: &library::Function,
    arguments: &[Js<'js>],
    watch: &Watch,
    limits: Limits,
) -> Result<Js<'js>> {
    // A script that catches this soon comes to where QuickJS itself asks.
    if watch.must_stop() {
        return Err(Exception::throw_message(ctx, "the script was stopped"));
    }
    let arena = Arena::default();
    let mut bridge = Bridge::new(ctx, &arena, None, limits);
    let arguments = arguments.iter().map(|argument| {
        bridge.take_back(argument, None).map_err(|stop| match stop {
            Stop::Thrown(error) => error,
            Stop::Refused(refusal) => Exception::throw_type(ctx, &refusal.into_message(function.name)),
        })
    });
    let result = watch.call(function, &arguments.collect::<Result<Vec<_>>>()?, &arena);
    Ok(bridge.lend(result.map_err(|message| Exception::throw_message(ctx, &message))?)?.js)
}
