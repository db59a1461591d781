//! What the package tells SDK generators and converters about itself.

use std::sync::atomic::Ordering;

use crate::{
    bridge::{Bridge, Error},
    loader::GO_BRIDGE,
    quirks,
    schema::{self, Header, Parameterization},
};

impl Bridge {
    /// `parameterization` is absent where the package is a plugin of its own.
    pub async fn schema(
        &self,
        parameterization: Option<Parameterization>,
    ) -> Result<String, Error> {
        self.schema_with(self.header(parameterization)).await
    }

    /// The schema of a static provider, whose `version` is not the Terraform provider's.
    pub async fn schema_of_release(&self, version: &str) -> Result<String, Error> {
        self.schema_with(Header { version: version.to_owned(), ..self.header(None) }).await
    }

    async fn schema_with(&self, header: Header) -> Result<String, Error> {
        self.gave_schema.store(true, Ordering::Relaxed);
        let declared = self.declared().await?;
        schema::package(&header, &declared.naming, &*declared.catalog)
            .map_err(|fault| self.invalid_schema(fault))
    }

    /// The warnings about `--include` and `--exclude`, or an error if they leave nothing in.
    pub async fn check_filters(&self) -> Result<Vec<String>, Error> {
        if !self.package.has_filters() {
            return Ok(Vec::new());
        }
        let catalog = &*self.declared().await?.catalog;
        self.package.check_filters(catalog).map_err(|error| Error::Failed(error.to_string()))
    }

    /// The provider's name in Terraform programs.
    pub async fn terraform_name(&self) -> Result<&str, Error> {
        Ok(self.declared().await?.naming.prefix())
    }

    pub async fn mapping(&self) -> Result<Vec<u8>, Error> {
        let declared = self.declared().await?;
        schema::mapping(&self.header(None), &declared.naming, &*declared.catalog)
            .map_err(|fault| self.invalid_schema(fault))
    }

    fn header(&self, parameterization: Option<Parameterization>) -> Header {
        let is_go_bridge = parameterization.as_ref().is_some_and(|it| it.base_name == GO_BRIDGE);
        Header {
            name: self.package.name.clone(),
            version: self.package.version.clone(),
            publisher: self.package.publisher(),
            repository: self.package.repository(),
            docs: self.package.docs(),
            parameterization,
            asset_input: if is_go_bridge { |_| None } else { quirks::asset_input },
        }
    }
}
