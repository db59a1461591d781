//! Guards secrets as the engine does for a provider that accepts none.
//!
//! Trestle accepts secrets, so the engine leaves this to it. A bridged provider drops the marks in
//! what it is sent, and some of its callbacks fail on one.

use std::mem;

use prost::Message as _;
use prost_reflect::Value;
use tonic::Status;

use super::message::{Call, Message, malformed};
use crate::{
    pulumi::{Properties, Property, Secrets},
    secrecy::scrub,
    server::status::{PARTIAL_STATE, rpc},
};

/// The request that the original gets.
pub fn unwrapped(call: &Call) -> Result<Message, Status> {
    // The engine sends every provider the secrets in these as they are.
    let keeps_marks = matches!(call.method.name(), "Configure" | "Call" | "Construct");
    let mut request = call.request.clone();
    for field in request.property_fields() {
        request.edit_properties(&field, |properties| {
            if !keeps_marks {
                properties.values_mut().for_each(|value| *value = mem::take(value).revealed());
            }
        })?;
    }
    Ok(request)
}

/// Puts the marks of `call` on its reply, or on the partial state of its error.
pub fn mark_reply(call: &Call, reply: &mut Message) -> Result<(), Status> {
    let sources: &[(&str, &str)] = match call.method.name() {
        "Check" | "CheckConfig" => &[("inputs", "news")],
        "Create" => &[("properties", "properties")],
        "Read" => &[("properties", "properties"), ("inputs", "inputs")],
        "Update" => &[("properties", "news")],
        _ => &[],
    };
    for (field, source) in sources {
        let source = call.request.properties(source)?;
        reply.edit_properties(field, |properties| mark_like(properties, &source))?;
    }
    if call.method.name() == "Invoke" {
        let has_secret = call.request.properties("args")?.values().any(Property::holds_secret);
        reply.edit_properties("return", |result| {
            result.values_mut().filter(|it| has_secret && !it.holds_secret()).for_each(mark);
        })?;
    }
    scrub_failures(call, reply)
}

/// Marks the outputs of an apply that hold the text of a secret input, as `tagsAll` may. The engine
/// does not do this, and Trestle does it for the types that it serves.
pub fn mark_copies(call: &Call, reply: &mut Message) -> Result<(), Status> {
    let inputs = match call.method.name() {
        "Create" => "properties",
        "Update" => "news",
        _ => return Ok(()),
    };
    let mut given = Secrets::default();
    given.learn(&call.request.properties(inputs)?);
    reply.edit_properties("properties", |outputs| {
        outputs.values_mut().for_each(|output| given.mark_copies(output));
    })
}

/// Marks each value whose namesake in `source` holds a secret. Only objects are followed, since the
/// elements of two arrays need not correspond.
fn mark_like(properties: &mut Properties, source: &Properties) {
    for (key, value) in properties {
        match (value, source.get(key)) {
            (Property::Object(inner), Some(Property::Object(source))) => mark_like(inner, source),
            (value, Some(source)) if source.holds_secret() => mark(value),
            _ => {}
        }
    }
}

fn mark(value: &mut Property) {
    *value = mem::take(value).into_secret();
}

/// Some CLIs print the value of the property that a failure names, so a secret one moves into the text.
fn scrub_failures(call: &Call, reply: &mut Message) -> Result<(), Status> {
    for failure in reply.list_mut("failures").iter_mut().filter_map(Value::as_message_mut) {
        let [property, reason] = ["property", "reason"].map(|name| {
            let value = failure.get_field_by_name(name);
            value.as_deref().and_then(Value::as_str).unwrap_or_default().to_owned()
        });
        let given = call.request.properties("news")?;
        let reason = if given.get(&*property).is_some_and(Property::holds_secret) {
            failure.clear_field_by_name("property");
            format!("`{property}`: {reason}")
        } else {
            reason
        };
        failure.set_field_by_name("reason", Value::String(scrub(&reason)));
    }
    Ok(())
}

/// The original's error, with its texts scrubbed and its partial state passed through `mark`.
pub fn guarded_error(
    error: &Status,
    mark: impl Fn(&mut Message) -> Result<(), Status>,
) -> Result<Status, Status> {
    let mut whole = rpc::Status::decode(error.details()).map_err(malformed)?;
    for mut detail in mem::take(&mut whole.details) {
        let name = detail.type_url.rsplit('/').next().unwrap_or_default();
        if detail.type_url == PARTIAL_STATE
            && let Some(partial) = Message::of_type(name, detail.value.clone())
        {
            let mut partial = partial?;
            mark(&mut partial)?;
            for reason in partial.list_mut("reasons").iter_mut().filter_map(Value::as_string_mut) {
                *reason = scrub(reason);
            }
            detail.value = partial.encode();
        } else if quotes_secret(&String::from_utf8_lossy(&detail.value)) {
            continue;
        }
        whole.details.push(detail);
    }
    whole.message = scrub(&whole.message);
    Ok(Status::with_details(error.code(), scrub(error.message()), whole.encode_to_vec().into()))
}

fn quotes_secret(text: &str) -> bool {
    scrub(text) != text
}
