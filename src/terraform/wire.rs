//! The protocol's messages, and their conversion to and from Terraform's values.

use std::time::{Duration, SystemTime};

use bytes::Bytes;

pub use self::generated::*;
use crate::{
    cty::{Fault, Path, Step, Type, Value, from_go_string, json, msgpack},
    provider::{self, Answer, Failure, Instance, Lease, Reply, Severity, Subject},
};

#[allow(dead_code, clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/tfplugin.rs"));
    include!(concat!(env!("OUT_DIR"), "/plugin.rs"));
}

pub const CAPABILITIES: Option<ClientCapabilities> =
    Some(ClientCapabilities { write_only_attributes_allowed: true });

/// An encoded null. The legacy SDK panics on a value that is left out.
pub const NULL: Option<DynamicValue> =
    Some(DynamicValue { msgpack: Bytes::from_static(&[0xc0]), json: Bytes::new() });

pub fn encode(value: &Value, ty: &Type) -> Result<Option<DynamicValue>, Failure> {
    let msgpack = msgpack::encode(value, ty).map_err(Failure::Request)?.into();
    Ok(Some(DynamicValue { msgpack, json: Bytes::new() }))
}

pub fn decode(value: Option<DynamicValue>, ty: &Type) -> Result<Value, Fault> {
    let value = value.unwrap_or_default();
    if !value.msgpack.is_empty() {
        msgpack::decode(&value.msgpack, ty)
    } else if !value.json.is_empty() {
        json::decode(&json::parse(from_go_string(&value.json).as_bytes())?, ty)
    } else {
        Ok(Value::Null)
    }
}

pub fn encode_identity(
    subject: &Subject,
    identity: &Value,
) -> Result<Option<ResourceIdentityData>, Failure> {
    match &subject.identity {
        Some(schema) if !identity.is_null() => {
            Ok(Some(ResourceIdentityData { identity_data: encode(identity, &schema.block.ty)? }))
        }
        _ => Ok(None),
    }
}

pub fn decode_identity(
    subject: &Subject,
    identity: Option<ResourceIdentityData>,
) -> Result<Value, Fault> {
    match subject.identity.as_ref().zip(identity) {
        Some((schema, identity)) => decode(identity.identity_data, &schema.block.ty),
        None => Ok(Value::Null),
    }
}

pub fn raw_state(json: &str) -> Option<RawState> {
    Some(RawState { json: Bytes::copy_from_slice(json.as_bytes()) })
}

/// The private bytes are copied, here and in a lease: a slice would keep its whole message alive.
pub fn instance(
    subject: &Subject,
    state: Option<DynamicValue>,
    private: &[u8],
    identity: Option<ResourceIdentityData>,
) -> Result<Instance, Fault> {
    Ok(Instance {
        state: decode(state, &subject.schema.block.ty)?,
        private: Bytes::copy_from_slice(private),
        identity: decode_identity(subject, identity)?,
    })
}

pub fn lease(private: &[u8], renew_at: Option<Timestamp>) -> Lease {
    let renew_at = renew_at.and_then(|time| {
        let since_epoch = Duration::from_secs(time.seconds.try_into().ok()?)
            .checked_add(Duration::from_nanos(time.nanos.try_into().ok()?))?;
        SystemTime::UNIX_EPOCH.checked_add(since_epoch)
    });
    Lease { private: Bytes::copy_from_slice(private), renew_at }
}

pub fn path(path: AttributePath) -> Path {
    use attribute_path::step::Selector;
    let step = |step: attribute_path::Step| match step.selector? {
        Selector::AttributeName(key) | Selector::ElementKeyString(key) => {
            Some(Step::Key(Value::nfc(&key)))
        }
        Selector::ElementKeyInt(index) => index.try_into().ok().map(Step::Index),
    };
    path.steps.into_iter().map_while(step).collect()
}

/// An undecodable value fails the call, unless the provider reported an error, which says more.
pub fn answer<T: Default>(
    diagnostics: Vec<impl Into<provider::Diagnostic>>,
    value: Result<T, Fault>,
) -> Reply<T> {
    let diagnostics = diagnostics.into_iter().map(Into::into).collect();
    let without_value = Answer { value: T::default(), diagnostics };
    match value {
        Ok(value) => Ok(Answer { value, ..without_value }),
        Err(_) if without_value.has_errors() => Ok(without_value),
        Err(fault) => Err(Failure::Answer(fault)),
    }
}

impl From<Diagnostic> for provider::Diagnostic {
    fn from(sent: Diagnostic) -> Self {
        Self {
            severity: match sent.severity() {
                diagnostic::Severity::Warning => Severity::Warning,
                diagnostic::Severity::Error | diagnostic::Severity::Invalid => Severity::Error,
            },
            summary: sent.summary,
            detail: sent.detail,
            path: sent.attribute.map(path).unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_arrives_as_msgpack_as_json_or_not_at_all() {
        let yes = |msgpack: &'static [u8], json: &'static [u8]| {
            decode(Some(DynamicValue { msgpack: msgpack.into(), json: json.into() }), &Type::Bool)
        };
        assert_eq!(yes(&[0xc3], b""), Ok(Value::Bool(true)));
        assert_eq!(yes(b"", b"true"), Ok(Value::Bool(true)));
        assert_eq!(yes(b"", b""), Ok(Value::Null));
        assert_eq!(decode(None, &Type::Bool), Ok(Value::Null));
    }

    #[test]
    fn a_providers_error_wins_over_a_faulty_value() {
        let faulty = || Err::<Value, _>(Fault::new("is broken"));
        let of = |severity: diagnostic::Severity| {
            vec![Diagnostic { severity: severity.into(), ..Default::default() }]
        };
        assert!(answer(of(diagnostic::Severity::Error), faulty()).unwrap().has_errors());
        let reply = answer(of(diagnostic::Severity::Warning), faulty());
        assert!(matches!(reply, Err(Failure::Answer(_))));
    }
}
