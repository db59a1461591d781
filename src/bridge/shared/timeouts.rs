//! Time limits. Where a resource has a `timeouts` of its own, the limit is put there for one call
//! and the provider enforces it. Otherwise the provider is stopped at the deadline.

use std::time::Duration;

use bytes::Bytes;
use serde_json::Value as Json;

use super::resource::Resource;
use crate::{
    cty::{Type, Value},
    provider::Instance,
    pulumi::Properties,
};

const TIMEOUTS: &str = "timeouts";
/// Where in its private JSON the legacy SDK keeps timeouts, in nanoseconds.
const PRIVATE_KEY: &str = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";

/// Whether a create or an update is previewed or applied.
#[derive(Clone, Copy)]
pub enum Mode {
    Preview,
    /// With the limit from `customTimeouts`.
    Apply(Option<Duration>),
}

/// A time limit for one call.
#[derive(Clone, Copy)]
pub enum Limit {
    None,
    /// `key` is the member of `timeouts` that governs `operation`.
    InProvider {
        operation: &'static str,
        key: &'static str,
        duration: Duration,
    },
    /// Trestle stops the provider at the deadline.
    InTrestle(Duration),
}

impl Resource<'_> {
    pub fn limit(&self, operation: &'static str, custom: Option<Duration>) -> Limit {
        let Some(duration) = custom else { return Limit::None };
        let timeouts = self.block().members.get(TIMEOUTS).map(|member| &member.ty);
        let declares = |key: &&str| match timeouts {
            Some(Type::Object(keys)) => keys.get(*key) == Some(&Type::String),
            _ => false,
        };
        match [operation, "default"].into_iter().find(declares) {
            Some(key) => Limit::InProvider { operation, key, duration },
            None => Limit::InTrestle(duration),
        }
    }

    /// For a call that has no config. The legacy SDK plans no change for an edit of `timeouts`
    /// alone, so the inputs may be newer than the state.
    pub fn limit_from_inputs(
        &self,
        operation: &'static str,
        custom: Option<Duration>,
        inputs: &Properties,
    ) -> Limit {
        let written = || {
            let text = inputs.get(TIMEOUTS)?.as_object()?.get(operation)?.as_str()?;
            humantime::parse_duration(text).ok()
        };
        self.limit(operation, custom.or_else(written))
    }

    /// Puts the limit into `instance`, if the provider enforces it.
    pub fn set_timeout(&self, limit: Limit, instance: &mut Instance) {
        self.set_timeout_member(limit, &mut instance.state);
        if let Limit::InProvider { operation, duration, .. } = limit
            && let Some(private) = with_private_timeout(&instance.private, operation, duration)
        {
            instance.private = private;
        }
    }

    pub fn set_timeout_member(&self, limit: Limit, object: &mut Value) {
        let Limit::InProvider { key, duration, .. } = limit else { return };
        let Some(timeouts) = object.get_mut(TIMEOUTS) else { return };
        if let (None, Some(Type::Object(keys))) =
            (timeouts.as_map(), self.block().ty.member(TIMEOUTS))
        {
            *timeouts = Value::Map(keys.keys().map(|key| (key.clone(), Value::Null)).collect());
        }
        if let Some(timeout) = timeouts.get_mut(key) {
            *timeout = Value::string(&format!("{}s", duration.as_secs_f64()));
        }
    }

    /// Awaits `call` to its end, also past the deadline, so that its result is not lost.
    pub async fn within<T>(&self, limit: Limit, call: impl Future<Output = T>) -> T {
        let Limit::InTrestle(duration) = limit else { return call.await };
        self.bridge.stopping_after(Some(duration), self.context, call).await
    }
}

impl Limit {
    /// Puts the `original` timeouts back into a state that the provider returned.
    pub fn restore_timeouts(self, state: &mut Value, original: &Value) {
        if let (Self::InProvider { .. }, Some(timeouts)) = (self, state.get_mut(TIMEOUTS)) {
            timeouts.clone_from(original.get(TIMEOUTS));
        }
    }
}

fn with_private_timeout(private: &[u8], operation: &str, duration: Duration) -> Option<Bytes> {
    let mut private: Json = serde_json::from_slice(private).ok()?;
    let nanoseconds = i64::try_from(duration.as_nanos()).unwrap_or(i64::MAX);
    private.get_mut(PRIVATE_KEY)?.as_object_mut()?.insert(operation.into(), nanoseconds.into());
    Some(private.to_string().into())
}
