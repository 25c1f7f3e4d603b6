//! Samples that stand in for sources in previews. They are real data, so they stay in the state folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use indexmap::IndexMap;
use pipewright_engine::{Draft, Excerpt, SourceMarks};
use pipewright_record::Fault;
use pipewright_record::clock::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::Pinned;
use crate::files::{make_untracked_folder, replace_privately};
use crate::recorded::{Parts, file_of, input_of, input_value, record, text, this_second, values};
use crate::runs::name_of;
use crate::store::STATE_FOLDER;

pub(super) struct Pins {
    /// A pipeline that was never saved has its pins in memory only.
    file: Option<PathBuf>,
    by_step: IndexMap<String, Pin>,
    pub trouble: Option<String>,
}

#[derive(Clone)]
struct Pin {
    excerpt: Arc<Excerpt>,
    since: Timestamp,
    settings: u128,
}

impl Pins {
    pub fn open(draft: &Draft) -> Self {
        let name = format!("{}-{:016x}.json", draft.environment.name(), xxh3_64(name_of(draft).as_bytes()));
        let file = file_of(draft).map(|file| file.with_file_name(STATE_FOLDER).join("pins").join(name));
        let unusable = |file: &Path, why| format!("The pinned samples in {} cannot be read: {why}.", file.display());
        let read =
            file.as_deref().filter(|file| file.exists()).map(|file| read(file).map_err(|why| unusable(file, why)));
        let (by_step, trouble) = match read.transpose() {
            Ok(pins) => (pins.unwrap_or_default(), None),
            Err(trouble) => (IndexMap::new(), Some(trouble)),
        };
        Pins { file, by_step, trouble }
    }

    pub fn stand_ins(&self) -> IndexMap<String, Arc<Excerpt>> {
        self.by_step.iter().map(|(step, pin)| (step.clone(), pin.excerpt.clone())).collect()
    }

    /// Those of these sources.
    pub fn listed(&self, sources: &IndexMap<String, SourceMarks>) -> Vec<Pinned> {
        let listed = |(step, pin): (&String, &Pin)| {
            Some(Pinned {
                step: step.clone(),
                records: pin.excerpt.count(),
                since: pin.since.as_millisecond() as f64,
                is_outdated: sources.get(step)?.settings != pin.settings,
            })
        };
        self.by_step.iter().filter_map(listed).collect()
    }

    pub fn add(&mut self, step: &str, excerpt: Arc<Excerpt>, settings: u128) -> Result<(), Fault> {
        self.trouble.as_ref().map_or(Ok(()), |trouble| Err(Fault::new(trouble.trim_end_matches('.'))))?;
        let mut pins = self.by_step.clone();
        pins.insert(step.into(), Pin { excerpt, since: this_second(), settings });
        self.replace(pins)
    }

    pub fn remove(&mut self, step: Option<&str>) -> Result<(), Fault> {
        let mut pins = self.by_step.clone();
        pins.retain(|own, _| step.is_some_and(|step| step != own));
        self.replace(pins)
    }

    fn replace(&mut self, pins: IndexMap<String, Pin>) -> Result<(), Fault> {
        if let Some(file) = &self.file {
            let unwritable = |error| Fault::new(format!("{} cannot be written: {error}", file.display()));
            write(file, &pins).map_err(unwritable)?;
        }
        (self.by_step, self.trouble) = (pins, None);
        Ok(())
    }
}

fn read(file: &Path) -> Result<IndexMap<String, Pin>, Fault> {
    let text = fs::read_to_string(file).map_err(|error| Fault::new(error.to_string()))?;
    let pin = |(step, pin): (String, _)| {
        let mut pin = Parts::of(pin, &step, &["since", "settings", "input"])?;
        let since = pin.text("since")?.and_then(|since| since.parse().ok()).unwrap_or_default();
        let settings = pin.text("settings")?.and_then(|mark| mark.parse().ok()).unwrap_or_default();
        let parts = pin.take("input").map(|input| input_of(input, &pin.place("input"))).transpose()?;
        Ok((step, Pin { excerpt: Excerpt::of(&parts.unwrap_or_default())?, since, settings }))
    };
    Parts::of(values::parse(&text)?, "", &[])?.into_fields().into_iter().map(pin).collect()
}

/// The file is for its owner alone, in a folder that git ignores.
fn write(file: &Path, pins: &IndexMap<String, Pin>) -> io::Result<()> {
    if pins.is_empty() {
        return if file.exists() { fs::remove_file(file) } else { Ok(()) };
    }
    let value = |pin: &Pin| {
        let (since, settings) = (text(&*pin.since.to_string()), text(&*pin.settings.to_string()));
        record([("since", since), ("settings", settings), ("input", input_value(&pin.excerpt.parts()))])
    };
    make_untracked_folder(file.parent().unwrap_or(file))?;
    replace_privately(file, values::pretty(&record(pins.iter().map(|(step, pin)| (step, value(pin))))).as_bytes())
}
