//! Java changes a map through any reference to it. Here each such call becomes a change to a field or a variable.

use pipewright_record::{Path, Segment};

use super::calls::segment;
use super::{Home, Parsed, Parser, Variable, unsupported};
use crate::methods::{APPENDED, GET, NEW_MAP, WITH, WITHOUT};
use crate::program::{Change, Expr, Form, Statement};

/// The variable that holds what `remove` gave. No name in a rule has a space.
const REMOVED: &str = "removed value";

impl Parser<'_> {
    /// Where a change to the value of this expression lands.
    pub(super) fn home(&self, expr: &Expr) -> Home {
        match &expr.form {
            Form::Record => Home::Field(Vec::new()),
            Form::Field(place) => Home::Field(self.fields[*place].clone()),
            Form::Local(slot) => match self.rule.variables.get(self.rule.slots[*slot]) {
                Some(Variable::Local { home, .. }) => home.clone(),
                _ => Home::Unknown,
            },
            Form::Method(method) if std::ptr::eq(*method, &GET) => {
                match (self.home(&expr.operands[0]), segment(&expr.operands[1])) {
                    (Home::Field(above), Some(last)) => Home::Field([above, vec![last]].concat()),
                    _ => Home::Unknown,
                }
            }
            Form::Method(method) if std::ptr::eq(*method, &NEW_MAP) => Home::Own,
            Form::List => Home::Own,
            _ => Home::Unknown,
        }
    }

    fn set_home(&mut self, slot: usize, new: Home) {
        if let Some(Variable::Local { home, .. }) = self.rule.variables.get_mut(self.rule.slots[slot]) {
            *home = new;
        }
    }

    /// Notes that a variable's own map or list now also lives elsewhere. Says whether the value is such a variable.
    fn moves(&mut self, value: &Expr, to: Home) -> bool {
        let (Form::Local(slot), Home::Own) = (&value.form, self.home(value)) else { return false };
        self.set_home(*slot, to);
        true
    }

    pub(super) fn assign(&mut self, slot: usize, value: Expr, out: &mut Vec<Statement>) {
        let home = if self.moves(&value, Home::Unknown) { Home::Unknown } else { self.home(&value) };
        self.set_home(slot, home);
        out.push(Statement::Let(slot, value));
    }

    /// A value that is about to be stored. It may be what `remove` gives, as in `put("new", $r.remove("old"))`.
    pub(super) fn stored(&mut self, value: Expr, out: &mut Vec<Statement>) -> Parsed<Expr> {
        let start = value.range.start;
        match value.form {
            Form::Change(Change::Remove) => {
                let slot = self.rule.slots.insert_full(REMOVED).0;
                out.push(Statement::Let(
                    slot,
                    self.member(value.operands[0].clone(), value.operands[1].clone(), start)?,
                ));
                self.change(Change::Remove, &value, out)?;
                self.leaf(Form::Local(slot), start)
            }
            Form::Change(_) => Err(unsupported("using what this call gives", value.range, "Use `get` instead.")),
            _ => Ok(value),
        }
    }

    pub(super) fn change(&mut self, change: Change, call: &Expr, out: &mut Vec<Statement>) -> Parsed<()> {
        let (start, mut operands) = (call.range.start, call.operands.to_vec());
        let last = operands.len() - 1;
        operands[last] = self.stored(operands[last].clone(), out)?;
        let (home, key, value) = (self.home(&operands[0]), segment(&operands[1]), operands[last].clone());
        let method = match change {
            Change::Put => &WITH,
            Change::Remove => &WITHOUT,
            Change::Add => &APPENDED,
        };
        match (home, key, &operands[0].form) {
            (Home::Field(above), Some(key @ Segment::Key(_)), _)
                if change == Change::Put || (change == Change::Remove && above.is_empty()) =>
            {
                let segments = [above, vec![key]].concat();
                let path = Path::of(segments.clone());
                out.push(if change == Change::Put {
                    Statement::Set(path, value.clone())
                } else {
                    Statement::Remove(path)
                });
                self.after_change(&segments, segments.len(), start, out)?;
                self.moves(&value, Home::Field(segments));
            }
            (Home::Field(segments), ..) => {
                operands[0] = self.field(segments.clone(), start)?;
                let changed = self.node(Form::Method(method), operands, start)?;
                out.push(match segments.is_empty() {
                    true => Statement::Replace(changed),
                    false => Statement::Set(Path::of(segments.clone()), changed),
                });
                self.after_change(&segments, segments.len() + 1, start, out)?;
                self.moves(&value, Home::Unknown);
            }
            (Home::Own, _, &Form::Local(slot)) => {
                out.push(Statement::Let(slot, self.node(Form::Method(method), operands, start)?));
                self.moves(&value, Home::Unknown);
            }
            _ => {
                let help = "Change it through the record, as in `$r.get(\"address\").put(…)`.";
                return Err(unsupported("a change through this reference", operands[0].range.clone(), help));
            }
        }
        Ok(())
    }

    /// Variables that hold what has changed inside are read again. Those `replaced` levels down or more may be cut off.
    fn after_change(
        &mut self,
        changed: &[Segment],
        replaced: usize,
        start: usize,
        out: &mut Vec<Statement>,
    ) -> Parsed<()> {
        let is_on_the_way = |segments: &[Segment]| segments.iter().zip(changed).all(|(own, theirs)| own == theirs);
        let touched = self.rule.variables.values().filter_map(|variable| match variable {
            Variable::Local { slot, home: Home::Field(segments), .. } if is_on_the_way(segments) => {
                Some((*slot, segments.clone()))
            }
            _ => None,
        });
        for (slot, segments) in touched.collect::<Vec<_>>() {
            if segments.len() >= replaced {
                self.set_home(slot, Home::Unknown);
            } else {
                out.push(Statement::Let(slot, self.field(segments, start)?));
            }
        }
        Ok(())
    }
}
