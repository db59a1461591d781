//! Micro-benchmarks of scrubbing and redaction, at three numbers of secrets with a common start:
//! `cargo bench --features internals --bench secrets`. A step that scales has the same number of
//! items a second at each size.

use divan::Bencher;
use trestle::internals::redaction::SignedUrls;

const SECRETS: [usize; 3] = [100, 1_000, 10_000];

fn main() {
    divan::main();
}

#[divan::bench(args = SECRETS, max_time = 1)]
fn learn_and_scrub(bencher: Bencher, secrets: usize) {
    let urls = SignedUrls::with_count(secrets);
    bencher.counter(secrets).bench_local(|| urls.learn_and_scrub());
}

#[divan::bench(args = SECRETS, max_time = 1)]
fn redact(bencher: Bencher, secrets: usize) {
    let urls = SignedUrls::with_count(secrets);
    bencher.counter(secrets).bench_local(|| urls.redact());
}
