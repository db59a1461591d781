#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| trestle::internals::fuzz::property_path(input));
