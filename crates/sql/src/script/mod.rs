//! A user's SQL with holes for values. A hole is bound wherever it stands, also inside quotes.

mod splitter;

use pipewright_record::{Arena, Fault, Kind, Value};

use crate::cast::{Family, Param, plain};
use crate::{Dialect, Session, Trouble};

#[derive(Clone, Debug, PartialEq)]
pub struct Hole {
    /// Which of the values fills it.
    pub value: usize,
    /// What stands for it inside a quoted name, where nothing can be bound.
    pub in_name: String,
}

#[derive(Clone, Debug, PartialEq)]
enum Item {
    Letter(char),
    Hole(Hole),
}

/// Built from left to right, and split once the dialect is known.
#[derive(Clone, Default)]
pub struct Script(Vec<Item>);

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Statement {
    /// The SQL before each slot, and after the last.
    between: Vec<String>,
    slots: Vec<Slot>,
    /// In PostgreSQL, the type that each slot's text is cast to.
    types: Vec<String>,
}

#[derive(Debug, PartialEq)]
struct Slot {
    value: usize,
    /// One that stood inside quotes is text, whatever its value.
    is_quoted: bool,
}

impl Script {
    pub fn push_text(&mut self, text: &str) {
        self.0.extend(text.chars().map(Item::Letter));
    }

    pub fn push_hole(&mut self, hole: Hole) {
        self.0.push(Item::Hole(hole));
    }

    /// What is wrong with the quotes or comments, if anything.
    pub fn flaw(&self, dialect: Dialect) -> Option<Fault> {
        self.statements(dialect).err()
    }

    /// Without comments and closing semicolons.
    pub(crate) fn statements(&self, dialect: Dialect) -> Result<Vec<Statement>, Fault> {
        splitter::split(&self.0, dialect).map_err(|cause| Fault::new(cause).error("Bad SQL"))
    }
}

impl Statement {
    pub fn first_word(&self) -> String {
        let start = self.between[0].trim_start_matches(|letter: char| letter == '(' || letter.is_whitespace());
        start.chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_uppercase()
    }

    pub fn spelt(&self, slot: impl Fn(usize) -> String) -> String {
        let with_slot = |(place, sql): (usize, &String)| match place < self.slots.len() {
            true => format!("{sql} {} ", slot(place)),
            false => sql.clone(),
        };
        self.between.iter().enumerate().map(with_slot).collect()
    }

    /// The statement for [`Statement::params`].
    pub fn bound(&self, dialect: Dialect) -> String {
        self.spelt(|place| self.cast(place, &dialect.placeholder(place)))
    }

    pub fn cast(&self, place: usize, text: &str) -> String {
        self.types.get(place).map_or(text.into(), |name| format!("CAST({text} AS {name})"))
    }

    pub fn params<'a>(&self, values: &[Value<'a>], dialect: Dialect, arena: &'a Arena) -> Vec<Param<'a>> {
        let param = |slot: &Slot| match values[slot.value] {
            // MySQL would compare text with a number as floats, and text with text where there is no column.
            value @ Value::Digits(text) if dialect == Dialect::MySql && !slot.is_quoted => {
                plain(value, Family::Integer, dialect, arena).unwrap_or(Param::Text(text))
            }
            value => {
                let family = if slot.is_quoted { Family::Text } else { Family::Any };
                plain(value, family, dialect, arena).unwrap_or(Param::Null)
            }
        };
        self.slots.iter().map(param).collect()
    }

    /// Has PostgreSQL say which type each value would have if it were written out. `lead_in` goes before the statement.
    pub fn learn_types(&mut self, session: &mut Session, values: &[Value], lead_in: &str) -> Result<(), Trouble> {
        if session.dialect() != Dialect::Postgres || !self.types.is_empty() {
            return Ok(());
        }
        let written = |slot: &Slot| match values[slot.value] {
            _ if slot.is_quoted => "",
            Value::Int(int) if i32::try_from(int).is_ok() => "::integer",
            Value::Int(_) => "::bigint",
            Value::Bool(_) => "::boolean",
            value if value.kind() == Kind::Number => "::numeric",
            _ => "",
        };
        let mut casts: Vec<&str> = self.slots.iter().map(written).collect();
        let ids = loop {
            let sql = format!("{lead_in}{}", self.spelt(|place| format!("${}{}", place + 1, casts[place])));
            match session.wait(async |link| link.param_types(&sql).await) {
                Err(Trouble::Untyped(place)) if casts.get(place) == Some(&"") => casts[place] = "::text",
                result => break result?,
            }
        };
        self.types = session.type_names(&ids)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_are_found_by_each_dialects_own_rules() {
        for (dialect, sql, wanted) in [
            (Dialect::Postgres, "a = § and b = '§'; -- it's §", "a =  ?  and b =  ? "),
            (Dialect::Postgres, r"'x\' E'\'§;' /* /* § */ */", r"'x\' (E'\'' ||  ?  || E';')  "),
            (Dialect::Postgres, "$a$;'$a$;; \"t§\"", "$a$;'$a$| \"t\"\"`\""),
            (Dialect::MySql, r#"1--§ "\"§" `§` # §"#, "1-- ?   CONCAT(\"\\\"\",  ? , \"\") `\"``` \n"),
            (Dialect::Sqlite, "'it''s §%'", "('it''s ' ||  ?  || '%')"),
            (Dialect::Sqlite, "[it's; $1] = §", "`it's; $1` =  ? "),
        ] {
            let mut script = Script::default();
            for letter in sql.chars() {
                match letter {
                    '§' => script.push_hole(Hole { value: 0, in_name: "\"`".into() }),
                    other => script.push_text(&other.to_string()),
                }
            }
            let spelt: Vec<_> = script.statements(dialect).unwrap().iter().map(|it| it.spelt(|_| "?".into())).collect();
            assert_eq!(spelt.join("|"), wanted);
        }
    }
}
