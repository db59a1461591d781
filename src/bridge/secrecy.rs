//! The secrets that this process has lately seen. A provider's log and its last words belong to no
//! request, so they are scrubbed of all of them.

use std::sync::{Arc, Mutex};

use super::lock;
use crate::pulumi::{Properties, Secrets};

/// How many batches are kept after their last use, for log lines that come late.
const LINGERING: usize = 64;

static GUARDED: Mutex<Vec<Arc<Secrets>>> = Mutex::new(Vec::new());

/// The secrets in `properties`, which [`scrub`] masks for as long as they are held.
pub(super) fn guard(properties: &Properties) -> Arc<Secrets> {
    let mut secrets = Secrets::default();
    secrets.learn(properties);
    let secrets = Arc::new(secrets);
    if !secrets.is_empty() {
        let mut guarded = lock(&GUARDED);
        let old = guarded.len().saturating_sub(LINGERING);
        guarded.extract_if(..old, |batch| Arc::strong_count(batch) == 1).for_each(drop);
        guarded.push(secrets.clone());
    }
    secrets
}

/// Text from a provider, fit to be shown.
pub fn scrub(text: &str) -> String {
    Secrets::scrub(lock(&GUARDED).iter().map(|batch| &**batch), text)
}
