//! Keeps secrets out of all text that leaves the process.
//!
//! [`learn`] is called where values enter or leave, and [`scrub`] at each exit for text: statuses,
//! the engine's log, the log file and a provider's last output. A provider's output belongs to no
//! request and can quote any earlier one, so secrets are kept for the life of the process.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::pulumi::{Properties, Secrets};

/// Makes [`scrub`] mask the secrets in `properties` from now on.
pub fn learn(properties: &Properties) {
    known().learn(properties);
}

/// `text` with every known secret masked. Call it before text is cut, or half a secret remains.
pub fn scrub(text: &str) -> String {
    Secrets::scrub([&*known()], text)
}

fn known() -> MutexGuard<'static, Secrets> {
    static KNOWN: LazyLock<Mutex<Secrets>> = LazyLock::new(Mutex::default);
    KNOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::pulumi::testing::{properties, secret};

    #[test]
    fn an_early_secret_is_still_masked_after_many_others() {
        for number in 0..500 {
            learn(&properties(json!({"key": secret(json!(format!("<key-{number}>")))})));
        }
        assert_eq!(scrub("<key-0>, <key-300>, <key-999>"), "[secret], [secret], <key-999>");
    }
}
