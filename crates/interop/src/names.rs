//! Ids and other names for what is imported.

use std::collections::HashSet;

const LONGEST_ID: usize = 40;

pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("_").to_lowercase();
    let slug = if slug.starts_with(char::is_alphabetic) { slug } else { format!("step_{slug}") };
    slug[..slug.len().min(LONGEST_ID)].trim_end_matches('_').into()
}

pub(crate) fn unused(name: String, gap: &str, taken: &mut HashSet<String>) -> String {
    let mut free = name.clone();
    for number in 2.. {
        if taken.insert(free.clone()) {
            break;
        }
        free = format!("{name}{gap}{number}");
    }
    free
}
