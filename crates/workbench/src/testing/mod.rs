//! Pipeline tests: a sample, the answers that it got and what came of it, in `NAME.tests/CASE.test.json`.

mod capture;
mod case;
mod mask;
mod places;
mod replay;
mod verdict;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use pipewright_engine::{Cancel, Draft};
use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use mask::MaskableField;
pub use places::{find_tests, tests_folder};

use self::capture::Capture;
use self::case::{Case, LARGEST_FILE};
use self::places::{name_of, path_of, tests_of};
use crate::recorded::{Difference, values};
use crate::{PipelineFile, Workbench, files};

const MOST_LISTED_DIFFERENCES: usize = 50;

/// The capture that the user is choosing masks for, with what it was made of.
pub(crate) type Offered = Option<(String, Capture)>;

/// What a new test would hold.
#[derive(Debug, Serialize, TS)]
pub struct TestOffer {
    pub records: usize,
    pub answers: usize,
    pub fields: Vec<MaskableField>,
    /// The names of the tests that there are.
    pub taken: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, TS)]
pub struct NewTest {
    pub name: String,
    /// How many records to take from each source.
    #[ts(type = "number")]
    pub limit: u64,
    /// The names of the fields to mask.
    pub mask: Vec<String>,
    pub may_replace: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct SavedTest {
    pub path: PathBuf,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    Failed,
    /// It now expects what the pipeline gives.
    Updated,
    /// The test or its pipeline could not be run.
    Refused,
}

#[derive(Debug, Serialize, TS)]
pub struct TestResult {
    pub name: String,
    pub status: TestStatus,
    /// The first few. The old side of each is what was expected.
    pub differences: Vec<Difference>,
    pub difference_count: usize,
    /// Why there is no verdict on the records.
    pub trouble: Option<String>,
    pub seconds: f64,
}

impl Workbench {
    /// Reads a sample and its answers, which the next [`Workbench::save_test`] of the same draft and limit uses.
    pub fn offer_test(&self, draft: &Draft, limit: u64, cancel: &Cancel) -> Result<TestOffer, Fault> {
        let taken = tests_of(draft)?.iter().map(|test| name_of(test)).collect();
        let capture = self.capture(draft, limit, cancel)?;
        let records = capture.case.input.values().flatten().map(|part| part.records.len()).sum();
        let offer =
            TestOffer { records, answers: capture.case.answers.len(), fields: mask::fields_of(&capture.case), taken };
        *self.offered.lock() = Some((offer_key(draft, limit), capture));
        Ok(offer)
    }

    pub fn save_test(&self, draft: &Draft, test: &NewTest, cancel: &Cancel) -> Result<SavedTest, Fault> {
        let path = path_of(draft, &test.name)?;
        if path.exists() && !test.may_replace {
            return Err(
                Fault::new(format!("there is a test `{}` already", test.name)).resolution("Choose another name.")
            );
        }
        let offered = self.offered.lock().clone().filter(|(key, _)| *key == offer_key(draft, test.limit));
        let capture = offered.map_or_else(|| self.capture(draft, test.limit, cancel), |(_, capture)| Ok(capture))?;
        let Capture { case, notes } = self.complete(draft, capture, &test.mask, cancel)?;
        write(&path, &case)?;
        *self.offered.lock() = None;
        Ok(SavedTest { path, notes })
    }

    /// Runs the draft's tests on the draft as it stands. With `update`, the test of that name takes on what comes out.
    pub fn run_tests(&self, draft: &Draft, update: Option<&str>, cancel: &Cancel) -> Result<Vec<TestResult>, Fault> {
        let run = |test: PathBuf| self.run_test(Ok(draft), &test, update == Some(&name_of(&test)), cancel);
        Ok(tests_of(draft)?.into_iter().map(run).collect())
    }

    /// Uses no network, no secret and no run state, and writes nothing but the test's own file if `update` is set.
    pub fn run_test_file(&self, pipeline: &Path, test: &Path, update: bool, cancel: &Cancel) -> TestResult {
        let name = pipeline.file_name().map(|name| name.to_string_lossy().into());
        let draft = PipelineFile::open(pipeline).map(|it| Draft {
            text: it.text,
            folder: Some(it.folder),
            name,
            ..Draft::default()
        });
        self.run_test(draft.map_err(Fault::from).as_ref(), test, update, cancel)
    }

    fn run_test(&self, draft: Result<&Draft, &Fault>, test: &Path, update: bool, cancel: &Cancel) -> TestResult {
        let (began, draft) = (Instant::now(), draft.map_err(|fault| (TestStatus::Refused, fault.clone())));
        let (status, mut differences, trouble) = match draft.and_then(|draft| self.judge(draft, test, update, cancel)) {
            Ok((status, differences)) => (status, differences, None),
            Err((status, fault)) => (status, Vec::new(), Some(fault.with_advice())),
        };
        let difference_count = differences.len();
        differences.truncate(MOST_LISTED_DIFFERENCES);
        TestResult {
            name: name_of(test),
            status,
            differences,
            difference_count,
            trouble,
            seconds: began.elapsed().as_secs_f64(),
        }
    }

    fn judge(
        &self,
        draft: &Draft,
        test: &Path,
        update: bool,
        cancel: &Cancel,
    ) -> Result<(TestStatus, Vec<Difference>), (TestStatus, Fault)> {
        let refused = |fault| (TestStatus::Refused, fault);
        let case = Case::read(test).map_err(refused)?;
        let replayed = self.replay(draft, &case, cancel).map_err(refused)?;
        if let Some(gap) = replayed.gaps.first() {
            return Err((
                TestStatus::Failed,
                Fault::new(gap).resolution("Edit the test's file, or save the test anew."),
            ));
        }
        if replayed.counts.values().all(|counts| counts.input == 0) && replayed.outputs.failure.is_none() {
            return Err(refused(Fault::new("the test has no input records, so it could not fail")));
        }
        match verdict::differences(&case.expected, &replayed.outputs) {
            differences if differences.is_empty() => Ok((TestStatus::Passed, differences)),
            differences if update => {
                write(test, &Case { expected: replayed.outputs, ..case }).map_err(refused)?;
                Ok((TestStatus::Updated, differences))
            }
            differences => Ok((TestStatus::Failed, differences)),
        }
    }
}

fn offer_key(draft: &Draft, limit: u64) -> String {
    format!("{:?}", (&draft.text, &draft.folder, draft.environment, &draft.params, limit))
}

fn write(path: &Path, case: &Case) -> Result<(), Fault> {
    let text = case.text();
    if text.len() as u64 > LARGEST_FILE {
        let fault = Fault::new(format!("the test would be larger than the limit of {} MiB", LARGEST_FILE >> 20));
        return Err(fault.resolution("Take fewer records."));
    }
    values::parse(&text).map_err(|fault| Fault::new(format!("the test could not be read back: {fault}")))?;
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| files::replace(path, &text));
    written.map_err(|error| Fault::new(format!("{} cannot be written: {error}", path.display())))
}
