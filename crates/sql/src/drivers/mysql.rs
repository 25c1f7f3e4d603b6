//! MySQL and MariaDB. Values are read from their bytes, as the driver takes a zero date for null.

use sqlx::mysql::{MySqlArguments, MySqlRow};
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, Column, Connection, Decode, Executor, MySql, MySqlConnection, Row, Type, TypeInfo};

use crate::address::Server;
use crate::cast::Param;
use crate::cells::{Batch, Reading};

/// A server's own defaults may leave each statement uncommitted, cut results short, or read quotes in another way.
const FOR_ALL: &str = "SET autocommit = 1, sql_select_limit = 18446744073709551615, group_concat_max_len = 1073741824, \
    sql_mode = REPLACE(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), 'EMPTY_STRING_IS_NULL', '')";
/// Or a value that does not fit is cut short in silence, and the id 0 becomes the next free one.
const FOR_WRITERS: &str = "SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO')";
/// A reader may have to wait for a slow API.
const FOR_READERS: &str = "SET net_write_timeout = 86400; SET SESSION TRANSACTION READ ONLY";

/// Also gives the connection's id.
pub async fn open(server: &Server, writes: bool) -> sqlx::Result<(MySqlConnection, String)> {
    let mut own = MySqlConnection::connect_with(&server.mysql()).await?;
    own.execute(FOR_ALL).await?;
    own.execute(if writes { FOR_WRITERS } else { FOR_READERS }).await?;
    let id: u64 = own.fetch_one("SELECT CONNECTION_ID()").await?.try_get_unchecked(0)?;
    Ok((own, id.to_string()))
}

pub async fn interrupt(server: &Server, id: &str) -> sqlx::Result<()> {
    let mut other = MySqlConnection::connect_with(&server.mysql()).await?;
    other.execute(AssertSqlSafe(format!("KILL QUERY {id}"))).await?;
    other.close().await
}

pub fn bind<'q>(query: Query<'q, MySql, MySqlArguments>, param: &Param) -> Query<'q, MySql, MySqlArguments> {
    match *param {
        Param::Int(int) => query.bind(int),
        Param::Unsigned(int) => query.bind(int),
        Param::Bytes(bytes) => query.bind(bytes),
        _ => query.bind(param.text()),
    }
}

pub fn push(row: &MySqlRow, column: usize, batch: &mut Batch) -> sqlx::Result<()> {
    let Ok(bytes) = <&[u8] as Decode<MySql>>::decode(row.try_get_raw(column)?) else {
        batch.push(Reading::Null, b"");
        return Ok(());
    };
    let kind = row.column(column).type_info();
    match kind.name() {
        "BOOLEAN" if matches!(bytes, [0 | 1]) => batch.push(Reading::Boolean, if bytes == [1] { b"t" } else { b"f" }),
        "BOOLEAN" | "TINYINT" | "SMALLINT" | "MEDIUMINT" | "INT" | "BIGINT" => {
            let unused = 64 - 8 * bytes.len().clamp(1, 8);
            batch.push_shown(Reading::Number, (little_endian(bytes) << unused) as i64 >> unused);
        }
        name if name == "YEAR" || name.ends_with("INT UNSIGNED") => {
            batch.push_shown(Reading::Number, little_endian(bytes));
        }
        "BIT" => batch.push_shown(Reading::Number, bytes.iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte))),
        "FLOAT" => batch.push_shown(Reading::Number, format_args!("{:?}", f32::from_bits(little_endian(bytes) as u32))),
        "DOUBLE" => batch.push_float(f64::from_bits(little_endian(bytes))),
        "DECIMAL" => {
            let padding = bytes.windows(2).take_while(|pair| pair[0] == b'0' && pair[1] != b'.').count();
            batch.push(Reading::Number, &bytes[padding..]);
        }
        "JSON" => batch.push(Reading::Json, bytes),
        name @ ("DATE" | "DATETIME" | "TIMESTAMP") => batch.push_shown(Reading::Moment, moment(bytes, name)),
        "TIME" => batch.push_shown(Reading::Text, time(bytes)),
        name if name == "SET" || <str as Type<MySql>>::compatible(kind) => batch.push(Reading::Text, bytes),
        _ => batch.push_bytes(bytes),
    }
    Ok(())
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

/// The parts after the length, where those that are zero at the end are left out.
fn padded(bytes: &[u8]) -> [u8; 12] {
    std::array::from_fn(|place| bytes.get(place + 1).copied().unwrap_or(0))
}

fn fraction(micros: &[u8]) -> String {
    match little_endian(micros) {
        0 => String::new(),
        micros => format!(".{micros:06}"),
    }
}

fn moment(bytes: &[u8], type_name: &str) -> String {
    let parts = padded(bytes);
    let (year, [_, _, month, day, hour, minute, second, ..]) = (little_endian(&parts[..2]), parts);
    let date = format!("{year:04}-{month:02}-{day:02}");
    // The session's zone is UTC.
    let zone = if type_name == "TIMESTAMP" && year > 0 { "Z" } else { "" };
    match type_name {
        "DATE" => date,
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}{}{zone}", fraction(&parts[7..11])),
    }
}

fn time(bytes: &[u8]) -> String {
    let parts = padded(bytes);
    let (sign, hours) = (if parts[0] == 1 { "-" } else { "" }, little_endian(&parts[1..5]) * 24 + u64::from(parts[5]));
    format!("{sign}{hours:02}:{:02}:{:02}{}", parts[6], parts[7], fraction(&parts[8..]))
}
