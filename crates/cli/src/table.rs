//! The tables of the terminal: counts, runs and records.

use std::collections::{HashMap, HashSet};

use comfy_table::{CellAlignment, Table, presets};
use indicatif::HumanCount;
use pipewright_workbench::{Cell, PreviewRow, RunReport, RunSummary};

use crate::terminal::harmless;

const WIDEST_CELL: usize = 40;

fn plain_table(header: impl IntoIterator<Item = String>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table
}

pub fn counts(report: &RunReport) -> String {
    let mut table = plain_table(["Step", "In", "Outcomes", "Out", "Seconds"].map(String::from));
    for (id, counts) in &report.steps {
        let listed = |(name, count): (&str, &u64)| format!("{} {}", HumanCount(*count), name.replace('_', " "));
        let outcomes: Vec<String> = counts.outcomes.iter().map(|(name, count)| listed((name, count))).collect();
        let tallies = counts.tallies.iter().map(|(name, count)| format!("\n{name}: {}", HumanCount(*count)));
        let outputs = counts.outputs.iter().filter_map(|(port, count)| match &**port {
            "main" => Some(HumanCount(*count).to_string()),
            port => (*count > 0).then(|| format!("{} to {port}", HumanCount(*count))),
        });
        let outcomes = [outcomes.join(", ")].into_iter().chain(tallies).collect();
        let row = [
            id.clone(),
            HumanCount(counts.input).to_string(),
            outcomes,
            outputs.collect::<Vec<_>>().join(", "),
            format!("{:.2}", counts.seconds),
        ];
        table.add_row(row.map(|cell| harmless(&cell)));
    }
    table.column_iter_mut().skip(1).step_by(3).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

pub fn runs(runs: &[RunSummary]) -> String {
    let mut table = plain_table(["Run", "Started", "Status", "Seconds", "Records to look at"].map(String::from));
    for run in runs {
        let seconds = run.report.as_ref().and_then(|report| report["seconds"].as_f64());
        let seconds = seconds.map(|seconds| format!("{seconds:.2}")).unwrap_or_default();
        table.add_row([run.id.to_string(), run.started.clone(), run.status.clone(), seconds, run.troubles.to_string()]);
    }
    table.trim_fmt()
}

pub fn records(rows: &[PreviewRow]) -> String {
    let (keys, mut seen) = (rows.iter().flat_map(|row| &row.fields).map(|(key, _)| &**key), HashSet::new());
    let columns: Vec<&str> = keys.filter(|key| seen.insert(*key)).collect();
    let mut table = plain_table(["#"].iter().chain(&columns).map(|name| clipped(name)));
    for row in rows {
        let cells: HashMap<&str, &Cell> = row.fields.iter().map(|(key, cell)| (&**key, cell)).collect();
        let cell = |column: &&str| cells.get(*column).map(|cell| clipped(&spelt(cell)));
        table.add_row(
            [row.id.to_string()].into_iter().chain(columns.iter().map(|column| cell(column).unwrap_or_default())),
        );
    }
    table.trim_fmt()
}

/// Text keeps its quotes, so that `"007"`, `7`, `""` and null all look different.
fn spelt(cell: &Cell) -> String {
    match cell {
        Cell::Null => "null".into(),
        Cell::Bool(truth) => truth.to_string(),
        Cell::Text(text) => serde_json::Value::from(&**text).to_string(),
        Cell::Number { number: plain } | Cell::Date { date: plain } | Cell::DateTime { datetime: plain } => {
            plain.clone()
        }
        Cell::List { list } => format!("[{}]", list.iter().map(spelt).collect::<Vec<_>>().join(", ")),
        Cell::Record { record } => {
            let fields: Vec<String> = record.iter().map(|(key, cell)| format!("{key}: {}", spelt(cell))).collect();
            format!("{{{}}}", fields.join(", "))
        }
    }
}

fn clipped(text: &str) -> String {
    match text.char_indices().nth(WIDEST_CELL) {
        Some((end, _)) => harmless(&text[..end]) + "…",
        None => harmless(text),
    }
}
