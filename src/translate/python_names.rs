//! Accepts nested properties under the names that a Python SDK declares for them.
//!
//! Python's runtime converts the keys of typed dictionaries only in a resource's inputs. In the
//! arguments of a function and in a provider's config, they arrive in snake case.

use super::{FunctionShape, Object, Shape};
use crate::pulumi::{Properties, Property};

/// Applies [`accept_python_names`] to each argument. The arguments' own names are always Pulumi's.
pub fn accept_python_arguments(arguments: &mut Properties, object: &Object) {
    for (name, argument) in arguments {
        if let Some(field) = object.by_name(name) {
            accept_python_names(argument, &field.shape);
        }
    }
}

/// Like [`accept_python_arguments`], for a function that the provider defines.
pub fn accept_python_parameters(arguments: &mut Properties, function: &FunctionShape) {
    for (name, shape) in function.arguments() {
        if let Some(argument) = arguments.get_mut(&name) {
            accept_python_names(argument, &shape);
        }
    }
}

/// Gives each property in `value` its Pulumi name. Map keys stay, and so does a property that is
/// present under both names, for the conversion to refuse.
pub(super) fn accept_python_names(value: &mut Property, shape: &Shape) {
    match (value.plain_mut(), shape) {
        (Property::Array(items), Shape::List(element) | Shape::Set(element)) => {
            items.iter_mut().for_each(|item| accept_python_names(item, element));
        }
        (Property::Object(entries), Shape::Map(element)) => {
            entries.values_mut().for_each(|entry| accept_python_names(entry, element));
        }
        (Property::Object(entries), Shape::Object(object) | Shape::One { object, .. }) => {
            for key in Vec::from_iter(entries.keys().cloned()) {
                let field = object.by_name(&key).or_else(|| {
                    object.by_python_name(&key).filter(|it| !entries.contains_key(&it.name))
                });
                if let Some(field) = field
                    && let Some(mut entry) = entries.remove(&key)
                {
                    accept_python_names(&mut entry, &field.shape);
                    entries.insert(field.name.clone(), entry);
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        cty::testing::block,
        pulumi::testing::{properties, secret},
    };

    #[test]
    fn nested_names_are_respelled_in_secrets_and_in_every_kind_of_argument() {
        let object = Object::of(&block(json!({"rule list": {"not_actions": "string"}})));
        let rules = |name: &str| properties(json!({"rules": secret(json!([{name: "a"}]))}));
        let mut arguments = rules("not_actions");
        accept_python_arguments(&mut arguments, &object);
        assert_eq!(arguments, rules("notActions"));

        let list = &object.fields[0].shape;
        let [plain, variadic] = [list, list.element_at(0)].map(|it| ("rules".into(), it.clone()));
        for (parameters, variadic) in [(vec![plain], None), (Vec::new(), Some(variadic))] {
            let function =
                FunctionShape { parameters, variadic, result: Shape::Bool, wraps_result: true };
            let mut arguments = rules("not_actions");
            accept_python_parameters(&mut arguments, &function);
            assert_eq!(arguments, rules("notActions"));
        }
    }
}
