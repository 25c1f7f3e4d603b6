//! Guesses which fields are personal, by their names and by the look of their values.

use std::sync::LazyLock;

use regex::RegexSet;

use crate::words::split_words;

/// Whole words of a name.
const WORDS: [&str; 34] = [
    "name", "first", "last", "mail", "tel", "mobile", "fax", "cell", "street", "addr", "zip", "city", "dob", "born",
    "ssn", "nin", "tin", "iban", "bic", "card", "account", "ip", "user", "login", "contact", "gender", "sex", "wage",
    "lat", "lon", "lng", "navn", "nom", "mobil",
];
/// Parts of a name, however it is written.
const PARTS: [&str; 30] = [
    "firstname",
    "lastname",
    "fullname",
    "surname",
    "username",
    "nickname",
    "vorname",
    "nachname",
    "fornavn",
    "etternavn",
    "prenom",
    "email",
    "epost",
    "phone",
    "telefon",
    "address",
    "adresse",
    "postcode",
    "postal",
    "birth",
    "passport",
    "nationalid",
    "socialsecurity",
    "taxid",
    "salary",
    "password",
    "token",
    "secret",
    "latitude",
    "longitude",
];
const LOOKS: [(&str, &str); 6] = [
    ("e-mail addresses", r"[\w.+-]+@[\w-]+\.[\w.-]+"),
    ("phone numbers", r"^(\+[0-9][0-9 ()./-]{7,18}|\(?[0-9]{3}\)?[ .-][0-9]{3}[ .-][0-9]{4})$"),
    ("bank accounts", r"^[A-Z]{2}[0-9]{2}( ?[A-Z0-9]){11,30}$"),
    ("card numbers", r"^([3-6][0-9]{3}([ -]?[0-9]{4}){3})$"),
    ("identity numbers", r"^([0-9]{3}-[0-9]{2}-[0-9]{4}|[0-9]{6}[ -][0-9]{4,5})$"),
    ("IP addresses", r"^([0-9]{1,3}\.){3}[0-9]{1,3}$"),
];

/// The words of a name such as `homePhone`, `Home phone` or `home_phone2`, in lower case.
pub fn words_of(name: &str) -> Vec<String> {
    split_words(&name.replace(char::is_numeric, " "))
}

pub fn by_name(name: &str) -> Option<String> {
    let words = words_of(name);
    let joined = words.concat();
    // `first` and `last` are names only on their own, and not in `last_seen`.
    let is_telling = |word: &String| {
        WORDS.contains(&word.as_str()) && (words.len() == 1 || !["first", "last"].contains(&word.as_str()))
    };
    (words.iter().any(is_telling) || PARTS.iter().any(|part| joined.contains(part))).then(|| "by its name".into())
}

/// `holders` are the names of the fields that a field is nested in.
pub fn by_holder(holders: &[&str]) -> Option<String> {
    let is_in_address = holders.iter().any(|holder| holder.to_lowercase().contains("address"));
    let is_in_name = holders.last().is_some_and(|holder| words_of(holder).last().is_some_and(|word| word == "name"));
    is_in_address.then_some("part of an address").or(is_in_name.then_some("part of a name")).map(Into::into)
}

pub fn by_look(value: &str) -> Option<String> {
    static PATTERNS: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(LOOKS.map(|(_, pattern)| pattern)).unwrap_or_default());
    PATTERNS.matches(value).iter().next().map(|place| format!("has {}", LOOKS[place].0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn personal_fields_are_told_from_others() {
        for name in ["Name", "homePhone", "E-mail", "date_of_birth", "IBAN", "Post code", "customer name", "Fornavn"] {
            assert!(by_name(name).is_some(), "{name}");
        }
        for name in ["qty", "last_seen", "shipping", "description", "latency", "hotel"] {
            assert_eq!(by_name(name), None, "{name}");
        }
        for value in
            ["write to a.b@c.example", "+47 22 33 44 55", "NO93 8601 1117 947", "4111 1111 1111 1111", "10.0.0.7"]
        {
            assert!(by_look(value).is_some(), "{value}");
        }
        for value in ["2026-01-31", "1250.50", "AB-1002", "12345678"] {
            assert_eq!(by_look(value), None, "{value}");
        }
    }
}
