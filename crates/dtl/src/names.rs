//! What a property's name or pattern stands for, with namespaces and without.

use pipewright_record::Arena;
use wildmatch::WildMatch;

/// With these, rules work as in a Sesam pipe that has `namespaced_identifiers`.
#[derive(Clone, Debug)]
pub struct Namespaces {
    /// Put before an `_id` that is added.
    pub identity: String,
    /// Put before the name of a property that is added.
    pub property: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub namespaces: Option<&'a Namespaces>,
    pub arena: &'a Arena,
}

impl<'a> Names<'a> {
    /// The key under which a property is added.
    pub fn key(self, name: &'a str) -> &'a str {
        match (name.strip_prefix("::"), self.namespaces) {
            (Some(exact), _) => exact,
            (None, Some(namespaces)) if name.starts_with(':') || self.is_in_any_namespace(name) => {
                self.qualified(&namespaces.property, name.trim_start_matches(':'))
            }
            _ => name,
        }
    }

    pub fn qualified(self, namespace: &str, name: &'a str) -> &'a str {
        if namespace.is_empty() { name } else { self.arena.text(&format!("{namespace}:{name}")) }
    }

    /// Whether reading this name reads it in every namespace.
    pub fn is_in_any_namespace(self, name: &str) -> bool {
        self.namespaces.is_some() && !name.contains(':') && !name.starts_with(['_', '$'])
    }

    /// Whether a key fits a pattern of `copy` or `remove`.
    pub fn fits(self, pattern: &'a str, key: &str) -> bool {
        if self.namespaces.is_none() || pattern.starts_with(':') {
            return matches(self.key(pattern), key);
        }
        let (namespace, name) = parts(key);
        let (in_namespace, named) = pattern.rsplit_once(':').unwrap_or(("*", pattern));
        matches(in_namespace, namespace) && matches(named, name)
    }
}

/// The namespace of a key, which may be empty, and its name.
pub(crate) fn parts(key: &str) -> (&str, &str) {
    key.rsplit_once(':').unwrap_or(("", key))
}

/// `*` is any text and `?` any character. The usual patterns need no matcher built.
pub(crate) fn matches(pattern: &str, text: &str) -> bool {
    match pattern.find(['*', '?']) {
        None => pattern == text,
        Some(at) if &pattern[at..] == "*" => text.starts_with(&pattern[..at]),
        Some(_) => WildMatch::new(pattern).matches(text),
    }
}
