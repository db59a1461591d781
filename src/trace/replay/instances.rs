//! Works out which provider instance each call went to. A trace does not say: the calls of all
//! plugin processes, of any number of runs, are mixed in it.

use foldhash::HashMap;
use itertools::Itertools;
use serde_json::Value as Json;

use crate::{
    pulumi::{Property, Urn},
    trace::{call::Call, values::digest},
};

/// Which provider the programs named for each resource (by type and name) or function (by token).
/// Each entry is the last line of a series of requests and their provider's URN, which is empty for
/// the default provider.
#[derive(Default)]
pub struct Requests(HashMap<(String, String), Vec<(u64, String)>>);

/// One plugin process, from the check of its config on.
#[derive(Debug)]
pub struct Instance {
    pub number: usize,
    pub package: Option<String>,
    /// The request of the Parameterize call that began its process.
    pub parameters: Json,
    /// The request of its Configure call.
    pub config: Option<Json>,
    urn: Option<String>,
    /// The digests of the configs that Configure was given, or may be.
    digests: Vec<u64>,
    is_cancelled: bool,
}

pub struct Instances {
    requests: Requests,
    /// The instance that `--instance` names, for calls that the trace does not decide.
    preferred: Option<String>,
    live: Vec<Instance>,
    count: usize,
    /// By package, the latest Parameterize request.
    parameters: HashMap<String, Json>,
    /// By plugin, the package that it was last made to serve.
    packages: HashMap<Option<String>, String>,
    /// By a resource's URN and the digest of a state of it, the URN of the instance that saw it.
    owners: HashMap<(String, u64), String>,
}

impl Requests {
    pub fn add(&mut self, call: &Call) {
        let key = match call.text("tok") {
            "" => (call.text("type").to_owned(), call.text("name").to_owned()),
            token => (token.to_owned(), String::new()),
        };
        let (urn, _id) = call.text("provider").rsplit_once("::").unwrap_or_default();
        let runs = self.0.entry(key).or_default();
        runs.pop_if(|(_, last)| last == urn);
        runs.push((call.line, urn.to_owned()));
    }

    /// A program's request is logged when it ends, which is after the provider's calls.
    fn provider_for(&self, call: &Call) -> Option<&str> {
        let name = Urn(call.text("urn").to_owned()).name().to_owned();
        let runs = self.0.get(&(call.token(), name))?;
        let next = runs.iter().find(|(line, _)| *line > call.line);
        next.or(runs.last()).map(|(_, urn)| urn.as_str())
    }
}

impl Instance {
    fn name(&self) -> String {
        self.urn.clone().map_or("default".to_owned(), |urn| Urn(urn).name().to_owned())
    }

    fn serves(&self, package: Option<&String>) -> bool {
        self.package.as_ref().zip(package).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

impl Instances {
    pub fn new(requests: Requests, preferred: Option<String>) -> Self {
        let (parameters, packages, owners) = Default::default();
        Self { requests, preferred, live: Vec::new(), count: 0, parameters, packages, owners }
    }

    pub fn is_live(&self, number: usize) -> bool {
        self.live.iter().any(|instance| instance.number == number)
    }

    /// Takes note of a call that is about the process itself.
    pub fn observe(&mut self, call: &Call) {
        match (call.method, call.response["name"].as_str()) {
            ("Cancel", _) => self.live.iter_mut().for_each(|it| it.is_cancelled = true),
            ("Parameterize", Some(package)) => {
                self.parameters.insert(package.to_owned(), call.request.clone());
                self.packages.insert(call.plugin().map(str::to_owned), package.to_owned());
            }
            _ => {}
        }
    }

    /// The error lists the instances between which the trace does not decide.
    pub fn route(&mut self, call: &Call) -> Result<&Instance, Vec<String>> {
        let position = match call.method {
            "CheckConfig" | "DiffConfig" => self.checking(call),
            "Configure" => self.configuring(call),
            _ => self.serving(call)?,
        };
        Ok(&self.live[position])
    }

    fn checking(&mut self, call: &Call) -> usize {
        let urn = Some(call.text("urn").to_owned());
        let known = if call.method == "CheckConfig" {
            // One whose config was unknown or refused is never configured.
            self.live.retain(|it| it.urn != urn || it.config.is_some());
            None
        } else {
            self.live.iter().rposition(|it| it.urn == urn)
        };
        let position = known.unwrap_or_else(|| self.start(call.package(), urn));
        if self.live[position].config.is_none() {
            // After a DiffConfig that finds no change, Configure is given the old config.
            let configs = [&call.response["inputs"], &call.request["olds"]].map(Property::from);
            let known = configs.iter().filter(|it| !it.is_null() && !it.holds_unknown());
            self.live[position].digests.extend(known.map(digest));
        }
        position
    }

    fn configuring(&mut self, call: &Call) -> usize {
        let config = digest(&Property::Object(call.properties("args")));
        let urn = call.request["urn"].as_str().map(str::to_owned);
        let package = call.package().or_else(|| {
            let variable = call.request["variables"].as_object()?.keys().next()?;
            Some(variable.split_once(':')?.0.to_owned())
        });
        let is_it = |it: &Instance| match urn {
            Some(_) => it.urn == urn,
            None => it.serves(package.as_ref()) && it.digests.contains(&config),
        };
        let checked = self.live.iter().position(|it| it.config.is_none() && is_it(it));
        let mut instance = match checked {
            Some(position) => self.live.remove(position),
            // A refresh or a destroy configures its providers from the stack, without a check.
            None => {
                let plugin = call.plugin().map(str::to_owned);
                let package = package.or_else(|| self.packages.get(&plugin).cloned()).or(plugin);
                let earlier = self.live.iter().rfind(|it| {
                    it.package == package && it.config.is_some() && it.digests.contains(&config)
                });
                let urn = urn.or_else(|| earlier?.urn.clone());
                let position = self.start(package, urn);
                self.live.remove(position)
            }
        };
        (instance.config, instance.digests) = (Some(call.request.clone()), vec![config]);
        self.live.retain(|it| match (&it.urn, &instance.urn) {
            (Some(earlier), Some(urn)) => earlier != urn,
            _ => it.package != instance.package || it.digests != instance.digests,
        });
        self.live.push(instance);
        self.live.len() - 1
    }

    fn serving(&mut self, call: &Call) -> Result<usize, Vec<String>> {
        let package = call.package();
        let state = |json: &Json| (call.subject().to_owned(), digest(&Property::from(json)));
        // A resource that moves to another instance is still deleted by the old one.
        let wanted = match call.method {
            "Delete" => self.owners.get(&state(&call.request["properties"])).map(String::as_str),
            _ => self.requests.provider_for(call),
        };
        let is_wanted = |it: &Instance| match wanted {
            Some("") => it.name().starts_with("default"),
            Some(urn) => it.urn.as_deref() == Some(urn),
            None => false,
        };
        let configured = self.live.iter().enumerate().rev();
        let best = configured.filter(|(_, it)| it.config.is_some() && it.serves(package.as_ref()));
        let best = best.max_set_by_key(|(_, it)| {
            let is_preferred = self.preferred == Some(it.name());
            (is_wanted(it), !it.is_cancelled, it.package.is_some(), is_preferred)
        });
        if !best.iter().map(|(_, it)| &it.digests).all_equal() {
            return Err(best.iter().map(|(_, it)| it.name()).sorted().collect());
        }
        let Some(&(position, instance)) = best.first() else {
            // An excerpt may have no Configure call.
            let position = self.start(package, None);
            self.live[position].config = Some(serde_json::json!({"args": {}}));
            return Ok(position);
        };
        if let Some(urn) = &instance.urn {
            let states = [&call.response["properties"], &call.request["olds"]];
            let states = states.into_iter().filter(|it| it.is_object() && call.method != "Check");
            self.owners.extend(states.map(|it| (state(it), urn.clone())));
        }
        Ok(position)
    }

    fn start(&mut self, package: Option<String>, urn: Option<String>) -> usize {
        let parameters = package.as_ref().and_then(|it| self.parameters.get(it)).cloned();
        self.count += 1;
        self.live.push(Instance {
            number: self.count,
            package,
            parameters: parameters.unwrap_or_default(),
            config: None,
            urn,
            digests: Vec::new(),
            is_cancelled: false,
        });
        self.live.len() - 1
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::trace::testing::{call, source};

    fn provider(name: &str) -> String {
        format!("urn:pulumi:dev::app::pulumi:providers:x::{name}")
    }

    fn check(name: &str, region: &str) -> Json {
        call("CheckConfig", json!({"urn": provider(name)}), json!({"inputs": {"region": region}}))
    }

    fn configure(region: &str) -> Json {
        let variables = json!({"x:config:region": region});
        call("Configure", json!({"args": {"region": region}, "variables": variables}), json!({}))
    }

    fn create(state: u8) -> Json {
        call("Create", json!({}), json!({"properties": {"state": state}}))
    }

    fn delete(state: u8) -> Json {
        call("Delete", json!({"properties": {"state": state}}), json!({}))
    }

    fn register(provider: &str) -> Json {
        let request = json!({"type": "x:index/thing:Thing", "name": "web", "provider": provider});
        json!({"method": "/pulumirpc.ResourceMonitor/RegisterResource", "request": request})
    }

    /// The number and the region of the instance that serves each call about a resource.
    fn routes(trace: &[Json], preferred: Option<&str>) -> Vec<String> {
        let source = source(trace);
        let entries: Vec<_> = source.entries().unwrap().try_collect().unwrap();
        let calls = Vec::from_iter(entries.iter().map(|it| Call::of(it, &source).unwrap()));
        let mut requests = Requests::default();
        calls.iter().filter(|it| it.names_its_provider()).for_each(|it| requests.add(it));
        let mut instances = Instances::new(requests, preferred.map(str::to_owned));
        let mut routes = Vec::new();
        for call in calls.iter().filter(|it| it.is_finished_provider_call()) {
            if call.method == "Cancel" {
                instances.observe(call);
                continue;
            }
            match instances.route(call) {
                _ if call.is_about_config() => {}
                Ok(Instance { number, config, .. }) => {
                    let region = config.as_ref().unwrap()["args"]["region"].as_str();
                    routes.push(format!("{number} {}", region.unwrap_or("none")));
                }
                Err(names) => routes.push(names.join(" or ")),
            }
        }
        routes
    }

    #[test]
    fn each_run_has_instances_of_its_own() {
        let run = |region| [check("default", region), configure(region), create(1)];
        let trace = [&run("east")[..], &run("west"), &[configure("west"), delete(1)]].concat();
        assert_eq!(routes(&trace, None), ["1 east", "2 west", "3 west"]);
        assert_eq!(routes(&[create(1), delete(1)], None), ["1 none", "1 none"]);

        let cancel = call("Cancel", json!({}), json!({}));
        let trace = [configure("east"), cancel, create(1), configure("west"), delete(2)];
        assert_eq!(routes(&trace, None), ["1 east", "2 west"]);
    }

    #[test]
    fn the_program_says_which_of_two_instances_is_meant() {
        let both =
            [check("default", "east"), check("b", "west"), configure("west"), configure("east")];
        let moved = [create(1), register(""), create(2), register(&(provider("b") + "::id"))];
        let trace = [&both[..], &moved, &[delete(1), delete(2), delete(3)]].concat();
        let known = ["1 east", "2 west", "1 east", "2 west"];
        assert_eq!(routes(&trace, None), [&known[..], &["b or default"]].concat());
        assert_eq!(routes(&trace, Some("b")), [&known[..], &["2 west"]].concat());
    }
}
