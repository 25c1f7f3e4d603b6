//! Gives declared columns their types, however the file spells their values.

mod date;
mod guess;
mod number;
mod tree;

use pipewright_record::{Arena, Fault, Path, Record, Setting, Value, excerpt};

pub(crate) use guess::{Guess, guess};
pub(crate) use tree::retype;

use crate::text::Flaw;
use crate::{ColumnType, DateOrder, DecimalMark, ReadOptions};

const NO_VALUE: [&str; 13] = ["", "na", "n/a", "n.a.", "#n/a", "null", "none", "nil", "nan", "\\n", "-", "--", "—"];
const TRUE: [&str; 5] = ["true", "yes", "1", "t", "y"];
const FALSE: [&str; 5] = ["false", "no", "0", "f", "n"];

/// Numbers and dates each have two rival spellings: the point or the comma, and the day or the month first.
type Spelling = usize;
const MARKS: [DecimalMark; 2] = [DecimalMark::Point, DecimalMark::Comma];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

#[derive(Clone)]
pub(crate) struct Column {
    pub path: Path,
    kind: ColumnType,
    spelling: Option<Spelling>,
    /// Whether a setting gave the spelling, and not the first records.
    is_set: bool,
    usual_mark: Option<DecimalMark>,
}

/// What the first records say about a column's spelling.
#[derive(Clone, Default)]
pub(crate) struct Evidence {
    /// How many values can be read in only the one spelling, or only the other.
    votes: [usize; 2],
    has_doubtful_value: bool,
}

impl Evidence {
    pub fn leaves_doubt(&self) -> bool {
        self.has_doubtful_value && self.votes == [0, 0]
    }
}

impl Column {
    pub fn new(name: &str, kind: ColumnType, options: &ReadOptions, usual_mark: Option<DecimalMark>) -> Column {
        let spelling = match kind {
            ColumnType::Integer | ColumnType::Decimal => {
                MARKS.iter().position(|mark| Some(*mark) == options.decimal_mark)
            }
            ColumnType::Date | ColumnType::Datetime => {
                ORDERS.iter().position(|order| Some(*order) == options.date_order)
            }
            ColumnType::Text | ColumnType::Boolean => Some(0),
        };
        Column { path: Path::parse(name), kind, spelling, is_set: spelling.is_some(), usual_mark }
    }

    pub fn needs_evidence(&self) -> bool {
        self.spelling.is_none()
    }

    pub fn observe<'a>(&self, record: Record<'a>, evidence: &mut Evidence, arena: &'a Arena) {
        if !self.needs_evidence() {
            return;
        }
        if let Some(value @ (Value::Text(_) | Value::Null)) = record.get(self.path.as_str()) {
            return self.weigh(value, evidence, arena);
        }
        let _ = tree::map(record, &self.path, arena, &mut |value| {
            self.weigh(value, evidence, arena);
            Ok(value)
        });
    }

    fn weigh<'a>(&self, value: Value<'a>, evidence: &mut Evidence, arena: &'a Arena) {
        let Value::Text(text) = value else { return };
        let is_number = matches!(self.kind, ColumnType::Integer | ColumnType::Decimal);
        // Each check weighs thousands of values, so the two usual kinds are spared their readings.
        if is_number && number::plain_integer(text).is_some() {
            return;
        }
        let may_be_thousands = matches!(text.as_bytes(), [.., b'.', _, _, _]);
        if is_number && !may_be_thousands && number::is_plain_fraction(text) {
            return evidence.votes[0] += 1;
        }
        match self.readings(text.trim(), arena) {
            [Some(_), None] => evidence.votes[0] += 1,
            [None, Some(_)] => evidence.votes[1] += 1,
            [one, other] => evidence.has_doubtful_value |= one != other,
        }
    }

    pub fn decided(&self, evidence: &Evidence) -> Column {
        let [one, other] = evidence.votes;
        Column { spelling: self.spelling.or((one + other > 0).then_some(usize::from(other > one))), ..self.clone() }
    }

    /// Gives text its type. It works in place, as a value returned in a `Result` stalls the processor on its way out.
    #[inline(always)]
    pub fn convert<'a>(&self, cell: &mut Value<'a>, arena: &'a Arena) -> Result<(), Flaw> {
        let Value::Text(text) = *cell else { return Ok(()) };
        match self.kind {
            ColumnType::Text => {}
            ColumnType::Decimal if self.spelling == Some(0) && number::is_plain_fraction(text) => {
                *cell = Value::Digits(text);
            }
            ColumnType::Integer | ColumnType::Decimal if let Some(int) = number::plain_integer(text) => {
                *cell = Value::Int(int);
            }
            _ => *cell = self.read_spelt(text, arena)?,
        }
        Ok(())
    }

    /// A value that may already have a type, as in JSON.
    pub fn read<'a>(&self, value: Value<'a>, arena: &'a Arena) -> Result<Value<'a>, Flaw> {
        let read = match (value, self.kind) {
            (Value::Null, _) | (Value::Int(_), ColumnType::Integer) => Some(value),
            (Value::Int(_) | Value::Digits(_), ColumnType::Decimal) => Some(value),
            (Value::Date(_), ColumnType::Date) | (Value::DateTime(_), ColumnType::Datetime) => Some(value),
            (Value::Digits(_), ColumnType::Date | ColumnType::Datetime) => None,
            (Value::Digits(digits), ColumnType::Integer) => number::whole(digits, arena),
            (Value::Record(_) | Value::List(_), _) => None,
            _ => {
                let mut cell = Value::Text(value.to_plain(arena));
                return self.convert(&mut cell, arena).map(|()| cell);
            }
        };
        read.ok_or_else(|| self.refused(value.to_plain(arena), None))
    }

    #[inline(never)]
    fn read_spelt<'a>(&self, text: &'a str, arena: &'a Arena) -> Result<Value<'a>, Flaw> {
        let text = text.trim();
        let value = match self.spelling {
            Some(spelling) => self.reading(text, spelling, arena),
            None => match self.readings(text, arena) {
                [Some(one), Some(other)] if one != other => return Err(self.in_doubt(text)),
                [one, other] => one.or(other),
            },
        };
        let value = match value {
            Some(Value::Digits(digits)) if self.kind == ColumnType::Integer => number::whole(digits, arena),
            None if means_no_value(text) => Some(Value::Null),
            value => value,
        };
        value.ok_or_else(|| {
            let rival = self.spelling.filter(|own| self.reading(text, *own, arena).is_none()).map(|own| 1 - own);
            self.refused(text, rival.filter(|rival| self.reading(text, *rival, arena).is_some()))
        })
    }

    fn reading<'a>(&self, text: &'a str, spelling: Spelling, arena: &'a Arena) -> Option<Value<'a>> {
        match self.kind {
            ColumnType::Text => Some(Value::Text(text)),
            ColumnType::Integer | ColumnType::Decimal => number::read(text, MARKS[spelling], arena),
            ColumnType::Boolean if is_among(text, &TRUE) => Some(Value::Bool(true)),
            ColumnType::Boolean => is_among(text, &FALSE).then_some(Value::Bool(false)),
            ColumnType::Datetime => date::read(text, ORDERS[spelling], self.is_set).map(Value::DateTime),
            ColumnType::Date => date::read(text, ORDERS[spelling], self.is_set)
                .filter(|moment| moment.local.time() == jiff::civil::Time::midnight())
                .map(|moment| Value::Date(moment.local.date())),
        }
    }

    /// The value in each spelling, less a reading that nobody would mean in this kind of file.
    fn readings<'a>(&self, text: &'a str, arena: &'a Arena) -> [Option<Value<'a>>; 2] {
        match [0, 1].map(|spelling| self.reading(text, spelling, arena)) {
            [Some(one), Some(other)] if one != other && self.usual_mark == Some(DecimalMark::Point) => {
                let is_settled = match self.kind {
                    ColumnType::Decimal => text.contains('.'),
                    ColumnType::Integer => true,
                    _ => false,
                };
                [Some(one), (!is_settled).then_some(other)]
            }
            readings => readings,
        }
    }

    fn spelling_setting(&self) -> &'static str {
        if self.kind.kind() == pipewright_record::Kind::Number { "decimal_mark" } else { "date_order" }
    }

    #[cold]
    fn in_doubt(&self, text: &str) -> Flaw {
        let (doubt, resolution) = match self.spelling_setting() {
            "date_order" => ("have the day or the month first", "Set `date_order` to `day_first` or `month_first`."),
            _ => ("have a decimal mark or a thousands separator", "Set `decimal_mark` to `.` or `,`."),
        };
        let fault = Fault::new(format!("`{}` may {doubt}, and the first records do not tell which", excerpt(text)));
        let fault = fault.error("Ambiguous value").resolution(resolution).setting(self.spelling_setting());
        Flaw::in_column(self.path.as_str(), fault.fatal())
    }

    /// `rival` is the other spelling, if the value can be read in that.
    #[cold]
    fn refused(&self, text: &str, rival: Option<Spelling>) -> Flaw {
        let setting = self.spelling_setting();
        let mut resolution = "Correct the value, or change the column's type in `columns`.".to_string();
        let cause = match (rival, self.kind) {
            (Some(rival), _) => {
                let spellings = match setting {
                    "date_order" => ["the day first", "the month first"],
                    _ => ["a decimal point", "a decimal comma"],
                };
                let decider =
                    if self.is_set { format!("`{setting}` asks for") } else { "the first records have".into() };
                resolution = format!("Spell the whole column one way, and set `{setting}` to say which.");
                format!("has {}, but {decider} {}", spellings[rival], spellings[1 - rival])
            }
            (_, ColumnType::Date | ColumnType::Datetime) if !self.is_set && date::needs_century(text) => {
                resolution = "Set `date_order`. Years 69 to 99 are then read as 19xx, and 00 to 68 as 20xx.".into();
                "has a year of two digits".into()
            }
            (_, ColumnType::Date) if ORDERS.iter().any(|order| date::read(text, *order, true).is_some()) => {
                resolution = "Declare the column as `datetime` in `columns`.".into();
                "has a time of day, which a date would lose".into()
            }
            (_, ColumnType::Integer) => "is not an integer".into(),
            (_, ColumnType::Decimal) => "is not a decimal number".into(),
            (_, kind) => format!("is not {}", kind.kind().described()),
        };
        let fault = Fault::new(format!("`{}` {cause}", excerpt(text))).error("Bad cell").resolution(resolution);
        Flaw::in_column(self.path.as_str(), fault.setting(Setting::from("columns").join(&self.path)))
    }
}

pub(crate) fn means_no_value(text: &str) -> bool {
    is_among(text, &NO_VALUE)
}

fn is_among(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(text))
}
