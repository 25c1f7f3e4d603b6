//! A setting that holds a formula: checked with its step, compiled by each worker, and named in its faults.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use pipewright_engine::{Checker, Outlet, Reckoning};
use pipewright_formula::{Checked, Evaluator, Formula, Params};
use pipewright_record::{
    Accessor, Arena, Cell, Diagnostic, Fault, Fields, Kind, Path, Record, Row, Setting, Value, json,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// A formula as the file has it.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct FormulaText(String);

impl JsonSchema for FormulaText {
    fn schema_name() -> Cow<'static, str> {
        "Formula".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "x-editor": "formula"})
    }
}

impl FormulaText {
    /// Reports the formula's problems with records that have these fields. `None` if it does not parse.
    pub fn value(&self, setting: Setting, fields: &Fields, checker: &mut Checker) -> Option<FormulaSetting> {
        self.check(Formula::check, setting, fields, checker)
    }

    /// As [`FormulaText::value`], for a formula that must give true or false.
    pub fn condition(&self, setting: Setting, fields: &Fields, checker: &mut Checker) -> Option<FormulaSetting> {
        self.check(Formula::check_condition, setting, fields, checker)
    }

    fn check(
        &self,
        check: fn(&Formula, &Fields, &Params) -> Checked,
        setting: Setting,
        fields: &Fields,
        checker: &mut Checker,
    ) -> Option<FormulaSetting> {
        let formula = Formula::parse(&self.0).map_err(|problem| checker.report(&setting, problem)).ok()?;
        let Checked { diagnostics, result } = check(&formula, fields, checker.params());
        diagnostics.into_iter().for_each(|problem| checker.report(&setting, problem));
        let (text, params) = (self.0.clone(), Arc::new(checker.params().clone()));
        Some(FormulaSetting { formula, gives: result, text, params, setting })
    }
}

pub struct FormulaSetting {
    pub formula: Formula,
    pub gives: Fields,
    text: String,
    params: Arc<Params>,
    setting: Setting,
}

impl FormulaSetting {
    pub fn compile(&self) -> CompiledFormula<'_> {
        CompiledFormula { evaluator: self.formula.evaluator(&self.params), setting: &self.setting, source: self }
    }

    /// What it reads of a record, for a user who follows that record.
    #[cold]
    pub fn reckoning(&self, row: &Row) -> Reckoning {
        let read = self.formula.reads();
        let reads = read.is_some();
        let respelt = |path: &Path| Path::of(path.segments().to_vec()).to_string();
        let value = |path: &Path| Accessor::new(path.clone()).read(row).map_or(Cell::Null, Cell::from);
        let fields: IndexMap<_, _> = read.into_iter().flatten().rev().map(|it| (respelt(it), value(it))).collect();
        let arena = Arena::default();
        let params = self.params.iter().map(|(name, value)| (format!("params.{name}"), value));
        let params = params.filter(|(name, _)| self.text.contains(name.as_str()));
        let params = params.map(|(name, value)| (name, json::from_config(value, &arena).into()));
        Reckoning {
            setting: self.setting.clone(),
            formula: self.text.clone(),
            rule: None,
            sets: None,
            holds: None,
            reads: reads.then(|| fields.keys().cloned().collect()),
            values: fields.into_iter().chain(params).collect(),
        }
    }

    /// As [`FormulaSetting::reckoning`], where the formula gives a field its value.
    pub fn reckoning_of(&self, target: &Path, row: &Row) -> Reckoning {
        Reckoning { sets: Some(Path::of(target.segments().to_vec()).to_string()), ..self.reckoning(row) }
    }
}

pub struct CompiledFormula<'s> {
    evaluator: Evaluator,
    pub setting: &'s Setting,
    source: &'s FormulaSetting,
}

impl CompiledFormula<'_> {
    #[inline]
    pub fn eval<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        self.evaluator.eval(row, arena).map_err(|fault| fault.setting(self.setting))
    }

    #[inline(always)]
    pub fn holds<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<bool, Fault> {
        self.evaluator.holds(row, arena).map_err(|fault| fault.setting(self.setting))
    }

    /// As [`CompiledFormula::holds`], and says why to a user who follows the record.
    #[inline(always)]
    pub fn decides<'a>(&'a self, row: &Row<'a>, out: &Outlet<'a>) -> Result<bool, Fault> {
        let holds = self.holds(row, out.arena());
        if out.follows(row) {
            out.explain(Reckoning { holds: holds.as_ref().ok().copied(), ..self.source.reckoning(row) });
        }
        holds
    }
}

/// A field, and the formula whose value it is given.
pub struct Assignment {
    pub target: Path,
    pub value: FormulaSetting,
}

impl Assignment {
    /// Checks them in order, noting each in `fields` for those that follow. `None` if one does not parse.
    pub fn check_all(
        set: &IndexMap<String, FormulaText>,
        setting: &Setting,
        fields: &mut Fields,
        checker: &mut Checker,
    ) -> Option<Vec<Assignment>> {
        let check = |(name, text): (&String, &FormulaText)| {
            let (target, setting) = (Path::parse(name), setting.join(name));
            if let Some(problem) = unchangeable(&target) {
                checker.report_key(&setting, problem);
            }
            let value = text.value(setting, fields, checker);
            fields.set(&target, value.as_ref().map_or(Fields::of_kind(Kind::Any), |value| value.gives.clone()));
            value.map(|value| Assignment { target, value })
        };
        set.iter().map(check).collect::<Vec<_>>().into_iter().collect()
    }

    pub fn compile(&self) -> CompiledAssignment<'_> {
        CompiledAssignment { target: Accessor::new(self.target.clone()), value: self.value.compile() }
    }
}

/// What is wrong with a path as the one field to set or remove, if anything.
pub fn unchangeable(path: &Path) -> Option<Diagnostic> {
    let inside_list = path.around_each().map(|_| {
        Diagnostic::error("bad-path", "`[]` means each member of a list, and only one field can be changed here")
            .help("Name one member, as in `lines[0].qty`, or use a mapping or a script.")
    });
    Checker::unwritable(path).or(inside_list)
}

pub struct CompiledAssignment<'s> {
    pub target: Accessor,
    value: CompiledFormula<'s>,
}

impl CompiledAssignment<'_> {
    #[inline]
    pub fn explain(&self, row: &Row, out: &Outlet) {
        if out.follows(row) {
            out.explain(self.value.source.reckoning_of(self.target.path(), row));
        }
    }

    #[inline]
    pub fn apply<'a>(&'a self, row: &Row<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        let value = self.value.eval(row, arena)?;
        self.target.set(row.record, value, arena).map_err(|fault| fault.setting(self.value.setting))
    }
}
