//! Works out the plan. It asks the Pulumi CLI and the providers, and writes to neither the project
//! nor the stack.

use std::{collections::BTreeSet, env, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::future;
use itertools::Itertools;

use super::{
    config::Config,
    conversion::Conversion,
    names::resource_name,
    packages::{Supply, Versions},
    plan::{Destination, Event, Events, Plan, Summary},
    project::Project,
    providers::{Configurer, Warnings, bridge_for},
    pulumi_cli::PulumiCli,
    remarks,
    request::Request,
    selection::{self, Status},
    stack::Stack,
    state_file::ProviderBlock,
    yaml_file::YamlFile,
};
use crate::{registry::LockFile, secrecy};

/// Moves this process to the program's folder, where the engine runs providers.
pub async fn survey(request: &Request, events: Events<'_>) -> Result<Plan> {
    let Request { state, targets, prefix, .. } = request;
    selection::ensure_targets_exist(targets, state)?;
    let project = Project::current()?;
    let (destination, yaml_file) = destination(&project, request)?;
    let versions = Versions {
        overrides: &request.overrides,
        lock_files: &lock_files(&project, request)?,
        typed_in: env::current_dir()?,
    };
    versions
        .ensure_overrides_apply(&state.instances.iter().map(|it| &*it.provider.source).collect())?;
    env::set_current_dir(&project.program_folder)
        .with_context(|| format!("cannot enter {}", project.program_folder.display()))?;

    let cli = PulumiCli { stack: request.stack.clone() };
    let (stack, config) = read_stack(&cli, &project.name)?;
    let entries = stack.entries();
    let names = Vec::from_iter(
        state.instances.iter().map(|it| resource_name(prefix.as_deref(), &it.address)),
    );
    let statuses = selection::statuses(&state.instances, &names, targets, &entries);
    let new = || {
        state
            .instances
            .iter()
            .zip(&statuses)
            .filter(|(_, it)| **it == Status::New)
            .map(|(it, _)| it)
    };
    let blocks = BTreeSet::from_iter(new().map(|instance| &instance.provider));
    let sources = blocks.iter().map(|block| block.source.as_str()).collect();
    let supplies = versions.supply(&sources, &project, &|event| events(Event::Registry(event)))?;
    ensure_lock_is_not_terraforms(&project, &supplies)?;

    let warnings = Warnings::default();
    let configurer = Configurer {
        stack: &stack,
        entries: &entries,
        config: &config,
        prefix: prefix.as_deref(),
        unconfigured: &request.unconfigured,
        warnings: &warnings,
    };
    let served = |block: &&ProviderBlock| supplies.iter().find(|it| it.source == block.source);
    let block_supplies = Vec::from_iter(blocks.iter().filter_map(served));
    let bridges = Vec::from_iter(block_supplies.iter().map(|supply| bridge_for(supply)));
    let convert = async {
        let starts = itertools::izip!(&blocks, &block_supplies, &bridges);
        let starts =
            starts.map(|(block, supply, bridge)| configurer.configure(block, supply, bridge));
        let (providers, errors): (Vec<_>, Vec<_>) =
            future::join_all(starts).await.into_iter().partition_result();
        ensure!(errors.is_empty(), "{:#}", errors.iter().format("\n"));
        let conversion = Conversion {
            request,
            names: &names,
            statuses: &statuses,
            stack: &stack,
            entries: &entries,
            config: &config,
            yaml_file: yaml_file.as_ref(),
            is_yaml: project.runtime == "yaml",
            providers: &providers,
            bridges: &bridges,
            warnings: &warnings,
        };
        let additions = conversion.run(events).await?;
        Ok((additions, providers.iter().map(|it| it.describe(&config)).collect()))
    };
    let outcome: Result<_> = convert.await;
    future::join_all(bridges.iter().map(|bridge| bridge.shut_down())).await;
    let (additions, providers) =
        outcome.map_err(|error| anyhow!(secrecy::scrub(&format!("{error:#}"))))?;
    if let (Some(file), Destination::Program(path)) = (&yaml_file, &destination) {
        file.with(&additions.program.resources)
            .with_context(|| format!("cannot add to {}", path.display()))?;
    }

    let warnings = [
        warnings.lines().iter().map(|line| secrecy::scrub(line)).collect(),
        remarks::warnings(state, &statuses, &supplies),
        stranded_paths(request, &project, &statuses),
    ];
    let summary = Summary {
        adopted: new().map(|it| it.address.without_keys()).collect(),
        types: new()
            .map(|it| (it.provider.source.clone(), it.address.type_name().to_owned()))
            .collect(),
        providers,
        keeps_defaults: request.keeps_defaults,
        left_out: remarks::left_out(state, &statuses, targets),
        warnings: warnings.concat(),
        release: remarks::release(state, &statuses),
    };
    Ok(Plan { cli, project, stack, supplies, destination, additions, summary })
}

/// Where the code goes, and the YAML program if the project has one.
fn destination(project: &Project, request: &Request) -> Result<(Destination, Option<YamlFile>)> {
    let yaml_file = project.yaml_file.as_deref().map(super::project::read_yaml).transpose()?;
    match (&request.out, &project.yaml_file) {
        (Some(out), _) => Ok((Destination::File(out.clone()), yaml_file)),
        (None, Some(path)) => Ok((Destination::Program(path.clone()), yaml_file)),
        (None, None) => bail!(
            "the code for a {} project goes into a file of its own. Name it with --out FILE",
            project.runtime
        ),
    }
}

fn lock_files(project: &Project, request: &Request) -> Result<Vec<LockFile>> {
    let terraforms = match (&request.lock_file, &request.terraform_folder) {
        (Some(path), _) => Some(
            LockFile::read_file(path)?
                .with_context(|| format!("there is no file {}", path.display()))?,
        ),
        (None, Some(folder)) => LockFile::read(folder)?,
        (None, None) => None,
    };
    Ok(terraforms.into_iter().chain(LockFile::read(&project.folder)?).collect())
}

fn read_stack(cli: &PulumiCli, project: &str) -> Result<(Stack, Config)> {
    let (stack, config) = thread::scope(|scope| {
        let config = scope.spawn(|| cli.config(project));
        let stack = cli.stack_name().and_then(|name| cli.export(project, &name));
        (stack, config.join().unwrap_or_else(|_| Err(anyhow!("cannot read the stack's config"))))
    });
    let stack = stack?;
    ensure!(
        !stack.has_pending_operations(),
        "the stack has pending operations. Resolve them with `pulumi refresh` first"
    );
    Ok((stack, config?))
}

/// Adding a package rewrites the lock file beside the project file.
fn ensure_lock_is_not_terraforms(project: &Project, supplies: &[Supply]) -> Result<()> {
    let is_terraforms =
        |name: &str| [".tf", ".tf.json", ".tofu", ".tofu.json"].iter().any(|it| name.ends_with(it));
    let mut files = fs_err::read_dir(&project.folder)?.flatten();
    let is_shared = files.any(|file| is_terraforms(&file.file_name().to_string_lossy()));
    ensure!(
        !is_shared || supplies.iter().all(|it| it.is_declared || !it.is_remote()),
        "{} holds Terraform's configuration too, so adding a package would rewrite its lock file. \
         Make the Pulumi project in a folder of its own",
        project.folder.display()
    );
    Ok(())
}

/// Warns of relative paths that lead to a file from Terraform's folder and not from the program's.
fn stranded_paths(request: &Request, project: &Project, statuses: &[Status]) -> Vec<String> {
    let Some(folder) = &request.terraform_folder else { return Vec::new() };
    let is_stranded =
        |path: &str| folder.join(path).is_file() && !project.program_folder.join(path).exists();
    let new = request.state.instances.iter().zip(statuses).filter(|(_, it)| **it == Status::New);
    let warnings = new.filter_map(|(instance, _)| {
        let attributes = instance.attributes();
        let (name, _) =
            attributes.as_object()?.iter().find(|(_, it)| it.as_str().is_some_and(is_stranded))?;
        Some(format!(
            "{}: `{name}` is a relative path, which will start from {}. Copy the file there",
            instance.address,
            project.program_folder.display()
        ))
    });
    warnings.collect()
}
