//! Recovers from cached schemas that the provider does not declare in this environment.

use std::sync::atomic::Ordering;

use crate::bridge::{Bridge, Error, lock};

impl Bridge {
    /// Runs `operation`. If it fails and the schemas turn out to be stale, runs it again with the
    /// provider's own. It must be safe to repeat.
    pub async fn with_current_schemas<T, F: Future<Output = Result<T, Error>>>(
        &self,
        operation: impl Fn() -> F,
    ) -> Result<T, Error> {
        let was_corrected = self.corrected.initialized();
        let error = match operation().await {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        if was_corrected || self.cancellations.load(Ordering::Relaxed) > 0 {
            return Err(error);
        }
        let catalog = self.provider.corrected_catalog().await.ok_or(error)?;
        let correct = || async {
            lock(&self.types).clear();
            self.declare(catalog)
        };
        self.corrected.get_or_init(correct).await;
        operation().await
    }
}
