//! Functions on dates. None guesses the order of day and month, or looks at the machine's time zone.

use jiff::civil::{self, Date};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp};
use pipewright_record::{Decimal, Fault, Kind, Value, clock};

use super::call::{Call, Outcome};
use super::function::parameters::*;
use super::function::{Function, Parameter};
use crate::arithmetic;
use crate::compare::{self, Moment};

const FROM_TO: &[Parameter] = &[moment("from"), moment("to")];
const NANOSECOND_PLACES: u32 = 9;

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("today", &[], Kind::Date, |_| Ok(Value::Date(Offset::UTC.to_datetime(clock::now()).date()))).help(
        "Today's date in UTC.",
        r#"today() > "2020-01-01""#,
        "true",
    ),
    Function::new("now", &[], Kind::Datetime, |_| Ok(at_offset(clock::now(), Offset::UTC))).help(
        "This moment in UTC, to the microsecond.",
        r#"now() > "2020-01-01""#,
        "true",
    ),
    Function::new("make_date", &[number("year"), number("month"), number("day")], Kind::Date, |call| {
        let (year, month, day) = (call.whole(0)?, call.whole(1)?, call.whole(2)?);
        let date = || Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok();
        date().map(Value::Date).ok_or_else(|| call.refuse(2, format!("there is no date {year}-{month:02}-{day:02}")))
    })
    .help("The date with these parts.", "make_date(2026, 3, 31)", r#""2026-03-31""#),
    Function::new("to_date", &[VALUE, optional(text("format"))], Kind::Date, |call| {
        Ok(read(call)?.map_or(Value::Null, |moment| Value::Date(moment.local.date())))
    })
    .help(
        "A date from a datetime, from ISO 8601 text, or from text in the given format.",
        r#"to_date("31/03/2026", "%d/%m/%Y")"#,
        r#""2026-03-31""#,
    ),
    Function::new("to_datetime", &[VALUE, optional(text("format"))], Kind::Datetime, |call| {
        Ok(read(call)?.map_or(Value::Null, |moment| Moment { has_time: true, ..moment }.value()))
    })
    .help(
        "A datetime from a date, from ISO 8601 text, or from text in the given format.",
        r#"to_datetime("31.03.2026 08:15", "%d.%m.%Y %H:%M")"#,
        r#""2026-03-31T08:15:00""#,
    ),
    Function::new("format_date", &[DATE, text("format")], Kind::Text, format).help(
        "The date as text in a format.",
        r#"format_date("2026-03-31", "%d %b %Y")"#,
        r#""31 Mar 2026""#,
    ),
    Function::new("year", &[DATE], Kind::Number, |call| part(call, |local| local.year())).help(
        "The year.",
        r#"year("2026-03-31")"#,
        "2026",
    ),
    Function::new("quarter", &[DATE], Kind::Number, |call| part(call, |local| (local.month() + 2) / 3)).help(
        "The quarter, from 1 to 4.",
        r#"quarter("2026-04-01")"#,
        "2",
    ),
    Function::new("month", &[DATE], Kind::Number, |call| part(call, |local| local.month())).help(
        "The month, from 1 to 12.",
        r#"month("2026-03-31")"#,
        "3",
    ),
    Function::new("week", &[DATE], Kind::Number, |call| part(call, |local| local.iso_week_date().week())).help(
        "The ISO week, from 1 to 53.",
        r#"week("2027-01-01")"#,
        "53",
    ),
    Function::new("day", &[DATE], Kind::Number, |call| part(call, |local| local.day())).help(
        "The day of the month.",
        r#"day("2026-03-31")"#,
        "31",
    ),
    Function::new("weekday", &[DATE], Kind::Number, |call| part(call, |local| local.weekday().to_monday_one_offset()))
        .help("The day of the week, from 1 for Monday to 7.", r#"weekday("2026-03-31")"#, "2"),
    Function::new("hour", &[DATE], Kind::Number, |call| part(call, |local| local.hour())).help(
        "The hour on the datetime's own clock.",
        r#"hour("2026-03-31T08:15:30+02:00")"#,
        "8",
    ),
    Function::new("minute", &[DATE], Kind::Number, |call| part(call, |local| local.minute())).help(
        "The minute.",
        r#"minute("2026-03-31T08:15:30")"#,
        "15",
    ),
    Function::new("second", &[DATE], Kind::Number, |call| part(call, |local| local.second())).help(
        "The second.",
        r#"second("2026-03-31T08:15:30")"#,
        "30",
    ),
    Function::new("start_of_week", &[DATE], Kind::Date, |call| {
        let date = call.moment(0)?.local.date();
        Ok(Value::Date(date.saturating_sub(Span::new().days(date.weekday().to_monday_zero_offset()))))
    })
    .help("The Monday of that week.", r#"start_of_week("2026-04-01")"#, r#""2026-03-30""#),
    Function::new("start_of_month", &[DATE], Kind::Date, |call| {
        Ok(Value::Date(call.moment(0)?.local.date().first_of_month()))
    })
    .help("The first day of that month.", r#"start_of_month("2026-03-31")"#, r#""2026-03-01""#),
    Function::new("end_of_month", &[DATE], Kind::Date, |call| {
        Ok(Value::Date(call.moment(0)?.local.date().last_of_month()))
    })
    .help("The last day of that month.", r#"end_of_month("2028-02-10")"#, r#""2028-02-29""#),
    Function::new("add_years", &[DATE, number("years")], Kind::Any, |call| add(call, Span::try_years, false)).help(
        "So many years later, or earlier.",
        r#"add_years("2028-02-29", 1)"#,
        r#""2029-02-28""#,
    ),
    Function::new("add_months", &[DATE, number("months")], Kind::Any, |call| add(call, Span::try_months, false)).help(
        "So many months later. A shorter month gives its last day.",
        r#"add_months("2026-01-31", 1)"#,
        r#""2026-02-28""#,
    ),
    Function::new("add_days", &[DATE, number("days")], Kind::Any, |call| add(call, Span::try_days, false)).help(
        "So many days later, or earlier.",
        r#"add_days("2026-03-31", -31)"#,
        r#""2026-02-28""#,
    ),
    Function::new("add_hours", &[DATE, number("hours")], Kind::Datetime, |call| add(call, Span::try_hours, true)).help(
        "So many hours later, at the same offset.",
        r#"add_hours("2026-03-31T23:00Z", 2)"#,
        r#""2026-04-01T01:00:00Z""#,
    ),
    Function::new("add_minutes", &[DATE, number("minutes")], Kind::Datetime, |call| add(call, Span::try_minutes, true))
        .help("So many minutes later.", r#"add_minutes("2026-03-31", 90)"#, r#""2026-03-31T01:30:00""#),
    Function::new("add_seconds", &[DATE, number("seconds")], Kind::Datetime, |call| add(call, Span::try_seconds, true))
        .help("So many seconds later.", r#"add_seconds("2026-03-31", 61)"#, r#""2026-03-31T00:01:01""#),
    Function::new("trunc_seconds", &[DATE, optional(number("places"))], Kind::Datetime, trunc_seconds).help(
        "Cuts off the fraction of the second, or what lies beyond so many places.",
        r#"trunc_seconds("2026-03-31T08:15:30.987654Z", 3)"#,
        r#""2026-03-31T08:15:30.987Z""#,
    ),
    Function::new("years_between", FROM_TO, Kind::Number, |call| Ok(Value::Int(months_between(call)? / 12))).help(
        "Whole years from one date to another, as an age.",
        r#"years_between("1990-06-15", "2026-06-14")"#,
        "35",
    ),
    Function::new("months_between", FROM_TO, Kind::Number, |call| months_between(call).map(Value::Int)).help(
        "Whole months from one date to another.",
        r#"months_between("2026-01-15", "2026-04-14")"#,
        "2",
    ),
    Function::new("days_between", FROM_TO, Kind::Number, |call| {
        Ok(Value::Int(call.moment(1)?.local.date().duration_since(call.moment(0)?.local.date()).as_hours() / 24))
    })
    .help("Calendar days from one date to another.", r#"days_between("2026-02-27", "2026-03-02")"#, "3"),
    Function::new("hours_between", FROM_TO, Kind::Number, |call| in_units(call, elapsed(call)?, 3600)).help(
        "Hours from one moment to another.",
        r#"hours_between("2026-03-31T08:00+02:00", "2026-03-31T07:30Z")"#,
        "1.5",
    ),
    Function::new("seconds_between", FROM_TO, Kind::Number, |call| in_units(call, elapsed(call)?, 1)).help(
        "Seconds from one moment to another.",
        r#"seconds_between("2026-03-31T08:00", "2026-03-31T08:02")"#,
        "120",
    ),
    Function::new("to_zone", &[DATE, text("zone")], Kind::Datetime, |call| {
        let instant = instant(call)?;
        Ok(at_offset(instant, zone(call)?.to_offset(instant)))
    })
    .help(
        "The same moment on the clock of a time zone.",
        r#"to_zone("2026-07-01T10:00Z", "Europe/Oslo")"#,
        r#""2026-07-01T12:00:00+02:00""#,
    ),
    Function::new("assume_zone", &[DATE, text("zone")], Kind::Datetime, assume_zone).help(
        "Says in which time zone a datetime without one was written.",
        r#"assume_zone("2026-01-15T10:00", "Europe/Oslo")"#,
        r#""2026-01-15T10:00:00+01:00""#,
    ),
    Function::new("to_unix", &[DATE], Kind::Number, |call| in_units(call, instant(call)?.as_duration(), 1)).help(
        "Seconds since 1970 began in UTC.",
        r#"to_unix("1970-01-02T01:00+01:00")"#,
        "86400",
    ),
    Function::new("from_unix", &[number("seconds")], Kind::Datetime, |call| {
        let nanoseconds = call.decimal(0)?.checked_mul(Decimal::from(10i64.pow(NANOSECOND_PLACES)));
        let instant = nanoseconds.and_then(|count| Timestamp::from_nanosecond(count.trunc().mantissa()).ok());
        let too_late = || call.refuse(0, "it is beyond the year 9999").resolution("Divide milliseconds by 1000.");
        Ok(at_offset(instant.ok_or_else(too_late)?, Offset::UTC))
    })
    .help(
        "The moment so many seconds after 1970 began in UTC.",
        "from_unix(86400.5)",
        r#""1970-01-02T00:00:00.5Z""#,
    ),
];

fn part<'a, Part: Into<i64>>(call: &Call<'a, '_>, of: fn(civil::DateTime) -> Part) -> Outcome<'a> {
    Ok(Value::Int(of(call.moment(0)?.local).into()))
}

/// The first argument as a moment, read by the format if there is one. Blank text is no moment.
fn read(call: &Call) -> Result<Option<Moment>, Fault> {
    let (text, format) = match (call.value(0), call.value(1)) {
        (Value::Null, _) => return Ok(None),
        (Value::Text(text), _) if text.trim().is_empty() => return Ok(None),
        (text @ (Value::Text(_) | Value::Int(_)), Value::Text(format)) => (text.to_plain(call.arena).trim(), format),
        _ => return call.moment(0).map(Some),
    };
    let parsed = BrokenDownTime::parse(format, text).and_then(|parts| Ok((parts.to_datetime()?, parts.offset())));
    let (local, offset) = parsed.map_err(|error| {
        call.refuse(0, format!("it does not fit `{format}` ({error})"))
            .resolution("Write the format with %Y, %m, %d, %H, %M and %S, as in \"%d/%m/%Y\".")
    })?;
    if format.contains("%Y") && local.year() < 100 {
        return Err(call.refuse(0, "its year has two digits").resolution("Use %y for a year of two digits."));
    }
    Ok(Some(Moment { local, offset_minutes: offset.map(minutes), has_time: true }))
}

fn format<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let moment = call.moment(0)?;
    if !call.text(1).contains('%') {
        return Err(call.refuse(1, "it names no part of a date").resolution("Write it as in \"%d/%m/%Y %H:%M\"."));
    }
    let mut parts = BrokenDownTime::from(moment.local);
    parts.set_offset(offset(moment));
    call.new_text(parts.to_string(call.text(1)).map_err(|error| call.refuse(1, error))?)
}

fn add<'a>(call: &Call<'a, '_>, unit: fn(Span, i64) -> Result<Span, jiff::Error>, is_time: bool) -> Outcome<'a> {
    let moment = call.moment(0)?;
    let local = unit(Span::new(), call.whole(1)?).and_then(|span| moment.local.checked_add(span));
    let local = local.map_err(|_| call.refuse(1, "the result is beyond the year 9999"))?;
    Ok(Moment { local, has_time: moment.has_time || is_time, ..moment }.value())
}

fn trunc_seconds<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (moment, places) = (call.moment(0)?, if call.value(1).is_null() { 0 } else { call.count(1)? });
    let unit = 10i32.pow((NANOSECOND_PLACES as usize).saturating_sub(places) as u32);
    let local = moment.local - SignedDuration::from_nanos((moment.local.subsec_nanosecond() % unit).into());
    Ok(Moment { local, has_time: true, ..moment }.value())
}

fn months_between(call: &Call) -> Result<i64, Fault> {
    let (from, to) = (call.moment(0)?.local.date(), call.moment(1)?.local.date());
    let (early, late) = (from.min(to), from.max(to));
    let months = i64::from(late.year() - early.year()) * 12 + i64::from(late.month() - early.month());
    let whole = months - i64::from(late.day() < early.day());
    Ok(if to < from { -whole } else { whole })
}

fn elapsed(call: &Call) -> Result<SignedDuration, Fault> {
    compare::elapsed(call.moment(0)?, call.moment(1)?)
        .map_err(|trouble| call.trouble(trouble, "subtracted", call.value(0), call.value(1)))
}

fn in_units<'a>(call: &Call<'a, '_>, duration: SignedDuration, seconds_each: i64) -> Outcome<'a> {
    let seconds = Value::Decimal(Decimal::from_i128_with_scale(duration.as_nanos(), NANOSECOND_PLACES));
    arithmetic::divide(seconds, Value::Int(seconds_each)).map_err(|_| call.refuse(0, "it is too far away"))
}

fn minutes(offset: Offset) -> i16 {
    (offset.seconds() / 60) as i16
}

fn offset(moment: Moment) -> Option<Offset> {
    Offset::from_seconds(i32::from(moment.offset_minutes?) * 60).ok()
}

fn at_offset(instant: Timestamp, offset: Offset) -> Value<'static> {
    // Offsets of the nineteenth century have seconds, which a datetime cannot hold.
    let rounded = Offset::from_seconds(i32::from(minutes(offset)) * 60).unwrap_or(offset);
    Moment { local: rounded.to_datetime(instant), offset_minutes: Some(minutes(offset)), has_time: true }.value()
}

fn instant(call: &Call) -> Result<Timestamp, Fault> {
    let moment = call.moment(0)?;
    let offset = offset(moment).ok_or_else(|| {
        call.refuse(0, "it has no time zone").resolution("Give it one first, as in `assume_zone(…, \"UTC\")`.")
    })?;
    offset.to_timestamp(moment.local).map_err(|error| call.refuse(0, error))
}

/// The zone of this name, which is never the machine's own, as `localtime` is on some systems.
pub fn time_zone(name: &str) -> Option<TimeZone> {
    TimeZone::get(name).ok().filter(|_| !name.eq_ignore_ascii_case("localtime"))
}

fn zone(call: &Call) -> Result<TimeZone, Fault> {
    time_zone(call.text(1)).ok_or_else(|| {
        call.refuse(1, "there is no such time zone").resolution("Use a name such as \"Europe/Oslo\" or \"UTC\".")
    })
}

/// A time that the clocks skipped moves forward; of one that they showed twice, the first is taken.
fn assume_zone<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (moment, zone) = (call.moment(0)?, zone(call)?);
    if moment.offset_minutes.is_some() {
        return Ok(moment.value());
    }
    let instant = zone.to_timestamp(moment.local).map_err(|error| call.refuse(0, error))?;
    Ok(at_offset(instant, zone.to_offset(instant)))
}
