//! Records the provider's side of this process, if a setting asks for that.

use std::{
    path::Path,
    sync::{Arc, PoisonError, RwLock},
};

use super::Log;
use crate::{
    bridge::Notice,
    package::Package,
    pulumi::{Properties, Property, Urn, is_internal},
    settings,
    terraform::{Client, Recorder},
};

static RECORDER: RwLock<Option<Arc<Recorder>>> = RwLock::new(None);

/// A file that cannot be written is a warning, and the deployment goes on without a recording.
pub fn start(path: &Path, client: &mut Client, package: &Package, log: &Log) {
    let (log, shown) = (log.clone(), path.display().to_string());
    let warn = move |error| {
        let setting = settings::RECORD;
        let warning = format!(
            "cannot record to {shown}: {error}. Set {setting} to a file that can be written"
        );
        log.notice(&Urn::default(), Notice::Warning(warning));
    };
    let recorder = Arc::new(Recorder::new(path, &package.to_value(), warn));
    client.record(recorder.clone());
    *RECORDER.write().unwrap_or_else(PoisonError::into_inner) = Some(recorder);
}

/// Lists the secrets in the recording, so that it can be redacted without a trace.
pub fn note_secrets(properties: &Properties) {
    fn note(recorder: &Recorder, value: &Property) {
        match value {
            Property::Secret(secret) => recorder.secret(serde_json::json!(secret)),
            other => other.children().for_each(|child| note(recorder, child)),
        }
    }
    if let Some(recorder) = &*RECORDER.read().unwrap_or_else(PoisonError::into_inner) {
        let visible = properties.iter().filter(|(key, _)| !is_internal(key));
        visible.for_each(|(_, value)| note(recorder, value));
    }
}
