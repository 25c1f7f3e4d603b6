//! SQL in a request body: follows its fixed text, and writes values as literals.

use pipewright_record::{Arena, Value};
use schemars::JsonSchema;
use serde::Deserialize;

const VERBS: [&str; 14] = [
    "SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "UPSERT", "REPLACE", "WITH", "VALUES", "CALL", "EXEC", "BEGIN",
    "CREATE", "SET",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SqlDialect {
    /// A quote is doubled, and a backslash is a backslash: PostgreSQL, SQLite, SQL Server, Oracle.
    Ansi,
    /// A quote is doubled, and so is a backslash: MySQL and MariaDB, and Snowflake too.
    Mysql,
    /// A quote and a backslash each follow a backslash: Databricks and Spark.
    Databricks,
}

#[derive(Clone, Copy, Debug)]
pub struct SqlPlace {
    pub dialect: SqlDialect,
    /// Whether the template has put quotes around the marker.
    pub is_quoted: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Bare,
    Literal,
    AfterBackslash,
    /// Up to this character: a quoted name, or a kind of string that has rules of its own.
    Quoted(char),
    LineComment,
    BlockComment,
    /// After something that this does not follow, such as a dollar quote.
    Lost,
}

/// Reads one statement, or one JSON string that may turn out to be one.
#[derive(Clone, Default)]
pub struct Follower {
    pub state: State,
    /// The last two characters, the latest last.
    before: [char; 2],
    first_word: String,
    has_first_word: bool,
}

impl Follower {
    pub fn read(&mut self, character: char, dialect: Option<SqlDialect>) {
        let has_escapes = matches!(dialect, Some(SqlDialect::Mysql | SqlDialect::Databricks));
        if self.state == State::Bare && character.is_alphabetic() && !self.has_first_word {
            self.first_word.push(character);
        } else {
            self.has_first_word |= !self.first_word.is_empty();
        }
        self.state = match (self.state, self.before, character) {
            (State::Bare, [other, 'e' | 'E' | 'r' | 'R' | 'q' | 'Q'], '\'') if !other.is_alphanumeric() => State::Lost,
            (State::Bare, [_, '$'], '$') => State::Lost,
            (State::Bare, _, '\'') | (State::AfterBackslash, ..) => State::Literal,
            (State::Bare, _, '"' | '`') => State::Quoted(character),
            (State::Bare, [_, '-'], '-') => State::LineComment,
            (State::Bare, _, '#') if dialect == Some(SqlDialect::Mysql) => State::LineComment,
            (State::Bare, [_, '/'], '*') => State::BlockComment,
            (State::Literal, _, '\\') if has_escapes => State::AfterBackslash,
            (State::Quoted('"'), _, '\\') if has_escapes => State::Lost,
            (State::Literal, _, '\'') | (State::LineComment, _, '\n') | (State::BlockComment, [_, '*'], '/') => {
                State::Bare
            }
            (State::Quoted(quote), ..) if character == quote => State::Bare,
            (state, ..) => state,
        };
        self.before = [self.before[1], character];
    }

    /// A value stood here, so what follows does not join what came before.
    pub fn pass_value(&mut self) {
        self.before = [' '; 2];
    }

    pub fn starts_with_verb(&self, in_any_case: bool) -> bool {
        VERBS
            .iter()
            .any(|verb| *verb == self.first_word || (in_any_case && verb.eq_ignore_ascii_case(&self.first_word)))
    }
}

pub fn literal<'a>(value: Value<'a>, place: SqlPlace, arena: &'a Arena) -> Result<String, &'static str> {
    let text = value.to_plain(arena);
    match value {
        _ if place.is_quoted => escaped(text, place.dialect),
        Value::Null => Ok("NULL".into()),
        Value::Bool(_) => Ok(text.to_uppercase()),
        // After a minus sign, another would start a comment.
        Value::Int(_) | Value::Decimal(_) | Value::Digits(_) if text.starts_with('-') => Ok(format!("({text})")),
        Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => Ok(text.into()),
        _ => escaped(text, place.dialect).map(|text| format!("'{text}'")),
    }
}

fn escaped(text: &str, dialect: SqlDialect) -> Result<String, &'static str> {
    match dialect {
        _ if text.contains('\0') => Err("has a NUL character, which a SQL statement cannot hold"),
        SqlDialect::Ansi => Ok(text.replace('\'', "''")),
        SqlDialect::Mysql => Ok(text.replace('\\', r"\\").replace('\'', "''")),
        // Spark fills in `${name}` before it parses, inside quotes too.
        SqlDialect::Databricks => Ok(text.replace('\\', r"\\").replace('\'', r"\'").replace("${", r"$\{")),
    }
}
