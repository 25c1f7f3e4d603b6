//! A path means the same when it is spelt again, alone or in a formula, and reads what it has set.
#![no_main]

use libfuzzer_sys::fuzz_target;
use pipewright_formula::{Formula, spell_field};
use pipewright_fuzz::{assert_writable, sample};
use pipewright_record::{Accessor, Arena, Fields, Path, Segment, Value};

fuzz_target!(|text: &str| {
    let path = Path::parse(text);
    assert_eq!(Path::parse(Path::of(path.segments().to_vec()).as_str()).segments(), path.segments());
    assert_eq!(Path::parse(Path::key(text).as_str()).segments(), [Segment::Key(text.into())]);
    if path.around_each().is_none() {
        survives_a_formula(&path);
        reads_what_it_sets(path);
    }
});

fn survives_a_formula(path: &Path) {
    let spelt = spell_field(path);
    match Formula::parse(&spelt) {
        Ok(formula) => assert_eq!(formula.reads().unwrap()[0].segments(), path.segments(), "{spelt}"),
        Err(problem) => assert_eq!(problem.code, "formula-limit", "{spelt}: {}", problem.message),
    }
}

fn reads_what_it_sets(path: Path) {
    let arena = Arena::default();
    let (record, value) = (sample(&arena).record, Value::Text("set"));
    Fields::sampled([record]).lookup(&path);
    let field = Accessor::new(path);
    assert_writable(field.remove(record, &arena).into_value(&arena));
    if let Ok(changed) = field.set(record, value, &arena) {
        assert_eq!(field.get(changed), Some(value), "{changed}");
        assert_writable(changed.into_value(&arena));
    }
}
