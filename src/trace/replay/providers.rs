//! The providers that answer during a replay: a real one, or those of a recording.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;
use itertools::Itertools;

use super::{Answers, hints::Hints, inference, survey::Shown, tokens::Tokens};
use crate::{
    bridge::label,
    cty::Text,
    loader::{self, Loaded},
    mapping::Mapping,
    package::Package,
    provider::Provider as _,
    quirks::Table,
    settings::Settings,
    terraform::{Client, Line, Origin, Playback, Recording},
    trace::reader::Source,
    translate::{Naming, Object, Shape},
};

/// For a release that has no table: the rule by which most static providers make names.
const USUAL_TABLE: &str = r#"
    format = 1
    package = ""
    upstream = ""
    releases = {}
    autoname = { max_length = 255 }
"#;

pub struct Provider {
    pub package: Package,
    pub origin: Origin,
    own: Names,
    /// Present if the trace has calls to a static provider of this name.
    mapped: Option<Names>,
}

/// What the tokens and properties of a trace stand for.
pub struct Names {
    pub config: Meaning,
    /// A token that matches no Terraform type is left out.
    pub by_token: HashMap<String, Meaning>,
    /// For a static provider, what Trestle would have as its stand-in.
    pub original: Option<(Arc<Mapping>, Arc<Table>)>,
}

pub struct Meaning {
    /// Dynamic where there is no schema to go by.
    pub shape: Shape,
    /// The input that Check fills in when the program leaves it out.
    pub autonamed: Option<Text>,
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
        shown: &Shown,
        hints: &Hints,
        table: Option<&Arc<Table>>,
    ) -> Result<Self> {
        let Loaded { package, origin } = loaded;
        let client = Client::new(label(&package), origin.clone(), &Settings::from_environment());
        let catalog = client.catalog().await;
        client.shut_down().await;
        let (catalog, name) = (&*catalog?, &package.name);
        let usages = shown.usages_of(name);
        let names = |naming: &Naming, original| {
            let tokens = Tokens { catalog, naming, hints };
            let meanings = usages.iter().filter_map(|&(token, _)| {
                let found = tokens.lookup(token)?;
                Some((token.clone(), Meaning::new(found.object, found.autonamed)))
            });
            Names {
                config: Meaning::new(tokens.config(), None),
                by_token: meanings.collect(),
                original,
            }
        };
        let naming = &package.naming(catalog);
        let tokens = Tokens { catalog, naming, hints };
        let mut mapped = None;
        if let Some(mapping) = inference::mapping(&tokens, &usages, &shown.settings_of(name))? {
            let release = shown.releases.get(name).map_or(mapping.version(), String::as_str);
            let table = match table.filter(|table| table.package == *name) {
                Some(given) => given.clone(),
                None => table_of(name, release)?.into(),
            };
            let mapping = Arc::new(mapping);
            let naming = Naming::mapped(name, mapping.clone(), table.clone());
            mapped = Some(names(&naming, Some((mapping, table))));
        }
        let own = names(naming, None);
        Ok(Self { package, origin, own, mapped })
    }

    /// A plugin that was parameterized is no static provider.
    pub fn names(&self, is_parameterized: bool) -> &Names {
        self.mapped.as_ref().filter(|_| !is_parameterized).unwrap_or(&self.own)
    }

    /// Refuses an unknown `--config` key. A misspelt one would leave the recorded endpoint in use.
    pub fn check_setting(&self, key: &str) -> Result<()> {
        let Shape::Object(config) = &self.names(false).config.shape else { return Ok(()) };
        if config.by_name(key).is_none() {
            let names = config.shown_fields().map(|field| &field.name);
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

impl Meaning {
    fn new(object: Option<Arc<Object>>, autonamed: Option<Text>) -> Self {
        Self { shape: object.map_or(Shape::Dynamic, Shape::Object), autonamed }
    }
}

fn table_of(package: &str, release: &str) -> Result<Table> {
    let reviewed = Table::built_in(package, release.trim_start_matches('v')).transpose();
    reviewed.unwrap_or_else(|| Table::parse(USUAL_TABLE)).context("cannot use a built-in table")
}
