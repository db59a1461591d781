#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| trestle::internals::fuzz::type_json(input));
