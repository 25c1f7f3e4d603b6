//! A schedule in the five fields of a crontab, for schedulers that read those and for systemd.

use std::collections::BTreeSet;

/// What each is called, its least and greatest value, and the names of its values from the least.
const FIELDS: [(&str, u8, u8, &[&str]); 5] = [
    ("minute", 0, 59, &[]),
    ("hour", 0, 23, &[]),
    ("day of the month", 1, 31, &[]),
    ("month", 1, 12, &MONTHS),
    ("day of the week", 0, 7, &DAYS),
];
const DAYS: [&str; 7] = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const SHORTHANDS: [(&str, &str); 5] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
];
const LONGEST_MONTHS: [u8; 12] = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/// The values of each field, or `None` for any. Schedulers differ on steps and names, and agree on plain lists.
pub struct Schedule([Option<BTreeSet<u8>>; 5]);

impl Schedule {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = SHORTHANDS.iter().find(|(short, _)| *short == text.trim()).map_or(text, |(_, fields)| fields);
        let words: Vec<&str> = text.split_whitespace().collect();
        if words.len() != FIELDS.len() {
            return Err(
                "A schedule has five fields: minute, hour, day, month and weekday, as in `30 2 * * 1-5`.".into()
            );
        }
        let mut fields: [Option<BTreeSet<u8>>; 5] = Default::default();
        for ((word, (name, least, most, names)), field) in words.into_iter().zip(FIELDS).zip(&mut fields) {
            let wrong = || {
                format!(
                    "The schedule's {name} must be `*`, or numbers from {least} to {most} as in `1,4`, `1-4` or `*/2`."
                )
            };
            *field = (word != "*").then(|| values(word, least, most, names).ok_or_else(wrong)).transpose()?;
        }
        fields[4] = fields[4].take().map(|days| days.into_iter().map(|day| day % 7).collect());
        if let [_, _, Some(days), Some(months), None] = &fields
            && months.iter().all(|month| days.first() > Some(&LONGEST_MONTHS[usize::from(*month) - 1]))
        {
            return Err("The schedule names a day that never comes.".into());
        }
        Ok(Schedule(fields))
    }

    pub fn cron(&self) -> String {
        self.0.each_ref().map(|field| listed(field, |value| value.to_string())).join(" ")
    }

    /// The values of `OnCalendar`. Cron runs when either kind of day fits, and one such line only when both do.
    pub fn calendar(&self) -> Vec<String> {
        let [minute, hour, day, month, _] = self.0.each_ref().map(|field| listed(field, |value| format!("{value:02}")));
        let weekdays = listed(&self.0[4], |day| DAYS[usize::from(day)].into());
        let time = format!("{hour}:{minute}:00 UTC");
        let by_date = (self.0[2].is_some() || self.0[4].is_none()).then(|| format!("*-{month}-{day} {time}"));
        by_date.into_iter().chain(self.0[4].is_some().then(|| format!("{weekdays} *-{month}-* {time}"))).collect()
    }
}

fn listed(field: &Option<BTreeSet<u8>>, spell: impl Fn(u8) -> String) -> String {
    field.as_ref().map_or("*".into(), |values| values.iter().copied().map(spell).collect::<Vec<_>>().join(","))
}

fn values(word: &str, least: u8, most: u8, names: &[&str]) -> Option<BTreeSet<u8>> {
    let named = |text: &str| Some(least + names.iter().position(|name| name.eq_ignore_ascii_case(text))? as u8);
    let number = |text: &str| text.parse::<u8>().ok().filter(|number| (least..=most).contains(number)).or(named(text));
    let mut values = BTreeSet::new();
    for part in word.split(',') {
        let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (least, most),
            Some((first, last)) => (number(first)?, number(last)?),
            None => (number(range)?, if step.is_some() { most } else { number(range)? }),
        };
        let step = step.unwrap_or("1").parse().ok().filter(|step| *step > 0 && first <= last)?;
        values.extend((first..=last).step_by(step));
    }
    Some(values)
}
