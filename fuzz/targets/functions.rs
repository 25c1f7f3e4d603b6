//! Formulas that are sure to parse, so that the time goes to operators and the library.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use libfuzzer_sys::fuzz_target;
use pipewright_formula::library;
use pipewright_fuzz::SAMPLE;
use pipewright_fuzz::formula::try_formula;

const OPERATORS: &[&str] = &["+", "-", "*", "/", "%", "**", "??", "<", ">=", "==", "!=", "in", "&&", "||"];
const UNITS: &[&str] = &["year", "quarter", "month", "week", "day", "hour", "minute", "second", "UTC", ",", "."];

fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = formula(&mut Unstructured::new(bytes), 4) {
        try_formula(&text);
    }
});

fn formula(dice: &mut Unstructured, levels: u8) -> Result<String> {
    let several = |dice: &mut Unstructured, count: usize| {
        (0..count).map(|_| formula(dice, levels - 1)).collect::<Result<Vec<_>>>()
    };
    Ok(match dice.int_in_range(0..=if levels == 0 { 4 } else { 11 })? {
        0 | 1 => format!("record[{:?}]", dice.choose_iter(SAMPLE.keys())?),
        2 => format!("({}e{})", dice.arbitrary::<i16>()?, dice.int_in_range(-30..=30)?),
        3 => format!("({})", dice.arbitrary::<i8>()?),
        4 if dice.arbitrary()? => format!("{:?}", dice.choose(UNITS)?),
        4 => format!("`{}`", dice.arbitrary::<&str>()?),
        5 => {
            let count = dice.int_in_range(0..=3)?;
            format!("[{}]", several(dice, count)?.join(", "))
        }
        6 | 7 => format!("({})", several(dice, 2)?.join(&format!(" {} ", dice.choose(OPERATORS)?))),
        _ => {
            let function = *dice.choose(&library::all().collect::<Vec<_>>())?;
            let counts = function.counts();
            let count = dice.int_in_range(*counts.start()..=(*counts.end()).min(4))?;
            format!("{}({})", function.name, several(dice, count)?.join(", "))
        }
    })
}
