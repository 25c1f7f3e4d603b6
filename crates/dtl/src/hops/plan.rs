//! Compiling an argument of `hops` into an order of joins.

use pipewright_record::{Diagnostic, Setting};
use serde_json::Value as Json;

use super::{Condition, Dataset, Hop, Recursion, Stage};
use crate::compile::Compiler;
use crate::expression::Expression;
use crate::path::{Path, Start};

const MOST_DATASETS: usize = 16;
const USUAL_LEVELS: u64 = 10;
/// The last two change nothing in a result.
const KEYS: [&str; 9] =
    ["datasets", "where", "return", "recurse", "exclude_root", "max_depth", "subsets", "track-dependencies", "trace"];

/// An expression, and a bit for each alias that it names.
struct Side(Expression, u32);

/// A test, or the two sides of a join.
struct Clause(Side, Option<Side>);

impl Compiler<'_> {
    pub(crate) fn hop(&mut self, spec: &Json, at: &Setting) -> Expression {
        for key in spec.as_object().into_iter().flat_map(|spec| spec.keys()).filter(|key| !KEYS.contains(&key.as_str()))
        {
            let problem = Diagnostic::unknown("unknown-setting", "setting of `hops`", key, KEYS);
            self.refuse(&at.join(key), Diagnostic { suggestion: None, ..problem });
        }
        let Some((names, aliases)) = datasets(&spec["datasets"]) else {
            let message = format!("`hops` needs 1 to {MOST_DATASETS} `datasets`, each a name and an alias of its own");
            let help = r#"Write `{"datasets": ["orders o"], "where": ["eq", "_S.id", "o.customer"]}`."#;
            return self.refuse(at, Diagnostic::error("bad-hops", message).help(help));
        };
        self.check_options(spec, &aliases, at);
        let named =
            |(place, name): (usize, &String)| Dataset { name: name.clone(), setting: at.join("datasets").join(place) };
        self.datasets.extend(names.iter().enumerate().map(named));
        let subsets = aliases.iter().map(|alias| {
            let (subset, known) = (spec["subsets"].get(alias)?, self.source_keys.len());
            let subset = self.within(Vec::new(), |it| it.expression(subset, &at.join("subsets").join(alias)));
            self.source_keys.truncate(known);
            Some(subset)
        });
        let subsets = subsets.collect();
        self.within(aliases, |compiler| {
            let mut clauses = Vec::new();
            compiler.clauses(&spec["where"], &at.join("where"), &mut clauses);
            let (result, gives_rows) = compiler.result(&spec["return"], &at.join("return"));
            let recursion = (spec["recurse"] == true).then(|| Recursion {
                most_levels: spec.get("max_depth").map_or(USUAL_LEVELS, |depth| depth.as_u64().unwrap_or(u64::MAX)),
                keeps_root: spec["exclude_root"] != true,
            });
            Expression::Hop(Box::new(Hop { stages: stages(names, subsets, clauses), result, gives_rows, recursion }))
        })
    }

    /// Passed over, such a slip would give other rows without a word.
    fn check_options(&mut self, spec: &Json, aliases: &[String], at: &Setting) {
        for (key, wanted, fits) in [
            ("recurse", "true or false", spec["recurse"].is_boolean()),
            ("exclude_root", "true or false", spec["exclude_root"].is_boolean()),
            ("max_depth", "a whole number, or null for no limit", spec["max_depth"].is_u64()),
            ("subsets", "a condition for each alias", spec["subsets"].is_object()),
        ] {
            if !fits && !spec[key].is_null() {
                self.refuse(&at.join(key), Diagnostic::error("wrong-type", format!("`{key}` must be {wanted}")));
            }
        }
        for alias in spec["subsets"].as_object().into_iter().flat_map(|subsets| subsets.keys()) {
            if !aliases.contains(alias) {
                let problem = Diagnostic::unknown("unknown-alias", "alias", alias, aliases.iter().map(String::as_str));
                self.refuse(&at.join("subsets").join(alias), Diagnostic { suggestion: None, ..problem });
            }
        }
    }

    fn within(&mut self, aliases: Vec<String>, compile: impl FnOnce(&mut Self) -> Expression) -> Expression {
        let outer = (std::mem::replace(&mut self.aliases, aliases), self.named_aliases);
        let compiled = compile(self);
        (self.aliases, self.named_aliases) = outer;
        compiled
    }

    fn clauses(&mut self, json: &Json, at: &Setting, clauses: &mut Vec<Clause>) {
        let mut side = |json, at: &Setting| {
            self.named_aliases = 0;
            Side(self.expression(json, at), self.named_aliases)
        };
        match json.as_array().map(Vec::as_slice) {
            None if json.is_null() => {}
            Some([name, left, right]) if name == "eq" && !left.is_null() && !right.is_null() => {
                clauses.push(Clause(side(left, &at.join(1)), Some(side(right, &at.join(2)))));
            }
            Some(all) if all.first().is_none_or(|first| first == "and" || first.is_array()) => {
                for (place, one) in all.iter().enumerate().filter(|(place, one)| *place > 0 || one.is_array()) {
                    self.clauses(one, &at.join(place), clauses);
                }
            }
            _ => clauses.push(Clause(side(json, at), None)),
        }
    }

    fn result(&mut self, json: &Json, at: &Setting) -> (Vec<Expression>, bool) {
        let row = |place| Expression::Path(Path { start: Start::Alias(place), keys: Vec::new() });
        match json {
            Json::Null => (vec![row(self.aliases.len() - 1)], true),
            Json::String(listed) if !listed.contains('.') => {
                let rows = listed.split(',').map(str::trim).map(|alias| {
                    self.aliases.iter().position(|own| own == alias).map(row).unwrap_or_else(|| {
                        let known = self.aliases.iter().map(String::as_str);
                        self.refuse(at, Diagnostic::unknown("unknown-alias", "alias", alias, known))
                    })
                });
                (rows.collect(), true)
            }
            _ => (vec![self.expression(json, at)], false),
        }
    }
}

fn datasets(listed: &Json) -> Option<(Vec<String>, Vec<String>)> {
    let listed = listed.as_array().filter(|listed| (1..=MOST_DATASETS).contains(&listed.len()))?;
    let (mut names, mut aliases) = (Vec::new(), Vec::<String>::new());
    for entry in listed {
        let (name, alias) = entry.as_str()?.trim().rsplit_once(char::is_whitespace)?;
        if aliases.iter().any(|taken| taken == alias) {
            return None;
        }
        names.push(name.trim().into());
        aliases.push(alias.into());
    }
    Some((names, aliases))
}

/// The field, if `own` is one field of this alias and `known` needs only the aliases that are joined already.
fn keyed_field<'c>(own: &'c Side, known: &Side, alias: usize, joined: u32) -> Option<&'c String> {
    match &own.0 {
        Expression::Path(Path { start: Start::Alias(place), keys }) if *place == alias && keys.len() == 1 => {
            keys.first().filter(|_| known.1 & !joined == 0)
        }
        _ => None,
    }
}

/// Datasets that can be reached by a key come first, so that the host can use an index.
fn stages(names: Vec<String>, mut subsets: Vec<Option<Expression>>, mut clauses: Vec<Clause>) -> Vec<Stage> {
    let (mut waiting, mut joined, mut stages) = ((0..names.len()).collect::<Vec<_>>(), 0, Vec::new());
    while !waiting.is_empty() {
        let is_keyed = |alias: &usize| {
            let mut joins = clauses.iter().filter_map(|Clause(left, right)| Some((left, right.as_ref()?)));
            joins.any(|(one, other)| {
                keyed_field(one, other, *alias, joined).or(keyed_field(other, one, *alias, joined)).is_some()
            })
        };
        let alias = waiting.remove(waiting.iter().position(is_keyed).unwrap_or(0));
        let before = joined;
        joined |= 1 << alias;
        let is_due = |Clause(left, right): &mut Clause| (left.1 | right.as_ref().map_or(0, |it| it.1)) & !joined == 0;
        let condition = |Clause(left, right)| {
            let Some(right) = right else { return Condition::Test(left.0) };
            let field = |own, known| keyed_field(own, known, alias, before).cloned();
            match (field(&left, &right), field(&right, &left)) {
                (Some(field), _) => Condition::Keyed { field, own: left.0, known: right.0 },
                (_, Some(field)) => Condition::Keyed { field, own: right.0, known: left.0 },
                _ => Condition::Overlap(left.0, right.0),
            }
        };
        let conditions = clauses.extract_if(.., is_due).map(condition).collect();
        stages.push(Stage { dataset: names[alias].clone(), alias, subset: subsets[alias].take(), conditions });
    }
    stages
}
