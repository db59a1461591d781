//! `trestle explain`: what Pulumi calls a Terraform type, what it takes, and how to write it.

mod example;
mod explanation;
mod properties;
mod scripts;
mod search;
mod text;

use std::env;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde::Serialize;

use self::{
    example::Language,
    explanation::{Explanation, Listing},
    search::Query,
};
use super::providers::Progress;
use crate::adopt::Project;
use crate::cty::Catalog;
use crate::loader::{self, Loaded};
use crate::package::{Layout, Package};
use crate::translate::Naming;

const EXAMPLES: &str = "\
Examples:
  trestle explain aws_s3_bucket
  trestle explain data.aws_vpc --language python
  trestle explain password --provider hashicorp/random";

/// Show a resource's or function's token, inputs and outputs, and a smallest example
///
/// It looks in the packages of the Pulumi project around the current folder, or in --provider.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A Terraform name or a Pulumi token. Part of one lists the matches
    name: String,
    /// An address such as hashicorp/random, or the path of a binary
    #[arg(long, value_name = "SOURCE")]
    provider: Option<String>,
    /// A version or a range of --provider [default: the project's locked one, or the newest]
    #[arg(long, value_name = "VERSION", requires = "provider")]
    provider_version: Option<String>,
    /// The layout of --provider [default: the one that has the token NAME, or else default]
    #[arg(long, value_enum, ignore_case = true, requires = "provider")]
    layout: Option<Layout>,
    /// A checkout of --provider, whose Markdown docs fill the descriptions
    #[arg(long = "upstreamRepoPath", value_name = "DIR", requires = "provider")]
    checkout: Option<String>,
    /// The language of the example [default: the project's, or else yaml]
    #[arg(long, value_enum, ignore_case = true)]
    language: Option<Language>,
    /// Also show the description of each property
    #[arg(long)]
    long: bool,
    /// Print JSON, with every description and an example in each language
    #[arg(long)]
    json: bool,
}

/// A package, and what its provider declares.
struct Source {
    package: Package,
    catalog: Arc<dyn Catalog>,
    naming: Naming,
}

#[derive(Serialize)]
struct Answer<'a> {
    /// Absent if the name is only partial.
    #[serde(flatten)]
    explanation: Option<Explanation<'a>>,
    /// With an explanation, the others of that very name.
    matches: Vec<Listing<'a>>,
}

pub fn run(args: Args) -> Result<()> {
    let (query, project) = (Query::new(&args.name)?, Project::current());
    let language = (args.language)
        .or_else(|| Language::of_runtime(&project.as_ref().ok()?.runtime))
        .unwrap_or(Language::Yaml);
    let sources = match &args.provider {
        Some(provider) => vec![Source::of_flags(provider, &args, &query)?],
        None => Source::all_of(&project.context("no --provider is given")?)?,
    };
    let mut found = query.exact(&sources).into_iter();
    let answer = match found.next() {
        Some(first) => Answer {
            explanation: Some(Explanation::of(&first)?),
            matches: found.map(|it| Listing::of(&it)).collect(),
        },
        None => {
            let matches = query.partial(&sources)?.iter().map(Listing::of).collect();
            Answer { explanation: None, matches }
        }
    };
    let text = match args.json {
        true => serde_json::to_string_pretty(&answer)? + "\n",
        false => text::of(&answer, language, args.long),
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

impl Source {
    fn of_flags(provider: &str, args: &Args, query: &Query) -> Result<Self> {
        let mut words =
            Vec::from_iter(args.checkout.iter().map(|it| format!("--upstreamRepoPath={it}")));
        words.extend(["--", provider].map(str::to_owned));
        words.extend(args.provider_version.clone());
        let mut source = Self::load(&words)?;
        let layouts = args.layout.as_ref().map_or(Layout::value_variants(), std::slice::from_ref);
        // If no layout has the name, the matches are listed in the first.
        for &layout in layouts.iter().chain(layouts.first()) {
            source.package.layout = layout;
            source.naming = source.package.naming(&*source.catalog);
            if !query.exact(std::slice::from_ref(&source)).is_empty() {
                break;
            }
        }
        Ok(source)
    }

    /// A package that cannot be loaded is only a warning, unless none can.
    fn all_of(project: &Project) -> Result<Vec<Self>> {
        // Plugins run there, so relative paths start there.
        env::set_current_dir(&project.program_folder)
            .with_context(|| format!("cannot enter {}", project.program_folder.display()))?;
        let served = project.packages.iter().filter_map(|it| Some((it, it.served_by.as_ref()?)));
        let mut sources = Vec::new();
        let mut failures = Vec::new();
        for (declared, (_, words)) in served {
            match Self::load(words) {
                Ok(source) => sources.push(source),
                Err(cause) => {
                    failures.push(format!("cannot load the package {}: {cause:#}", declared.name))
                }
            }
        }
        if sources.is_empty() {
            ensure!(failures.is_empty(), "{}", failures.join("\n"));
            bail!(
                "the project {} has no package of a Terraform provider. Name a provider with \
                 --provider, or add one with `pulumi package add trestle`",
                project.name
            );
        }
        failures.iter().for_each(|failure| eprintln!("warning: {failure}"));
        Ok(sources)
    }

    /// `words` are the arguments of `pulumi package add`.
    fn load(words: &[String]) -> Result<Self> {
        let progress = Progress::default();
        let Loaded { package, origin } = loader::from_arguments(words, &|it| progress.show(it))?;
        let catalog = super::catalog::at(&crate::bridge::label(&package), origin)?;
        Ok(Self { naming: package.naming(&*catalog), package, catalog })
    }
}
