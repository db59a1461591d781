//! Trestle in the place of pulumi-aws 7.31.0, beside its own aws package on the same provider.

use crate::cases::{Bridges, Contestant};
use crate::meter::measure;
use crate::support::*;
use crate::workloads::{self, Workload};

pub const STAND_IN: &str = "Stand-in";
pub const OWN_PACKAGE: &str = "Own package";

/// Each with its token in pulumi-aws.
type Workloads = Vec<(Workload, &'static str)>;

/// From launch to the first Diff, with the caches filled.
pub fn launch(bridges: &Bridges) -> Vec<Contestant> {
    contestants(bridges, &vec![(workloads::role(), "aws:iam/role:Role")])
}

/// From launch to the last Diff of resources of four types.
pub fn preview(bridges: &Bridges) -> Vec<Contestant> {
    let workloads = vec![
        (workloads::role(), "aws:iam/role:Role"),
        (workloads::bucket(), "aws:s3/bucket:Bucket"),
        (workloads::security_group(), "aws:ec2/securityGroup:SecurityGroup"),
        (workloads::ip_set(1_000), "aws:wafv2/ipSet:IpSet"),
    ];
    contestants(bridges, &workloads)
}

fn contestants(bridges: &Bridges, workloads: &Workloads) -> Vec<Contestant> {
    vec![stand_in(bridges, workloads), own_package(bridges, workloads)]
}

fn stand_in(bridges: &Bridges, workloads: &Workloads) -> Contestant {
    let (cloud, aws) = (Moto::start(), PulumiAws::release("7.31.0"));
    let sandbox = bridges.trestle.install("aws", Some(&cloud)).sandbox;
    let (provider, mapping) = (&aws.upstream.path, aws.file("mapping.json"));
    let install =
        ["install", "--as", "aws", aws.version, "--provider", provider, "--mapping", &mapping];
    sandbox.run(&sandbox.plugin_path("trestle", TRESTLE_VERSION), &install).ok();
    let resources = workloads.iter().map(|(workload, token)| {
        let inputs = workload.inputs.to_string().replace("\"ingresses\"", "\"ingress\"");
        ((*token).to_owned(), serde_json::from_str(&inputs).unwrap())
    });
    contestant(STAND_IN, resources, move || aws.start(&sandbox, &cloud, json!({})))
}

fn own_package(bridges: &Bridges, workloads: &Workloads) -> Contestant {
    let cloud = Moto::start();
    let installation = bridges.trestle.install("aws", Some(&cloud));
    let package = installation.package.clone();
    let resources = workloads.iter().map(|(it, _)| (package.token(it.kind), it.inputs.clone()));
    contestant(OWN_PACKAGE, resources, move || {
        let _kept_alive = &cloud;
        installation.start().plugin
    })
}

/// Creates `resources` from their tokens and inputs. Each run previews them in a new plugin.
fn contestant(
    name: &'static str,
    resources: impl Iterator<Item = (String, Value)>,
    start: impl Fn() -> Plugin + 'static,
) -> Contestant {
    let plugin = start();
    let create =
        |(token, inputs): (String, Value)| (plugin.create(&token, "it", inputs.clone()), inputs);
    let deployed = Vec::from_iter(resources.map(create));
    let run = move || {
        let (figures, (steps, _plugin)) = measure(&[], || {
            let plugin = start();
            let steps = deployed.iter().map(|(it, inputs)| plugin.preview(it, inputs.clone()));
            (Vec::from_iter(steps), plugin)
        });
        assert!(steps.into_iter().all(|step| step.unwrap().op == "same"));
        (figures, None)
    };
    (name, Box::new(run))
}
