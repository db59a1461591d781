//! A provider's function as Pulumi sees it: named arguments in, an object out.

use super::{
    Shape,
    casing::{Distinct, camel_case, has_letter},
};
use crate::cty::{Function, Parameter, Text};

#[derive(Debug)]
pub struct FunctionShape {
    pub parameters: Vec<(Text, Shape)>,
    /// A last, optional array, with the shape of its elements.
    pub variadic: Option<(Text, Shape)>,
    pub result: Shape,
    /// Whether the result is returned under the key `result`. Only an object is returned as it is.
    pub wraps_result: bool,
}

impl FunctionShape {
    pub(super) fn new(function: &Function) -> Self {
        let mut names = Distinct::in_snake_case();
        names.reserve("pulumi");
        let mut position = 0;
        let mut named = |parameter: &Parameter| {
            position += 1;
            let stem = match has_letter(&parameter.name) {
                true => camel_case(&parameter.name),
                false => format!("arg{position}"),
            };
            let (mut name, mut repeat) = (stem.clone(), 1);
            while !names.reserve(&name) {
                repeat += 1;
                name = format!("{stem}{repeat}");
            }
            (Text::from(name), Shape::new(&parameter.ty))
        };
        let result = Shape::new(&function.returns);
        Self {
            parameters: function.parameters.iter().map(&mut named).collect(),
            variadic: function.variadic.as_ref().map(named),
            wraps_result: !matches!(result, Shape::Object(_)),
            result,
        }
    }

    /// The parameters, and then the variadic one as an array.
    pub fn arguments(&self) -> impl Iterator<Item = (Text, Shape)> {
        let variadic = (self.variadic.iter())
            .map(|(name, element)| (name.clone(), Shape::List(element.clone().into())));
        self.parameters.iter().cloned().chain(variadic)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cty::Type;

    #[test]
    fn every_parameter_gets_a_name_of_its_own() {
        let parameter = |name: &str| Parameter {
            name: name.into(),
            ty: Type::List(Type::String.into()),
            allows_null: false,
            description: String::new(),
        };
        let shape = FunctionShape::new(&Function {
            parameters: ["cidr_block", "", "cidr_block", "pulumi"].map(parameter).into(),
            variadic: Some(parameter("cidr_block")),
            returns: Type::String,
            summary: String::new(),
            description: String::new(),
            deprecation: None,
        });
        let names: Vec<_> =
            shape.parameters.iter().chain(&shape.variadic).map(|it| &*it.0).collect();
        assert_eq!(names, ["cidrBlock", "arg2", "cidrBlock2", "pulumi2", "cidrBlock3"]);
        assert!(shape.wraps_result);
    }
}
