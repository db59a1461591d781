//! The provider's methods, and what each protocol calls them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub enum Protocol {
    Five = 5,
    Six = 6,
}

impl TryFrom<u8> for Protocol {
    type Error = String;

    fn try_from(version: u8) -> Result<Self, String> {
        match version {
            5 => Ok(Self::Five),
            6 => Ok(Self::Six),
            _ => Err(format!("it speaks plugin protocol {version}, and Trestle speaks 5 and 6")),
        }
    }
}

impl From<Protocol> for u8 {
    fn from(protocol: Protocol) -> Self {
        protocol as Self
    }
}

macro_rules! methods {
    ($($name:ident $(or $old_name:ident)?,)*) => {
        /// Named as in protocol 6.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Method {
            $($name,)*
        }

        impl Method {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            /// The method's gRPC path.
            pub fn path(self, protocol: Protocol) -> &'static str {
                match (self, protocol) {
                    $(
                        (Self::$name, Protocol::Five) => methods!(@five $($old_name)? $name),
                        (Self::$name, Protocol::Six) => {
                            concat!("/tfplugin6.Provider/", stringify!($name))
                        }
                    )*
                }
            }
        }
    };
    (@five $name:ident $($new_name:ident)?) => {
        concat!("/tfplugin5.Provider/", stringify!($name))
    };
}

methods! {
    GetProviderSchema or GetSchema,
    GetResourceIdentitySchemas,
    ValidateProviderConfig or PrepareProviderConfig,
    ConfigureProvider or Configure,
    StopProvider or Stop,
    ValidateResourceConfig or ValidateResourceTypeConfig,
    UpgradeResourceState,
    UpgradeResourceIdentity,
    MoveResourceState,
    ReadResource,
    PlanResourceChange,
    ApplyResourceChange,
    ImportResourceState,
    ValidateListResourceConfig,
    ListResource,
    ValidateDataResourceConfig or ValidateDataSourceConfig,
    ReadDataSource,
    ValidateEphemeralResourceConfig,
    OpenEphemeralResource,
    RenewEphemeralResource,
    CloseEphemeralResource,
    CallFunction,
    ValidateActionConfig,
    PlanAction,
    InvokeAction,
}
