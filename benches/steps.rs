//! Micro-benchmarks of the codecs, translation and set matching, at three sizes of one set:
//! `cargo bench --features internals --bench steps`. A step that scales has the same number of
//! items a second at each size.

use divan::Bencher;
use trestle::internals::bench::{Edit, Firewall};

const RULES: [usize; 3] = [100, 1_000, 10_000];
const ELEMENTS: [usize; 3] = [1_000, 10_000, 30_000];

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

macro_rules! diffs {
    ($($edit:ident),*) => {$(
        #[divan::bench(args = ELEMENTS, max_time = 1)]
        fn $edit(bencher: Bencher, elements: usize) {
            let edit = Edit::$edit(elements);
            bencher.counter(elements).bench_local(|| edit.diff());
        }
    )*};
}

diffs!(unknown_keys, ignored_set_keys, ignored_map_keys);
