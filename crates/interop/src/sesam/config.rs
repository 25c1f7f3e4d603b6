//! Taking a config apart.

use serde_json::{Map, Value as Json};

pub(super) type Config = Map<String, Json>;

/// A list of configs, or a single one.
pub(super) fn listed(value: Json) -> Vec<Json> {
    match value {
        Json::Array(items) => items.into_iter().flat_map(listed).collect(),
        Json::Null => Vec::new(),
        single => vec![single],
    }
}

/// Takes a setting out if it is what `read` wants, so that what is left can be named.
pub(super) fn take<T>(config: &mut Config, key: &str, read: impl Fn(&Json) -> Option<T>) -> Option<T> {
    let taken = config.get(key).and_then(read)?;
    config.shift_remove(key);
    Some(taken)
}

pub(super) fn take_text(config: &mut Config, key: &str) -> Option<String> {
    take(config, key, |value| value.as_str().map(String::from))
}

pub(super) fn take_object(config: &mut Config, key: &str) -> Option<Config> {
    take(config, key, |value| value.as_object().cloned())
}
