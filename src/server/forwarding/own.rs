//! Trestle's own service, called as the original is called.

use std::sync::Arc;

use tonic::Status;

use super::{
    message::{Call, Message},
    transport::{self, Replies},
};
use crate::{
    server::{Server, Service, status},
    terraform::Channel,
};

#[derive(Clone)]
pub struct Own {
    pub service: Arc<Service>,
    channel: Channel<Server>,
}

impl Own {
    pub fn new(service: Arc<Service>) -> Self {
        Self { channel: Channel::to(service.clone().into_server()), service }
    }

    pub async fn call(&self, call: &Call) -> Replies {
        transport::call(&self.channel, &call.method.path, call.request.encode()).await
    }

    /// Takes the original's reply to Check as Trestle's own, and adds the marks that it lacks.
    pub async fn accept_checked(&self, call: &Call, reply: &mut Message) -> Result<(), Status> {
        let (urn, given) = (call.urn(), call.request.properties("news")?);
        let accepted = self.service.accept_checked(&urn, &given, reply.properties("inputs")?).await;
        let accepted = accepted.map_err(|error| status::of(error, &urn.label()))?;
        reply.edit_properties("inputs", |inputs| *inputs = accepted)
    }

    /// Removes from a reply to Check what the two sides write differently, and mean the same by.
    pub async fn drop_schema_defaults(
        &self,
        call: &Call,
        reply: &mut Message,
    ) -> Result<(), Status> {
        let urn = call.urn();
        let kept = self.service.without_schema_defaults(&urn, reply.properties("inputs")?).await;
        let kept = kept.map_err(|error| status::of(error, &urn.label()))?;
        reply.edit_properties("inputs", |inputs| *inputs = kept)
    }
}
