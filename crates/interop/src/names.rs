//! Ids and other names for what is imported.

use std::collections::HashMap;

const LONGEST_ID: usize = 40;

pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("_").to_lowercase();
    let slug = if slug.starts_with(char::is_alphabetic) { slug } else { format!("step_{slug}") };
    slug[..slug.len().min(LONGEST_ID)].trim_end_matches('_').into()
}

/// The names that are taken, each with the last number that was tried after it.
#[derive(Default)]
pub(crate) struct Taken(HashMap<String, usize>);

impl Taken {
    /// Takes the name, or else the first of `name_2`, `name_3` and so on that is free.
    pub fn unused(&mut self, name: String, gap: &str) -> String {
        let mut free = name.clone();
        while self.0.contains_key(&free) {
            let number = self.0.entry(name.clone()).or_default();
            *number += 1;
            free = format!("{name}{gap}{number}");
        }
        self.0.insert(free.clone(), 1);
        free
    }
}
