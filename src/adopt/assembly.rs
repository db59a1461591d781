//! Puts adopted objects together: their entries in the stack, and their code.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::{
    expressions::{InputWriter, SecretKeys},
    graph::Graph,
    plan::Additions,
    program::{Declaration, Expression, Program},
    providers::Provider,
    references::References,
    stack::Entry,
};
use crate::pulumi::{Property, Urn};

/// An instance that is in the stack, or will be.
pub struct Member {
    pub urn: Urn,
    /// Absent if the program no longer declares it.
    pub variable: Option<String>,
    pub new: Option<Newcomer>,
}

pub struct Newcomer {
    /// Without its provider and its dependencies.
    pub entry: Entry,
    pub provider: usize,
    pub creates_first: bool,
    /// The program has it already, as after a run that was killed.
    pub is_declared: bool,
}

/// An explicit provider's variable.
pub struct ProviderVariable {
    pub name: String,
    pub is_declared: bool,
}

pub struct Assembly<'a> {
    pub graph: &'a Graph,
    pub references: &'a References<'a>,
    pub providers: &'a [Provider],
    /// For each provider; a default one has none.
    pub provider_variables: &'a [Option<ProviderVariable>],
    /// For each instance of the state.
    pub members: &'a [Option<Member>],
}

impl Assembly<'_> {
    pub fn assemble(&self, mut secrets: SecretKeys) -> Additions {
        let (mut entries, mut program) = (Vec::new(), Program::default());
        for (provider, variable) in self.providers.iter().zip(self.provider_variables) {
            if !provider.is_in_stack {
                entries.push(provider.entry.clone());
            }
            if let Some(variable) = variable.as_ref().filter(|it| !it.is_declared) {
                program
                    .config
                    .extend(provider.settings.iter().map(|it| (it.key.clone(), it.usage)));
                program.resources.push(provider_declaration(provider, &variable.name));
            }
        }
        let mut dependencies = HashMap::default();
        for &instance in &self.graph.order {
            if let Some(Member { variable: Some(variable), new: Some(new), .. }) =
                &self.members[instance]
            {
                let (entry, declaration) =
                    self.resource(instance, variable, new, &mut secrets, &mut dependencies);
                entries.push(entry);
                program.resources.extend((!new.is_declared).then_some(declaration));
            }
        }
        program.config.extend(secrets.used);
        Additions { entries, program, secrets: secrets.unset.into_iter().collect() }
    }

    /// `dependencies` has those of the instances before this one, and gets its own.
    fn resource(
        &self,
        instance: usize,
        variable: &str,
        new: &Newcomer,
        secrets: &mut SecretKeys,
        dependencies: &mut HashMap<usize, BTreeSet<usize>>,
    ) -> (Entry, Declaration) {
        let variable_of = |other: usize| self.members[other].as_ref()?.variable.as_deref();
        let urns = |others: &BTreeSet<usize>| {
            Vec::from_iter(
                others.iter().filter_map(|&it| Some(self.members[it].as_ref()?.urn.0.clone())),
            )
        };
        let find = |name: &str, value: &Property| {
            let output = self.references.find(instance, name, value)?;
            Some((output.clone(), variable_of(output.instance)?.to_owned()))
        };
        let mut entry = new.entry.clone();
        let (mut inputs, mut referred) = (BTreeMap::new(), BTreeSet::new());
        for (name, value) in &new.entry.inputs {
            let mut writer = InputWriter { secrets, find: &find, referred: BTreeSet::new() };
            inputs.insert(name.clone(), writer.write(&format!("{variable}.{name}"), name, value));
            entry.property_dependencies.insert(name.clone(), urns(&writer.referred));
            referred.extend(writer.referred);
        }
        let mut all = self.graph.dependencies(instance, &referred);
        all.retain(|&other| variable_of(other).is_some());
        let mut unreferred = self.graph.nearest(&all, |other| dependencies.get(&other));
        unreferred.retain(|other| !referred.contains(other));
        dependencies.insert(instance, all);

        let provider = &self.providers[new.provider];
        referred.extend(&unreferred);
        entry.dependencies = urns(&referred);
        entry.provider = Some(provider.entry.reference());
        let deletes_first = !new.creates_first;
        let declaration = Declaration {
            variable: variable.into(),
            name: entry.urn.name().into(),
            token: entry.urn.token().into(),
            inputs,
            provider: self.provider_variables[new.provider].as_ref().map(|it| it.name.clone()),
            depends_on: unreferred.into_iter().filter_map(variable_of).map(Into::into).collect(),
            deletes_first: (new.creates_first || !provider.deletes_first).then_some(deletes_first),
        };
        (entry, declaration)
    }
}

fn provider_declaration(provider: &Provider, variable: &str) -> Declaration {
    let settings = provider.settings.iter();
    Declaration {
        variable: variable.into(),
        name: provider.entry.urn.name().into(),
        token: provider.entry.urn.token().into(),
        inputs: settings.map(|it| (it.name.clone(), Expression::Config(it.key.clone()))).collect(),
        ..Declaration::default()
    }
}
