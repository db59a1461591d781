//! What the user should know about the parts of a state that do not simply carry over.

use foldhash::HashSet;
use itertools::Itertools;

use super::{
    address::Address,
    packages::Supply,
    plan::count,
    release,
    selection::{Status, is_targeted},
    state_file::{Instance, StateFile},
};

pub fn left_out(state: &StateFile, statuses: &[Status], targets: &[Address]) -> Vec<String> {
    let present = statuses.iter().filter(|it| matches!(it, Status::Present(_))).count();
    let untargeted = statuses.iter().filter(|it| **it == Status::Untargeted).count();
    let counted = [
        (present, "resource", " that the stack has already"),
        (untargeted, "resource", " that no --target names"),
        (state.data_sources, "data source", ": the program has the values that were read"),
    ];
    let counted = counted.into_iter().filter(|(number, ..)| *number > 0);
    let mut lines = Vec::from_iter(counted.map(|(number, noun, rest)| count(number, noun) + rest));
    let mut list = |addresses: Vec<&Address>, advice: &str| {
        let targeted = addresses.into_iter().filter(|address| is_targeted(targets, address));
        lines.extend(targeted.map(|address| format!("{address}: {advice}")));
    };
    list(
        with_status(state, statuses, Status::NameTaken).map(|it| &it.address).collect(),
        "another object has its name in the stack. Unless that one replaced it, adopt it with --prefix",
    );
    list(
        state.deposed.iter().collect(),
        "its deposed object, which a failed replacement left. Have `terraform apply` destroy it \
         before Terraform lets go",
    );
    list(
        state.built_in.iter().collect(),
        "it is built into Terraform and has no object in a cloud. In the program, use a variable \
         for its value and `command:local:Command` for its provisioners",
    );
    lines
}

pub fn warnings(state: &StateFile, statuses: &[Status], supplies: &[Supply]) -> Vec<String> {
    let new = || with_status(state, statuses, Status::New);
    let versions = supplies.iter().filter_map(|supply| {
        Some(format!(
            "the project's package {} stays at {}, although Terraform's version is {}",
            supply.package.name,
            supply.package.version,
            supply.other_version.as_ref()?
        ))
    });
    let tainted = new().filter(|instance| instance.object.tainted);
    let tainted =
        tainted.map(|it| format!("{}: it is tainted, so `pulumi up` will replace it", it.address));

    let new_resources = HashSet::from_iter(new().map(|instance| instance.address.without_keys()));
    let earlier =
        state.instances.iter().zip(statuses).filter(|(_, it)| matches!(it, Status::Present(_)));
    let late = earlier.filter_map(|(instance, _)| {
        let late = instance.dependencies.iter().filter(|it| new_resources.contains(*it)).join(", ");
        let resource = instance.address.without_keys();
        (!late.is_empty()).then(|| {
            format!("{resource}: it was adopted before {late}, which it depends on. Add that to its code")
        })
    });
    versions.chain(tainted).chain(late.unique()).collect()
}

pub fn release(state: &StateFile, statuses: &[Status]) -> String {
    let is_adopted = statuses.iter().map(|it| matches!(it, Status::New | Status::Present(_)));
    release::instructions(state.instances.iter().map(|it| &it.address).zip(is_adopted))
}

fn with_status<'a>(
    state: &'a StateFile,
    statuses: &'a [Status],
    wanted: Status,
) -> impl Iterator<Item = &'a Instance> {
    state.instances.iter().zip(statuses).filter(move |(_, it)| **it == wanted).map(|(it, _)| it)
}
