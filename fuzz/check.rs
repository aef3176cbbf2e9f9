//! Parses, checks and analyses any bytes, and emits C for those that are accepted. Nothing may panic.
//!
//! ```sh
//! mkdir -p fuzz/corpus/check
//! cargo fuzz run --sanitizer=none check fuzz/corpus/check tests/programs tests/refused -- -max_total_time=600
//! ```

#![no_main]

use maxon_cli::{Options, Project, compile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.windows(8).any(|window| window == b"fn main(") { "main.atoll" } else { "main.maxon" };
    let compilation = compile(&Project::from_sources([(name, bytes)]), &Options { verify: true, ..Options::default() });
    if let Err(refusal) = compilation.to_c() {
        assert!(refusal.to_string().starts_with("error"));
    }
});
