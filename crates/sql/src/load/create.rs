//! The table for records that have none yet: each column gets a type that holds all of its values.

use indexmap::IndexMap;
use pipewright_record::{Arena, Certainty, DELETED, Fields, Kind, Record, ShapeCache, Value};

use crate::cast::canonical;
use crate::dialect::joined;
use crate::{Dialect, Session, TableName, Trouble};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Nothing,
    Boolean,
    Integer,
    /// With the most digits before and after the point.
    Decimal(usize, usize),
    Date,
    Local,
    Zoned,
    /// A datetime with more places than a server's six.
    Finer,
    Json,
    Text,
}

impl Sort {
    fn of(value: Value, arena: &Arena) -> Sort {
        match value {
            Value::Null => Sort::Nothing,
            Value::Bool(_) => Sort::Boolean,
            Value::Int(_) => Sort::Integer,
            Value::Decimal(_) | Value::Digits(_) => canonical(value.to_plain(arena)).map_or(Sort::Text, |digits| {
                let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
                Sort::Decimal(whole.len(), fraction.len())
            }),
            Value::Text(_) => Sort::Text,
            Value::Date(_) => Sort::Date,
            Value::DateTime(moment) if moment.local.nanosecond() != 0 => Sort::Finer,
            Value::DateTime(moment) if moment.offset_minutes.is_some() => Sort::Zoned,
            Value::DateTime(_) => Sort::Local,
            Value::List(_) | Value::Record(_) => Sort::Json,
        }
    }

    fn and(self, other: Sort) -> Sort {
        use Sort::*;
        match (self, other) {
            (Nothing, sort) | (sort, Nothing) => sort,
            (Decimal(whole, places), Decimal(wider, more)) => Decimal(whole.max(wider), places.max(more)),
            (Integer, Decimal(whole, places)) | (Decimal(whole, places), Integer) => Decimal(whole.max(19), places),
            (Date, Local) | (Local, Date) => Local,
            (Finer, Local | Zoned) | (Local | Zoned, Finer) => Finer,
            _ if self == other => self,
            _ => Text,
        }
    }

    /// Only a key has a `key_type`, which is that of text in MySQL.
    fn type_name(self, dialect: Dialect, key_type: Option<&str>) -> String {
        let [postgres, mysql, sqlite] = match self {
            Sort::Boolean => ["BOOLEAN"; 3],
            Sort::Integer => ["BIGINT"; 3],
            Sort::Decimal(whole, places) if dialect == Dialect::MySql && places <= 30 && whole + places <= 65 => {
                return format!("DECIMAL(65, {})", places.max(10).min(65 - whole));
            }
            // SQLite would round a long number to fit any numeric type, and keeps it as it is without one.
            Sort::Decimal(..) => ["NUMERIC", "LONGTEXT", ""],
            Sort::Date => ["DATE"; 3],
            Sort::Local => ["TIMESTAMP", "DATETIME(6)", "DATETIME"],
            Sort::Zoned => ["TIMESTAMPTZ", "DATETIME(6)", "DATETIME"],
            Sort::Finer => ["TEXT", key_type.unwrap_or("LONGTEXT"), "DATETIME"],
            Sort::Json => ["JSONB", "JSON", "TEXT"],
            Sort::Nothing | Sort::Text => ["TEXT", key_type.unwrap_or("LONGTEXT"), "TEXT"],
        };
        String::from(match dialect {
            Dialect::Postgres => postgres,
            Dialect::MySql => mysql,
            Dialect::Sqlite => sqlite,
        })
    }
}

/// What some records have held in each field.
#[derive(Default)]
pub struct Survey {
    columns: IndexMap<String, Sort>,
    places: ShapeCache<Vec<usize>>,
}

impl Survey {
    /// Starts with what is sure before a run, which is all there is to go by if no record comes.
    pub fn expecting(fields: &Fields) -> Survey {
        let sort = |field: &Fields| match field.sure_kind() {
            Kind::Boolean => Sort::Boolean,
            Kind::Date => Sort::Date,
            _ => Sort::Nothing,
        };
        let members = fields.members.iter().filter(|_| fields.certainty == Certainty::Fixed);
        Survey { columns: members.map(|(name, field)| (name.clone(), sort(field))).collect(), ..Survey::default() }
    }

    pub fn observe(&mut self, record: Record, arena: &Arena) {
        let columns = &mut self.columns;
        let mut place_of = |name: &str| {
            columns.get_index_of(name).unwrap_or_else(|| columns.insert_full(name.into(), Sort::Nothing).0)
        };
        let places = self.places.get(record.shape, || record.shape.keys().map(&mut place_of).collect());
        for (place, value) in places.iter().zip(record.values) {
            columns[*place] = columns[*place].and(Sort::of(*value, arena));
        }
    }

    pub fn merge(&mut self, other: Survey) {
        for (name, sort) in other.columns {
            self.columns.entry(name).and_modify(|own| *own = own.and(sort)).or_insert(sort);
        }
    }

    /// `None` if there are no columns.
    pub(super) fn statement(
        &self,
        name: &TableName,
        key: &[String],
        session: &mut Session,
    ) -> Result<Option<String>, Trouble> {
        let dialect = session.dialect();
        self.columns.keys().try_for_each(|name| dialect.check_name(name).map_err(|fault| fault.setting("create")))?;
        let key_type = format!("VARCHAR(255) COLLATE {}", session.exact_collation()?);
        let define = |(name, sort): (&String, &Sort)| {
            format!("{} {}", dialect.quote(name), sort.type_name(dialect, key.contains(name).then_some(&key_type)))
        };
        let mut parts: Vec<String> = self.columns.iter().filter(|(name, _)| *name != DELETED).map(define).collect();
        if parts.is_empty() {
            return Ok(None);
        }
        if !key.is_empty() {
            parts.push(format!("PRIMARY KEY ({})", dialect.quote_all(key.iter().map(String::as_str))));
        }
        let options = if dialect == Dialect::MySql { " ENGINE InnoDB CHARACTER SET utf8mb4" } else { "" };
        Ok(Some(format!("CREATE TABLE {} ({}){options}", name.quoted(dialect), joined(parts, ", "))))
    }
}
