//! A user's SQL with holes for values. A hole is bound wherever it stands, also inside quotes.

use std::iter::Peekable;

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
        let mut splitter = Splitter { rest: &self.0, dialect, sql: String::new(), statement: Statement::default() };
        let mut statements = Vec::new();
        while !splitter.rest.is_empty() {
            statements.extend(splitter.statement().map_err(|cause| Fault::new(cause).error("Bad SQL"))?);
        }
        Ok(statements)
    }
}

fn is_space(item: &Item) -> bool {
    matches!(item, Item::Letter(letter) if letter.is_whitespace())
}

struct Splitter<'s> {
    rest: &'s [Item],
    dialect: Dialect,
    sql: String,
    statement: Statement,
}

impl<'s> Splitter<'s> {
    fn next(&mut self) -> Option<&'s Item> {
        self.rest.split_off_first()
    }

    fn letters(&self) -> Peekable<impl Iterator<Item = char> + use<'s>> {
        self.rest.iter().map_while(|item| if let Item::Letter(letter) = item { Some(*letter) } else { None }).peekable()
    }

    fn take(&mut self, text: &str) -> bool {
        let count = text.chars().count();
        let is_next = self.letters().take(count).eq(text.chars());
        if is_next {
            self.rest = &self.rest[count..];
        }
        is_next
    }

    fn slot(&mut self, hole: &Hole, is_quoted: bool) {
        self.statement.between.push(std::mem::take(&mut self.sql));
        self.statement.slots.push(Slot { value: hole.value, is_quoted });
    }

    fn statement(&mut self) -> Result<Option<Statement>, &'static str> {
        let (is_mysql, is_postgres) = (self.dialect == Dialect::MySql, self.dialect == Dialect::Postgres);
        while let Some(item) = self.next() {
            let letter = match item {
                Item::Letter(letter) => *letter,
                Item::Hole(hole) => {
                    self.slot(hole, false);
                    continue;
                }
            };
            let ends_word = |text: &str| text.ends_with(|last: char| last.is_alphanumeric() || last == '_');
            match letter {
                ';' => break,
                '\'' => {
                    let is_escape_string = self.sql.strip_suffix(['e', 'E']).is_some_and(|before| !ends_word(before));
                    let prefix = if is_postgres && is_escape_string { self.sql.pop() } else { None };
                    self.string('\'', prefix)?;
                }
                '"' if is_mysql => self.string('"', None)?,
                '"' | '`' => self.name(letter)?,
                '#' if is_mysql => self.line_comment(),
                '-' if (!is_mysql || self.rest.get(1).is_none_or(is_space)) && self.take("-") => {
                    self.line_comment();
                }
                '/' if self.take("*") => self.block_comment()?,
                '$' if is_postgres && !ends_word(&self.sql) => self.dollar_string()?,
                '?' if !is_postgres => return Err("a `?` has no value: write a parameter in its place"),
                other => self.sql.push(other),
            }
        }
        let mut statement = std::mem::take(&mut self.statement);
        statement.between.push(std::mem::take(&mut self.sql));
        Ok(Some(statement).filter(|own| !own.slots.is_empty() || !own.between[0].trim().is_empty()))
    }

    /// Text with holes becomes its parts, joined by the database.
    fn string(&mut self, mark: char, prefix: Option<char>) -> Result<(), &'static str> {
        let has_escapes = prefix.is_some() || self.dialect == Dialect::MySql;
        let (mut parts, mut text) = (Vec::new(), String::new());
        loop {
            match self.next().ok_or("a quote is never closed")? {
                Item::Hole(hole) => parts.push((std::mem::take(&mut text), hole)),
                Item::Letter(letter) if *letter == mark => match self.take(&mark.to_string()) {
                    true => text.extend([mark, mark]),
                    false => break,
                },
                Item::Letter('\\') if has_escapes => match self.next() {
                    Some(Item::Letter(escaped)) => text.extend(['\\', *escaped]),
                    _ => return Err("a backslash inside quotes has nothing to escape"),
                },
                Item::Letter(letter) => text.push(*letter),
            }
        }
        let literal = |text: &str| format!("{}{mark}{text}{mark}", String::from_iter(prefix));
        let (open, and) = if self.dialect == Dialect::MySql { (" CONCAT(", ", ") } else { ("(", " || ") };
        match &parts[..] {
            [] => self.sql += &literal(&text),
            [(before, hole)] if before.is_empty() && text.is_empty() => self.slot(hole, true),
            _ => {
                self.sql += open;
                for (before, hole) in &parts {
                    self.sql.extend([&literal(before), and]);
                    self.slot(hole, true);
                    self.sql += and;
                }
                self.sql.extend([&literal(&text), ")"]);
            }
        }
        Ok(())
    }

    fn name(&mut self, mark: char) -> Result<(), &'static str> {
        self.sql.push(mark);
        loop {
            match self.next().ok_or("a quoted name is never closed")? {
                Item::Hole(hole) => self.sql += &hole.in_name.replace(mark, &String::from_iter([mark, mark])),
                Item::Letter(letter) => {
                    self.sql.push(*letter);
                    if *letter == mark {
                        return Ok(());
                    }
                }
            }
        }
    }

    fn line_comment(&mut self) {
        while self.next().is_some_and(|item| !matches!(item, Item::Letter('\n' | '\r'))) {}
        self.sql.push('\n');
    }

    fn block_comment(&mut self) -> Result<(), &'static str> {
        let mut depth = 1;
        while depth > 0 {
            if self.take("*/") {
                depth -= 1;
            } else if self.dialect == Dialect::Postgres && self.take("/*") {
                depth += 1;
            } else {
                self.next().ok_or("a comment is never closed")?;
            }
        }
        self.sql.push(' ');
        Ok(())
    }

    fn dollar_string(&mut self) -> Result<(), &'static str> {
        let tag: String = self.letters().take_while(|letter| letter.is_alphanumeric() || *letter == '_').collect();
        if tag.starts_with(|first: char| first.is_ascii_digit()) {
            return Err("a `$1` has no value: write a parameter in its place");
        }
        self.sql.push('$');
        let fence = format!("${tag}$");
        if self.take(&fence[1..]) {
            self.sql += &fence[1..];
            while !self.take(&fence) {
                match self.next().ok_or("a `$$` is never closed")? {
                    Item::Letter(letter) => self.sql.push(*letter),
                    Item::Hole(_) => return Err("no value can be bound between `$$` and `$$`"),
                }
            }
            self.sql += &fence;
        }
        Ok(())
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
