//! `--layout`: how a package's members and types are arranged.

use serde::{Deserialize, Serialize};

use super::Package;
use crate::{cty::Catalog, translate::Naming};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Layout {
    /// Everything in one module, with the Go bridge's names
    #[default]
    Default,
    /// A module for each service, and far fewer types
    Compact,
}

impl Layout {
    pub fn is_default(&self) -> bool {
        *self == Self::Default
    }
}

impl Package {
    /// The names of what the filters leave in, in the package's layout.
    pub fn naming(&self, catalog: &dyn Catalog) -> Naming {
        let naming = Naming::new(&self.name, catalog, &|name| self.exposes(name));
        match self.layout {
            Layout::Default => naming,
            Layout::Compact => naming.grouped_by_service(),
        }
    }
}
