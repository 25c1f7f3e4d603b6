//! Rules made of every DTL function, now and then with an argument of the wrong sort. Whatever compiles can be applied.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use pipewright_dtl::{Datasets, DtlFunction, DtlPresence, DtlTakes, Host, Probe, Rules, functions};
use pipewright_fuzz::{SAMPLE, assert_writable};
use pipewright_record::{Arena, Fault, Record, json};
use serde_json::{Map, Value as Json, json};

static FUNCTIONS: LazyLock<Vec<DtlFunction>> = LazyLock::new(functions);
const VARIABLES: &[&str] = &["_S.", "_T.", "_.", "_P._S.", "_R._T.", "a.", "b."];
const TEXTS: &[&str] =
    &["*", "::k", "~:a:b", "~t2026-01-01T00:00:00Z", "~f1.50", "~bAA==", "~rhttp://a/b", "day", "month", "UTC", "~~"];

/// Each dataset has the sample, twice.
struct Samples;

impl Datasets for Samples {
    fn rows<'a>(&self, _: &str, _: Option<Probe<'a, '_>>, arena: &'a Arena) -> Result<Vec<Record<'a>>, Fault> {
        Ok(vec![json::record_from_config(&SAMPLE, arena); 2])
    }
}

fuzz_target!(|bytes: &[u8]| {
    let Ok(named) = rules(&mut Unstructured::new(bytes)) else { return };
    let (rules, problems) = Rules::compile(&named, &"rules".into());
    if problems.is_empty() {
        let arena = Arena::default();
        let (source, host) = (json::record_from_config(&SAMPLE, &arena), Host::new(&arena));
        let records = rules.transform(source, &Host { datasets: &Samples, ..host });
        records.into_iter().flatten().for_each(|record| assert_writable(record.into_value(&arena)));
    }
});

fn rules(dice: &mut Unstructured) -> Result<Map<String, Json>> {
    let default = json!([["add", "v", call(dice, false, 4)?], call(dice, true, 3)?]);
    Ok(Map::from_iter([("default".into(), default), ("other".into(), json!([call(dice, true, 3)?]))]))
}

fn call(dice: &mut Unstructured, is_statement: bool, levels: u8) -> Result<Json> {
    let fitting: Vec<_> = FUNCTIONS.iter().filter(|function| function.is_statement == is_statement).collect();
    let function = dice.choose(&fitting)?;
    let mut items = vec![json!(function.name)];
    for parameter in &function.parameters {
        let count = match parameter.presence {
            DtlPresence::Required => 1,
            DtlPresence::Optional => dice.int_in_range(0..=1)?,
            DtlPresence::Repeated => dice.int_in_range(1..=3)?,
        };
        for _ in 0..count {
            items.push(argument(dice, parameter.takes, levels.saturating_sub(1))?);
        }
    }
    Ok(items.into())
}

fn argument(dice: &mut Unstructured, takes: DtlTakes, levels: u8) -> Result<Json> {
    Ok(match takes {
        _ if dice.arbitrary::<u8>()? == u8::MAX => leaf(dice)?,
        DtlTakes::Statements if levels == 0 => json!([]),
        DtlTakes::Statements => json!([call(dice, true, levels)?]),
        DtlTakes::Rule => json!(dice.choose(&["other", "default"])?),
        DtlTakes::Dataset => json!("things"),
        DtlTakes::Hop => {
            let mut value = || argument(dice, DtlTakes::Value, levels);
            let mut hop = json!({"datasets": ["things a", "things b"], "where": [["eq", value()?, value()?]]});
            for key in ["where", "return", "recurse", "max_depth", "exclude_root", "subsets"] {
                if dice.ratio(1, 5)? {
                    hop[key] = argument(dice, DtlTakes::Value, levels)?;
                }
            }
            hop
        }
        _ if levels > 0 && dice.arbitrary()? => call(dice, false, levels)?,
        _ => leaf(dice)?,
    })
}

fn leaf(dice: &mut Unstructured) -> Result<Json> {
    Ok(match dice.int_in_range(0..=7)? {
        0..=2 => json!(format!("_S.{}", dice.choose_iter(SAMPLE.keys())?)),
        3 => json!(dice.arbitrary::<i8>()?),
        4 => json!(dice.choose(TEXTS)?),
        5 => json!(format!("{}{}", dice.choose(VARIABLES)?, dice.arbitrary::<&str>()?)),
        6 => json!(dice.arbitrary::<&str>()?),
        _ => dice.choose_iter(SAMPLE.values())?.clone(),
    })
}
