//! Sends a bridge the requests that the engine would send for one resource.

use std::{
    mem,
    sync::{Arc, Mutex},
};

use futures_util::FutureExt;
use serde_json::Value as Json;

use super::scripted::{Script, Scripted};
use crate::{
    bridge::{shared::resource::Resource, *},
    package::{Arguments, Source},
    pulumi::{Urn, testing::properties},
};

/// The resource's entry in a stack.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub id: String,
    pub inputs: Properties,
    pub outputs: Properties,
}

pub struct Engine {
    pub provider: Scripted,
    pub bridge: Bridge,
    context: Context,
    warnings: Arc<Mutex<Vec<String>>>,
}

/// The scripted provider never waits.
fn now<T>(work: impl Future<Output = T>) -> T {
    work.now_or_never().unwrap()
}

impl Engine {
    /// For a resource of the type `Thing`, `Note` or `Slot`.
    pub fn new(kind: &str) -> Self {
        let path = "./terraform-provider-acme".to_owned();
        let arguments = Arguments::parse(std::slice::from_ref(&path)).unwrap();
        let package = arguments.package(Source::Local { path, fingerprint: None }, "1.0.0".into());
        let provider = Scripted::default();
        let bridge = Bridge::new(package.unwrap(), Arc::new(provider.clone()), Settings::default());
        let warnings = Arc::<Mutex<Vec<String>>>::default();
        let noted = warnings.clone();
        let notify = move |_: &Urn, notice| {
            if let Notice::Warning(warning) = notice {
                noted.lock().unwrap().push(warning);
            }
        };
        let urn = format!("urn:pulumi:s::p::acme:index/{}:{kind}::web", kind.to_lowercase());
        Self { provider, bridge, context: Context::new(Urn(urn), Arc::new(notify)), warnings }
    }

    /// Forgets all that the plugin process knew, as when a run is interrupted.
    pub fn restart(&self) {
        *lock(&self.bridge.memory) = Memory::default();
    }

    pub fn script(&self, script: Option<Script>) {
        self.provider.cloud().script = script;
    }

    pub fn take_calls(&self) -> Vec<&'static str> {
        mem::take(&mut self.provider.cloud().calls)
    }

    pub fn take_warnings(&self) -> Vec<String> {
        mem::take(&mut self.warnings.lock().unwrap())
    }

    /// This member of each object in the cloud.
    pub fn in_cloud(&self, member: &str) -> Vec<String> {
        let cloud = self.provider.cloud();
        cloud.objects.values().map(|it| it.get(member).as_str().unwrap().into()).collect()
    }

    fn resource(&self) -> Resource<'_> {
        now(self.bridge.resource(&self.context)).unwrap()
    }

    pub fn check(&self, old: &Entry, inputs: &Json) -> Result<Properties, Error> {
        let seed = Autonaming::Random(rand::random::<[u8; 32]>().into());
        now(self.resource().check(&old.inputs, properties(inputs.clone()), &seed))
    }

    /// Diff alone.
    pub fn diff(&self, entry: &Entry, news: Properties) -> Option<Difference> {
        now(self.resource().diff(entry.edit(news))).unwrap()
    }

    /// Check and Diff.
    pub fn preview(&self, entry: &Entry, inputs: &Json) -> Option<Difference> {
        self.diff(entry, self.check(entry, inputs).unwrap())
    }

    /// Check and Create. The entry is empty if no object came back.
    pub fn try_create(&self, inputs: &Json) -> (Entry, Result<(), Error>) {
        let inputs = self.check(&Entry::default(), inputs).unwrap();
        let created = now(self.resource().create(&inputs, Mode::Apply(None)));
        let entry = match created.clone() {
            Ok((id, outputs)) | Err(Error::Partial { id, outputs, .. }) => {
                Entry { id, inputs, outputs }
            }
            Err(_) => Entry::default(),
        };
        (entry, created.map(drop))
    }

    pub fn create(&self, inputs: &Json) -> Entry {
        let (entry, outcome) = self.try_create(inputs);
        outcome.map(|()| entry).unwrap()
    }

    /// Check and Update. Partial state is stored.
    pub fn update(&self, entry: &mut Entry, inputs: &Json) -> Result<(), Error> {
        let news = self.check(entry, inputs).unwrap();
        let updated = now(self.resource().update(entry.edit(news.clone()), Mode::Apply(None)));
        if let Ok(outputs) | Err(Error::Partial { outputs, .. }) = updated.clone() {
            (entry.inputs, entry.outputs) = (news, outputs);
        }
        updated.map(drop)
    }

    /// Read alone.
    pub fn read(&self, entry: &Entry) -> Option<Entry> {
        let Entry { id, inputs, outputs } = entry.clone();
        let found = now(self.resource().read(&id, outputs, inputs, None)).unwrap();
        found.map(|Found { id, outputs, inputs }| Entry { id, inputs, outputs })
    }

    pub fn delete(&self, entry: &Entry) -> Result<(), Error> {
        now(self.resource().delete(&entry.id, entry.outputs.clone(), &entry.inputs, None))
    }
}

impl Entry {
    fn edit(&self, news: Properties) -> Edit {
        let Self { id, inputs: old_inputs, outputs: old_outputs } = self.clone();
        Edit { id, old_outputs, old_inputs, news, ignore_changes: Vec::new() }
    }
}
