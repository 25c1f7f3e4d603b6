//! Column names: making them distinct, and matching them as people spell them.

use hashbrown::{HashMap, HashSet};

/// Names a blank column `column_3` after its place, and the second `id` `id_2`. No name that is given is displaced.
pub(crate) fn make_distinct(names: &[&str]) -> Vec<String> {
    let given: HashSet<&str> = names.iter().copied().collect();
    let mut used = HashSet::new();
    let mut copies: HashMap<String, usize> = HashMap::new();
    let distinct = |(place, name): (usize, &&str)| {
        let stem = if name.is_empty() { format!("column_{}", place + 1) } else { name.to_string() };
        let mut candidate = stem.clone();
        let copy = copies.entry_ref(&stem).or_insert(1);
        while used.contains(&candidate) || candidate != *name && given.contains(candidate.as_str()) {
            *copy += 1;
            candidate = format!("{stem}_{copy}");
        }
        used.insert(candidate.clone());
        candidate
    };
    names.iter().enumerate().map(distinct).collect()
}

/// Whether two names differ only in case, spaces and underscores.
pub(crate) fn are_alike(one: &str, other: &str) -> bool {
    fn folded(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| !letter.is_whitespace() && *letter != '_').flat_map(char::to_lowercase)
    }
    folded(one).eq(folded(other))
}
