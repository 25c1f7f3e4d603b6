//! Hashes, encodings and identifiers. Text is taken as UTF-8.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use pipewright_record::{Kind, Value};
use sha2::Digest;

use super::call::{Call, Outcome};
use super::function::Function;
use super::function::parameters::*;

const RESERVED_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("md5", &[TEXT], Kind::Text, hash::<md5::Md5>).help(
        "The MD5 hash in hexadecimal.",
        r#"md5("abc")"#,
        r#""900150983cd24fb0d6963f7d28e17f72""#,
    ),
    Function::new("sha1", &[TEXT], Kind::Text, hash::<sha1::Sha1>).help(
        "The SHA-1 hash in hexadecimal.",
        r#"sha1("abc")"#,
        r#""a9993e364706816aba3e25717850c26c9cd0d89d""#,
    ),
    Function::new("sha256", &[TEXT], Kind::Text, hash::<sha2::Sha256>).help(
        "The SHA-256 hash in hexadecimal.",
        r#"left(sha256("abc"), 16)"#,
        r#""ba7816bf8f01cfea""#,
    ),
    Function::new("sha512", &[TEXT], Kind::Text, hash::<sha2::Sha512>).help(
        "The SHA-512 hash in hexadecimal.",
        r#"left(sha512("abc"), 16)"#,
        r#""ddaf35a193617aba""#,
    ),
    Function::new("uuid", &[], Kind::Text, |call| call.new_text(random_uuid())).help(
        "A random identifier, new for each call.",
        "len(uuid())",
        "36",
    ),
    Function::new("base64_encode", &[TEXT], Kind::Text, |call| {
        call.expect_size(call.text(0).len())?;
        call.new_text(BASE64_STANDARD.encode(call.text(0)))
    })
    .help("The text in Base64.", r#"base64_encode("pipe")"#, r#""cGlwZQ==""#),
    Function::new("base64_decode", &[TEXT], Kind::Text, |call| {
        let text = BASE64_STANDARD.decode(call.text(0)).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        call.new_text(text.ok_or_else(|| call.refuse(0, "it is not text in Base64"))?)
    })
    .help("The text that Base64 stands for.", r#"base64_decode("cGlwZQ==")"#, r#""pipe""#),
    Function::new("url_encode", &[TEXT], Kind::Text, |call| {
        call.expect_size(call.text(0).len())?;
        call.new_text(utf8_percent_encode(call.text(0), RESERVED_IN_URLS))
    })
    .help("The text made safe as one part of a URL.", r#"url_encode("a b/c")"#, r#""a%20b%2Fc""#),
    Function::new("url_decode", &[TEXT], Kind::Text, |call| {
        call.new_text(percent_decode_str(call.text(0)).decode_utf8().map_err(|_| call.refuse(0, "it is not UTF-8"))?)
    })
    .help("The text with its `%` escapes undone.", r#"url_decode("a%20b")"#, r#""a b""#),
];

fn hash<'a, Hash: Digest>(call: &Call<'a, '_>) -> Outcome<'a> {
    let digest = Hash::digest(call.text(0));
    let mut hexadecimal = call.builder(digest.len() * 2)?;
    let nibbles = digest.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    hexadecimal.extend(nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)));
    Ok(Value::Text(hexadecimal.into_bump_str()))
}

fn random_uuid() -> uuid::Uuid {
    let drawn = pipewright_record::clock::draw().zip(pipewright_record::clock::draw());
    let from_bits = |(high, low)| uuid::Builder::from_random_bytes(*uuid::Uuid::from_u64_pair(high, low).as_bytes());
    drawn.map_or_else(uuid::Uuid::new_v4, |bits| from_bits(bits).into_uuid())
}
