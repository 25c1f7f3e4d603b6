//! Any text as a formula.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| pipewright_fuzz::formula::try_formula(text));
