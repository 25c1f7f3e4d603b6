//! Counting what became of a step's records.

/// What became of one input record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Handled,
    Filtered,
    Rejected,
    Failed,
    /// The run ended before the step got to it.
    Stopped,
    /// Not known until the step releases it, and then told with [`crate::Outlet::resolve`].
    Held,
    /// One that the step names, such as `sent`.
    Named(&'static str),
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::Handled => "handled",
            Outcome::Filtered => "filtered",
            Outcome::Rejected => "rejected",
            Outcome::Failed => "failed",
            Outcome::Stopped => "stopped",
            Outcome::Held => "held",
            Outcome::Named(name) => name,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub input: u64,
    /// Apart from the rest, as it is counted for nearly every record.
    pub handled: u64,
    pub others: Vec<(Outcome, u64)>,
    /// How many of those counted as held have had their outcome since.
    pub resolved: u64,
    /// By port.
    pub outputs: Vec<u64>,
    pub counters: Vec<u64>,
    pub time: std::time::Duration,
}

impl Tally {
    /// Whether they are the first with this outcome.
    #[inline]
    pub fn count(&mut self, outcome: Outcome, records: u64) -> bool {
        if outcome == Outcome::Handled {
            self.handled += records;
            return self.handled == records;
        } else if let Some((_, count)) = self.others.iter_mut().find(|(own, _)| *own == outcome) {
            *count += records;
            return false;
        } else if records > 0 {
            self.others.push((outcome, records));
        }
        true
    }

    pub fn add(&mut self, other: &Tally) {
        self.input += other.input;
        self.handled += other.handled;
        self.resolved += other.resolved;
        self.time += other.time;
        other.others.iter().for_each(|(outcome, records)| _ = self.count(*outcome, *records));
        for (own, theirs) in [(&mut self.outputs, &other.outputs), (&mut self.counters, &other.counters)] {
            theirs.iter().enumerate().for_each(|(place, amount)| add_at(own, place, *amount));
        }
    }
}

#[inline]
pub(super) fn add_at(counts: &mut Vec<u64>, place: usize, amount: u64) {
    if counts.len() <= place {
        counts.resize(place + 1, 0);
    }
    counts[place] += amount;
}
