//! Rules in our own form, and their translation to the rules that the engine fires.

use indexmap::{IndexMap, IndexSet};
use pipewright_engine::Checker;
use pipewright_record::{Diagnostic, Fields, Kind, Lookup, Path, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Written;
use super::home::is_bare_list;
use super::message::Message;
use super::rule::{Effect, Rule, Term, root};
use crate::formula_setting::{Assignment, FormulaText, unchangeable};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    rules: Vec<RuleText>,
    #[serde(rename = "name")]
    _name: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleText {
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

/// The rules of a file, which is `{"rules": […]}` or the bare list.
pub fn parse(file: &str, text: &str) -> Result<Vec<RuleText>, Box<Diagnostic>> {
    let parsed = match is_bare_list(text) {
        true => serde_json::from_str(text),
        false => serde_json::from_str(text).map(|whole: RuleFile| whole.rules),
    };
    parsed.map_err(|error| {
        let (told, line, column) = (error.to_string(), error.line(), error.column());
        let cause = told.rsplit_once(" at line ").map_or(told.as_str(), |(cause, _)| cause);
        let problem = Diagnostic::error("bad-rule-file", format!("{file}, line {line}, column {column}: {cause}"));
        Box::new(problem.help("The file holds a list of rules, each with `name`, `when` and `then`."))
    })
}

pub fn check(texts: &[RuleText], checker: &mut Checker) -> Option<Written> {
    let (visible, mut names) = (visible_fields(texts, checker.input()), IndexSet::new());
    let check = |(place, text): (usize, &RuleText)| {
        let setting = Setting::from("rules").join(place);
        let name = if text.name.trim().is_empty() { format!("rule {}", place + 1) } else { text.name.clone() };
        let (counter, is_new) = names.insert_full(name.clone());
        if !is_new {
            let problem = Diagnostic::error("repeated-name", format!("two rules are named `{name}`"));
            checker.report(setting.join("name"), problem.help("Rename one, so that their counts stay apart."));
        }
        text.check(counter, &name, &setting, &visible, checker)
    };
    let rules: Vec<Option<Rule>> = texts.iter().enumerate().map(check).collect();
    checker.output(visible);
    let rules = rules.into_iter().collect::<Option<_>>()?;
    Some(Written { names: names.into_iter().collect(), rules, symbols: Default::default() })
}

/// Rules chain, so each may see what any other sets, and a field that is set may be of any kind.
fn visible_fields(texts: &[RuleText], input: &Fields) -> Fields {
    let mut fields = input.clone();
    for effect in texts.iter().flat_map(|rule| &rule.then) {
        if let EffectText::Set(set) = effect {
            set.keys().for_each(|target| fields.set(&Path::parse(target), Fields::of_kind(Kind::Any)));
        }
    }
    fields
}

impl RuleText {
    fn check(
        &self,
        counter: usize,
        name: &str,
        setting: &Setting,
        fields: &Fields,
        checker: &mut Checker,
    ) -> Option<Rule> {
        let when = self.when.condition(setting.join("when"), fields, checker);
        if self.then.is_empty() {
            let problem = Diagnostic::warning("no-action", format!("the rule `{name}` does nothing but count"));
            checker.report(setting.join("then"), problem);
        }
        let check =
            |(place, effect): (usize, &EffectText)| effect.check(setting.join("then").join(place), fields, checker);
        let effects: Vec<Option<Vec<Effect>>> = self.then.iter().enumerate().map(check).collect();
        let (when, effects) = (when?, effects.into_iter().collect::<Option<Vec<_>>>()?);
        Some(Rule {
            counter,
            salience: self.salience,
            reads: when.formula.reads().map(|paths| paths.into_iter().map(|path| root(path).into()).collect()),
            when: Term::Formula(when),
            effects: effects.into_iter().flatten().chain([Effect::Update]).collect(),
            rematch: None,
            no_loop: false,
            group: None,
        })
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
                assignments
                    .into_iter()
                    .map(|Assignment { target, value }| Effect::Set(target, Term::Formula(value)))
                    .collect()
            }
            EffectText::Tag(text) => {
                vec![Effect::Tag(Term::Message(Message::check(text, &setting.join("tag"), fields, checker)))]
            }
            EffectText::Reject(text) => {
                vec![Effect::Reject(Term::Message(Message::check(text, &setting.join("reject"), fields, checker)))]
            }
        })
    }
}
