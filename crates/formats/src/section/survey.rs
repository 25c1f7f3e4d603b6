//! What the start of a section shows, for the check and for suggestions.

use pipewright_record::{Arena, Diagnostic, Fault, Fields, Kind, Lookup, Parsed, Record};

use super::ahead::{Sample, cut_to, with_records};
use super::{DECIDING, SectionReader};
use crate::piece::Warnings;
use crate::table::{MOST_FOOT_ROWS, Stray, Usual};

/// These show which fields a file without a header has. Every preview and run waits for them.
const SURVEYED: Sample = Sample { records: 1_000, bytes: 1 << 20 };
/// How far a survey reads in the hope of seeing the end of a table.
const SEARCHED: Sample = Sample { records: 100_000, bytes: 3 << 20 };
/// A survey gives up on finding its records after this much, as it runs on each edit.
const MOST_SURVEYED_BYTES: u64 = 64 << 20;

/// What the start of a file shows.
pub struct Survey {
    pub fields: Fields,
    pub has_records: bool,
    pub warnings: Warnings,
}

impl SectionReader {
    pub fn survey_header(&self) -> Survey {
        let fields = self.header.clone().unwrap_or_else(Fields::unknown);
        Survey { fields, has_records: self.ahead.ready() > 0, warnings: self.warnings.clone() }
    }

    pub fn survey(&mut self, may_read_on: bool) -> Result<Survey, Fault> {
        self.ahead.read(SURVEYED, MOST_SURVEYED_BYTES);
        let mut survey = self.survey_header();
        if !survey.has_records {
            return self.ahead.ending.clone().unwrap_or(Ok(())).map(|()| survey);
        }
        self.decide_spellings()?;
        for stray in self.strays(may_read_on) {
            let refusal = self.is_refused(&stray).then(|| (stray.setting, stray.fault().into_diagnostic("stray-rows")));
            survey.warnings.push(refusal.unwrap_or_else(|| stray.warning()));
        }
        let mut trouble = self.ahead.ending.clone().and_then(Result::err);
        let (arena, sample, mut records) = (Arena::default(), self.ahead.sample(SURVEYED), Vec::new());
        for parsed in sample.iter().flat_map(|slice| slice.parse(&self.columns, &arena)) {
            match parsed {
                Parsed::Bad(fault, _) if fault.fatal && records.is_empty() => return Err(fault),
                Parsed::Bad(fault, _) if fault.fatal => _ = trouble.get_or_insert(fault),
                Parsed::Good(record) | Parsed::Bad(_, record) => records.push(record),
            }
        }
        survey.warnings.extend(trouble.map(|fault| {
            let help = fault.resolution.clone();
            ("path", Diagnostic { help, ..Diagnostic::warning("bad-file", &fault.reason) })
        }));
        if self.header.is_none() {
            survey.fields = Fields::sampled(records);
            survey.warnings.extend(self.unmet_settings(&survey.fields));
        }
        Ok(survey)
    }

    fn unmet_settings(&self, fields: &Fields) -> Warnings {
        let missing = self.columns.iter().filter_map(|column| match fields.lookup(&column.path) {
            Lookup::Missing(warning) => Some(("columns", Diagnostic { suggestion: None, ..warning })),
            _ => None,
        });
        let is_null = |name: &&String| fields.members.get(*name).is_some_and(|it| it.kind == Kind::Null);
        let empty = self.inherited.iter().filter(is_null).map(|name| {
            let warning = Diagnostic::warning("unknown-field", format!("the first records have no value for `{name}`"));
            ("ancestors", warning.help("Give its whole path from the top of the file, as in `select`."))
        });
        missing.chain(empty).collect()
    }

    /// The rows at the ends of a table that do not look like records, as far as they can be seen now.
    pub fn strays(&mut self, may_read_on: bool) -> Vec<Stray> {
        if self.header.is_none() {
            return Vec::new();
        }
        if may_read_on {
            self.ahead.read(SURVEYED, MOST_SURVEYED_BYTES);
            if self.foot.is_none() && self.may_end_within(SEARCHED) {
                self.ahead.read(SEARCHED, MOST_SURVEYED_BYTES);
            }
        }
        let (usual, units) = with_records(&self.ahead.sample(SURVEYED), |records, _| {
            let usual = Usual::of(self.place(), records);
            let units = records.first().and_then(|first| usual.units(*first));
            (usual, units)
        });
        (self.usual, self.is_foot_due) = (Some(usual), true);
        units.into_iter().chain(self.judge_foot()).collect()
    }

    /// As far as the file's own count and the size of its first records tell.
    fn may_end_within(&self, sample: Sample) -> bool {
        let (seen, bytes) = self.ahead.extent(SURVEYED);
        let claimed = self.claimed_records;
        claimed <= sample.records && claimed.saturating_mul(bytes) <= sample.bytes.saturating_mul(seen)
    }

    /// Shows the records that would decide the spellings, as they are in the file.
    pub fn with_deciding<T>(&mut self, look: impl for<'a> FnOnce(&[Record<'a>], &'a Arena) -> T) -> T {
        self.ahead.read(DECIDING, MOST_SURVEYED_BYTES);
        with_records(&self.ahead.sample(DECIDING), look)
    }

    /// Leaves more records out of the sample.
    pub fn leave_out(&mut self, first: usize, last: usize) {
        self.ahead.read(Sample { records: DECIDING.records + MOST_FOOT_ROWS, ..DECIDING }, MOST_SURVEYED_BYTES);
        self.ahead.slices = cut_to(self.ahead.slices.iter(), first..usize::MAX).into();
        self.ahead.skip_last += last;
    }
}
