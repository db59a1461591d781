//! One resource, for the length of one request.

use std::sync::{Arc, atomic::Ordering};

use super::{Bridge, Configured, Context, Error, lock, wording::Wording};
use crate::{
    cty::{Block, Catalog, Kind},
    provider::{Provider, Subject},
    translate::{Object, ResourceShape, Target},
};

pub(super) struct ResourceType {
    pub subject: Subject,
    pub shape: ResourceShape,
}

/// Each operation is a method, in a file of its own.
pub struct Resource<'a> {
    pub(super) bridge: &'a Bridge,
    pub(super) context: &'a Context,
    pub(super) ty: Arc<ResourceType>,
    pub(super) configured: Arc<Configured>,
    /// How often the engine had cancelled when the request came.
    cancellations: usize,
}

impl Bridge {
    /// The resource that the context's URN names.
    pub async fn resource<'a>(&'a self, context: &'a Context) -> Result<Resource<'a>, Error> {
        Ok(Resource {
            bridge: self,
            context,
            cancellations: self.cancellations.load(Ordering::Relaxed),
            ty: self.resource_type(context.urn.token()).await?,
            configured: self.configured(),
        })
    }

    pub(super) async fn resource_type(&self, token: &str) -> Result<Arc<ResourceType>, Error> {
        if let Some(known) = lock(&self.types).get(token) {
            return Ok(known.clone());
        }
        let declared = self.declared().await?;
        let Some(Target::Resource(name)) = declared.naming.lookup(token) else {
            return Err(self.no_such(&declared.naming, token, true));
        };
        let subject = self.subject(&*declared.catalog, Kind::Resource, name)?;
        let shape = declared.naming.resource(name, &subject.schema.block);
        let ty = Arc::new(ResourceType { subject, shape });
        lock(&self.types).insert(token.to_owned(), ty.clone());
        Ok(ty)
    }

    pub(super) fn subject(
        &self,
        catalog: &dyn Catalog,
        kind: Kind,
        name: &str,
    ) -> Result<Subject, Error> {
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

    pub(super) fn wording<'a>(&'a self, context: &'a Context, object: &'a Object) -> Wording<'a> {
        Wording { context, package: &self.package, object }
    }
}

impl Resource<'_> {
    pub(super) fn provider(&self) -> &dyn Provider {
        &*self.bridge.provider
    }

    pub(super) fn subject(&self) -> &Subject {
        &self.ty.subject
    }

    pub(super) fn block(&self) -> &Block {
        &self.ty.subject.schema.block
    }

    pub(super) fn object(&self) -> &Object {
        &self.ty.shape.object
    }

    pub(super) fn wording(&self) -> Wording<'_> {
        self.bridge.wording(self.context, self.object())
    }

    /// A provider forgets a Stop at once, so one that came before a change would not reach it.
    pub(super) fn ensure_not_cancelled(&self) -> Result<(), Error> {
        if self.bridge.cancellations.load(Ordering::Relaxed) == self.cancellations {
            Ok(())
        } else {
            Err(Error::Failed("cancelled before anything was changed".into()))
        }
    }
}
