//! A set of HTTP statuses, written as `409` or `400-403, 422`.

use std::ops::RangeInclusive;

use pipewright_record::Diagnostic;

#[derive(Clone, Default)]
pub struct Statuses(Vec<RangeInclusive<u16>>);

impl Statuses {
    /// Of those that are no success.
    pub fn parse(text: &str) -> Result<Self, Box<Diagnostic>> {
        Self::parse_from(300, text)
    }

    pub fn parse_any(text: &str) -> Result<Self, Box<Diagnostic>> {
        Self::parse_from(100, text)
    }

    fn parse_from(lowest: u16, text: &str) -> Result<Self, Box<Diagnostic>> {
        let status = |text: &str| text.trim().parse().ok().filter(|status| (lowest..600).contains(status));
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            status(first)
                .zip(status(last))
                .filter(|(first, last)| first <= last)
                .map(|(first, last)| first..=last)
                .ok_or_else(|| {
                    let problem = Diagnostic::error(
                        "bad-status",
                        format!("`{}` is no status or range from {lowest} to 599", part.trim()),
                    );
                    Box::new(problem.help("Write them as in `400-403, 409`."))
                })
        };
        text.split(',').filter(|part| !part.trim().is_empty()).map(range).collect::<Result<_, _>>().map(Statuses)
    }

    pub fn contains(&self, status: u16) -> bool {
        self.0.iter().any(|range| range.contains(&status))
    }
}
