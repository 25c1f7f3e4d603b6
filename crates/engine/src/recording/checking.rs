//! What a recording gives to the check of a step or a connection.

use std::fs;
use std::hash::{Hash, Hasher};
use std::path::Path;

use pipewright_record::Fault;
use xxhash_rust::xxh3::Xxh3;

use super::{Outside, Policy, SourceMarks};
use crate::document::Finding;
use crate::{Checker, Port};

impl Checker<'_> {
    /// For a connection: the draft's recording, if it has one. Call it after any [`Checker::reads_files`].
    pub fn outside(&self) -> Option<Outside> {
        let outside = Outside { is_server: true, ..self.own_outside()? };
        outside.recording.connections.lock().insert(outside.name.clone(), outside.mark);
        Some(outside)
    }

    fn own_outside(&self) -> Option<Outside> {
        let recording = self.scope.recording.clone()?;
        Some(Outside { recording, name: self.id.into(), mark: mark_of(self)?, is_server: false })
    }

    /// Whether a pinned sample or a test's input takes the place of this source, which then need not be at hand.
    pub fn has_stand_in(&self) -> bool {
        self.scope.recording.as_ref().is_some_and(|recording| recording.stand_in(self.id).is_some())
    }

    /// Looks into a source's files, unless an earlier preview did: then what that found is told again.
    pub fn survey(&mut self, look: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        let outside = self.own_outside().filter(|it| it.policy() == Policy::Reuse && !self.findings.files.is_empty());
        let Some(outside) = outside else { return look(self) };
        let (problems, fields) = outside.remember("survey", self.cancel(), || {
            let (result, problems) = self.aside(look);
            result.map(|()| (problems, self.findings.ports[Port::MAIN.0].clone()))
        })?;
        let finding = |(setting, in_key, diagnostic)| Finding { setting, in_key, diagnostic };
        self.findings.problems.extend(problems.into_iter().map(finding));
        self.output(fields);
        Ok(())
    }

    /// Notes the settings as they resolve. `filled` may still have markers, which some settings fill in themselves.
    pub(crate) fn mark_settings(&mut self, filled: &serde_json::Value) {
        if self.scope.recording.is_some() {
            let (text, mut hasher) = (filled.to_string(), Xxh3::new());
            (self.scope.params.fill(&text), text).hash(&mut hasher);
            self.findings.settings_mark = Some(hasher.digest128());
        }
    }

    pub(crate) fn mark_connection(&mut self, name: &str) {
        let recording = self.scope.recording.iter();
        self.findings.connection_marks.extend(recording.filter_map(|it| it.connections.lock().get(name).copied()));
    }

    /// Ends the check of a source. Gives its mark, if it reads from outside.
    pub(crate) fn mark_source(&mut self) -> Option<u128> {
        let recording = self.scope.recording.as_ref()?;
        let marks = SourceMarks { settings: self.findings.settings_mark?, whole: mark_of(self)? };
        recording.usage.lock().sources.insert(self.id.into(), marks);
        if let Some(stand_in) = recording.stand_in(self.id) {
            self.output(stand_in.fields());
        }
        Some(marks.whole).filter(|_| !(self.findings.files.is_empty() && self.findings.connection_marks.is_empty()))
    }
}

/// A number that changes with the settings, the files and the connections of what is being checked.
fn mark_of(checker: &Checker) -> Option<u128> {
    let (findings, mut hasher) = (&checker.findings, Xxh3::new());
    (findings.settings_mark?, &findings.connection_marks).hash(&mut hasher);
    findings.files.iter().for_each(|file| stamp(file, &mut hasher));
    Some(hasher.digest128())
}

fn stamp(path: &Path, hasher: &mut impl Hasher) {
    path.hash(hasher);
    // A database's journal comes and goes empty whenever it is read.
    let Some(found) = fs::metadata(path).ok().filter(|found| found.len() > 0) else { return };
    (found.len(), found.modified().ok()).hash(hasher);
    // A copy can keep the time of its original.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (found.ino(), found.ctime(), found.ctime_nsec()).hash(hasher);
    }
}
