//! Why an operation has no result, and how that is put to the user.

use pipewright_record::{Fault, Kind, Value, excerpt};

use crate::limits::{batch_full, too_long};

/// Small and without text, so that it costs nothing until it is explained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The operation is not defined for these kinds of value.
    Clash,
    DivisionByZero,
    TooManyDigits,
    NoRealResult,
    NotIsoDate,
    ZoneOnOneSide,
    NotWholeDays,
    OutsideCalendar,
    TooLong,
    BatchFull,
}

/// What a message may say about an operand. A check knows no value, and a script no name.
#[derive(Clone, Copy)]
pub(crate) struct Operand<'a> {
    pub name: Option<&'a str>,
    pub kind: Kind,
    pub value: Option<Value<'a>>,
}

impl<'a> Operand<'a> {
    pub fn of(name: Option<&'a str>, value: Value<'a>) -> Self {
        Operand { name, kind: value.kind(), value: Some(value) }
    }

    /// Such as "`qty` is text ("10")".
    pub fn described(&self) -> String {
        let kind = self.kind.described();
        match (self.name, self.value.map(shown)) {
            (Some(name), Some(value)) if name != value => format!("`{name}` is {kind} ({value})"),
            (Some(name), _) => format!("`{name}` is {kind}"),
            (None, Some(value)) => format!("{value} is {kind}"),
            (None, None) => format!("the value is {kind}"),
        }
    }

    /// How to make the operand into `wanted`, if there is a way.
    pub fn conversion(&self, wanted: Kind) -> Option<String> {
        let name = self.name.unwrap_or("…");
        let (function, declared) = match (self.kind, wanted) {
            (Kind::Text, Kind::Number) => ("to_number", "`integer` or `decimal`"),
            (Kind::Text, Kind::Boolean) => ("to_boolean", "`boolean`"),
            (Kind::Text, Kind::Date | Kind::Datetime) => ("to_date", "`date`"),
            (_, Kind::Text) => return Some(format!("Convert it with `to_text({name})`.")),
            _ => return None,
        };
        Some(format!("Convert it with `{function}({name})`, or declare it as {declared} in the source's `columns`."))
    }

    pub fn not_a_condition(&self) -> Fault {
        let advice = format!("Compare it with something, as in `{} != null`.", self.name.unwrap_or("…"));
        Fault::new(format!("{}, but a condition must be true or false", self.described()))
            .error(WRONG_TYPE)
            .resolution(advice)
    }

    fn is_literal_text(&self) -> bool {
        self.name.is_some_and(|name| name.starts_with('"'))
    }
}

pub(crate) const WRONG_TYPE: &str = "Wrong type";

/// A value as it stands in a message.
pub(crate) fn shown(value: Value) -> String {
    excerpt(&value.to_string())
}

impl Trouble {
    /// The fault for operands that cannot be `done`: "compared", "added".
    #[cold]
    pub(crate) fn explain(self, done: &str, left: Operand, right: Operand) -> Fault {
        let both = format!("{} and {}", left.described(), right.described());
        let (error, reason, resolution) = match self {
            Trouble::Clash => (WRONG_TYPE, format!("{both}, so they cannot be {done}"), remedy(done, left, right)),
            Trouble::TooLong => return too_long(),
            Trouble::BatchFull => return batch_full(),
            Trouble::DivisionByZero => {
                let divisor = right.name.unwrap_or("divisor");
                let advice = format!("Test for it first, as in `if {divisor} == 0 {{ null }} else {{ … }}`.");
                ("Division by zero", format!("division by zero: {both}"), advice)
            }
            Trouble::TooManyDigits => (
                "Number too long",
                format!("arithmetic is exact to 28 digits, and this needs more: {both}"),
                "Keep long identifiers as text, or scale the numbers down.".into(),
            ),
            Trouble::NoRealResult => (
                "No result",
                format!("a negative number has no fractional power: {both}"),
                "Use `abs(…)` if the sign does not matter.".into(),
            ),
            Trouble::NotIsoDate => (
                WRONG_TYPE,
                format!("{both}, and the text is not a date such as 2026-03-31"),
                "Say how it is written, as in `to_date(…, \"%d/%m/%Y\")`.".into(),
            ),
            Trouble::ZoneOnOneSide => (
                "No time zone",
                format!("{both}, and only one has a time zone"),
                "Give the other its zone, as in `assume_zone(…, \"Europe/Oslo\")`.".into(),
            ),
            Trouble::NotWholeDays => (
                WRONG_TYPE,
                format!("a date moves by whole days: {both}"),
                "Round the number, or use `add_hours(…)`.".into(),
            ),
            Trouble::OutsideCalendar => (
                "Date out of range",
                format!("the result is beyond the year 9999: {both}"),
                "Check that the number counts days.".into(),
            ),
        };
        Fault::new(reason).error(error).resolution(resolution)
    }
}

fn remedy(done: &str, left: Operand, right: Operand) -> String {
    let (text, other) = if left.kind == Kind::Text { (left, right) } else { (right, left) };
    let advice = match (text.kind, other.kind) {
        (Kind::Text, _) if text.is_literal_text() => other.conversion(Kind::Text),
        (Kind::Text, Kind::Text | Kind::List) => text.conversion(Kind::Number),
        (Kind::Text, wanted) => text.conversion(wanted),
        (Kind::Datetime, _) | (_, Kind::Datetime) if done != "compared" => {
            Some("Use a function such as `add_hours` or `hours_between`.".into())
        }
        _ => None,
    };
    advice.unwrap_or_else(|| "Convert one of them with `to_number`, `to_text` or `to_date`.".into())
}
