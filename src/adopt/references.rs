//! Finds the output of a dependency that an input was most likely written as.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::graph::Graph;
use crate::{
    cty::Text,
    pulumi::{Properties, Property, is_internal},
};

/// A smaller number equals some output by chance, such as a date's month.
const SMALLEST_DISTINCTIVE_NUMBER: f64 = 1000.0;

/// Whether `id` tells an object from others. Providers give these to objects that have no ID.
pub fn is_real_id(id: &str) -> bool {
    !["", "-", "none", crate::bridge::MISSING_ID].contains(&id)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub instance: usize,
    pub property: Text,
    pub is_secret: bool,
    /// It is the ID, or holds the ID as an ARN does.
    identifies: bool,
}

/// The top-level outputs of every group that something depends on, by their values.
pub struct References<'a> {
    graph: &'a Graph,
    groups: HashMap<usize, HashMap<String, BTreeMap<usize, Vec<Output>>>>,
}

impl<'a> References<'a> {
    /// `outputs_of` gives the ID and the outputs of each instance that can be referred to.
    pub fn new<'b>(
        graph: &'a Graph,
        outputs_of: impl Fn(usize) -> Option<(&'b str, &'b Properties)>,
    ) -> Self {
        let index_of = |group: usize| {
            let mut index = HashMap::<_, BTreeMap<_, Vec<_>>>::default();
            for &instance in &graph.groups[group].members {
                let Some((id, outputs)) = outputs_of(instance) else { continue };
                for (value, output) in referable(instance, id, outputs) {
                    index.entry(value).or_default().entry(instance).or_default().push(output);
                }
            }
            index
        };
        let mut groups = HashMap::default();
        for &group in graph.order.iter().flat_map(|&instance| graph.groups_of(instance)) {
            groups.entry(group).or_insert_with(|| index_of(group));
        }
        Self { graph, groups }
    }

    /// The output that equals `value`, which `instance` has under the name `input`. Of several, that
    /// of a type which the input names is taken, then one that identifies its object, and then the
    /// earliest resource's, as the others are likely to have copied it.
    pub fn find(&self, instance: usize, input: &str, value: &Property) -> Option<&Output> {
        let input = input.to_lowercase();
        let outputs = self.equal_outputs(instance, value);
        outputs.filter(|output| value.holds_secret() || !output.is_secret).min_by_key(|output| {
            let is_named_alike = input.ends_with(&output.property.to_lowercase());
            let name = (output.property != "id", output.property.len(), &output.property);
            let names_the_type = input.contains(self.graph.noun(output.instance));
            (
                !names_the_type,
                !output.identifies,
                self.graph.rank(output.instance),
                !is_named_alike,
                name,
            )
        })
    }

    /// Whether `text` identifies one of the dependencies of `instance`.
    pub fn names_a_dependency(&self, instance: usize, text: &str) -> bool {
        self.equal_outputs(instance, &text.into()).any(|output| output.identifies)
    }

    /// Where several members of a group have the value, only the instance's twin counts.
    fn equal_outputs(
        &self,
        instance: usize,
        value: &Property,
    ) -> impl Iterator<Item = &Output> + use<'_, 'a> {
        let key = key_of(value);
        let in_group = move |&group: &usize| {
            let members = self.groups.get(&group)?.get(key.as_ref()?)?;
            match members.len() {
                1 => members.values().next(),
                _ => members.get(&self.graph.twin(group, instance)?),
            }
        };
        self.graph.groups_of(instance).iter().filter_map(in_group).flatten()
    }
}

fn referable(instance: usize, id: &str, outputs: &Properties) -> Vec<(String, Output)> {
    let own_id = (Text::from("id"), Property::from(id));
    let named = outputs.iter().filter(|(name, _)| {
        // Not every language can spell the other names after a dot.
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric());
        is_word && !is_internal(name) && *name != "id"
    });
    let entry = |(property, value): (&Text, &Property)| {
        if let Property::Number(number) = value.plain()
            && number.abs() < SMALLEST_DISTINCTIVE_NUMBER
            && number.to_string() != id
        {
            return None;
        }
        let identifies = is_real_id(id) && value.as_str().is_some_and(|text| text.contains(id));
        let is_secret = value.holds_secret();
        Some((
            key_of(value)?,
            Output { instance, property: property.clone(), is_secret, identifies },
        ))
    };
    named.chain(is_real_id(id).then_some((&own_id.0, &own_id.1))).filter_map(entry).collect()
}

/// What a value is looked up by: only text, numbers and lists of text are.
fn key_of(value: &Property) -> Option<String> {
    let is_comparable = match value.plain() {
        Property::String(text) => !text.is_empty(),
        Property::Number(_) => true,
        Property::Array(items) => !items.is_empty() && items.iter().all(|it| it.as_str().is_some()),
        _ => false,
    };
    is_comparable.then(|| value.clone().revealed().to_go_json())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::{super::graph::tests::graph, *};

    /// What the last of `lines` refers to for each input, given the ID and outputs of the others.
    fn found(lines: &[&str], outputs: &[(&str, Json)], inputs: Json) -> Json {
        let graph = graph(lines);
        let outputs =
            Vec::from_iter(outputs.iter().map(|(id, it)| (*id, Property::from(it).into_object())));
        let references = References::new(&graph, |it| outputs.get(it).map(|(id, it)| (*id, it)));
        let inputs = Property::from(&inputs).into_object().into_iter();
        Json::from_iter(inputs.filter_map(|(name, value)| {
            let output = references.find(lines.len() - 1, &name, &value)?;
            Some((name.to_string(), format!("{}.{}", output.instance, output.property)))
        }))
    }

    #[test]
    fn the_earliest_dependency_and_the_likeliest_name_win() {
        let outputs = [
            ("vpc-1", json!({"name": "vpc-1", "zones": ["a", "b"]})),
            ("sub-1", json!({"vpcId": "vpc-1"})),
            ("other", json!({})),
        ];
        let inputs = json!({"vpc": "vpc-1", "vpcName": "vpc-1", "in": ["a", "b"], "x": "other"});
        assert_eq!(
            found(
                &["t_t.a", "t_t.b t_t.a", "t_t.unrelated", "t_t.c t_t.a t_t.b"],
                &outputs,
                inputs
            ),
            json!({"vpc": "0.id", "vpcName": "0.name", "in": "0.zones"})
        );
    }

    #[test]
    fn a_name_that_two_dependencies_have_is_that_of_the_type_which_the_input_names() {
        let outputs = [("arn:1", json!({"name": "app"})), ("app", json!({"name": "app"}))];
        let lines = ["x_policy.a", "x_role.a", "x_link.a x_policy.a x_role.a"];
        assert_eq!(
            found(&lines, &outputs, json!({"role": "app", "policyName": "app", "other": "app"})),
            json!({"role": "1.id", "policyName": "0.name", "other": "1.id"})
        );
    }

    #[test]
    fn what_is_equal_by_chance_is_no_reference() {
        let outputs = [
            ("none", json!({"month": 12, "port": 5432, "on": true, "note": ""})),
            ("7", json!({"result": 7})),
        ];
        let inputs = json!({"a": "none", "b": 12, "c": 5432, "d": true, "e": "", "f": 7});
        assert_eq!(
            found(&["x.a", "x.b", "x.c x.a x.b"], &outputs, inputs),
            json!({"c": "0.port", "f": "1.result"})
        );
    }

    #[test]
    fn a_value_that_several_instances_have_is_the_twins() {
        let outputs = [("a0", json!({"zone": "z"})), ("a1", json!({"zone": "z"}))];
        let refers = |last| found(&["x.a[0]", "x.a[1]", last], &outputs, json!({"zone": "z"}));
        assert_eq!(refers("x.b[1] x.a"), json!({"zone": "1.zone"}));
        assert_eq!(refers("x.b x.a"), json!({}));
    }
}
