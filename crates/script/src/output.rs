//! The rules for what a script returns, whatever its language.

use pipewright_record::{Fault, MAX_DEPTH, Path, Record, Segment, Shape, SpecialKey, Value, excerpt};

use crate::{Limits, faults};

/// Why a part of a script's result cannot be in a record, and which part it is.
pub(crate) struct Refusal {
    why: Why,
    /// From the part outwards.
    trail: Vec<Segment>,
}

enum Why {
    Unfit(String),
    TooLarge,
}

impl Refusal {
    /// `what` reads as in "`total` *is NaN*".
    pub fn new(what: impl Into<String>) -> Self {
        Refusal { why: Why::Unfit(what.into()), trail: Vec::new() }
    }

    pub fn within(mut self, segment: Segment) -> Self {
        self.trail.push(segment);
        self
    }

    /// For an argument of a library function.
    pub fn into_message(self, function: &str) -> String {
        match self.why {
            Why::Unfit(what) => format!("`{function}` was given a value that {what}"),
            Why::TooLarge => format!("`{function}` was given a value that is over the memory limit"),
        }
    }

    pub fn into_fault(mut self, limits: Limits) -> Fault {
        let Why::Unfit(what) = self.why else { return faults::memory(limits) };
        self.trail.reverse();
        let part = match self.trail.is_empty() {
            true => "what the script returned".into(),
            false => format!("`{}` in what the script returned", excerpt(Path::of(self.trail).as_str())),
        };
        Fault::new(format!("{part} {what}"))
            .error(faults::FAILED)
            .resolution("A record holds null, booleans, finite numbers, text, dates, lists and records.")
    }
}

/// What a result may still take. One list that is shared many times is small in the script and huge outside it.
pub(crate) struct Allowance(usize);

impl Allowance {
    pub fn new(limits: Limits) -> Self {
        Allowance(limits.memory_bytes)
    }

    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        self.0 = self.0.checked_sub(bytes).ok_or(Refusal { why: Why::TooLarge, trail: Vec::new() })?;
        Ok(())
    }

    /// Pays for a list or a record at a depth.
    #[inline]
    pub fn enter(&mut self, members: usize, depth: usize) -> Result<(), Refusal> {
        if depth >= MAX_DEPTH {
            return Err(Refusal::new(format!("nests deeper than the limit of {MAX_DEPTH} levels")));
        }
        self.spend(members.saturating_mul(size_of::<Value>()))
    }
}

/// Whether a key of a result is a special key that was only lent, rather than a field of the record that came in.
pub(crate) fn is_lent_key(key: &str, original: &Shape) -> bool {
    SpecialKey::named(key).is_some() && original.slot(key).is_none()
}

/// Puts the records that a script returned in `records`.
pub(crate) fn collect<'a, 'r>(
    returned: Value<'a>,
    function: &str,
    records: &'r mut Vec<Record<'a>>,
) -> Result<&'r [Record<'a>], Fault> {
    let (members, place) = match &returned {
        Value::List(members) => (*members, "a list with "),
        one => (std::slice::from_ref(one), ""),
    };
    records.clear();
    for member in members {
        let Value::Record(record) = member else {
            let what = if returned.is_null() { "nothing" } else { member.kind().described() };
            return Err(Fault::new(format!("`{function}` must return a record, but returned {place}{what}"))
                .error(faults::FAILED)
                .resolution("End it by returning the record, a list of records, or `[]` to drop the record."));
        };
        records.push(**record);
    }
    Ok(records)
}
