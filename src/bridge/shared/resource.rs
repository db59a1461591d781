//! One resource, for the length of one request.

use std::sync::{Arc, MutexGuard};

use super::{
    cancellation::Epoch,
    context::Context,
    memory::{Live, Memory},
    replies::Replies,
    wording::Wording,
};
use crate::{
    bridge::{Bridge, Error, lock},
    cty::{Block, Catalog, Kind, Value},
    provider::{Provider, Subject},
    pulumi::{Properties, Secrets},
    quirks::Quirks,
    translate::{Object, ResourceShape, Target},
};

/// What Configure has set.
#[derive(Default)]
pub struct Configured {
    /// Null until Configure.
    pub config: Value,
    /// What `config` was made from, with Pulumi's names and secret marks.
    pub settings: Properties,
    pub secrets: Secrets,
    pub quirks: Quirks,
}

pub struct ResourceType {
    pub subject: Subject,
    pub shape: ResourceShape,
}

/// Each operation is a method, in a file of its own.
pub struct Resource<'a> {
    pub bridge: &'a Bridge,
    pub context: &'a Context,
    pub ty: Arc<ResourceType>,
    pub configured: Arc<Configured>,
    /// When the request came.
    epoch: Epoch,
}

impl Bridge {
    /// The resource that the context's URN names.
    pub async fn resource<'a>(&'a self, context: &'a Context) -> Result<Resource<'a>, Error> {
        Ok(Resource {
            bridge: self,
            context,
            epoch: self.epoch(),
            ty: self.with_current_schemas(|| self.resource_type(context.urn.token())).await?,
            configured: self.configured(),
        })
    }

    pub fn configured(&self) -> Arc<Configured> {
        lock(&self.configured).clone()
    }

    pub async fn resource_type(&self, token: &str) -> Result<Arc<ResourceType>, Error> {
        if let Some(known) = lock(&self.types).get(token) {
            return Ok(known.clone());
        }
        let declared = self.declared().await?;
        let Some(Target::Resource(name)) = declared.naming.lookup(token) else {
            return Err(self.unknown_token(&declared.naming, token, true));
        };
        let subject = self.subject(&*declared.catalog, Kind::Resource, name)?;
        let shape = declared.naming.resource_at(token, &subject.schema.block)?;
        let ty = Arc::new(ResourceType { subject, shape });
        lock(&self.types).insert(token.to_owned(), ty.clone());
        Ok(ty)
    }

    pub fn subject(&self, catalog: &dyn Catalog, kind: Kind, name: &str) -> Result<Subject, Error> {
        let identity = match kind {
            Kind::Resource => catalog.schema(Kind::Identity, name),
            _ => Ok(None),
        };
        Ok(Subject {
            name: name.to_owned(),
            schema: self.listed(name, catalog.schema(kind, name))?,
            identity: identity.map_err(|fault| self.invalid_schema(fault.under(name)))?,
        })
    }

    pub fn replies<'a>(&'a self, context: &'a Context, object: &'a Object) -> Replies<'a> {
        Replies { context, wording: Wording { package: &self.package, object } }
    }
}

impl Resource<'_> {
    pub fn provider(&self) -> &dyn Provider {
        &*self.bridge.provider
    }

    pub fn subject(&self) -> &Subject {
        &self.ty.subject
    }

    pub fn block(&self) -> &Block {
        &self.ty.subject.schema.block
    }

    pub fn object(&self) -> &Object {
        &self.ty.shape.object
    }

    pub fn wording(&self) -> Wording<'_> {
        self.replies().wording
    }

    pub fn replies(&self) -> Replies<'_> {
        self.bridge.replies(self.context, self.object())
    }

    pub fn urn(&self) -> &str {
        &self.context.urn.0
    }

    pub fn memory(&self) -> MutexGuard<'_, Memory> {
        lock(&self.bridge.memory)
    }

    pub fn remember_live(&self, live: Live) {
        self.memory().live.insert(self.urn().to_owned(), live);
    }

    pub fn ensure_not_cancelled(&self) -> Result<(), Error> {
        self.bridge.ensure_not_cancelled_since(self.epoch)
    }
}
