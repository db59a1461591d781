//! The environment in which a provider runs: ours, without Pulumi's secrets, plus go-plugin's
//! variables.

use std::{env, path::Path};

use tokio::process::Command;

use super::output;
use crate::platform;

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";

/// Where go-plugin makes its socket, in place of the temporary folder.
const SOCKET_FOLDER: &str = "PLUGIN_UNIX_SOCKET_DIR";

/// The SDKs log at trace level unless told otherwise, which halves a provider's speed.
const SDK_LOG_LEVELS: [&str; 5] = [
    "TF_LOG_SDK",
    "TF_LOG_SDK_PROTO",
    "TF_LOG_SDK_FRAMEWORK",
    "TF_LOG_SDK_HELPER_SCHEMA",
    "TF_LOG_SDK_MUX",
];

pub fn command(executable: &Path, certificate: &str) -> Command {
    let mut command = Command::new(executable);
    for (name, _) in env::vars_os().filter(|(name, _)| is_withheld(&name.to_string_lossy())) {
        command.env_remove(name);
    }
    command
        .env("TF_PLUGIN_MAGIC_COOKIE", MAGIC_COOKIE)
        .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
        .env("PLUGIN_CLIENT_CERT", certificate)
        // The TCP ports from which a provider on Windows chooses.
        .envs([("PLUGIN_MIN_PORT", "10000"), ("PLUGIN_MAX_PORT", "25000")])
        .env_remove("PLUGIN_MULTIPLEX_GRPC");
    // The provider's children inherit the variable, and one may start plugins of its own. So it
    // names a folder that outlives the provider.
    if let Some(folder) = platform::spare_socket_folder()
        && env::var_os(SOCKET_FOLDER).is_none()
    {
        command.env(SOCKET_FOLDER, folder);
    }
    if !output::is_logged() {
        let levels = SDK_LOG_LEVELS.map(String::from).into_iter().chain(own_log_level(executable));
        command.envs(levels.map(|name| (name, "off")));
    }
    command
}

/// The stack's whole config, and the keys to its secrets and its backend.
fn is_withheld(name: &str) -> bool {
    const WORDS: [&str; 6] = ["CONFIG", "TOKEN", "PASSPHRASE", "PASSWORD", "SECRET", "BACKEND_URL"];
    let name = platform::variable_name(name);
    name.starts_with("PULUMI_") && WORDS.iter().any(|word| name.contains(word))
}

/// The variable for the logger that the provider's own code writes to.
fn own_log_level(executable: &Path) -> Option<String> {
    let name = executable.file_name()?.to_str()?.strip_prefix("terraform-provider-")?;
    let provider_type = name.split(['_', '.']).next()?;
    Some(format!("TF_LOG_PROVIDER_{}", provider_type.replace('-', "_").to_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pulumis_secrets_are_withheld_and_the_clouds_are_not() {
        for name in ["CONFIG", "CONFIG_PASSPHRASE_FILE", "CONFIG_SECRET_KEYS", "ACCESS_TOKEN"] {
            assert!(is_withheld(&format!("PULUMI_{name}")), "{name}");
        }
        for name in ["AWS_SESSION_TOKEN", "KUBE_CONFIG_PATH", "PULUMI_HOME"] {
            assert!(!is_withheld(name), "{name}");
        }
    }
}
