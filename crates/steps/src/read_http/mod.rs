//! The `read_http` source.

mod masked;
mod page;
mod pages;
mod paging;

use pipewright_engine::{About, Action, Checker, Example, Family, Reading, RunContext, Source, Step};
use pipewright_formats::{Format, ReadOptions};
use pipewright_record::{Diagnostic, Fault, Fields, Path};
use schemars::JsonSchema;
use serde::Deserialize;

use self::pages::Pages;
use self::paging::Paging;
use crate::read_file::ReadSettings;
use crate::request::{Question, QuestionSettings};

/// Reads records from an API or a file at a URL, page after page.
#[derive(Deserialize, JsonSchema)]
pub struct ReadHttp {
    #[serde(flatten)]
    question: QuestionSettings,
    #[serde(flatten)]
    reading: ReadSettings,
    /// How to get the next page. Left out, a `Link` header is followed if there is one.
    paging: Option<Paging>,
    /// The run fails rather than read more pages than this.
    #[serde(default = "usual_max_pages")]
    #[schemars(range(min = 1), extend("x-advanced" = true))]
    max_pages: u64,
}

fn usual_max_pages() -> u64 {
    100_000
}

impl Step for ReadHttp {
    const ABOUT: About = About {
        type_name: "read_http",
        title: "Read from API",
        family: Family::Source,
        icon: "cloud-download",
        ports: &[],
        starter: r#"{"connection": "", "url": ""}"#,
        example: Example {
            settings: r#"{"connection": "sandbox", "url": "/depots"}"#,
            input: "",
            output: "{\"id\":1}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let (options, question) = (self.reading.options(checker), self.question.check(checker));
        let (options, question) = options.zip(question)?;
        // Nothing is asked before a preview or a run, so only the declared columns are known.
        let mut fields = Fields::unknown();
        options.columns.iter().for_each(|(name, kind)| fields.set(&Path::parse(name), Fields::of_kind(kind.kind())));
        checker.output(fields);
        if let Some(field) = question.request.fields.first() {
            let problem = Diagnostic::error("bad-marker", format!("a source has no record to take `{field}` from"));
            checker.report("url", problem.help("Use a parameter, as in `${name}`."));
        }
        checker.identify(format!("{} {}", question.connection.base(), question.request.resolved()));
        let unasked = if question.is_read_only { Paging::LinkHeader {} } else { Paging::OnePage {} };
        Action::source(Download {
            question,
            format: self.reading.format,
            options,
            paging: self.paging.unwrap_or(unasked),
            max_pages: self.max_pages,
        })
    }
}

struct Download {
    question: Question,
    format: Option<Format>,
    options: ReadOptions,
    paging: Paging,
    max_pages: u64,
}

impl Source for Download {
    fn open(self: Box<Self>, run: &RunContext) -> Result<Reading, Fault> {
        Ok(Reading { chunks: Box::new(Pages::start(*self, run)?), total_bytes: None })
    }
}
