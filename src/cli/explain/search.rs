//! Finds the members that a name stands for.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use super::Source;
use crate::docs::Folder;
use crate::translate::{Target, split_token};

/// How a Terraform program tells the kinds of one name apart.
const KIND_PREFIXES: [(&str, Folder); 4] = [
    ("resource.", Folder::Resources),
    ("data.", Folder::DataSources),
    ("ephemeral.", Folder::Ephemerals),
    ("action.", Folder::Actions),
];

pub struct Query<'a> {
    name: &'a str,
    kind: Option<Folder>,
}

pub struct Found<'a> {
    pub source: &'a Source,
    pub token: &'a str,
    pub target: Target<'a>,
}

impl<'q> Query<'q> {
    pub fn new(typed: &'q str) -> Result<Self> {
        let typed = typed.trim();
        ensure!(
            !typed.is_empty(),
            "NAME is empty. Give a name such as aws_s3_bucket, or a part of one"
        );
        let prefixed = KIND_PREFIXES.iter().find_map(|&(prefix, kind)| {
            Some(Self { name: typed.strip_prefix(prefix)?, kind: Some(kind) })
        });
        Ok(prefixed.unwrap_or(Self { name: typed, kind: None }))
    }

    /// What has the name as a whole. In each package, a resource comes first.
    pub fn exact<'a>(&self, sources: &'a [Source]) -> Vec<Found<'a>> {
        let is_named = |found: &Found| {
            let naming = &found.source.naming;
            let name = found.target.terraform_name();
            let mut tokens = [found.token].into_iter().chain(naming.former_token(found.target));
            name.eq_ignore_ascii_case(self.name)
                || tokens.any(|token| place(token) == place(self.name))
                || (matches!(found.target, Target::Function(_))
                    && self.name == format!("provider::{}::{name}", naming.prefix()))
        };
        self.candidates(sources).filter(is_named).collect()
    }

    /// What has each word of the name. Fails if nothing does.
    pub fn partial<'a>(&self, sources: &'a [Source]) -> Result<Vec<Found<'a>>> {
        let wanted = self.name.to_lowercase();
        let words = wanted.split(|it: char| it.is_ascii() && !it.is_ascii_alphanumeric());
        let words =
            words.filter(|word| !(word.is_empty() || wanted.contains(':') && *word == "index"));
        let words = words.collect_vec();
        let has_every_word = |found: &Found| {
            let name = split_token(found.token).map_or(found.token, |(_, name)| name);
            let terraform_name = found.target.terraform_name().replace('_', "");
            let text =
                [&*found.source.package.name, &terraform_name, name].join(" ").to_lowercase();
            words.iter().all(|word| text.contains(word))
        };
        let matches = self.candidates(sources).filter(has_every_word).collect_vec();
        if !matches.is_empty() {
            return Ok(matches);
        }
        let names = self
            .candidates(sources)
            .map(|it| if wanted.contains(':') { it.token } else { it.target.terraform_name() });
        let nearest = names.min_by_key(|name| strsim::osa_distance(&wanted, &name.to_lowercase()));
        let is_filtered = sources.iter().any(|source| source.package.has_filters());
        bail!(
            "no {} in {} matches {:?}{}{}",
            self.kind.map_or("name", Folder::noun),
            sources
                .iter()
                .map(|it| format!("{} {}", it.package.name, it.package.version))
                .join(" or "),
            self.name,
            nearest.map(|name| format!(". The nearest is {name}")).unwrap_or_default(),
            if is_filtered { ". To look past --include and --exclude, use --provider" } else { "" },
        )
    }

    fn candidates<'a>(&self, sources: &'a [Source]) -> impl Iterator<Item = Found<'a>> {
        let all = sources.iter().flat_map(|source| {
            source.naming.tokens().map(move |(token, target)| Found { source, token, target })
        });
        all.filter(|found| self.kind.is_none_or(|kind| kind == Folder::of(found.target)))
    }
}

/// The package, module and name of a token, also in the short forms `aws:s3:Bucket` and `aws:Vpc`.
fn place(token: &str) -> Option<(&str, &str, &str)> {
    let (package, rest) = token.split_once(':')?;
    let (module, name) = split_token(token).unwrap_or(("", rest));
    Some((package, module, name))
}
