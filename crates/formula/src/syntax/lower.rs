//! From Rhai's tree to ours.

use std::ops::Range;

use pipewright_record::{Diagnostic, MAX_DEPTH, Path, Segment, excerpt};
use rhai::{ASTFlags, Dynamic, Expr as Rhai, FnCallExpr, Ident, Position, Stmt, Token};
use serde_json::Value as Json;

use super::tokens::{Tokens, number_literal};
use super::{Expr, Form, MOST_LEVELS, errors};
use crate::Operator;

type Lowered = Result<Expr, Diagnostic>;

pub(super) fn block(statements: &[Stmt], tokens: &Tokens) -> Lowered {
    let root = Lowering { tokens }.block(statements, 0..0)?;
    // Chains deepen our tree more than they deepen Rhai's.
    let mut level = vec![&root];
    for _ in 0..MOST_LEVELS {
        level = level.into_iter().flat_map(|expr| &expr.operands).collect();
    }
    if level.is_empty() { Ok(root) } else { Err(errors::too_deep()) }
}

struct Lowering<'t> {
    tokens: &'t Tokens<'t>,
}

impl Lowering<'_> {
    fn at(&self, position: Position) -> Range<usize> {
        self.tokens.range(self.tokens.index_at(position))
    }

    /// A node that spans its own token and its operands.
    fn node(&self, form: Form, operands: Vec<Expr>, own: Range<usize>) -> Expr {
        let range = self.tokens.balanced(operands.iter().fold(own, |range, operand| hull(&range, &operand.range)));
        Expr { form, operands, name: excerpt(&self.tokens.text[range.clone()]), range }
    }

    fn literal(&self, value: impl Into<Json>, range: Range<usize>) -> Expr {
        self.node(Form::Literal(value.into()), Vec::new(), range)
    }

    fn all<'e>(&self, exprs: impl IntoIterator<Item = &'e Rhai>) -> Result<Vec<Expr>, Diagnostic> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn block(&self, statements: &[Stmt], around: Range<usize>) -> Lowered {
        match statements {
            [] | [Stmt::Noop(_)] => Ok(self.literal(Json::Null, around)),
            [Stmt::Expr(expr)] => self.expr(expr),
            [Stmt::FnCall(call, position)] => self.call(call, *position),
            [Stmt::Block(block)] => self.block(block.statements(), around),
            [Stmt::If(flow, position)] => {
                let own = self.at(*position);
                let condition = self.expr(&flow.expr)?;
                let then = self.block(flow.body.statements(), own.clone())?;
                let otherwise = self.block(flow.branch.statements(), own.clone())?;
                Ok(self.node(Form::If, vec![condition, then, otherwise], own))
            }
            [other, ..] => Err(unsupported(self.at(other.position()))),
        }
    }

    fn expr(&self, expr: &Rhai) -> Lowered {
        let (form, operands) = match expr {
            Rhai::Stmt(block) => return self.block(block.statements(), self.at(block.position())),
            Rhai::FnCall(call, position) => return self.call(call, *position),
            Rhai::Dot(chain, ..) | Rhai::Index(chain, ..) => return self.chain(self.expr(&chain.lhs)?, expr),
            Rhai::Array(items, _) => (Form::List, self.all(items)?),
            Rhai::Map(map, position) => return self.map(self.tokens.index_at(*position), &map.0, &map.1),
            Rhai::InterpolatedString(parts, _) => (Form::Interpolation, self.all(parts)?),
            Rhai::And(operands, _) => (Form::And, self.all(operands.iter())?),
            Rhai::Or(operands, _) => (Form::Or, self.all(operands.iter())?),
            Rhai::Coalesce(operands, _) => (Form::Coalesce, self.all(operands.iter())?),
            _ => (leaf(expr).ok_or_else(|| unsupported(self.at(expr.position())))?, Vec::new()),
        };
        Ok(self.node(form, operands, self.at(expr.position())))
    }

    /// Rhai keeps a map's constant entries apart and sorted, so the order written is taken from the tokens.
    fn map(&self, open: usize, worked_out: &[(Ident, Rhai)], constants: &rhai::Map) -> Lowered {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for start in self.tokens.members(open) {
            let (Token::Identifier(key) | Token::StringConstant(key)) = &self.tokens.all[start].0 else {
                return Err(unsupported(self.tokens.range(start)));
            };
            values.push(match (worked_out.iter().find(|(own, _)| own.name == key.as_str()), constants.get(&**key)) {
                (Some((_, value)), _) => self.expr(value)?,
                (None, Some(value)) => self.constant(value, start + 2)?,
                (None, None) => return Err(unsupported(self.tokens.range(start))),
            });
            keys.push(key.to_string());
        }
        Ok(self.node(Form::Map(keys), values, self.tokens.range(open)))
    }

    /// A value that Rhai has worked out already, which is written from this token on.
    fn constant(&self, value: &Dynamic, start: usize) -> Lowered {
        let brackets = self.tokens.all.iter().skip(start).take_while(|(token, _)| *token == Token::LeftParen);
        let start = start + brackets.count();
        let own = self.tokens.range(start);
        if let Ok(map) = value.as_map_ref() {
            return self.map(start, &[], &map);
        }
        if let Ok(items) = value.as_array_ref() {
            let items = items.iter().zip(self.tokens.members(start)).map(|(item, start)| self.constant(item, start));
            return Ok(self.node(Form::List, items.collect::<Result<_, _>>()?, own));
        }
        let is_text = value.is_string() || value.is_char();
        let plain = value.as_int().map(Json::from).or(value.as_bool().map(Json::from)).unwrap_or_default();
        Ok(self.literal(if is_text { value.to_string().into() } else { plain }, own))
    }

    fn call(&self, call: &FnCallExpr, position: Position) -> Lowered {
        let index = self.tokens.index_at(position);
        let own = self.tokens.range(index);
        let mut operands = self.all(&call.args)?;
        let is_in = matches!(self.tokens.all.get(index), Some((Token::In | Token::NotIn, _)));
        let form = match (call.name.as_str(), operands.len()) {
            ("!", 1) => Form::Not,
            ("contains", 2) if is_in => {
                operands.reverse();
                Form::Binary(Operator::In)
            }
            _ if !call.is_operator_call() => return Ok(self.function(call, position, operands)),
            (symbol, count) => {
                if count == 1 {
                    operands.insert(0, self.literal(0, own.clone()));
                    operands[0].name = "0".into();
                }
                Form::Binary(Operator::spelt(symbol).ok_or_else(|| foreign_operator(symbol, own.clone()))?)
            }
        };
        Ok(self.node(form, operands, own))
    }

    fn function(&self, call: &FnCallExpr, position: Position, operands: Vec<Expr>) -> Expr {
        let index = self.tokens.index_at(position);
        let name_range = self.tokens.range(index);
        let with_bracket = hull(&name_range, &self.tokens.range(index + 1));
        self.node(Form::Call { function: call.name.to_string(), name_range }, operands, with_bracket)
    }

    /// Rhai holds `a.b[0].c` as `a . (b [ (0 . c))`: each link has the operand of the one before on its left.
    fn chain(&self, mut holder: Expr, first: &Rhai) -> Lowered {
        let mut next = Some(first);
        let mut only_dots = !holder.name.contains('"');
        while let Some(link @ (Rhai::Dot(sides, flags, _) | Rhai::Index(sides, flags, _))) = next {
            let is_index = matches!(link, Rhai::Index(..));
            let is_last = is_index && flags.contains(ASTFlags::BREAK);
            let operand;
            (operand, next) = match &sides.rhs {
                Rhai::Dot(rest, ..) | Rhai::Index(rest, ..) if !is_last => (&rest.lhs, Some(&sides.rhs)),
                last => (last, None),
            };
            holder = match operand {
                Rhai::MethodCall(call, position) => {
                    let operands = [holder].into_iter().chain(self.all(&call.args)?).collect();
                    self.function(call, *position, operands)
                }
                Rhai::Property(names, position) => {
                    self.member(holder, self.literal(names.2.as_str(), self.at(*position)), only_dots)
                }
                key => {
                    let key = self.expr(key)?;
                    only_dots &= !matches!(key.form, Form::Literal(Json::String(_)));
                    self.member(holder, key, only_dots)
                }
            };
        }
        Ok(holder)
    }

    /// Constant keys lengthen a field's path. Only one written with dots may also mean a literal key such as `a.b`.
    fn member(&self, holder: Expr, key: Expr, only_dots: bool) -> Expr {
        let segment = match &key.form {
            Form::Literal(Json::String(key)) => Some(Segment::Key(key.clone())),
            Form::Literal(Json::Number(index)) => index.as_str().parse().ok().map(Segment::Index),
            _ => None,
        };
        let form = match (&holder.form, segment) {
            (Form::Record, Some(Segment::Key(key))) => Form::Field(Path::key(&key)),
            (Form::Params, Some(Segment::Key(key))) => Form::Param(key),
            (Form::Field(path), Some(segment)) if path.segments().len() < MAX_DEPTH => {
                let path = Path::of([path.segments(), &[segment]].concat());
                Form::Field(if only_dots { Path::parse(path.as_str()) } else { path })
            }
            _ => {
                let own = key.range.clone();
                return self.node(Form::Member, vec![holder, key], own);
            }
        };
        self.node(form, Vec::new(), hull(&holder.range, &key.range))
    }
}

fn leaf(expr: &Rhai) -> Option<Form> {
    Some(match expr {
        Rhai::Unit(_) => Form::Literal(Json::Null),
        Rhai::BoolConstant(truth, _) => Form::Literal((*truth).into()),
        Rhai::IntegerConstant(int, _) => Form::Literal((*int).into()),
        Rhai::CharConstant(letter, _) => Form::Literal(letter.to_string().into()),
        Rhai::StringConstant(text, _) => Form::Literal(text.as_str().into()),
        Rhai::Variable(variable, ..) => match variable.1.as_str() {
            "null" => Form::Literal(Json::Null),
            "record" => Form::Record,
            "params" => Form::Params,
            name => number_literal(name).map_or_else(|| Form::Field(Path::key(name)), |it| Form::Literal(it.into())),
        },
        _ => return None,
    })
}

fn hull(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.min(other.start)..one.end.max(other.end)
}

fn unsupported(range: Range<usize>) -> Diagnostic {
    Diagnostic::error("syntax", "a formula is one expression, and cannot hold this")
        .help("Statements, loops and closures belong in a script step.")
        .range(range)
}

fn foreign_operator(symbol: &str, range: Range<usize>) -> Diagnostic {
    let problem = Diagnostic::error("syntax", format!("formulas have no operator `{symbol}`")).range(range);
    match symbol {
        "^" => problem.suggest("**"),
        "|" => problem.suggest("||"),
        "&" => problem.help("Join text with `+` or `concat(…)`, and conditions with `&&`."),
        ".." | "..=" => problem.help("Use `between(value, low, high)` or `slice(list, start, length)`."),
        _ => problem,
    }
}
