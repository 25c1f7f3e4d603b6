//! JavaScript on QuickJS, with a runtime for each worker.

mod allocator;
mod bridge;
mod errors;
mod globals;
mod keys;
mod numbers;

use std::sync::Arc;

use pipewright_record::{Arena, Fault, Row, SpecialKey, Value};
use rquickjs::context::EvalOptions;
use rquickjs::object::Property;
use rquickjs::{Context, Ctx, Function, Object, Persistent, Runtime, Value as Js};

use crate::watch::Watch;
use crate::{Outcome, Runner, Source, faults, output};
use allocator::Budget;
use bridge::{Bridge, Stop};

const MOST_STACK_BYTES: usize = 8 << 20;
/// The name by which stack traces tell the user's code from the prelude.
const FILE_NAME: &str = "script";

struct JsRunner<'s> {
    // These are declared first because they must be dropped before their runtime.
    entry: Persistent<Function<'static>>,
    plain: Persistent<Function<'static>>,
    /// Takes constant regular expressions back to their start, where there are any that keep a place.
    rewind: Persistent<Option<Function<'static>>>,
    context: Context,
    source: &'s Source,
    special_keys: Vec<SpecialKey>,
    watch: Arc<Watch>,
}

pub(crate) fn start(source: &Source, watch: Arc<Watch>) -> Result<(Box<dyn Runner + '_>, Option<String>), Fault> {
    let unavailable = |error| Fault::new(format!("JavaScript could not be started: {error}")).fatal();
    let runtime =
        Runtime::new_with_alloc(Budget::new(source.limits.memory_bytes, watch.clone())).map_err(unavailable)?;
    let context = Context::full(&runtime).map_err(unavailable)?;
    runtime.set_max_stack_size(MOST_STACK_BYTES);

    let explain = |ctx: &Ctx, error| errors::explain(ctx, error, source, &watch);
    let helpers = context.with(|ctx| {
        let helpers = globals::install(&ctx, source, &watch).map_err(|error| explain(&ctx, error))?;
        Ok(Persistent::save(&ctx, helpers))
    })?;
    let watcher = watch.clone();
    runtime.set_interrupt_handler(Some(Box::new(move || watcher.must_stop())));
    watch.begin();
    let loaded = context.with(|ctx| {
        let loaded = helpers.restore(&ctx).and_then(|helpers| load(&ctx, &helpers, source));
        loaded.map_err(|error| explain(&ctx, error))
    })?;

    let Loaded { entry, plain, rewind, state, functions } = loaded;
    let example = format!("function {}(record) {{ return record }}", source.function);
    let entry = entry.ok_or_else(|| faults::no_entry(&source.function, &functions, &example))?;
    let special_keys = source.special_keys();
    Ok((Box::new(JsRunner { entry, plain, rewind, context, source, special_keys, watch }), state))
}

struct Loaded {
    entry: Option<Persistent<Function<'static>>>,
    plain: Persistent<Function<'static>>,
    rewind: Persistent<Option<Function<'static>>>,
    state: Option<String>,
    functions: Vec<String>,
}

/// Runs the top level. Unless it is classic it is strict code, since only there does a change to something frozen
/// fail aloud.
fn load<'js>(ctx: &Ctx<'js>, helpers: &Object<'js>, source: &Source) -> rquickjs::Result<Loaded> {
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (!source.is_classic, Some(FILE_NAME.into()));
    ctx.eval_with_options::<Js, _>(source.code.as_str(), options)?;

    let helper = |name: &str| helpers.get::<_, Function>(name);
    let settled: Object = helper("settle")?.call((source.code.as_str(), source.is_classic))?;
    let functions: Vec<String> = settled.get("functions")?;
    let entry = functions.contains(&source.function).then(|| helper("lookUp")?.call((source.function.as_str(),)));
    Ok(Loaded {
        entry: entry.transpose()?.map(|entry: Function| Persistent::save(ctx, entry)),
        plain: Persistent::save(ctx, helper("plain")?),
        rewind: Persistent::save(ctx, settled.get::<_, Option<Function>>("rewind")?),
        state: settled.get("state")?,
        functions,
    })
}

impl Runner for JsRunner<'_> {
    fn run<'a>(&mut self, rows: &[Row<'a>], arena: &'a Arena, report: &mut dyn FnMut(Outcome<'a, '_>) -> bool) {
        self.context.with(|ctx| {
            let restored = "the functions were saved from this runtime";
            let entry = self.entry.clone().restore(&ctx).expect(restored);
            let rewind = self.rewind.clone().restore(&ctx).expect(restored);
            let plain = self.plain.clone().restore(&ctx).expect(restored);
            let (mut bridge, mut records) = (Bridge::new(&ctx, arena, Some(plain), self.source.limits), Vec::new());
            for row in rows {
                self.watch.begin();
                let returned = self.call(&entry, rewind.as_ref(), row, &mut bridge).map_err(|stop| match stop {
                    Stop::Thrown(error) => errors::explain(&ctx, error, self.source, &self.watch),
                    Stop::Refused(refusal) => refusal.into_fault(self.source.limits),
                });
                // A script can catch the error of a refused allocation, but what it returns then is not to be trusted.
                let returned = returned.and_then(|value| self.watch.interruption().map_or(Ok(value), Err));
                let records = returned.and_then(|value| output::collect(value, &self.source.function, &mut records));
                if !report(Outcome { row: *row, records, logs: self.watch.take_logs() }) {
                    break;
                }
            }
        });
    }
}

impl JsRunner<'_> {
    fn call<'js, 'a>(
        &self,
        entry: &Function<'js>,
        rewind: Option<&Function<'js>>,
        row: &Row<'a>,
        bridge: &mut Bridge<'js, 'a>,
    ) -> Result<Value<'a>, Stop> {
        bridge.begin();
        if let Some(rewind) = rewind {
            rewind.call::<_, ()>(())?;
        }
        let loan = bridge.lend_record(row.record)?;
        for key in self.special_keys.iter().filter(|key| row.record.shape.slot(key.name()).is_none()) {
            // Not enumerable, so that neither a copy nor a loop over the keys meets it.
            let value = bridge.lend(row.special(*key).unwrap_or(Value::Null))?.js;
            loan.js.as_object().map(|record| record.prop(key.name(), Property::from(value))).transpose()?;
        }
        bridge.take_back(&entry.call((loan.js.clone(),))?, Some(&loan))
    }
}
