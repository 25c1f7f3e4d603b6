//! The `rules` step: its settings, and their translation to the rules that the engine fires.

mod agenda;
mod message;
mod rule;

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Checker, Example, Family, Step};
use pipewright_record::{Certainty, Diagnostic, Fields, Kind, Lookup, Path, Setting, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::{Assignment, FormulaText, unchangeable};
use agenda::{ISSUES, RuleSet};
use message::Message;
use rule::{Effect, Rule};

/// Applies business rules that set and remove fields, tag a record with issues, or reject it.
#[derive(Deserialize, JsonSchema)]
pub struct Rules {
    /// Each rule fires at most once for a record. When one changes the record, the others are tried again.
    #[schemars(extend("x-editor" = "rules"))]
    rules: Vec<RuleText>,
}

#[derive(Deserialize, JsonSchema)]
struct RuleText {
    /// What previews and the run's counts call the rule.
    #[serde(default)]
    name: String,
    /// A formula that is true when the rule applies.
    when: FormulaText,
    /// Rules with a higher salience fire first. Those with the same fire in the order written.
    #[serde(default)]
    salience: i64,
    /// What the rule does, in order.
    then: Vec<EffectText>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum EffectText {
    /// Gives each field the value of a formula.
    Set(IndexMap<String, FormulaText>),
    /// Removes a field, or several.
    Remove(OneOrMore),
    /// Adds a message to the record's `issues`. `{{field}}` inserts a field.
    Tag(String),
    /// Sends the record to the port `rejected` with this reason. `{{field}}` inserts a field.
    Reject(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum OneOrMore {
    One(String),
    More(Vec<String>),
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
        let visible = self.visible_fields(checker.input());
        let mut names = Vec::new();
        let mut check = |(place, text): (usize, &RuleText)| {
            let setting = Setting::from("rules").join(place);
            let name = if text.name.trim().is_empty() { format!("rule {}", place + 1) } else { text.name.clone() };
            if names.contains(&name) {
                let problem = Diagnostic::error("repeated-name", format!("two rules are named `{name}`"));
                checker.report(setting.join("name"), problem.help("Rename one, so that their counts stay apart."));
            }
            names.push(name.clone());
            text.check(name, &setting, &visible, checker)
        };
        let rules: Vec<Option<Rule>> = self.rules.iter().enumerate().map(&mut check).collect();
        let Some(rules) = rules.into_iter().collect::<Option<Vec<Rule>>>() else {
            checker.output(visible);
            return None;
        };
        let output = output_fields(&rules, checker);
        checker.output(output);
        Action::operator(RuleSet::new(rules, rejected))
    }
}

impl Rules {
    /// Rules chain, so each may see what any other sets, and a field that is set may be of any kind.
    fn visible_fields(&self, input: &Fields) -> Fields {
        let mut fields = input.clone();
        for effect in self.rules.iter().flat_map(|rule| &rule.then) {
            if let EffectText::Set(set) = effect {
                set.keys().for_each(|target| fields.set(&Path::parse(target), Fields::of_kind(Kind::Any)));
            }
        }
        fields
    }
}

/// Any rule may not fire, so a field that is set may keep its kind, and one that is removed may stay.
fn output_fields(rules: &[Rule], checker: &mut Checker) -> Fields {
    let mut fields = checker.input().clone();
    for effect in rules.iter().flat_map(|rule| &rule.effects) {
        if let Effect::Set(Assignment { target, value }) = effect {
            let mut field = value.gives.clone();
            match fields.lookup(target) {
                Lookup::Found(before) => field.merge(&before),
                Lookup::Missing(problem) if problem.severity == Severity::Error => {}
                _ => field.certainty = Certainty::Unknown,
            }
            fields.set(target, field);
        }
    }
    if rules.iter().any(Rule::can_tag) {
        let kind = fields.members.get(ISSUES).map_or(Kind::Any, Fields::sure_kind);
        if !matches!(kind, Kind::Any | Kind::Null | Kind::List) {
            checker.report("rules", agenda::issues_taken(kind).into_diagnostic("issues-taken"));
        }
        fields.set(&Path::key(ISSUES), Fields::of_kind(Kind::List));
    }
    fields
}

impl RuleText {
    fn check(&self, name: String, setting: &Setting, fields: &Fields, checker: &mut Checker) -> Option<Rule> {
        let when = self.when.condition(setting.join("when"), fields, checker);
        if self.then.is_empty() {
            let problem = Diagnostic::warning("no-action", format!("the rule `{name}` does nothing but count"));
            checker.report(setting.join("then"), problem);
        }
        let check =
            |(place, effect): (usize, &EffectText)| effect.check(setting.join("then").join(place), fields, checker);
        let effects: Vec<Option<Vec<Effect>>> = self.then.iter().enumerate().map(check).collect();
        let effects = effects.into_iter().collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
        Some(Rule { name, salience: self.salience, when: when?, effects })
    }
}

impl EffectText {
    fn check(&self, setting: Setting, fields: &Fields, checker: &mut Checker) -> Option<Vec<Effect>> {
        let mut removal = |name: &str, setting: Setting| {
            let path = Path::parse(name);
            let missing = if let Lookup::Missing(problem) = fields.lookup(&path) { Some(problem) } else { None };
            unchangeable(&path).or(missing).into_iter().for_each(|problem| checker.report(&setting, problem));
            Effect::Remove(path)
        };
        Some(match self {
            EffectText::Remove(OneOrMore::One(name)) => vec![removal(name, setting.join("remove"))],
            EffectText::Remove(OneOrMore::More(names)) => names
                .iter()
                .enumerate()
                .map(|(place, name)| removal(name, setting.join("remove").join(place)))
                .collect(),
            EffectText::Set(set) => {
                let assignments = Assignment::check_all(set, &setting.join("set"), &mut fields.clone(), checker)?;
                assignments.into_iter().map(Effect::Set).collect()
            }
            EffectText::Tag(text) => vec![Effect::Tag(Message::check(text, &setting.join("tag"), fields, checker))],
            EffectText::Reject(text) => {
                vec![Effect::Reject(Message::check(text, &setting.join("reject"), fields, checker))]
            }
        })
    }
}
