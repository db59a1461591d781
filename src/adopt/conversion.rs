//! Has the providers turn each new instance into a resource, and names what they give.

use std::future::Future;

use anyhow::{Context as _, Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;

use super::{
    assembly::{Assembly, Member, Newcomer, ProviderVariable},
    config::Config,
    expressions::SecretKeys,
    graph::Graph,
    names::{Variables, identifier},
    plan::{Additions, Event, Events},
    providers::{Provider, Warnings},
    references::References,
    request::Request,
    selection::Status,
    stack::{Entry, Stack},
    state_file::Instance,
    yaml_file::YamlFile,
};
use crate::{
    bridge::{Adopted, Bridge, Context, Surroundings, Upgraded},
    pulumi::{DISTINCTIVE_LENGTH, Properties, Property, Secrets, Urn, is_internal},
    secrecy,
};

/// How many objects are with their providers at once.
const CONCURRENCY: usize = 16;

pub struct Conversion<'a> {
    pub request: &'a Request,
    /// For each instance.
    pub names: &'a [String],
    pub statuses: &'a [Status],
    pub stack: &'a Stack,
    pub entries: &'a [Entry],
    pub config: &'a Config,
    pub yaml_file: Option<&'a YamlFile>,
    pub is_yaml: bool,
    pub providers: &'a [Provider],
    /// For each provider.
    pub bridges: &'a [Bridge],
    pub warnings: &'a Warnings,
}

/// A new instance that its provider has loaded.
struct Loaded {
    provider: usize,
    context: Context,
    upgraded: Upgraded,
}

impl Conversion<'_> {
    pub async fn run(&self, events: Events<'_>) -> Result<Additions> {
        let instances = self.instances();
        let marked = Vec::from_iter(instances.iter().map(Instance::sensitive_values));
        marked.iter().for_each(secrecy::learn);
        let loaded = self.for_each_new("Reading the state", events, |it| self.load(it)).await?;

        let (mut variables, mut members) = self.members(&loaded);
        let provider_variables = Vec::from_iter(
            self.providers.iter().map(|it| self.provider_variable(it, &mut variables)),
        );
        let known = loaded.iter().flatten().map(|it| &it.upgraded.outputs);
        let settings = self.providers.iter().map(|it| &it.entry.inputs);
        let secrets = distinctive_secrets(
            known.chain(&marked).chain(settings).chain(self.entries.iter().map(|it| &it.outputs)),
        );
        let graph = Graph::new(instances);
        let references = References::new(&graph, |instance| {
            match (&loaded[instance], self.statuses[instance]) {
                (Some(Loaded { upgraded, .. }), _) => {
                    Some((upgraded.id.as_str(), &upgraded.outputs))
                }
                // A generator cannot know the type of a variable in other code.
                (None, Status::Present(entry)) if self.yaml_file.is_some() => {
                    Some((self.entries[entry].id.as_str(), &self.entries[entry].outputs))
                }
                _ => None,
            }
        });
        let adopt = async |instance: usize| {
            let (loaded, member) = loaded[instance]
                .as_ref()
                .zip(members[instance].as_ref())
                .context("it was not loaded")?;
            let key = |input: &str| {
                identifier(&format!("{}.{input}", member.variable.as_deref().unwrap_or_default()))
            };
            let surroundings = Surroundings {
                secrets: &secrets,
                names_a_dependency: &|text| references.names_a_dependency(instance, text),
                write_only: &|input| self.config.own(&key(input)).map(|it| it.value.clone()),
                keeps_defaults: self.request.keeps_defaults,
            };
            let resource = self.bridges[loaded.provider].resource(&loaded.context).await?;
            let adopted = resource
                .adopt(&instances[instance].object, &loaded.upgraded, &surroundings)
                .await?;
            Ok((adopted.missing.as_deref().map(key), adopted))
        };
        let adopted = self.for_each_new("Finding the inputs", events, adopt).await?;
        let missing = adopted.iter().flatten().filter_map(|(key, _)| key.as_ref());
        let commands = missing.map(|key| format!("\n  pulumi config set --secret {key}")).join("");
        ensure!(
            commands.is_empty(),
            "a state does not hold write-only inputs. Set each to its value:{commands}"
        );

        for (instance, (loaded, adopted)) in loaded.into_iter().zip(adopted).enumerate() {
            if let (Some(loaded), Some((_, adopted)), Some(member)) =
                (loaded, adopted, &mut members[instance])
            {
                member.new = Some(self.newcomer(instance, loaded, adopted));
            }
        }
        let assembly = Assembly {
            graph: &graph,
            references: &references,
            providers: self.providers,
            provider_variables: &provider_variables,
            members: &members,
        };
        Ok(assembly.assemble(SecretKeys::new(self.config, variables, self.is_yaml)))
    }

    fn instances(&self) -> &[Instance] {
        &self.request.state.instances
    }

    /// The result of `work` for each instance that is new, and nothing for the others.
    async fn for_each_new<T, F: Future<Output = Result<T>>>(
        &self,
        what: &str,
        events: Events<'_>,
        work: impl Fn(usize) -> F,
    ) -> Result<Vec<Option<T>>> {
        let new = Vec::from_iter(self.statuses.iter().positions(|it| *it == Status::New));
        let labelled = |&instance: &usize| {
            let result = work(instance);
            async move {
                let label = || format!("cannot adopt {}", self.instances()[instance].address);
                result.await.map(|result| (instance, result)).with_context(label)
            }
        };
        let mut results = Vec::from_iter(self.statuses.iter().map(|_| None));
        let mut pending = stream::iter(&new).map(labelled).buffer_unordered(CONCURRENCY);
        let mut done = 0;
        while let Some((instance, result)) = pending.try_next().await? {
            results[instance] = Some(result);
            done += 1;
            events(Event::Step { what, done, total: new.len() });
        }
        Ok(results)
    }

    async fn load(&self, index: usize) -> Result<Loaded> {
        let instance = &self.instances()[index];
        let provider = self.providers.iter().position(|it| it.block == instance.provider);
        let provider = provider.context("its provider was not started")?;
        let bridge = &self.bridges[provider];
        let token = bridge.resource_token(instance.address.type_name()).await?;
        let urn = self.stack.urn(&token, &self.names[index]);
        let context = self.warnings.context(urn, instance.address.to_string());
        let upgraded = bridge.resource(&context).await?.upgrade_foreign(&instance.object).await?;
        secrecy::learn(&upgraded.outputs);
        Ok(Loaded { provider, context, upgraded })
    }

    fn declared_as(&self, urn: &Urn) -> Option<&str> {
        self.yaml_file?.variable_of(urn.token(), urn.name())
    }

    /// Every instance claims a variable, so that a later run with other targets gives the same ones.
    fn members(&self, loaded: &[Option<Loaded>]) -> (Variables, Vec<Option<Member>>) {
        let mut variables = Variables::default();
        let taken = self.yaml_file.into_iter().flat_map(YamlFile::variables);
        taken.chain(self.config.own_keys()).for_each(|name| variables.reserve(name));
        let texts = self.instances().iter().zip(self.names);
        let texts =
            Vec::from_iter(texts.map(|(it, name)| format!("{}.{name}", it.address.type_name())));
        let claimed = variables.claim_all(&texts).into_iter();
        let members =
            itertools::izip!(claimed, loaded, self.statuses).map(|(claimed, loaded, status)| {
                let (urn, is_in_stack) = match (loaded, status) {
                    (Some(loaded), _) => (loaded.context.urn.clone(), false),
                    (None, Status::Present(entry)) => (self.entries[*entry].urn.clone(), true),
                    (None, _) => return None,
                };
                let variable = match self.declared_as(&urn) {
                    Some(declared) => Some(declared.to_owned()),
                    None if is_in_stack && self.yaml_file.is_some() => None,
                    None => Some(claimed),
                };
                Some(Member { urn, variable, new: None })
            });
        let members = members.collect();
        (variables, members)
    }

    fn provider_variable(
        &self,
        provider: &Provider,
        variables: &mut Variables,
    ) -> Option<ProviderVariable> {
        if provider.block.is_default() {
            return None;
        }
        Some(match self.declared_as(&provider.entry.urn) {
            Some(name) => ProviderVariable { name: name.into(), is_declared: true },
            None => ProviderVariable {
                name: variables.claim(&provider.stem),
                is_declared: provider.is_in_stack,
            },
        })
    }

    fn newcomer(&self, instance: usize, loaded: Loaded, adopted: Adopted) -> Newcomer {
        let Adopted { inputs, outputs, objection, .. } = adopted;
        let Loaded { provider, context, upgraded } = loaded;
        if let Some(objection) = objection {
            context.warn(format!(
                "a preview will show {objection}. Check the provider's settings and version"
            ));
        }
        Newcomer {
            is_declared: self.declared_as(&context.urn).is_some(),
            entry: Entry { urn: context.urn, id: upgraded.id, inputs, outputs, ..Entry::default() },
            provider,
            creates_first: self.instances()[instance].creates_first,
        }
    }
}

/// The secrets that are too long to be in another resource's inputs by chance.
fn distinctive_secrets<'a>(all: impl Iterator<Item = &'a Properties>) -> Secrets {
    fn learn(secrets: &mut Secrets, property: &Property, is_secret: bool) {
        let is_secret = is_secret || property.is_secret();
        match property.as_str() {
            Some(text) if is_secret && text.len() >= DISTINCTIVE_LENGTH => secrets.learn_text(text),
            _ => property.children().for_each(|child| learn(secrets, child, is_secret)),
        }
    }
    let mut secrets = Secrets::default();
    for (_, property) in all.flatten().filter(|(name, _)| !is_internal(name)) {
        learn(&mut secrets, property, false);
    }
    secrets
}
