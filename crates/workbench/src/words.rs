//! The words of a field's name, however it is written.

/// In lower case, cut at anything but a letter or digit, and before a capital.
pub(crate) fn split_words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_small) = (String::new(), false);
    for character in name.chars() {
        spaced.extend((after_small && character.is_uppercase()).then_some(' '));
        spaced.extend(if character.is_alphanumeric() { character } else { ' ' }.to_lowercase());
        after_small = character.is_lowercase();
    }
    spaced.split_whitespace().map(Into::into).collect()
}
