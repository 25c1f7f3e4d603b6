//! The four groups of DTL rules by which a config rewrites payloads and answers.

use pipewright_dtl::{Datasets, Host, NoDatasets, Rules};
use pipewright_engine::{Checker, RunContext};
use pipewright_record::{Arena, Diagnostic, Fault, Record, Value};
use serde_json::{Map, Value as Json, json};

use crate::template::properties::{ITEM_RULES, LOOKUP_RULES, MUTATION_RULES, PAYLOAD_RULES, Properties, at};
use crate::template::values::{SOURCE, as_record, given, items, with};

pub struct Hooks {
    /// Each with the names of the hooks that it has.
    groups: Vec<(Rules, Vec<&'static str>)>,
    /// Sesam's manual promises the insert's rule a `_S.$source`. Most rules copy `_S`, and must not get one.
    insert_reads_source: bool,
    datasets: Box<dyn Datasets + Send + Sync>,
}

impl Hooks {
    pub fn check(properties: &Properties, checker: &mut Checker) -> Hooks {
        let groups = [
            ("rules", &properties.rules, &ITEM_RULES[..]),
            ("rewrite_rules_lookup", &properties.rewrite_rules_lookup, &LOOKUP_RULES),
            ("rewrite_rules_payload", &properties.rewrite_rules_payload, &PAYLOAD_RULES),
            ("rewrite_rules_mutation", &properties.rewrite_rules_mutation, &MUTATION_RULES),
        ];
        let groups = groups.into_iter().filter(|(_, rules, _)| !rules.is_empty());
        let insert_rule = properties.rewrite_rules_payload.get("rewrite_insert_payload");
        Hooks {
            groups: groups.map(|(name, rules, hooks)| check_group(name, rules, hooks, checker)).collect(),
            insert_reads_source: insert_rule.is_some_and(|rule| rule.to_string().contains("\"_S.$source")),
            datasets: Box::new(NoDatasets),
        }
    }

    pub fn start(&mut self, run: &RunContext, is_sandbox: bool) -> Result<(), Fault> {
        self.datasets = crate::template::datasets(run, is_sandbox)?;
        Ok(())
    }

    fn rules_with(&self, hook: &str) -> Option<&Rules> {
        self.groups.iter().find(|(_, hooks)| hooks.contains(&hook)).map(|(rules, _)| rules)
    }

    /// `None` if there is no such hook, or it filtered the source out.
    fn apply<'a>(
        &'a self,
        hook: &str,
        source: Value<'a>,
        caller: (Record<'a>, Record<'a>),
        arena: &'a Arena,
    ) -> Result<Option<Record<'a>>, Fault> {
        let Some(rules) = self.rules_with(hook) else { return Ok(None) };
        let caller = Some((caller.0.into_value(arena), caller.1.into_value(arena)));
        Ok(rules.apply(hook, source, &Host { arena, datasets: &*self.datasets, caller })?.target)
    }

    /// The working record with a hook's result merged over it.
    pub fn rewritten<'a>(&'a self, hook: &str, working: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        let result = self.apply(hook, working.into_value(arena), (working, working), arena)?;
        Ok(result
            .map_or(working, |result| with(working, result.entries().filter(|(key, _)| !key.starts_with('_')), arena)))
    }

    /// The `$payload` that a hook makes of the working record.
    pub fn payload<'a>(
        &'a self,
        hook: &str,
        working: Record<'a>,
        arena: &'a Arena,
    ) -> Result<Option<Value<'a>>, Fault> {
        let result = self.apply(hook, working.into_value(arena), (working, working), arena)?;
        Ok(result.and_then(|result| given(result, "$payload")))
    }

    pub fn insert_payload<'a>(
        &'a self,
        input: Record<'a>,
        working: Record<'a>,
        arena: &'a Arena,
    ) -> Result<Option<Value<'a>>, Fault> {
        let source =
            if self.insert_reads_source { with(input, [(SOURCE, input.into_value(arena))], arena) } else { input };
        let result = self.apply("rewrite_insert_payload", source.into_value(arena), (source, working), arena)?;
        Ok(result.and_then(|result| given(result, "$payload")))
    }

    /// The first item of the lookup's answer that `hook`, or else `lookup_rewrite`, lets through.
    pub fn item<'a>(&'a self, hook: &str, working: Record<'a>, arena: &'a Arena) -> Result<Option<Record<'a>>, Fault> {
        let body = working.get("response_body").unwrap_or(Value::Null);
        let Some(hook) = [hook, "lookup_rewrite"].into_iter().find(|hook| self.rules_with(hook).is_some()) else {
            return Ok(items(&body).first().copied().and_then(as_record));
        };
        items(&body).iter().find_map(|item| self.apply(hook, *item, (working, working), arena).transpose()).transpose()
    }
}

fn check_group(
    name: &str,
    written: &Map<String, Json>,
    hooks: &[&'static str],
    checker: &mut Checker,
) -> (Rules, Vec<&'static str>) {
    let own: Vec<&str> = hooks.iter().copied().filter(|hook| written.contains_key(*hook)).collect();
    if own.is_empty() {
        let warning = Diagnostic::warning(
            "ignored-property",
            format!("`{name}` is ignored, as it has none of the rules that share calls"),
        );
        checker.report_key(at(name), warning.help(format!("Name one of them `{}`.", hooks.join("` or `"))));
    }
    let mut all = written.clone();
    // Sesam's template has a rule of this name, which configs call.
    all.entry("payload").or_insert_with(|| json!([["copy", "*", ["list", "_*", "$*", "sesam_*"]]]));
    (crate::dtl::check_rules(&all, &at(name), checker), own)
}
