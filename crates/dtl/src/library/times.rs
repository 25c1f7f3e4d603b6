//! Datetimes, which are moments in UTC.

use jiff::civil::DateTime as Clock;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp, Unit, ZonedDateTime};
use pipewright_formula::arithmetic::decimal;
use pipewright_formula::library::time_zone;
use pipewright_record::{Fault, Value, excerpt};

use super::casts::cast;
use super::function::{Function, function};
use crate::call::Call;
use crate::machine::{Outcome, Stop};
use crate::typed::{self, Typed, Utc, parse_time, time, time_value, typed};

pub(super) const FUNCTIONS: &[Function] = &[
    function("now", "", |call| Ok(call.shared("now", &[])?)).help(
        "This moment.",
        r#"["gt", ["now"], "~t2020-01-01T00:00:00Z"]"#,
        "true",
    ),
    function("datetime", "otherwise:each? values", |call| cast(call, |value| Ok(moment(value).map(time_value)))).help(
        "The datetime of ISO 8601 text, or of nanoseconds since 1970.",
        r#"["datetime", "2026-03-31T08:15:00+02:00"]"#,
        r#""2026-03-31T06:15:00Z""#,
    ),
    function("datetime-parse", "zone? format strings", parse).help(
        "Reads strings in a format. Those that do not fit are passed over.",
        r#"["datetime-parse", "Europe/Oslo", "%d.%m.%Y", "31.03.2026"]"#,
        r#""2026-03-30T22:00:00Z""#,
    ),
    function("datetime-format", "zone? format datetimes", format).help(
        "Writes datetimes in a format.",
        r#"["datetime-format", "%H:%M:%S.%f", "~t2026-03-31T08:15:00.5Z"]"#,
        r#""08:15:00.500000""#,
    ),
    function("datetime-plus", "unit amount datetimes", plus).help(
        "So many of a unit later, from `year` down to `nanosecond`.",
        r#"["datetime-plus", "month", 1, "~t2026-01-31T00:00:00Z"]"#,
        r#""2026-02-28T00:00:00Z""#,
    ),
    function("datetime-diff", "unit later earlier", difference).help(
        "The whole units by which the first is after the second.",
        r#"["datetime-diff", "week", "~t2026-03-01", "~t2026-03-16"]"#,
        "-2",
    ),
    function("datetime-shift", "from to datetimes", shift).help(
        "Takes the clock to be of one zone, and gives the clock of another.",
        r#"["datetime-shift", "Asia/Tokyo", "UTC", "~t2026-03-31T09:00:00Z"]"#,
        r#""2026-03-31T00:00:00Z""#,
    ),
];

const UNITS: [(&str, Unit); 10] = [
    ("year", Unit::Year),
    ("month", Unit::Month),
    ("week", Unit::Week),
    ("day", Unit::Day),
    ("hour", Unit::Hour),
    ("minute", Unit::Minute),
    ("second", Unit::Second),
    ("millisecond", Unit::Millisecond),
    ("microsecond", Unit::Microsecond),
    ("nanosecond", Unit::Nanosecond),
];

fn bad(reason: impl ToString) -> Stop {
    Fault::new(reason.to_string()).error("Bad value").into()
}

fn moment(value: Value) -> Option<Utc> {
    match typed(value) {
        Typed::Time(time) => Some(time),
        Typed::String(text) => parse_time(text),
        Typed::Number(number) => {
            let nanoseconds = decimal(number).ok().filter(|it| it.scale() == 0)?.mantissa();
            Timestamp::from_nanosecond(nanoseconds).ok().map(|time| Offset::UTC.to_datetime(time))
        }
        _ => None,
    }
}

fn zone(call: &Call, index: usize) -> Result<TimeZone, Stop> {
    call.text(index)?.map_or(Ok(TimeZone::UTC), |name| {
        time_zone(name).ok_or_else(|| bad(format!("`{}` is not a time zone such as Europe/Oslo", excerpt(name))))
    })
}

/// Past either end of the timestamps, the offset stays what it was there.
fn offset_at(time: Utc, zone: &TimeZone) -> Offset {
    let end = if time.year() > 0 { Timestamp::MAX } else { Timestamp::MIN };
    zone.to_offset(Offset::UTC.to_timestamp(time).unwrap_or(end))
}

fn from_clock(clock: Clock, zone: &TimeZone) -> Result<Utc, jiff::Error> {
    let time = zone.to_timestamp(clock).map(|time| Offset::UTC.to_datetime(time));
    time.or_else(|_| clock.checked_add(offset_at(clock, zone).duration_until(Offset::UTC)))
}

fn to_clock(time: Utc, zone: &TimeZone) -> Result<Clock, jiff::Error> {
    time.checked_add(offset_at(time, zone).duration_since(Offset::UTC))
}

fn unit(call: &Call) -> Result<Unit, Stop> {
    let name = call.text(0)?.unwrap_or_default();
    let found = UNITS.iter().find(|unit| unit.0 == name).map(|unit| unit.1);
    found.ok_or_else(|| bad(format!("`{}` is not a unit from `year` down to `nanosecond`", excerpt(name))))
}

/// The format with one directive spelt otherwise.
fn respelt(format: &str, old: &str, new: &str) -> String {
    format.split("%%").map(|part| part.replace(old, new)).collect::<Vec<_>>().join("%%")
}

fn parse<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (zone, Some(format)) = (zone(call, 0)?, call.text(1)?) else { return Ok(Value::Null) };
    let with_colon = respelt(format, "%z", "%:z");
    let read = |text: &str| {
        let zulu = || strtime::parse(&with_colon, format!("{}+00:00", text.strip_suffix('Z')?)).ok();
        let parsed = strtime::parse(format, text).or_else(|_| strtime::parse(&with_colon, text)).ok().or_else(zulu)?;
        let own_zone = parsed.offset().map(TimeZone::fixed);
        from_clock(completed(parsed)?, own_zone.as_ref().unwrap_or(&zone)).ok()
    };
    call.each(2, |value| Ok(typed::string(value).and_then(read).map(time_value)))
}

/// What a format leaves out of the date is that of 1 January 1900.
fn completed(mut parsed: BrokenDownTime) -> Option<Clock> {
    if parsed.to_date().is_err() {
        parsed.set_year(parsed.year().or(Some(1900))).ok()?;
        parsed.set_month(parsed.month().or(Some(1))).ok()?;
        parsed.set_day(parsed.day().or(Some(1))).ok()?;
    }
    parsed.to_datetime().ok()
}

fn format<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (zone, Some(format)) = (zone(call, 0)?, call.text(1)?) else { return Ok(Value::Null) };
    let format = respelt(format, "%f", "%6f");
    call.each(2, |value| {
        let Some(time) = time(value) else { return Ok(None) };
        Ok(Some(call.new_string(&written(time, &zone, &format).map_err(bad)?)?))
    })
}

fn written(time: Utc, zone: &TimeZone, format: &str) -> Result<String, jiff::Error> {
    if let Ok(instant) = Offset::UTC.to_timestamp(time) {
        return strtime::format(format, &ZonedDateTime::new(instant, zone.clone()));
    }
    let mut parts = BrokenDownTime::from(to_clock(time, zone)?);
    parts.set_offset(Some(offset_at(time, zone)));
    parts.to_string(format)
}

fn plus<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (unit, Some(amount)) = (unit(call)?, call.integer(1)?) else { return Ok(Value::Null) };
    let span = match unit {
        Unit::Year => Span::new().try_years(amount),
        Unit::Month => Span::new().try_months(amount),
        Unit::Week => Span::new().try_weeks(amount),
        Unit::Day => Span::new().try_days(amount),
        Unit::Hour => Span::new().try_hours(amount),
        Unit::Minute => Span::new().try_minutes(amount),
        Unit::Second => Span::new().try_seconds(amount),
        Unit::Millisecond => Span::new().try_milliseconds(amount),
        Unit::Microsecond => Span::new().try_microseconds(amount),
        Unit::Nanosecond => Span::new().try_nanoseconds(amount),
    };
    let span = span.map_err(bad)?;
    each_time(call, 2, |time| time.checked_add(span))
}

fn difference<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (unit, Some(later), Some(earlier)) = (unit(call)?, time(call.first(1)?), time(call.first(2)?)) else {
        return Ok(Value::Null);
    };
    let span = later.since((unit, earlier)).map_err(bad)?;
    Ok(Value::Int(match unit {
        Unit::Year => span.get_years().into(),
        Unit::Month => span.get_months().into(),
        Unit::Week => span.get_weeks().into(),
        Unit::Day => span.get_days().into(),
        Unit::Hour => span.get_hours().into(),
        Unit::Minute => span.get_minutes(),
        Unit::Second => span.get_seconds(),
        Unit::Millisecond => span.get_milliseconds(),
        Unit::Microsecond => span.get_microseconds(),
        Unit::Nanosecond => span.get_nanoseconds(),
    }))
}

fn shift<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (from, to) = (zone(call, 0)?, zone(call, 1)?);
    each_time(call, 2, |time| to_clock(from_clock(time, &from)?, &to))
}

fn each_time<'a>(call: &Call<'a, '_>, index: usize, change: impl Fn(Utc) -> Result<Utc, jiff::Error>) -> Outcome<'a> {
    call.each(index, |value| Ok(time(value).map(&change).transpose().map_err(bad)?.map(time_value)))
}
