//! Cuts a script into statements, by each dialect's rules for quotes and comments.

use std::iter::Peekable;

use super::{Hole, Item, Slot, Statement};
use crate::Dialect;

/// The error says what is wrong with the text.
pub(super) fn split(items: &[Item], dialect: Dialect) -> Result<Vec<Statement>, &'static str> {
    let mut splitter = Splitter { rest: items, dialect, sql: String::new(), statement: Statement::default() };
    let mut statements = Vec::new();
    while !splitter.rest.is_empty() {
        statements.extend(splitter.statement()?);
    }
    Ok(statements)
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
                // SQLite would take it for null.
                '$' | ':' | '@' if self.dialect == Dialect::Sqlite && !ends_word(&self.sql) => {
                    return Err("a variable such as `$1` or `:name` has no value: write a parameter in its place");
                }
                '[' if self.dialect == Dialect::Sqlite => self.bracketed_name()?,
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

    fn bracketed_name(&mut self) -> Result<(), &'static str> {
        let name: String = self.letters().take_while(|letter| *letter != ']').collect();
        self.sql += &self.dialect.quote(&name);
        self.take(&format!("{name}]")).then_some(()).ok_or("a `[` is never closed, or holds a parameter")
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
