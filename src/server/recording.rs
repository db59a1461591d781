//! Records the provider's side of this process, if a setting asks for that.

use std::sync::{Arc, PoisonError, RwLock};

use crate::{
    bridge::Error,
    package::Package,
    pulumi::{Properties, Property, is_internal},
    settings,
    terraform::{Client, Recorder},
};

static RECORDER: RwLock<Option<Arc<Recorder>>> = RwLock::new(None);

pub fn start(client: &mut Client, package: &Package) -> Result<(), Error> {
    let Some(path) = settings::path(settings::RECORD) else { return Ok(()) };
    let recorder = client.record(&path, &package.to_value()).map_err(|error| {
        let (path, setting) = (path.display(), settings::RECORD);
        Error::Failed(format!("cannot record to {path}: {error}. Set {setting} to a file's path"))
    })?;
    *RECORDER.write().unwrap_or_else(PoisonError::into_inner) = Some(recorder);
    Ok(())
}

/// Lists the secrets that come and go, so that the recording can be redacted by itself.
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
