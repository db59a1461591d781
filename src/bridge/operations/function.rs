//! The functions that a provider defines.

use itertools::Itertools;

use crate::{
    bridge::{Bridge, Context, Error, shared::limits},
    cty::{Function, Step, Text, Value},
    pulumi::{Properties, Property, is_internal},
    translate::{FunctionShape, Object, accept_python_parameters, to_property, to_value},
};

const RESULT: &str = "result";

impl Bridge {
    pub async fn call_function(
        &self,
        context: &Context,
        name: &str,
        function: &Function,
        mut args: Properties,
    ) -> Result<Properties, Error> {
        limits::check_inputs(&args)?;
        let naming = &self.declared().await?.naming;
        let shape = naming.function(name, function);
        accept_python_parameters(&mut args, &shape);
        let (names, arguments): (Vec<_>, Vec<_>) =
            arguments(function, &shape, &args)?.into_iter().unzip();
        if !arguments.iter().all(Value::is_wholly_known) {
            return Ok(Properties::new());
        }
        let no_members = Object::default();
        let replies = self.replies(context, &no_members);
        let mut reply = self.provider.call(name, function, &arguments).await;
        for diagnostic in reply.iter_mut().flat_map(|answer| &mut answer.diagnostics) {
            if let [Step::Index(position)] = diagnostic.path[..] {
                diagnostic.path = names.get(position).map(Step::from).into_iter().collect();
            }
        }
        let value = replies.value(reply)?;
        if !value.is_null() {
            replies.ensure_known(&value)?;
        }
        let result = to_property(&value, &shape.result);
        let mut result: Properties = if shape.wraps_result {
            [(RESULT.into(), result)].into()
        } else {
            result.into_object()
        };
        if self.marks_results() && args.values().any(Property::holds_secret) {
            result.values_mut().for_each(Property::hide);
        }
        Ok(result)
    }
}

/// Each argument in the provider's order, with the name of the property that it comes from.
fn arguments(
    function: &Function,
    shape: &FunctionShape,
    args: &Properties,
) -> Result<Vec<(Text, Value)>, Error> {
    let names = || shape.parameters.iter().chain(&shape.variadic).map(|(name, _)| name);
    let reject = |reason| Err(Error::Rejected(vec![reason]));
    let mut given = args.iter().filter(|(name, arg)| !arg.is_null() && !is_internal(name));
    if let Some((stray, _)) = given.find(|(name, _)| !names().contains(name)) {
        let known = names().map(|name| format!("`{name}`")).join(", ");
        return reject(format!("`{stray}` is not an argument; the function takes {known}"));
    }
    let value = |name, shape| to_value(name, args.get(name).unwrap_or(&Property::Null), shape);
    let mut arguments = Vec::new();
    for (parameter, (name, shape)) in function.parameters.iter().zip(&shape.parameters) {
        arguments.push((parameter, name, value(name, shape)?));
    }
    if let Some((parameter, (name, shape))) =
        function.variadic.as_ref().zip(shape.variadic.as_ref())
    {
        let items = match args.get(name).map_or(&Property::Null, Property::plain) {
            Property::Null => &[],
            Property::Array(items) => items.as_slice(),
            unknown @ Property::Unknown => std::slice::from_ref(unknown),
            other => return reject(format!("`{name}` must be an array, but is {}", other.noun())),
        };
        for item in items {
            arguments.push((parameter, name, to_value(name, item, shape)?));
        }
    }
    match arguments.iter().find(|(parameter, _, value)| value.is_null() && !parameter.allows_null) {
        Some((_, name, _)) => reject(format!("`{name}` is required and cannot be null; set it")),
        None => Ok(arguments
            .into_iter()
            .map(|(_, name, it)| (name.clone(), it.with_sorted_sets()))
            .collect()),
    }
}
