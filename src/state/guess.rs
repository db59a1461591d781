//! Terraform's state from outputs alone.
//!
//! The outputs may be those of an older schema, which the provider's upgrade expects. So today's
//! schema is only a guide: what it has no place for is passed on.

use serde_json::{Map, Value as Json};

use crate::{
    cty::{Type, Value, json},
    pulumi::{Properties, Property, is_internal, unescape_key, unescape_string},
    translate::{
        Field, Object, Scalar, Shape, lists_defaults, singular, snake_case, to_value_lenient,
    },
};

pub(super) fn state(outputs: &Properties, object: &Object) -> Map<String, Json> {
    let absent = |field: &Field| exact(&field.member.absent_value(), &field.member.ty);
    let blocks = object.fields.iter().filter(|field| field.member.is_block());
    let mut members: Map<_, _> =
        blocks.map(|field| (field.terraform_name.to_string(), absent(field))).collect();
    for (name, output) in outputs.iter().filter(|(_, output)| !output.is_null()) {
        match field_for(name, object) {
            Some(field) => members.insert(field.terraform_name.to_string(), member(output, field)),
            None if is_internal(name) => None,
            None => members.insert(snake_case(name), verbatim(output)),
        };
    }
    members
}

/// Also finds a field whose name became plural or singular when its limit of one item changed.
fn field_for<'a>(name: &str, object: &'a Object) -> Option<&'a Field> {
    object.by_name(name).or_else(|| {
        let snake = snake_case(name);
        let is_flattened =
            |field: &&Field| matches!(field.shape, Shape::One { .. } | Shape::Item { .. });
        let as_singular = || object.by_terraform_name(&singular(&snake)).filter(is_flattened);
        object.by_terraform_name(&snake).or_else(as_singular)
    })
}

fn member(output: &Property, field: &Field) -> Json {
    if field.member.ty.holds_dynamic() {
        exact(&to_value_lenient(output, &field.shape), &field.member.ty)
    } else {
        value(output, &field.shape)
    }
}

fn value(output: &Property, shape: &Shape) -> Json {
    if let Some(handle) = output.asset_handle() {
        return handle.as_str().into();
    }
    match (output.plain(), shape) {
        (
            Property::Number(_) | Property::Bool(_),
            Shape::Retyped { terraform: Scalar::String, .. },
        ) => verbatim(output).to_string().into(),
        (Property::String(text), Shape::Retyped { terraform: Scalar::Number, .. }) => {
            text.parse().map_or_else(|_| verbatim(output), Json::Number)
        }
        (single, Shape::Item { element, .. })
            if !matches!(single, Property::Array(_))
                || matches!(**element, Shape::List(_) | Shape::Set(_)) =>
        {
            [value(output, element)].into()
        }
        (Property::Object(entries), Shape::Object(object)) => state(entries, object).into(),
        (Property::Object(entries), Shape::One { object, .. }) => [state(entries, object)].into(),
        (Property::Object(_), Shape::List(element) | Shape::Set(element)) => {
            [value(output, element)].into()
        }
        (Property::Object(entries), Shape::Map(element)) => entries
            .iter()
            .filter(|(key, entry)| !lists_defaults(key, entry, element))
            .map(|(key, entry)| (unescape_key(key).to_string(), value(entry, element)))
            .collect(),
        (Property::Array(items), Shape::Object(object) | Shape::One { object, .. }) => {
            items.iter().map(|item| value(item, &Shape::Object(object.clone()))).collect()
        }
        (Property::Array(items), _) => {
            (0..).zip(items).map(|(index, item)| value(item, shape.element_at(index))).collect()
        }
        (Property::String(text), _) => unescape_string(text).as_str().into(),
        _ => verbatim(output),
    }
}

fn exact(value: &Value, ty: &Type) -> Json {
    json::encode(value, ty).and_then(|text| json::parse(text.as_bytes())).unwrap_or_default()
}

fn verbatim(output: &Property) -> Json {
    serde_json::to_value(output.clone().revealed()).unwrap_or_default()
}
