//! Running the joins of `hops`.

use std::collections::BTreeSet;

use pipewright_record::{DELETED, Fault, Record, Value};

use super::{Condition, Hop, Probe, Stage};
use crate::expression::Expression;
use crate::machine::{Frame, Machine, Outcome, Scope, Stop};
use crate::order::{Ordered, same};
use crate::typed::is_true;

/// What a chain of hops leads to. The results of each are the sources of the next.
pub(crate) fn walk<'a>(hops: &'a [Expression], scope: Scope<'a, '_>) -> Outcome<'a> {
    let mut reached = vec![scope.frame.source];
    for hop in hops {
        if let Expression::Hop(hop) = hop {
            reached = hop.reach(reached, scope)?;
        }
    }
    Ok(scope.machine.list(reached)?)
}

pub(crate) fn lookup<'a>(dataset: &str, id: Value<'a>, machine: &Machine<'a, '_>) -> Outcome<'a> {
    let rows = live_rows(dataset, Some(Probe { field: "_id", values: &[machine.release(id)?] }), machine)?;
    let found = rows.into_iter().find(|row| row.get("_id").is_some_and(|own| same(own, id)));
    Ok(found.map_or(Value::Null, |row| row.into_value(machine.arena)))
}

fn live_rows<'a>(
    dataset: &str,
    probe: Option<Probe<'a, '_>>,
    machine: &Machine<'a, '_>,
) -> Result<Vec<Record<'a>>, Fault> {
    let mut rows = machine.datasets.rows(dataset, probe, machine.arena)?;
    machine.spend(rows.len())?;
    rows.retain(|row| row.get(DELETED) != Some(Value::Bool(true)));
    rows.sort_by_key(|row| row.get("_id").map(Ordered));
    Ok(rows)
}

impl Hop {
    fn reach<'a>(&'a self, mut sources: Vec<Value<'a>>, scope: Scope<'a, '_>) -> Result<Vec<Value<'a>>, Stop> {
        let (mut reached, mut seen) = (Vec::new(), BTreeSet::new());
        if let Some(recursion) = &self.recursion {
            for source in &sources {
                seen.insert(Ordered(scope.machine.weigh(*source)?));
            }
            reached.extend(sources.iter().filter(|_| recursion.keeps_root));
        }
        for _ in 0..self.recursion.as_ref().map_or(1, |recursion| recursion.most_levels) {
            let mut found = Vec::new();
            for source in sources {
                let frame = Frame::new(source, scope.frame.parent);
                scope.machine.spend(scope.frame.target.borrow().len())?;
                frame.target.replace(scope.frame.target.borrow().clone());
                let mut rows = vec![Value::Null; self.stages.len()];
                self.join(&self.stages, &mut rows, Scope { frame: &frame, ..scope }, &mut found)?;
            }
            if self.gives_rows || self.recursion.is_some() {
                found.iter().try_for_each(|row| scope.machine.weigh(*row).map(drop))?;
                found.retain(|row| seen.insert(Ordered(*row)));
            }
            if found.is_empty() {
                break;
            }
            reached.extend(&found);
            sources = found;
        }
        Ok(reached)
    }

    fn join<'a>(
        &'a self,
        stages: &'a [Stage],
        rows: &mut [Value<'a>],
        scope: Scope<'a, '_>,
        found: &mut Vec<Value<'a>>,
    ) -> Result<(), Stop> {
        let Some((stage, later)) = stages.split_first() else {
            for result in &self.result {
                let values = scope.machine.members(Scope { aliases: rows, ..scope }.evaluate(result)?);
                scope.machine.spend(values.len())?;
                found.extend(values);
            }
            return Ok(());
        };
        for row in stage.candidates(Scope { aliases: rows, ..scope })? {
            rows[stage.alias] = row.into_value(scope.machine.arena);
            if stage.accepts(Scope { aliases: rows, ..scope })? {
                self.join(later, rows, scope, found)?;
            }
        }
        Ok(())
    }
}

impl Stage {
    fn candidates<'a>(&'a self, scope: Scope<'a, '_>) -> Result<Vec<Record<'a>>, Stop> {
        let machine = scope.machine;
        for condition in &self.conditions {
            if let Condition::Keyed { field, known, .. } = condition
                && !machine.names.is_in_any_namespace(field)
            {
                let keys = join_keys(known, scope)?;
                let values: Vec<_> = keys.iter().map(|key| machine.release(key.0)).collect::<Result<_, _>>()?;
                let probe = Probe { field: machine.names.key(field), values: &values };
                return Ok(if values.is_empty() {
                    Vec::new()
                } else {
                    live_rows(&self.dataset, Some(probe), machine)?
                });
            }
        }
        Ok(live_rows(&self.dataset, None, machine)?)
    }

    fn accepts<'a>(&'a self, scope: Scope<'a, '_>) -> Result<bool, Stop> {
        if let Some(subset) = &self.subset {
            let frame = Frame::new(scope.aliases[self.alias], None);
            if !is_true(Scope { frame: &frame, ..scope }.evaluate(subset)?) {
                return Ok(false);
            }
        }
        for condition in &self.conditions {
            let holds = match condition {
                Condition::Test(test) => is_true(scope.evaluate(test)?),
                Condition::Overlap(left, right) | Condition::Keyed { own: left, known: right, .. } => {
                    !join_keys(left, scope)?.is_disjoint(&join_keys(right, scope)?)
                }
            };
            if !holds {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Null joins nothing.
fn join_keys<'a>(side: &'a Expression, scope: Scope<'a, '_>) -> Result<BTreeSet<Ordered<'a>>, Stop> {
    let values = scope.machine.members(scope.machine.weigh(scope.evaluate(side)?)?);
    Ok(values.iter().copied().filter(|value| !value.is_null()).map(Ordered).collect())
}
