//! The `rules` step: its settings, and where its rules come from.

mod acts;
mod agenda;
mod drl;
mod home;
mod json;
mod message;
mod rule;

use pipewright_drl::Symbols;
use pipewright_engine::{About, Action, Checker, Example, Family, Step};
use pipewright_record::{Certainty, Diagnostic, Fields, Kind, Lookup, Path, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::code_file;
use agenda::{ISSUES, RuleSet};
use home::Home;
use json::RuleText;
use rule::{Effect, Rule, Term};

/// Applies business rules that set and remove fields, tag a record with issues, or reject it.
#[derive(Deserialize, JsonSchema)]
pub struct Rules {
    /// Each rule fires at most once for a record. When one changes the record, the others are tried again.
    #[schemars(extend("x-editor" = "rules"))]
    rules: Option<Vec<RuleText>>,
    /// A file of rules that several pipelines can share, in place of `rules`: JSON, or Drools if it ends in `.drl`.
    #[schemars(extend("x-editor" = "input-file", "x-advanced" = true))]
    file: Option<String>,
    /// Rules in Drools DRL, in place of `rules`.
    #[schemars(extend("x-editor" = "script", "x-advanced" = true))]
    drl: Option<String>,
}

/// Rules in whichever form, translated for the engine.
struct Written {
    /// In the order written.
    names: Vec<String>,
    rules: Vec<Rule>,
    symbols: Symbols,
}

impl Step for Rules {
    const ABOUT: About = About {
        type_name: "rules",
        title: "Rules",
        family: Family::Logic,
        icon: "scale",
        ports: &["rejected"],
        starter: r#"{"rules": []}"#,
        example: Example {
            settings: r#"{"rules": [
  {"name": "pallet fee", "when": "freight == \"pallet\"", "then": [{"set": {"fee": "kg * 2"}}]},
  {"name": "heavy", "when": "kg > 30", "then": [{"set": {"freight": "\"pallet\""}}, {"tag": "{{kg}} kg is heavy"}]},
  {"name": "no weight", "salience": 10, "when": "kg <= 0", "then": [{"reject": "the weight is missing"}]}
]}"#,
            input: "{\"kg\": 45}\n{\"kg\": 0}\n{\"kg\": 2}",
            output: "{\"kg\":45,\"freight\":\"pallet\",\"fee\":90,\"issues\":[\"45 kg is heavy\"]}\n{\"kg\":2,\"issues\":[]}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let rejected = checker.reject_port("rejected");
        checker.output(Fields::unknown());
        let (home, texts) = self.open(checker).map_err(|(setting, problem)| checker.report(setting, *problem)).ok()?;
        let (written, problems) = match &home {
            Home::Settings => (json::check(&texts, checker), Vec::new()),
            Home::Json { .. } => checker.aside(|checker| json::check(&texts, checker)),
            Home::Drl { text, .. } => checker.aside(|checker| drl::check(text, checker)),
        };
        let locator = home.locator();
        problems.into_iter().for_each(|(setting, in_key, problem)| locator.report(&setting, in_key, problem, checker));
        let written = written?;
        let output = output_fields(&written.rules, &home, checker);
        checker.output(output);
        Action::operator(RuleSet::new(written, home, rejected))
    }
}

type AtSetting = (&'static str, Box<Diagnostic>);

impl Rules {
    /// Where the rules are, and those of them that are in our own form.
    fn open(self, checker: &Checker) -> Result<(Home, Vec<RuleText>), AtSetting> {
        let [file, drl] = [self.file, self.drl].map(|text| text.filter(|text| !text.trim().is_empty()));
        let has_own = self.rules.as_ref().is_some_and(|rules| !rules.is_empty());
        match (self.rules, file, drl) {
            (Some(rules), None, None) => Ok((Home::Settings, rules)),
            (_, None, Some(text)) if !has_own => Ok((Home::Drl { file: None, text }, Vec::new())),
            (_, Some(file), None) if !has_own => {
                let text = code_file::read(&file, checker).map_err(|problem| ("file", Box::new(problem)))?;
                if file.to_lowercase().ends_with(".drl") {
                    return Ok((Home::Drl { file: Some(file), text }, Vec::new()));
                }
                let rules = json::parse(&file, &text).map_err(|problem| ("file", problem))?;
                Ok((Home::Json { file, text }, rules))
            }
            (None, None, None) => {
                let problem = Diagnostic::error("missing-setting", "the step has no rules");
                Err(("rules", Box::new(problem.help("Write some in `rules` or `drl`, or name a `file`."))))
            }
            (_, file, _) => {
                let problem = Diagnostic::error("two-rule-sets", "the step has rules in more than one place");
                let setting = if file.is_some() { "file" } else { "drl" };
                Err((setting, Box::new(problem.help("Keep one of `rules`, `drl` and `file`."))))
            }
        }
    }
}

/// Any rule may not fire, so a field that is set may keep its kind, and one that is removed may stay.
fn output_fields(rules: &[Rule], home: &Home, checker: &mut Checker) -> Fields {
    let mut fields = checker.input().clone();
    for effect in rule::effects_of(rules) {
        match effect {
            Effect::Set(target, term) => {
                let mut field =
                    if let Term::Formula(value) = term { value.gives.clone() } else { Fields::of_kind(Kind::Any) };
                match fields.lookup(target) {
                    Lookup::Found(before) => field.merge(&before),
                    // Where the rule does not fire, the field does not have that value.
                    Lookup::Missing(problem) if problem.severity == Severity::Error => field.lineage = 0,
                    _ => (field.certainty, field.lineage) = (Certainty::Unknown, 0),
                }
                fields.set(target, field);
            }
            Effect::Replace(_) => fields = Fields::unknown(),
            _ => {}
        }
    }
    if !rule::effects_of(rules).iter().any(|effect| matches!(effect, Effect::Replace(_))) {
        checker.keeps_other_fields();
    }
    if rule::can_tag(rules) {
        let kind = fields.members.get(ISSUES).map_or(Kind::Any, Fields::sure_kind);
        if !matches!(kind, Kind::Any | Kind::Null | Kind::List) {
            checker.report(home.setting(), agenda::issues_taken(kind).into_diagnostic("issues-taken"));
        }
        fields.set(&Path::key(ISSUES), Fields::of_kind(Kind::List));
    }
    fields
}
