//! Telling a credential from other text, for the check, the export, the clipboard and the importers.

mod looks;
mod names;
mod written;

pub use looks::{has_random_run, has_scheme, is_one_long_word, issued_tokens, split_scheme};
pub use names::{introduces_credential, is_name, mentions_credential};
pub use written::{Holder, Written, pairs, written_in};

fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("the pattern is constant")
}
