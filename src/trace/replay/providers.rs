//! The providers that answer during a replay: a real one, or those of a recording.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use foldhash::HashMap;
use itertools::Itertools;

use super::{
    Answers,
    mapping::Mapping,
    tokens::{Meaning, Tokens, Usage},
};
use crate::{
    bridge::label,
    loader::{self, Loaded},
    package::Package,
    provider::Provider as _,
    settings::Settings,
    terraform::{Client, Line, Origin, Playback, Recording},
    trace::reader::Source,
    translate::Shape,
};

pub struct Provider {
    pub package: Package,
    pub origin: Origin,
    pub config: Shape,
    /// By recorded token. A token that matches no Terraform type is left out.
    pub meanings: HashMap<String, Meaning>,
}

/// A provider that is given without a version or a layout gets the one that the trace has `pinned`.
pub fn load(answers: &Answers, pinned: &[Package]) -> Result<Vec<Loaded>> {
    match answers {
        Answers::Recording(source) => recorded(source),
        Answers::Provider { source, version, name, layout, events } => {
            let is_path = source.starts_with(['.', '/']);
            let source_type = if is_path { None } else { source.rsplit('/').next() };
            let same = pinned.iter().filter(|it| it.publisher().is_some());
            let same = same.filter(|it| Some(it.source.provider_type()) == source_type);
            let version = version.as_ref().or(same.map(|it| &it.version).next_back());
            let name = name.as_ref().map(|name| format!("--provider-name={name}"));
            let words = [Some(source.clone()), version.cloned(), name].into_iter().flatten();
            let mut loaded = loader::from_arguments(&words.collect_vec(), *events)?;
            // The compact layout also serves the tokens of the default one.
            let namesakes = pinned.iter().filter(|it| it.name == loaded.package.name);
            let used = namesakes.map(|it| it.layout).find(|layout| !layout.is_default());
            loaded.package.layout = layout.or(used).unwrap_or_default();
            Ok(vec![loaded])
        }
    }
}

fn recorded(source: &Source) -> Result<Vec<Loaded>> {
    let mut recording = Recording::default();
    for entry in source.entries()? {
        let entry = entry?;
        let line = Line::parse(entry.json).map_err(|problem| source.fault(entry.line, problem))?;
        recording.add(line).map_err(|problem| source.fault(entry.line, problem))?;
    }
    let providers = recording.into_providers().map(|(value, playback)| {
        anyhow::Ok(Loaded {
            package: Package::from_value(&value)?,
            origin: Origin::Recording(playback),
        })
    });
    let providers: Vec<_> = providers.try_collect()?;
    ensure!(
        !providers.is_empty(),
        "{} holds no provider's schemas, as a whole recording does",
        source.name
    );
    Ok(providers)
}

impl Provider {
    /// Resolves every token now, so that an ambiguous one stops the replay before it has changed anything.
    pub async fn new(
        loaded: Loaded,
        usages: &BTreeMap<String, Usage>,
        mapping: &Mapping,
    ) -> Result<Self> {
        let Loaded { package, origin } = loaded;
        let client = Client::new(label(&package), origin.clone(), &Settings::from_environment());
        let catalog = client.catalog().await;
        client.shut_down().await;
        let catalog = catalog?;
        let naming = package.naming(&*catalog);
        let tokens = Tokens { catalog, naming, mapping };
        let mut meanings = HashMap::default();
        for (token, usage) in usages {
            if token.split(':').next() == Some(&package.name) {
                meanings.extend(tokens.resolve(token, usage)?.map(|it| (token.clone(), it)));
            }
        }
        Ok(Self { config: tokens.config(), package, origin, meanings })
    }

    /// Refuses an unknown `--config` key. A misspelt one would leave the recorded endpoint in use.
    pub fn check_setting(&self, key: &str) -> Result<()> {
        let Shape::Object(config) = &self.config else { return Ok(()) };
        if config.by_name(key).is_none() {
            let names = config.fields.iter().map(|field| &field.name);
            let nearest = names.min_by_key(|name| strsim::levenshtein(name, key));
            let hint = nearest.map(|name| format!(". Did you mean {name}?")).unwrap_or_default();
            bail!("--config: the provider {} has no setting {key}{hint}", self.package.name);
        }
        Ok(())
    }

    pub fn playback(&self) -> Option<&Playback> {
        match &self.origin {
            Origin::Recording(playback) => Some(playback),
            Origin::Executable(_) | Origin::Reattach(_) => None,
        }
    }
}
