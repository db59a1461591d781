//! Keeps what can be decoded of an apply's result. The object exists by then, so to refuse the
//! whole result would leave it unrecorded.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::wire::{self, DynamicValue, ResourceIdentityData};
use crate::{
    cty::{Block, Fault, Text, Type, Value, from_go_string, json, msgpack},
    provider::{Diagnostic, Severity, Subject},
};

const REPORT_IT: &str = "This is a fault in the provider; report it to its maintainers";

/// The state, without the members that cannot be decoded. Each of those adds an error to
/// `diagnostics`. It fails only if no member can be decoded.
pub fn state(
    block: &Block,
    encoded: Option<DynamicValue>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Value, Fault> {
    let fault = match wire::decode(encoded.clone(), &block.ty) {
        Ok(state) => return Ok(state),
        Err(fault) => fault,
    };
    let mut members = decode_members(&encoded.unwrap_or_default(), &block.ty);
    if !members.values().any(Result::is_ok) {
        return Err(fault);
    }
    let mut faults = Vec::new();
    let state = block.build(|name, member| {
        let decoded = members.remove(name).unwrap_or_else(|| Err(Fault::new("is missing")));
        decoded.unwrap_or_else(|fault| {
            faults.push(at_member(name, fault));
            member.absent_value()
        })
    });
    faults.extend(members.keys().map(|name| Fault::new("is not in the schema").under(name)));
    if faults.is_empty() {
        faults.push(fault);
    }
    diagnostics.extend(faults.into_iter().map(|Fault { path, problem }| Diagnostic {
        severity: Severity::Error,
        summary: format!("The provider returned a value that {problem}"),
        detail: format!("The rest of the object is recorded. {REPORT_IT}"),
        path,
    }));
    Ok(state)
}

/// The identity, if it can be stored. If not, this adds a warning to `diagnostics` and gives
/// `previous`, or null. It is no error, because OpenTofu does not look at identities.
pub fn identity(
    subject: &Subject,
    encoded: Option<ResourceIdentityData>,
    previous: &Value,
    diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    let Some(schema) = &subject.identity else { return Value::Null };
    let storable = |identity: Value| json::encode(&identity, &schema.block.ty).map(|_| identity);
    wire::decode_identity(subject, encoded).and_then(storable).unwrap_or_else(|fault| {
        diagnostics.push(Diagnostic {
            severity: Severity::Warning,
            summary: format!("The provider returned an invalid identity: {fault}"),
            detail: format!("It is not stored. {REPORT_IT}"),
            path: Vec::new(),
        });
        storable(previous.clone()).unwrap_or_default()
    })
}

/// Decodes each member of an encoded object by itself.
fn decode_members(encoded: &DynamicValue, ty: &Type) -> BTreeMap<Text, Result<Value, Fault>> {
    let type_of = |name: &str| ty.member(name).ok_or_else(|| Fault::new("is not in the schema"));
    if !encoded.msgpack.is_empty() {
        let decode = |name: &str, bytes| msgpack::decode(bytes, type_of(name)?);
        let entries = msgpack::entries(&encoded.msgpack);
        return entries.map(|(name, bytes)| (Value::nfc(&name), decode(&name, bytes))).collect();
    }
    let text = from_go_string(&encoded.json);
    let entries: BTreeMap<String, &RawValue> = serde_json::from_str(&text).unwrap_or_default();
    let decode = |name: &str, raw: &RawValue| {
        json::decode(&json::parse(raw.get().as_bytes())?, type_of(name)?)
    };
    entries.iter().map(|(name, raw)| (Value::nfc(name), decode(name, raw))).collect()
}

/// The path ends at the member, because the keys inside it may be secret.
fn at_member(name: &Text, fault: Fault) -> Fault {
    let part = if fault.path.is_empty() { "" } else { "has a part that " };
    Fault::new(format!("{part}{}", fault.problem)).under(name)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::cty::testing::{block, value};

    /// Asserts the state, and returns each error as "PATH PROBLEM".
    fn errors_beside(expected: Json, msgpack: &[u8], json: &[u8]) -> Result<Vec<String>, Fault> {
        let block = block(json!({"id": "string", "rules list": {"a": "bool"}, "size": "number"}));
        let encoded = DynamicValue { msgpack: msgpack.to_vec().into(), json: json.to_vec().into() };
        let mut diagnostics = Vec::new();
        assert_eq!(state(&block, Some(encoded), &mut diagnostics)?, value(&block.ty, expected));
        let errors = diagnostics.into_iter().map(|Diagnostic { path, summary, .. }| {
            let problem = summary.replace("The provider returned a value that ", "");
            Fault { path, problem }.to_string().replace("the value of ", "")
        });
        Ok(errors.collect_vec())
    }

    #[test]
    fn a_member_that_cannot_be_decoded_costs_only_itself() {
        let expected = json!({"id": "x", "rules": [], "size": 1});
        let errors = ["rules has a part that is not a boolean", "extra is not in the schema"];
        let packed = b"\x84\xa2id\xa1x\xa5rules\x91\x81\xa1a\x07\xa5extra\xd4\0\0\xa4size\x01";
        assert_eq!(errors_beside(expected.clone(), packed, b"").unwrap(), errors);
        let text = br#"{"id": "x", "rules": [{"a": 7}], "extra": 0, "size": 1}"#;
        assert_eq!(errors_beside(expected, b"", text).unwrap(), errors);
    }

    #[test]
    fn a_member_of_any_depth_is_skipped() {
        let expected = json!({"id": "x", "rules": []});
        let deep =
            [&b"\x83\xa4size"[..], &[0x91; 100_000], b"\xc0\xa2id\xa1x\xa5rules\x90"].concat();
        assert_eq!(errors_beside(expected.clone(), &deep, b"").unwrap(), ["size is not a number"]);
        let (open, close) = ("[".repeat(100_000), "]".repeat(100_000));
        let deep = format!(r#"{{"size": {open}{close}, "id": "x", "rules": []}}"#);
        let errors = errors_beside(expected, b"", deep.as_bytes()).unwrap();
        assert_eq!(errors, ["size nests deeper than the limit of 256 levels"]);
    }

    #[test]
    fn a_result_that_is_cut_short_keeps_its_start() {
        let errors = errors_beside(json!({"id": "x", "rules": []}), b"\x83\xa2id\xa1x\xa5ru", b"");
        assert_eq!(errors.unwrap(), ["rules is missing", "size is missing"]);
    }

    #[test]
    fn a_result_that_is_no_object_is_refused() {
        assert!(errors_beside(Json::Null, b"\xc3", b"").is_err());
        assert!(errors_beside(Json::Null, b"", b"true").is_err());
    }
}
