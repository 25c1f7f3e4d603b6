//! A condition as the comparisons that a form can show, and back.

use pipewright_record::Path;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use ts_rs::TS;

use crate::Operator;
use crate::syntax::{self, Expr, Form, spell_field, spell_param, spell_text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Comparisons {
    /// Whether one part that holds is enough.
    pub any: bool,
    pub parts: Vec<ConditionPart>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum ConditionPart {
    One(Comparison),
    Group(Comparisons),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Comparison {
    pub field: String,
    /// Whether the field is text to be read as a number.
    pub as_number: bool,
    pub relation: Relation,
    /// As many as the relation takes.
    pub values: Vec<Comparand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Is,
    IsNot,
    Less,
    AtMost,
    Greater,
    AtLeast,
    OneOf,
    NoneOf,
    Contains,
    Lacks,
    StartsWith,
    EndsWith,
    Matches,
    Empty,
    NotEmpty,
    Null,
    NotNull,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(tag = "kind", content = "text", rename_all = "snake_case")]
pub enum Comparand {
    Text(String),
    Number(String),
    Boolean(String),
    Field(String),
    Param(String),
}

const OPERATORS: [(Relation, &str); 6] = [
    (Relation::Is, "=="),
    (Relation::IsNot, "!="),
    (Relation::Less, "<"),
    (Relation::AtMost, "<="),
    (Relation::Greater, ">"),
    (Relation::AtLeast, ">="),
];

const FUNCTIONS: [(Relation, &str); 4] = [
    (Relation::Contains, "contains"),
    (Relation::StartsWith, "starts_with"),
    (Relation::EndsWith, "ends_with"),
    (Relation::Matches, "matches"),
];

const OPPOSITES: [(Relation, Relation); 3] =
    [(Relation::OneOf, Relation::NoneOf), (Relation::Contains, Relation::Lacks), (Relation::Empty, Relation::NotEmpty)];

impl Comparisons {
    /// `None` for a formula that says more than comparisons can. One that is empty or `true` has no parts.
    pub fn read(text: &str) -> Option<Comparisons> {
        if matches!(text.trim(), "" | "true") {
            return Some(Comparisons { any: false, parts: Vec::new() });
        }
        let read = match part(&syntax::parse(text).ok()?)? {
            ConditionPart::Group(group) => group,
            one => Comparisons { any: false, parts: vec![one] },
        };
        // The first edit would drop a comment.
        let comments = |text: &str| text.matches("//").count() + text.matches("/*").count();
        (comments(text) <= comments(&read.formula())).then_some(read)
    }

    /// A group without parts is left out.
    pub fn formula(&self) -> String {
        let spelt = self.parts.iter().filter_map(|part| match part {
            ConditionPart::One(one) => Some(one.formula()),
            ConditionPart::Group(group) => {
                Some(group.formula()).filter(|it| !it.is_empty()).map(|it| format!("({it})"))
            }
        });
        spelt.collect::<Vec<_>>().join(if self.any { " || " } else { " && " })
    }
}

fn part(expr: &Expr) -> Option<ConditionPart> {
    if !matches!(expr.form, Form::And | Form::Or) {
        return comparison(expr).map(ConditionPart::One);
    }
    let (any, mut parts) = (matches!(expr.form, Form::Or), Vec::new());
    for operand in &expr.operands {
        match part(operand)? {
            ConditionPart::Group(group) if group.any == any => parts.extend(group.parts),
            other => parts.push(other),
        }
    }
    Some(ConditionPart::Group(Comparisons { any, parts }))
}

fn comparison(expr: &Expr) -> Option<Comparison> {
    let yes = || vec![Comparand::Boolean("true".into())];
    let (subject, relation, values) = match (&expr.form, &expr.operands[..]) {
        (Form::Field(_), _) => (expr, Relation::Is, yes()),
        (Form::Not, [field @ Expr { form: Form::Field(_), .. }]) => (field, Relation::IsNot, yes()),
        (Form::Not, [inner]) => {
            let inner = comparison(inner)?;
            let (_, relation) = OPPOSITES.into_iter().find(|(plain, _)| *plain == inner.relation)?;
            return Some(Comparison { relation, ..inner });
        }
        (Form::Binary(Operator::In), [left, Expr { form: Form::List, operands, .. }]) => {
            (left, Relation::OneOf, operands.iter().map(comparand).collect::<Option<_>>()?)
        }
        (Form::Binary(operator), [left, right]) => {
            let (relation, _) = OPERATORS.into_iter().find(|(_, symbol)| Operator::spelt(symbol) == Some(*operator))?;
            match (relation, &right.form) {
                (Relation::Is, Form::Literal(Json::Null)) => (left, Relation::Null, Vec::new()),
                (Relation::IsNot, Form::Literal(Json::Null)) => (left, Relation::NotNull, Vec::new()),
                _ => (left, relation, vec![comparand(right)?]),
            }
        }
        (Form::Call { function, .. }, [only]) if function == "is_empty" => (only, Relation::Empty, Vec::new()),
        (Form::Call { function, .. }, [only]) if function == "is_null" => (only, Relation::Null, Vec::new()),
        (Form::Call { function, .. }, [left, right]) => {
            (left, FUNCTIONS.into_iter().find(|(_, name)| name == function)?.0, vec![comparand(right)?])
        }
        _ => return None,
    };
    let (field, as_number) = match (&subject.form, &subject.operands[..]) {
        (Form::Call { function, .. }, [only]) if function == "to_number" => (only, true),
        _ => (subject, false),
    };
    let Comparand::Field(field) = comparand(field)? else { return None };
    Some(Comparison { field, as_number, relation, values })
}

fn comparand(expr: &Expr) -> Option<Comparand> {
    Some(match &expr.form {
        Form::Literal(Json::String(text)) => Comparand::Text(text.clone()),
        Form::Literal(Json::Number(number)) => Comparand::Number(number.to_string()),
        Form::Literal(Json::Bool(truth)) => Comparand::Boolean(truth.to_string()),
        Form::Field(path) if survives_a_form(path) => Comparand::Field(path.to_string()),
        Form::Param(name) => Comparand::Param(name.clone()),
        _ => return None,
    })
}

/// A form would turn `a["b"]` into `a.b`, which also means a key that is literally that.
fn survives_a_form(path: &Path) -> bool {
    let again = || syntax::parse(&spell_field(&Path::parse(path.as_str())));
    path.segments().len() == 1 || matches!(again(), Ok(Expr { form: Form::Field(same), .. }) if same == *path)
}

impl Comparison {
    fn formula(&self) -> String {
        if let Some((plain, _)) = OPPOSITES.into_iter().find(|(_, opposite)| *opposite == self.relation) {
            let plain = Comparison { relation: plain, ..self.clone() }.formula();
            return if self.relation == Relation::NoneOf { format!("!({plain})") } else { format!("!{plain}") };
        }
        let field = spell_field(&Path::parse(&self.field));
        let field = if self.as_number { format!("to_number({field})") } else { field };
        let values: Vec<String> = self.values.iter().map(Comparand::formula).collect();
        let value = values.first().map_or("\"\"", String::as_str);
        let spelling =
            |table: &[(Relation, &'static str)]| table.iter().find(|it| it.0 == self.relation).map(|it| it.1);
        match (self.relation, spelling(&OPERATORS), spelling(&FUNCTIONS)) {
            (_, Some(symbol), _) => format!("{field} {symbol} {value}"),
            (_, _, Some(function)) => format!("{function}({field}, {value})"),
            (Relation::OneOf, ..) => format!("{field} in [{}]", values.join(", ")),
            (Relation::Null, ..) => format!("{field} == null"),
            (Relation::NotNull, ..) => format!("{field} != null"),
            _ => format!("is_empty({field})"),
        }
    }
}

impl Comparand {
    /// What is not what its kind says is written as text, so that nothing typed into a form becomes code.
    fn formula(&self) -> String {
        match self {
            Comparand::Number(digits) if digits.parse::<serde_json::Number>().is_ok() => digits.clone(),
            Comparand::Boolean(truth) if truth.parse::<bool>().is_ok() => truth.clone(),
            Comparand::Field(path) => spell_field(&Path::parse(path)),
            Comparand::Param(name) => spell_param(name),
            Comparand::Text(text) | Comparand::Number(text) | Comparand::Boolean(text) => spell_text(text),
        }
    }
}
