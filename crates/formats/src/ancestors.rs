//! Carries values from above the records of JSON and XML onto them, such as an invoice's currency onto its lines.
//!
//! A value may stand after the records that want it. So they get a slot, and wait until it is filled.

use std::sync::{Arc, OnceLock};

use pipewright_record::{Fault, Path, Segment, Setting};

use crate::ReadOptions;
use crate::text::Flaw;

/// A record, in the file's own syntax, whose only value is the one wanted. `None` if the ancestor has ended without.
pub(crate) type Slot = Arc<OnceLock<Option<String>>>;
/// A slot for each entry of `ancestors`.
pub(crate) type Heritage = Arc<[Slot]>;

struct Wanted {
    keys: Vec<String>,
    /// How many of the keys lead to the ancestor that the value and the records share.
    shared: usize,
}

#[derive(Default)]
pub(crate) struct Ancestors {
    wanted: Vec<Wanted>,
    slots: Heritage,
    /// One for each record that has been cut and not yet handed on.
    pub given: Vec<Heritage>,
}

fn keys_of(path: &str) -> Vec<String> {
    let key = |segment: &Segment| if let Segment::Key(key) = segment { Some(key.clone()) } else { None };
    Path::parse(path).segments().iter().filter_map(key).collect()
}

impl Ancestors {
    pub fn new(options: &ReadOptions) -> Result<Ancestors, Fault> {
        let select = options.select.as_deref().filter(|select| !select.is_empty()).map(keys_of).unwrap_or_default();
        let wanted = |(name, path): (&String, &String)| {
            let keys = keys_of(path);
            let shared = keys.iter().zip(&select).take_while(|(own, selected)| own == selected).count();
            let cause = match shared {
                _ if select.is_empty() => "cannot be above the records, as there is no `select`",
                _ if shared == select.len() => "is inside the records, not above them",
                _ if shared == keys.len() => "holds the records themselves",
                _ if Path::parse(path).segments().iter().any(|it| matches!(it, Segment::Index(_))) => {
                    "counts into a list"
                }
                _ => return Ok(Wanted { keys, shared }),
            };
            let fault = Fault::new(format!("`{path}` {cause}"))
                .resolution("With `invoices.lines` in `select`, an invoice's currency is `invoices.currency`.");
            Err(fault.setting(Setting::from("ancestors").join(name)).fatal())
        };
        let wanted: Vec<Wanted> = options.ancestors.iter().map(wanted).collect::<Result<_, _>>()?;
        Ok(Ancestors { slots: wanted.iter().map(|_| Slot::default()).collect(), wanted, given: Vec::new() })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
    }

    #[inline]
    pub fn note_record(&mut self) {
        if !self.is_empty() {
            self.given.push(self.slots.clone());
        }
    }

    pub fn wants<'k>(&self, trail: impl Iterator<Item = &'k str> + Clone) -> bool {
        self.wanted.iter().any(|wanted| wanted.keys.iter().eq(trail.clone()))
    }

    /// The value at the end of a trail of keys, which starts at `offset`.
    pub fn found<'k>(
        &self,
        trail: impl Iterator<Item = &'k str> + Clone,
        text: &str,
        offset: usize,
    ) -> Result<(), Flaw> {
        for (wanted, slot) in self.wanted.iter().zip(&*self.slots) {
            if wanted.keys.iter().eq(trail.clone()) && slot.set(Some(text.into())).is_err() {
                let fault = Fault::new(format!("the same records have a second value at `{}`", wanted.keys.join(".")))
                    .resolution(
                        "Choose a value that stands once above them, or select the ancestors and use `explode`.",
                    );
                return Err(Flaw::at(offset, fault.error("Ambiguous value").setting("ancestors")));
            }
        }
        Ok(())
    }

    /// The object or element at the end of a trail has ended.
    pub fn leave<'k>(&mut self, trail: impl Iterator<Item = &'k str> + Clone) {
        let has_ended = |wanted: &Wanted| wanted.keys[..wanted.shared].iter().eq(trail.clone());
        if self.wanted.iter().any(has_ended) {
            let next = |(wanted, slot): (&Wanted, &Slot)| match has_ended(wanted) {
                true => {
                    slot.get_or_init(|| None);
                    Slot::default()
                }
                false => slot.clone(),
            };
            self.slots = self.wanted.iter().zip(&*self.slots).map(next).collect();
        }
    }
}

pub(crate) fn is_known(heritage: &Heritage) -> bool {
    heritage.iter().all(|slot| slot.get().is_some())
}
