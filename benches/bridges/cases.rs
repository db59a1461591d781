//! The work that is measured. Each case sets up its contestants, which then run it in turns.

use std::rc::Rc;

use bytes::Bytes;

use crate::bridge::{Bridge, Call, Installation, Session, reply, sandbox};
use crate::figures::{Figures, Metric};
use crate::meter::measure;
use crate::support::*;
use crate::workloads::{self, Workload};
use crate::{bare, compact, stand_in};

pub const TRESTLE: &str = "Trestle";
pub const TRESTLE_COLD: &str = "Trestle, cold";
pub const BASELINE: &str = "Baseline";
pub const BASELINE_COLD: &str = "Baseline, cold";
pub const GO: &str = "Go bridge";
pub const GO_COLD: &str = "Go bridge, cold";
pub const BARE: &str = "Bare client";
pub const BARE_COLD: &str = "Bare client, cold";

/// One run's figures and its answer, which must be the same for all. The bare client gives none.
pub type Outcome = (Figures, Option<Value>);
pub type Contestant = (&'static str, Box<dyn FnMut() -> Outcome>);

#[derive(Clone)]
pub struct Bridges {
    pub trestle: Bridge,
    /// Another build of Trestle.
    pub baseline: Option<Bridge>,
    pub go: Option<Bridge>,
}

/// A bridge, with its contestant's name when warm and when cold.
type Entrant<'a> = (&'a Bridge, &'static str, &'static str);

impl Bridges {
    /// For a provider that the Go bridge cannot serve.
    fn without_go(&self) -> Self {
        Self { go: None, ..self.clone() }
    }

    /// Only Trestle, in the compact layout.
    pub fn compact(&self) -> Self {
        let mut trestle = self.trestle.clone();
        trestle.is_compact = true;
        Self { trestle, baseline: None, go: None }
    }

    fn trestles(&self) -> impl Iterator<Item = Entrant<'_>> {
        let baseline = self.baseline.iter().map(|baseline| (baseline, BASELINE, BASELINE_COLD));
        [(&self.trestle, TRESTLE, TRESTLE_COLD)].into_iter().chain(baseline)
    }

    fn each(&self) -> impl Iterator<Item = Entrant<'_>> {
        self.trestles().chain(self.go.iter().map(|go| (go, GO, GO_COLD)))
    }
}

pub struct Case {
    pub name: &'static str,
    pub set_up: fn(&Bridges) -> Vec<Contestant>,
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    Case { name: "schema", set_up: schema },
    Case { name: "preview", set_up: preview },
    Case { name: "add", set_up: |it| add(&Bridges { baseline: None, ..it.clone() }) },
    Case { name: "compact-schema", set_up: compact::schema },
    Case { name: "compact-preview", set_up: |it| preview(&it.compact()) },
    Case { name: "compact-add", set_up: |it| add(&it.compact()) },
    Case { name: "compact-python-aws", set_up: |_| compact::python("aws", ["iam", "quicksight"]) },
    Case { name: "compact-python-google", set_up: |_| compact::python("google", ["pubsub", "compute"]) },
    Case { name: "compact-typescript", set_up: |_| compact::typescript() },
    Case { name: "compact-go", set_up: |_| compact::go() },
    Case { name: "launch", set_up: launch },
    Case { name: "stand-in-launch", set_up: stand_in::launch },
    Case { name: "stand-in-preview", set_up: stand_in::preview },
    Case { name: "four-providers", set_up: four_providers },
    Case { name: "diff-role", set_up: |it| mean_per_diff(it, &workloads::role(), 100) },
    Case { name: "diff-bucket", set_up: |it| mean_per_diff(it, &workloads::bucket(), 30) },
    Case { name: "diff-security-group", set_up: |it| mean_per_diff(it, &workloads::security_group(), 20) },
    Case { name: "diff-ip-set", set_up: |it| mean_per_diff(it, &workloads::ip_set(1_000), 4) },
    Case { name: "diff-web-acl", set_up: |it| mean_per_diff(it, &workloads::web_acl(), 1) },
    Case { name: "pets", set_up: |it| total_of_diffs(it, &workloads::pet(), 1_000) },
    Case { name: "pets-x10", set_up: |it| total_of_diffs(it, &Workload { bare: None, ..workloads::pet() }, 10_000) },
    Case { name: "adopt", set_up: |it| crate::adoption::adopt(it, 1_000) },
    Case { name: "adopt-x10", set_up: |it| crate::adoption::adopt(it, 10_000) },
    Case { name: "set", set_up: |it| total_of_diffs(&it.without_go(), &workloads::growing_set(1_000), 10) },
    Case { name: "set-x10", set_up: |it| total_of_diffs(&it.without_go(), &workloads::growing_set(10_000), 10) },
    Case { name: "value", set_up: |it| total_of_diffs(it, &workloads::large_value(1_000_000), 1) },
    Case { name: "value-x10", set_up: |it| total_of_diffs(it, &workloads::large_value(10_000_000), 1) },
];

/// From launch to the whole aws schema received. A cold run leaves the cache filled.
fn schema(bridges: &Bridges) -> Vec<Contestant> {
    let (sandbox, package) = (sandbox(None), Package::upstream("aws"));
    let bare_client = move || {
        let (figures, _provider) = measure(&[], || {
            let provider = bare::Provider::launch(&sandbox, &package);
            provider.send(&bare::Call::schema());
            provider
        });
        (figures, None)
    };
    let mut contestants: Vec<Contestant> = vec![(BARE_COLD, Box::new(bare_client))];
    for (bridge, warm_name, cold_name) in bridges.trestles() {
        let installation = bridge.install("aws", None);
        let copy = installation.clone();
        contestants.push((cold_name, emptied(installation.clone(), move || get_schema(&copy))));
        contestants.push((warm_name, Box::new(move || get_schema(&installation))));
    }
    if let Some(go) = bridges.go.as_ref().map(|go| go.install("aws", None)) {
        contestants.push((GO, Box::new(move || get_schema(&go))));
    }
    contestants
}

pub fn get_schema(installation: &Installation) -> Outcome {
    let call = Call::new("GetSchema", "GetSchemaRequest", &json!({}));
    let (mut figures, (reply_bytes, _session)) = measure(&[], || {
        let session = installation.launch();
        (session.send(&call), session)
    });
    let schema = text(&reply("GetSchemaResponse", &reply_bytes)["schema"]);
    figures.insert(Metric::Schema, schema.len() as f64);
    (figures, Some(outline(&schema)))
}

/// The names of every resource's inputs and outputs. Actions, which only Trestle has, have no state.
fn outline(schema: &str) -> Value {
    let schema: Value = serde_json::from_str(schema).unwrap();
    let names =
        |map: &Value| Vec::from_iter(map.as_object().into_iter().flat_map(|it| it.keys().cloned()));
    let resources = schema["resources"].as_object().unwrap().iter();
    Value::from_iter(resources.filter(|(_, it)| it["stateInputs"].is_object()).map(
        |(token, resource)| {
            let [inputs, outputs] =
                ["inputProperties", "properties"].map(|it| names(&resource[it]));
            (token.clone(), json!({"inputs": inputs, "outputs": outputs}))
        },
    ))
}

/// `run`, with the caches emptied before each time.
pub fn emptied(
    installation: Installation,
    run: impl Fn() -> Outcome + 'static,
) -> Box<dyn FnMut() -> Outcome> {
    Box::new(move || {
        installation.empty_caches();
        run()
    })
}

/// `pulumi preview` of the deployed aws test stack. A cold run leaves the caches filled.
fn preview(bridges: &Bridges) -> Vec<Contestant> {
    let contestants = bridges.each().flat_map(|(bridge, warm, cold)| -> [Contestant; 2] {
        let cloud = Moto::start();
        let installation = bridge.install("aws", Some(&cloud));
        let stack = installation.project();
        cloud.aim(&stack, &installation.package);
        let program = match bridge.is_compact {
            true => aws::package().compact_program(&aws::program()),
            false => aws::program(),
        };
        stack.program(&program).up();
        let (deployed, is_compact) = (Rc::new((stack, cloud)), bridge.is_compact);
        let run = move || {
            let (stack, _cloud) = &*deployed;
            let (mut figures, run) = measure(&[], || stack.preview());
            let run = if is_compact { run.changed(json!({})) } else { run };
            figures.insert(Metric::StackFile, stack.stack_file().len() as f64);
            (figures, Some(run.changes()))
        };
        [(cold, emptied(installation, run.clone())), (warm, Box::new(run))]
    });
    contestants.collect()
}

/// `pulumi package add` of the whole of aws to a new YAML project, with every cache empty.
fn add(bridges: &Bridges) -> Vec<Contestant> {
    Vec::from_iter(bridges.each().map(|(bridge, _, cold)| -> Contestant {
        let bridge = bridge.clone();
        let run = move || {
            let installation = bridge.install("aws", None);
            let stack = Stack::within(&installation.sandbox);
            let (figures, run) = measure(&[], || installation.add(&stack));
            run.ok();
            assert!(stack.exists("sdks/aws/aws-0.0.0.yaml"));
            (figures, None)
        };
        (cold, Box::new(run))
    }))
}

/// A resource that one bridge has made, in a cloud of its own.
struct Deployed {
    installation: Installation,
    resource: Resource,
    inputs: Value,
    checked: Value,
    _cloud: Option<Moto>,
}

impl Deployed {
    /// Also returns the process that made it.
    fn new(bridge: &Bridge, workload: &Workload) -> (Self, Session) {
        let cloud = cloud_for(workload);
        let installation = bridge.install(workload.provider, cloud.as_ref());
        let session = installation.start();
        let token = installation.package.token(workload.kind);
        let resource = session.plugin.create(&token, "it", workload.inputs.clone());
        let inputs = workload.edited.as_ref().unwrap_or(&workload.inputs).clone();
        let checked = session.plugin.check(&resource, inputs.clone()).unwrap();
        (Self { installation, resource, inputs, checked, _cloud: cloud }, session)
    }

    /// The calls of its preview under a name never used before, so that no plan can be reused.
    fn calls(&self) -> [Call; 2] {
        let urn = format!("{}-{:x}", self.resource.urn, rand::random::<u64>());
        Call::preview(&Resource { urn, ..self.resource.clone() }, &self.inputs, &self.checked)
    }

    /// From the launch of `plugins` plugins, one after the other, to the first Diff of each.
    fn launch(&self, plugins: usize) -> Outcome {
        let calls = self.calls();
        let (figures, sessions) = measure(&[], || {
            let sessions = (0..plugins).map(|_| self.installation.start());
            Vec::from_iter(sessions.map(|session| (send(&session, &calls), session)))
        });
        (figures, verdict(sessions.iter().map(|(replies, _)| replies)))
    }

    /// `count` previews in a running plugin, one at a time.
    fn diffs(&self, session: &Session, count: usize) -> Outcome {
        let previews = Vec::from_iter((0..count).map(|_| self.calls()));
        let (figures, replies) = measure(&[session.plugin.pid()], || {
            Vec::from_iter(previews.iter().map(|calls| send(session, calls)))
        });
        (figures, verdict(replies.iter()))
    }
}

fn cloud_for(workload: &Workload) -> Option<Moto> {
    (workload.provider == "aws").then(Moto::start)
}

fn send(session: &Session, calls: &[Call; 2]) -> [Bytes; 2] {
    calls.each_ref().map(|call| session.send(call))
}

/// What Check and Diff said, which must be the same every time.
fn verdict<'a>(replies: impl Iterator<Item = &'a [Bytes; 2]>) -> Option<Value> {
    let verdicts = replies.map(|[check, diff]| {
        let (check, diff) = (reply("CheckResponse", check), reply("DiffResponse", diff));
        assert_eq!(check["failures"], json!([]));
        let inputs = visible(&check["inputs"]);
        json!({"inputs": inputs, "changes": diff["changes"], "replaces": diff["replaces"]})
    });
    verdicts.reduce(|first, next| {
        assert_eq!(first, next);
        first
    })
}

/// The bare client's version of [`Deployed`].
struct BareDeployed {
    sandbox: Sandbox,
    package: Package,
    script: bare::Script,
    _cloud: Option<Moto>,
}

impl BareDeployed {
    fn new(workload: &Workload) -> Option<Self> {
        let (type_name, arguments) = workload.bare.as_ref()?;
        let cloud = cloud_for(workload);
        let (sandbox, package) = (sandbox(cloud.as_ref()), Package::upstream(workload.provider));
        let config = workloads::bare_config(cloud.as_ref(), &package);
        let provider = bare::Provider::launch(&sandbox, &package);
        let script = provider.prepare_script(&config, type_name, arguments);
        Some(Self { sandbox, package, script, _cloud: cloud })
    }

    /// Cold, it asks for the schema, without which it could not have built its requests.
    fn start(&self, is_cold: bool) -> bare::Provider {
        let provider = bare::Provider::launch(&self.sandbox, &self.package);
        for call in is_cold.then(bare::Call::schema).iter().chain(&self.script.configure) {
            provider.send(call);
        }
        provider
    }

    fn plan(&self, provider: &bare::Provider, count: usize) {
        for call in (0..count).flat_map(|_| &self.script.plan) {
            provider.send(call);
        }
    }

    fn launch(&self, is_cold: bool) -> Outcome {
        let (figures, _provider) = measure(&[], || {
            let provider = self.start(is_cold);
            self.plan(&provider, 1);
            provider
        });
        (figures, None)
    }

    fn diffs(&self, count: usize) -> Outcome {
        let provider = self.start(false);
        self.plan(&provider, 1);
        (measure(&[provider.pid()], || self.plan(&provider, count)).0, None)
    }
}

/// From launch to the first Diff answered, for a role. A cold run leaves the cache filled.
fn launch(bridges: &Bridges) -> Vec<Contestant> {
    let role = workloads::role();
    let deploy = |bridge| Deployed::new(bridge, &role).0;
    let cold_bare = Rc::new(BareDeployed::new(&role).unwrap());
    let warm_bare = cold_bare.clone();
    let mut contestants: Vec<Contestant> = vec![
        (BARE_COLD, Box::new(move || cold_bare.launch(true))),
        (BARE, Box::new(move || warm_bare.launch(false))),
    ];
    for (bridge, warm_name, cold_name) in bridges.trestles() {
        let cold = Rc::new(deploy(bridge));
        let warm = cold.clone();
        contestants.push((cold_name, emptied(cold.installation.clone(), move || cold.launch(1))));
        contestants.push((warm_name, Box::new(move || warm.launch(1))));
    }
    if let Some(go) = bridges.go.as_ref().map(deploy) {
        contestants.push((GO, Box::new(move || go.launch(1))));
    }
    contestants
}

/// Four plugin processes at once, as the engine keeps for four explicit providers.
fn four_providers(bridges: &Bridges) -> Vec<Contestant> {
    Vec::from_iter(bridges.each().map(|(bridge, name, _)| -> Contestant {
        let (deployed, _) = Deployed::new(bridge, &workloads::role());
        (name, Box::new(move || deployed.launch(4)))
    }))
}

/// The total for `count` previews in a process that has served little else. With random, which
/// starts quickly, every round has a new process.
fn total_of_diffs(bridges: &Bridges, workload: &Workload, count: usize) -> Vec<Contestant> {
    let restarts = workload.provider == "random";
    let mut contestants = Vec::from_iter(bridges.each().map(|(bridge, name, _)| -> Contestant {
        let (deployed, mut session) = Deployed::new(bridge, workload);
        let run = move || {
            if restarts {
                session = deployed.installation.start();
            }
            deployed.diffs(&session, count)
        };
        (name, Box::new(run))
    }));
    if let Some(bare) = BareDeployed::new(workload) {
        contestants.push((BARE, Box::new(move || bare.diffs(count))));
    }
    contestants
}

/// The mean of `count` previews.
fn mean_per_diff(bridges: &Bridges, workload: &Workload, count: usize) -> Vec<Contestant> {
    let contestants = total_of_diffs(bridges, workload, count).into_iter();
    Vec::from_iter(contestants.map(|(name, mut run)| -> Contestant {
        let mean = move || {
            let (mut figures, answer) = run();
            for (_, time) in figures.iter_mut().filter(|(metric, _)| metric.is_time()) {
                *time /= count as f64;
            }
            (figures, answer)
        };
        (name, Box::new(mean))
    }))
}
