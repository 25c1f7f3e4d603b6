//! What the name of a column's type says about its values.

use std::str::FromStr;

use super::Column;
use crate::Dialect;
use crate::cast::Family;
use crate::cells::{Reading, Typed};
use crate::habit::Habit;

/// From a row of [`super::queries::columns`].
pub fn column(row: Vec<String>, dialect: Dialect) -> Option<Column> {
    let [name, declared, has_default, base] = row.try_into().ok()?;
    let family = match dialect {
        Dialect::Postgres => postgres(&base),
        Dialect::MySql => mysql(&declared),
        Dialect::Sqlite => sqlite_family(&declared),
    };
    let reading = (dialect == Dialect::Postgres).then(|| postgres_reading(&base));
    let bare = match dialect {
        Dialect::Postgres => base.trim_end_matches("[]"),
        _ => declared.split(['(', ' ']).next().unwrap_or_default(),
    };
    let scale = match (dialect, family) {
        (Dialect::Sqlite, _) => None,
        (_, Family::Decimal | Family::Float) => in_brackets(&declared, 1),
        _ => (bare == "money").then_some(2),
    };
    let (second_places, habit) = (second_places(bare, &declared, dialect), Habit::of(bare, &declared, family, dialect));
    Some(Column { name, declared, has_default: has_default == "1", family, scale, second_places, habit, base, reading })
}

/// One of the numbers in `decimal(10,2)`.
fn in_brackets<N: FromStr>(declared: &str, place: usize) -> Option<N> {
    declared.split_once('(')?.1.split_once(')')?.0.split(',').nth(place)?.parse().ok()
}

fn second_places(bare: &str, declared: &str, dialect: Dialect) -> Option<usize> {
    let usual = match (dialect, bare.split(' ').next()?) {
        (Dialect::Postgres, "timestamp" | "time" | "interval") => 6,
        (Dialect::Postgres, "tsrange" | "tstzrange" | "tsmultirange" | "tstzmultirange") => 6,
        (Dialect::MySql, "datetime" | "timestamp" | "time") => 0,
        _ => return None,
    };
    Some(in_brackets(declared, 0).unwrap_or(usual))
}

pub fn postgres_reading(base: &str) -> Typed {
    let reading = match postgres(base) {
        Family::Integer | Family::Decimal | Family::Float => Reading::Number,
        Family::Boolean => Reading::Boolean,
        Family::Date | Family::DateTime => Reading::Moment,
        Family::Json => Reading::Json,
        _ => Reading::Text,
    };
    // These alone have other marks than commas between them.
    let has_commas = !["box[]", "geometry[]", "geography[]"].contains(&base);
    Typed { reading, is_array: base.ends_with("[]") && has_commas }
}

fn postgres(base: &str) -> Family {
    match base.trim_end_matches("[]") {
        "smallint" | "integer" | "bigint" | "oid" => Family::Integer,
        "numeric" => Family::Decimal,
        "real" | "double precision" => Family::Float,
        "boolean" => Family::Boolean,
        "date" => Family::Date,
        "timestamp without time zone" | "timestamp with time zone" => Family::DateTime,
        "json" | "jsonb" => Family::Json,
        "bytea" => Family::Bytes,
        _ => Family::Text,
    }
}

fn mysql(declared: &str) -> Family {
    match declared.split(['(', ' ']).next().unwrap_or_default() {
        _ if declared == "tinyint(1)" => Family::Boolean,
        "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" | "bit" => Family::Integer,
        "decimal" => Family::Decimal,
        "float" | "double" => Family::Float,
        "date" => Family::Date,
        "datetime" | "timestamp" => Family::DateTime,
        "time" => Family::Time,
        "json" => Family::Json,
        "geometry" | "point" | "linestring" | "polygon" => Family::Bytes,
        name if name.ends_with("binary") || name.ends_with("blob") => Family::Bytes,
        _ => Family::Text,
    }
}

/// By SQLite's rules of affinity, and the names that are customary beyond them.
pub fn sqlite_family(declared: &str) -> Family {
    let declared = declared.to_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
    match declared.as_str() {
        "boolean" | "bool" => Family::Boolean,
        "date" => Family::Date,
        "datetime" | "timestamp" => Family::DateTime,
        _ if has(&["int"]) => Family::Integer,
        _ if has(&["char", "clob", "text"]) => Family::Text,
        _ if has(&["blob"]) => Family::Bytes,
        _ if has(&["real", "floa", "doub"]) => Family::Float,
        _ if has(&["num", "dec", "money"]) => Family::Decimal,
        _ => Family::Any,
    }
}
