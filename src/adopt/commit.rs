//! Carries out a plan.
//!
//! Packages and config come first: they do no harm alone, and the next run uses them. The code and
//! the stack then change together. If the process is killed between the two, the next run finds the
//! code and adds only to the stack.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{
    pcl,
    plan::{Destination, Event, Events, Plan},
    project::{read_if_present, read_yaml},
    stack::Stack,
    yaml,
};
use crate::{registry::LockFile, secrecy};

/// Replaces a file's text in one step.
type WriteFile<'a> = &'a dyn Fn(&Path, &str) -> Result<()>;

/// Stops between steps once `is_interrupted`, but never between the code and the stack.
pub fn commit(
    plan: &Plan,
    write: WriteFile,
    is_interrupted: &dyn Fn() -> bool,
    events: Events,
) -> Result<()> {
    let step = |what: &str, done, total| {
        ensure!(!is_interrupted(), "interrupted");
        events(Event::Step { what, done, total });
        Ok(())
    };
    let prepare = || -> Result<_> {
        let separate_code = match &plan.destination {
            Destination::Program(_) => None,
            Destination::File(path) => {
                step("Generating the code", 0, 1)?;
                Some(separate_code(plan, path)?)
            }
        };
        let added = Vec::from_iter(plan.supplies.iter().filter(|supply| !supply.is_declared));
        for (done, supply) in added.iter().enumerate() {
            step("Adding the packages", done, added.len())?;
            if let Some(locked) = &supply.locked {
                LockFile::store(&plan.project.folder, locked.clone())?;
            }
            plan.cli.add_package(&supply.plugin, &supply.arguments)?;
        }
        for (done, (key, value)) in plan.additions.secrets.iter().enumerate() {
            step("Storing the secrets", done, plan.additions.secrets.len())?;
            plan.cli.set_secret(key, value)?;
        }
        step("Writing the stack", 0, 1)?;
        let deployment = current_stack(plan)?.with(&plan.additions.entries)?;
        ensure!(!is_interrupted(), "interrupted");
        Ok((separate_code, deployment))
    };
    let outcome =
        prepare().and_then(|(code, deployment)| write_both(plan, code, &deployment, write));
    outcome.or_else(|error| {
        bail!("{}\nRun the command again to go on from here", secrecy::scrub(&format!("{error:#}")))
    })
}

fn write_both(
    plan: &Plan,
    separate_code: Option<String>,
    deployment: &[u8],
    write: WriteFile,
) -> Result<()> {
    let (Destination::Program(path) | Destination::File(path)) = &plan.destination;
    let before = read_if_present(path)?;
    let after = match separate_code {
        Some(code) => code,
        None => read_yaml(path)?.with(&plan.additions.program.resources)?,
    };
    write(path, &after)?;
    let Err(error) = plan.cli.import(deployment) else { return Ok(()) };
    // A backend may have stored the stack and then failed to say so. Without their code, the next
    // update would delete the resources.
    let now = plan.cli.export(&plan.project.name, &plan.stack.name);
    if !now.is_ok_and(|now| now.has_same_resources(&plan.stack)) {
        bail!(
            "{error:#}\n{} has the new code, and the stack may or may not have its resources. Do \
             not run `pulumi up` yet",
            path.display()
        );
    }
    match before {
        Some(text) => write(path, &text)?,
        None => fs_err::remove_file(path)?,
    }
    Err(error)
}

fn current_stack(plan: &Plan) -> Result<Stack> {
    let export = || plan.cli.export(&plan.project.name, &plan.stack.name);
    let mut stack = export()?;
    ensure!(
        stack.has_same_resources(&plan.stack) && !stack.has_pending_operations(),
        "the stack has changed since the plan was made"
    );
    if !stack.can_encrypt() && stack.is_empty() {
        // Any update records the secrets provider, and this one has nothing to do.
        plan.cli.refresh()?;
        stack = export()?;
    }
    ensure!(stack.can_encrypt(), "the stack names no secrets provider. Run `pulumi refresh` first");
    Ok(stack)
}

/// The code for `--out`, which never overwrites other text.
fn separate_code(plan: &Plan, path: &Path) -> Result<String> {
    let code = match plan.project.runtime.as_str() {
        "yaml" => {
            format!("resources:\n{}", yaml::resources(&plan.additions.program.resources, "  "))
        }
        language => generated(plan, language)?,
    };
    let existing = read_if_present(path)?.unwrap_or_default();
    ensure!(
        existing.trim().is_empty() || existing == code,
        "{} holds other code. Give --out a new file",
        path.display()
    );
    Ok(code)
}

fn generated(plan: &Plan, language: &str) -> Result<String> {
    let main_file = match language {
        "python" => "__main__.py",
        "nodejs" | "bun" => "index.ts",
        "go" => "main.go",
        "dotnet" => "Program.cs",
        "java" => "src/main/java/generated_program/App.java",
        other => bail!("Pulumi has no code generator for the runtime {other}"),
    };
    // The generator also makes an SDK of each package, which is slow for a whole one.
    let packages = plan.supplies.iter().map(|supply| {
        let types = plan.summary.types.iter().filter(|(source, _)| *source == supply.source);
        Ok((supply.plugin.clone(), supply.narrowed(types.map(|(_, name)| name.as_str()))?))
    });
    let program = &plan.additions.program;
    let scratch = tempfile::Builder::new().prefix("trestle-adopt-").tempdir()?;
    let [source, target] = ["source", "target"].map(|name| scratch.path().join(name));
    fs_err::create_dir(&source)?;
    fs_err::write(
        source.join("main.pp"),
        pcl::write(program, &packages.collect::<Result<Vec<_>>>()?),
    )?;
    let language = if language == "bun" { "nodejs" } else { language };
    plan.cli.convert(&source, language, &target, program.free_variables().is_empty())?;
    fs_err::read_to_string(target.join(main_file)).context("`pulumi convert` wrote no program")
}
