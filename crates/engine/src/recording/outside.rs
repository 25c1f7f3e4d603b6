//! A recording as one connection uses it: ask here first, and tell what the server said.

use std::sync::Arc;
use std::time::SystemTime;

use pipewright_record::{Arena, Cell, Fault};
use xxhash_rust::xxh3::Xxh3;

use super::{Exchange, Policy, Recording};
use crate::{Cancel, spill_trouble};

/// What a catalogue entry or the like counts for in the stash.
const REMEMBERED_BYTES: usize = 32 << 10;
const MOST_SHOWN_BYTES: usize = 400;

/// From [`crate::Checker::outside`].
#[derive(Clone)]
pub struct Outside {
    pub(super) recording: Arc<Recording>,
    pub(super) name: String,
    /// Changes with the settings, parameters and files that the answers depend on.
    pub(super) mark: u128,
    /// What it reads can change unnoticed, unlike a file, so the user is told how old that is.
    pub(super) is_server: bool,
}

pub(super) fn key_of(name: &str, mark: u128, question: &Cell) -> u128 {
    let mut hasher = Xxh3::new();
    hasher.update(&mark.to_le_bytes());
    hasher.update(&serde_json::to_vec(&(name, question)).unwrap_or_default());
    hasher.digest128()
}

impl Outside {
    pub fn policy(&self) -> Policy {
        self.recording.policy
    }

    /// The answer from before. Without one, a replay has [`Outside::miss`] to give, and anything else asks the server.
    pub fn recall(&self, question: &Cell) -> Result<Option<Arc<Cell>>, Fault> {
        let (stash, key) = (&self.recording.stash, self.key(question));
        if self.policy() == Policy::Share {
            let bytes = stash.shelf.lock().get(key).map_err(spill_trouble)?;
            let answer = bytes.map(|bytes| serde_json::from_slice(&bytes).map_err(|error| spill_trouble(error.into())));
            return Ok(answer.transpose()?.map(Arc::new));
        }
        let Some((answer, came)) = stash.get::<Cell>(key) else { return Ok(None) };
        self.note(key, question, &answer, came);
        Ok(Some(answer))
    }

    /// An answer that `is_failure`, as a 503 is, is asked for again after a while.
    pub fn keep(&self, question: &Cell, answer: Arc<Cell>, is_failure: bool) -> Result<(), Fault> {
        let (stash, key) = (&self.recording.stash, self.key(question));
        if self.policy() == Policy::Share {
            let bytes = serde_json::to_vec(&*answer).unwrap_or_default();
            return stash.shelf.lock().put(key, bytes).map_err(spill_trouble);
        }
        self.note(key, question, &answer, SystemTime::now());
        let bytes = size_of_cell(&answer);
        stash.put(key, answer, bytes, is_failure);
        Ok(())
    }

    /// The fault for a question that a replay cannot answer. The test fails of it, whatever `on_error` says.
    pub fn miss(&self, question: &Cell) -> Fault {
        let asked = question.value(&Arena::default()).to_string();
        let asked = &asked[..asked.floor_char_boundary(MOST_SHOWN_BYTES)];
        let reason = format!("the test has no answer from `{}` to {asked}", self.name);
        self.recording.note_gap(reason.clone());
        Fault::new(reason).error("No recorded answer")
    }

    /// Why the server gave no answer when it was last asked this, if that was a moment ago.
    pub fn failure<E: Clone + Send + Sync + 'static>(&self, question: &Cell) -> Option<E> {
        let (failure, came) = self.recording.stash.get::<E>(!self.key(question))?;
        self.note_age(came);
        Some(E::clone(&failure))
    }

    pub fn fail<E: Send + Sync + 'static>(&self, question: &Cell, failure: E, cause: &str) {
        if self.policy() == Policy::Record {
            self.recording.note_gap(format!("`{}` gave no answer: {cause}", self.name));
        }
        // Only a preview asks the same again and again, and a long run could gather failures without end.
        if self.policy() == Policy::Reuse {
            self.recording.stash.put(!self.key(question), Arc::new(failure), cause.len(), true);
            self.note_age(SystemTime::now());
        }
    }

    /// Asks a server, unless the same has just failed. The caller keeps the result.
    pub fn attempt<T>(
        &self,
        question: &Cell,
        cancel: &Cancel,
        ask: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.failure::<Fault>(question).map_or(Ok(()), Err)?;
        ask().inspect_err(|fault| {
            if !cancel.is_cancelled() {
                self.fail(question, fault.clone(), &fault.reason);
            }
        })
    }

    /// Spares previews the work for something that has no place in a test, such as the columns of a table to write.
    pub fn remember<T: Clone + Send + Sync + 'static>(
        &self,
        what: &str,
        cancel: &Cancel,
        find: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.policy() != Policy::Reuse {
            return find();
        }
        let (stash, question) = (&self.recording.stash, Cell::Text(what.into()));
        if let Some((found, came)) = stash.get::<T>(self.key(&question)) {
            self.note_age(came);
            return Ok(T::clone(&found));
        }
        let found = self.attempt(&question, cancel, find)?;
        if !cancel.is_cancelled() {
            stash.put(self.key(&question), Arc::new(found.clone()), REMEMBERED_BYTES, false);
            self.note_age(SystemTime::now());
        }
        Ok(found)
    }

    /// A test knows a connection by its name alone, so that it holds in every environment.
    fn key(&self, question: &Cell) -> u128 {
        key_of(&self.name, if self.policy() == Policy::Replay { 0 } else { self.mark }, question)
    }

    fn note_age(&self, came: SystemTime) {
        if self.is_server {
            self.recording.note_answer(came);
        }
    }

    fn note(&self, key: u128, question: &Cell, answer: &Cell, came: SystemTime) {
        if self.policy() == Policy::Reuse {
            return self.note_age(came);
        }
        let exchange =
            || Exchange { connection: self.name.clone(), question: question.clone(), answer: answer.clone() };
        self.recording.usage.lock().exchanges.entry(key).or_insert_with(exchange);
    }
}

fn size_of_cell(cell: &Cell) -> usize {
    size_of::<Cell>()
        + match cell {
            Cell::Null | Cell::Bool(_) => 0,
            Cell::Text(text) | Cell::Number { number: text } => text.len(),
            Cell::Date { date: text } | Cell::DateTime { datetime: text } => text.len(),
            Cell::List { list } => list.iter().map(size_of_cell).sum(),
            Cell::Record { record } => {
                record.iter().map(|(key, cell)| size_of::<String>() + key.len() + size_of_cell(cell)).sum()
            }
        }
}
