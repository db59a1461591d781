//! Ending the provider's work early: after a Cancel, or at a deadline.

use std::{pin::pin, sync::atomic::Ordering, time::Duration};

use crate::bridge::{Bridge, Context, Error};

/// How often the engine had cancelled at some moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Epoch(usize);

impl Bridge {
    pub fn epoch(&self) -> Epoch {
        Epoch(self.cancellations.load(Ordering::Relaxed))
    }

    /// Stop ends only the provider's calls in flight, so a change must not start after a Cancel.
    pub fn ensure_not_cancelled_since(&self, request: Epoch) -> Result<(), Error> {
        if self.epoch() == request {
            Ok(())
        } else {
            Err(Error::Failed("cancelled before anything was changed".into()))
        }
    }

    /// Awaits `call` to its end, also past the limit, so that its result is not lost.
    pub async fn stopping_after<T>(
        &self,
        limit: Option<Duration>,
        context: &Context,
        call: impl Future<Output = T>,
    ) -> T {
        let Some(duration) = limit else { return call.await };
        let mut call = pin!(call);
        if let Ok(result) = tokio::time::timeout(duration, &mut call).await {
            return result;
        }
        context.warn(format!(
            "the limit of {} from `customTimeouts` has passed, so the provider is asked to stop. \
             That also ends its other calls in flight",
            humantime::format_duration(duration)
        ));
        tokio::join!(call, self.provider.stop()).0
    }
}
