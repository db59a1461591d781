//! Which instances depend on which. Terraform records only the resources that an instance depends
//! on, so each stands for a group of instances. Instances are known by their position.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{address::Address, state_file::Instance};

/// Above this, a dependency of every instance on every other would swamp the stack.
const LARGEST_WHOLE_GROUP: usize = 100;

pub struct Graph {
    /// Every instance, after those that it depends on.
    pub order: Vec<usize>,
    pub groups: Vec<Group>,
    /// For each instance, the groups that it depends on.
    edges: Vec<Vec<usize>>,
    /// For each instance, the keys in its address.
    keys: Vec<String>,
    /// For each instance, the last word of its type, such as `role`.
    nouns: Vec<String>,
    /// For each instance, its position in `order`.
    ranks: Vec<usize>,
}

/// The instances of one resource that lie within one module instance.
#[derive(Default)]
pub struct Group {
    pub members: Vec<usize>,
    by_keys: HashMap<String, usize>,
}

impl Graph {
    pub fn new(instances: &[Instance]) -> Self {
        let keys = Vec::from_iter(instances.iter().map(|it| it.address.keys().join(",")));
        let resources = Vec::from_iter(instances.iter().map(|it| it.address.without_keys()));
        let mut groups = Vec::<Group>::new();
        let mut positions = HashMap::default();
        for (index, instance) in instances.iter().enumerate() {
            for scope in scopes(&instance.address) {
                let position = *positions.entry((&resources[index], scope)).or_insert_with(|| {
                    groups.push(Group::default());
                    groups.len() - 1
                });
                groups[position].members.push(index);
                groups[position].by_keys.insert(keys[index].clone(), index);
            }
        }
        let groups_of = |instance: &Instance| {
            let scopes = Vec::from_iter(scopes(&instance.address));
            let group = |resource: &String| {
                // Within a module that both are in, only the same instance of that module counts.
                let shared = scopes.iter().rfind(|scope| {
                    scope.0.is_empty() || resource.starts_with(&(scope.without_keys() + "."))
                })?;
                positions.get(&(resource, shared.clone())).copied()
            };
            Vec::from_iter(instance.dependencies.iter().filter_map(group))
        };
        let edges = instances.iter().map(groups_of).collect();
        let noun =
            |it: &Instance| it.address.type_name().rsplit('_').next().unwrap_or_default().into();
        let nouns = instances.iter().map(noun).collect();
        let mut graph = Self { order: Vec::new(), groups, edges, keys, nouns, ranks: Vec::new() };
        graph.sort();
        graph
    }

    /// Fills `order` and `ranks`. Stale records can form a cycle; the edge that closes it is dropped.
    fn sort(&mut self) {
        let mut walk = Walk::new(self);
        (0..self.edges.len()).for_each(|instance| walk.visit(instance));
        self.order = walk.order;
        self.ranks = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(rank, &instance)| self.ranks[instance] = rank);
        let last_rank = |group: &Group| group.members.iter().map(|&it| self.ranks[it]).max();
        let last_ranks = Vec::from_iter(self.groups.iter().map(last_rank));
        for (edges, &rank) in self.edges.iter_mut().zip(&self.ranks) {
            edges.retain(|&group| last_ranks[group] < Some(rank));
        }
    }

    pub fn groups_of(&self, instance: usize) -> &[usize] {
        &self.edges[instance]
    }

    pub fn noun(&self, instance: usize) -> &str {
        &self.nouns[instance]
    }

    pub fn rank(&self, instance: usize) -> usize {
        self.ranks[instance]
    }

    /// The member of `group` that has the same keys as `instance`.
    pub fn twin(&self, group: usize, instance: usize) -> Option<usize> {
        self.groups[group].by_keys.get(&self.keys[instance]).copied()
    }

    /// The instances that `instance` depends on. Where it has keys and refers to its twin, it was
    /// made for that member of the group alone.
    pub fn dependencies(&self, instance: usize, referred: &BTreeSet<usize>) -> BTreeSet<usize> {
        let mut dependencies = referred.clone();
        for &group in &self.edges[instance] {
            let members = &self.groups[group].members;
            let stands_for_all =
                |twin: &usize| referred.contains(twin) || members.len() > LARGEST_WHOLE_GROUP;
            match self.twin(group, instance).filter(stands_for_all) {
                Some(twin) => drop(dependencies.insert(twin)),
                None => dependencies.extend(members),
            }
        }
        dependencies
    }

    /// Those of `wanted` that do not follow from another. `known` gives an instance's own.
    pub fn nearest<'a>(
        &self,
        wanted: &BTreeSet<usize>,
        known: impl Fn(usize) -> Option<&'a BTreeSet<usize>>,
    ) -> Vec<usize> {
        let (mut nearest, mut implied) = (Vec::new(), HashSet::<usize>::default());
        for &dependency in wanted.iter().sorted_by_key(|&&it| self.ranks[it]).rev() {
            if !implied.contains(&dependency) {
                nearest.push(dependency);
                implied.extend(known(dependency).into_iter().flatten());
            }
        }
        nearest.reverse();
        nearest
    }
}

/// The module instances that hold a resource, from the root inwards.
fn scopes(address: &Address) -> impl Iterator<Item = Address> {
    (0..address.0.len()).map(|length| Address(address.0[..length].to_vec()))
}

/// A depth-first walk that enters each instance and each group once.
struct Walk<'a> {
    graph: &'a Graph,
    entered_instances: Vec<bool>,
    entered_groups: Vec<bool>,
    order: Vec<usize>,
}

impl<'a> Walk<'a> {
    fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            entered_instances: vec![false; graph.edges.len()],
            entered_groups: vec![false; graph.groups.len()],
            order: Vec::new(),
        }
    }

    fn visit(&mut self, instance: usize) {
        if std::mem::replace(&mut self.entered_instances[instance], true) {
            return;
        }
        let graph = self.graph;
        for &group in &graph.edges[instance] {
            if !std::mem::replace(&mut self.entered_groups[group], true) {
                graph.groups[group].members.iter().for_each(|&member| self.visit(member));
            }
        }
        self.order.push(instance);
    }
}

#[cfg(test)]
pub mod tests {
    use serde_json::json;

    use super::{super::state_file::tests::state, *};

    /// Each address is followed by those of the resources that it depends on.
    pub fn graph(lines: &[&str]) -> Graph {
        let instances = lines.iter().map(|line| {
            let words = Vec::from_iter(line.split(' '));
            (words[0], json!({"dependencies": words[1..]}))
        });
        Graph::new(&state(&Vec::from_iter(instances)).instances)
    }

    fn dependencies(graph: &Graph, instance: usize, referred: &[usize]) -> Vec<usize> {
        Vec::from_iter(graph.dependencies(instance, &referred.iter().copied().collect()))
    }

    #[test]
    fn dependencies_come_first_and_a_cycle_is_cut() {
        let chain = graph(&["x.c x.a x.b data.x.d", "x.b x.a", "x.a"]);
        assert_eq!(chain.order, [2, 1, 0]);
        let all = [0, 1, 2].map(|it| chain.dependencies(it, &BTreeSet::new()));
        assert_eq!(chain.nearest(&all[0], |it| all.get(it)), [1]);

        let cycle = graph(&["x.a x.b", "x.b x.a x.b"]);
        assert_eq!([0, 1].map(|it| dependencies(&cycle, it, &[])), [vec![1], vec![]]);
    }

    #[test]
    fn a_module_instance_depends_on_its_own_resources() {
        let graph = graph(&[
            "module.m[0].x.a",
            "module.m[1].x.a",
            "module.m[1].x.b[0] module.m.x.a",
            "module.mm.x.c module.m.x.a",
        ]);
        assert_eq!(dependencies(&graph, 2, &[]), [1]);
        assert_eq!(dependencies(&graph, 3, &[]), [0, 1]);
    }

    #[test]
    fn a_twin_stands_for_its_group_if_it_is_referred_to_or_the_group_is_large() {
        let small = graph(&["x.a[0]", "x.a[1]", "x.b[1] x.a", "x.c x.a"]);
        assert_eq!(dependencies(&small, 2, &[1]), [1]);
        assert_eq!(dependencies(&small, 2, &[]), [0, 1]);
        assert_eq!(dependencies(&small, 3, &[1]), [0, 1]);

        let many = Vec::from_iter((0..=LARGEST_WHOLE_GROUP).map(|index| format!("x.a[{index}]")));
        let lines = many.iter().map(String::as_str).chain(["x.b[7] x.a"]);
        assert_eq!(dependencies(&graph(&Vec::from_iter(lines)), many.len(), &[]), [7]);
    }
}
