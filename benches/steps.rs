//! Micro-benchmarks of the codecs, translation and set matching, at three sizes of one set:
//! `cargo bench --features internals --bench steps`. A step that scales has the same number of
//! items a second at each size.

use divan::Bencher;
use trestle::internals::bench::Firewall;

const RULES: [usize; 3] = [100, 1_000, 10_000];

fn main() {
    divan::main();
}

macro_rules! steps {
    ($($step:ident),*) => {$(
        #[divan::bench(args = RULES, max_time = 1)]
        fn $step(bencher: Bencher, rules: usize) {
            let firewall = Firewall::with_rules(rules);
            bencher.counter(rules).bench_local(|| firewall.$step());
        }
    )*};
}

steps!(encode_msgpack, decode_msgpack, encode_json, decode_json);
steps!(to_terraform, to_pulumi);
steps!(propose_and_check, explain);
