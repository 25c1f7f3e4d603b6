//! A source's records as a test or a pin holds them: an object for each file or sheet.

use pipewright_engine::{ExcerptPart, ExcerptRecord, Flaw};
use pipewright_record::{Cell, Fault};

use super::{Parts, list, number, record, text};

pub fn input_value(parts: &[ExcerptPart]) -> Cell {
    match parts {
        [only] => part_value(only),
        several => list(several.iter().map(part_value)),
    }
}

fn part_value(part: &ExcerptPart) -> Cell {
    let flaw = |(own, place): (&ExcerptRecord, u64)| {
        let Flaw { error, reason, resolution, is_fatal, .. } = own.flaw.as_ref()?;
        Some(record([
            ("record", number(place)),
            ("error", text(error.as_deref())),
            ("reason", text(&**reason)),
            ("resolution", text(resolution.as_deref())),
            ("fatal", if *is_fatal { Cell::Bool(true) } else { Cell::Null }),
        ]))
    };
    record([
        ("file", text(part.file.as_deref())),
        ("sheet", text(part.sheet.as_deref())),
        ("records", list(part.records.iter().map(|own| Cell::Record { record: own.fields.clone() }))),
        ("unreadable", list(part.records.iter().zip(1..).filter_map(flaw))),
    ])
}

pub fn input_of(cell: Cell, place: &str) -> Result<Vec<ExcerptPart>, Fault> {
    match cell {
        Cell::List { list } => {
            list.into_iter().enumerate().map(|(index, part)| part_of(part, &format!("{place}[{index}]"))).collect()
        }
        only => Ok(vec![part_of(only, place)?]),
    }
}

fn part_of(cell: Cell, place: &str) -> Result<ExcerptPart, Fault> {
    let mut part = Parts::of(cell, place, &["file", "sheet", "records", "unreadable"])?;
    let own = |(place, cell): (String, Cell)| {
        Ok(ExcerptRecord { fields: Parts::of(cell, &place, &[])?.into_fields(), flaw: None })
    };
    let mut records = part.list("records")?.into_iter().map(own).collect::<Result<Vec<_>, Fault>>()?;
    for (place, cell) in part.list("unreadable")? {
        let mut flaw = Parts::of(cell, &place, &["record", "error", "reason", "resolution", "fatal"])?;
        let own = flaw.count("record")?.and_then(|number| records.get_mut((number as usize).checked_sub(1)?));
        own.ok_or_else(|| flaw.wrong("record", "the number of one of the records, from 1"))?.flaw = Some(Flaw {
            error: flaw.text("error")?,
            reason: flaw.text("reason")?.ok_or_else(|| flaw.wrong("reason", "given"))?,
            resolution: flaw.text("resolution")?,
            setting: Vec::new(),
            is_fatal: flaw.take("fatal") == Some(Cell::Bool(true)),
        });
    }
    Ok(ExcerptPart { file: part.text("file")?, sheet: part.text("sheet")?, records })
}
