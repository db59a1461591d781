//! Asks a static provider what it is.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use prost::Message;
use tonic::{Code, Status};

use super::{message::malformed, plugin::Plugin, transport::only};
use crate::server::{Log, proto, service::MAPPING_KEYS};

pub struct Description {
    /// The JSON that GetMapping gives.
    pub mapping: Vec<u8>,
    /// The package schema.
    pub schema: String,
}

/// Starts the plugin, asks it and ends it. It is not configured, so it needs no credentials.
pub fn describe_original(executable: &Path) -> Result<Description> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let plugin = Plugin::start(executable, Log::silent()).await?;
        let failed = |what| format!("cannot get the {what} of {}", executable.display());
        let Some(mapping) = mapping(&plugin).await.with_context(|| failed("mapping"))? else {
            bail!(
                "{} is not a bridged provider: it has no Terraform mapping",
                executable.display()
            );
        };
        let schema = ask(&plugin, "/pulumirpc.ResourceProvider/GetSchema", ()).await;
        let proto::GetSchemaResponse { schema } =
            schema.map_err(cause).with_context(|| failed("schema"))?;
        Ok(Description { mapping, schema })
    })
}

async fn mapping(plugin: &Plugin) -> Result<Option<Vec<u8>>> {
    for key in MAPPING_KEYS {
        let request = proto::GetMappingRequest { key: key.into(), provider: String::new() };
        match ask(plugin, "/pulumirpc.ResourceProvider/GetMapping", request).await {
            Ok(proto::GetMappingResponse { data, .. }) if !data.is_empty() => {
                return Ok(Some(data.into()));
            }
            Err(error) if error.code() != Code::Unimplemented => return Err(cause(error)),
            _ => {}
        }
    }
    Ok(None)
}

async fn ask<T: Message + Default>(
    plugin: &Plugin,
    path: &'static str,
    request: impl Message,
) -> Result<T, Status> {
    let replies = plugin.call(path, request.encode_to_vec().into()).await?;
    T::decode(only(&replies)).map_err(malformed)
}

fn cause(error: Status) -> anyhow::Error {
    anyhow!("{}", error.message())
}
