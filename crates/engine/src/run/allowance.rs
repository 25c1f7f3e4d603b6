//! How many records a run may lose before it fails.

use std::fmt;
use std::str::FromStr;

use super::Failure;

/// Of records that are rejected, or fail without ending the run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Allowance {
    Records(u64),
    /// Of the records that were read, in millionths of one percent.
    Share(u64),
}

const PERCENT: u64 = 1_000_000;

impl Allowance {
    /// A share is judged only once it is known how many records were `read`.
    pub(super) fn judge(self, lost: u64, read: Option<u64>) -> Result<(), Box<Failure>> {
        let of = match (self, read) {
            (Allowance::Records(most), _) if lost > most => String::new(),
            (Allowance::Share(most), Some(read))
                if u128::from(lost) * u128::from(100 * PERCENT) > u128::from(most) * u128::from(read) =>
            {
                format!(" of {read}")
            }
            _ => return Ok(()),
        };
        Err(Box::new(Failure {
            error: "Too many rejected".into(),
            reason: format!("records that failed or were rejected: {lost}{of}, which is more than the {self} allowed"),
            resolution: Some("`pipewright runs show` lists them. Correct them, or raise `--max-rejected`.".into()),
            ..Failure::default()
        }))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Allowance::Records(most) => write!(formatter, "{most}"),
            Allowance::Share(most) => write!(formatter, "{}%", *most as f64 / PERCENT as f64),
        }
    }
}

impl FromStr for Allowance {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let share = |percent: f64| Allowance::Share((percent * PERCENT as f64).round() as u64);
        let allowance = match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(share),
            None => text.parse().ok().map(Allowance::Records),
        };
        allowance.ok_or("give a number of records, or a share up to 100%, as in 50 or 2.5%")
    }
}
