//! Where the binary under test and the third-party tools are.

use std::path::Path;

/// The binary under test.
pub const TRESTLE: &str = env!("CARGO_BIN_EXE_trestle");
pub const TRESTLE_VERSION: &str = env!("CARGO_PKG_VERSION");
/// The root of the checkout.
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// The version that `scripts/tools` stamps on the Go bridge.
pub const GO_BRIDGE_VERSION: &str = "1.1.4";

/// The absolute path of something that `scripts/tools` installs, such as `bin/pulumi`.
#[track_caller]
pub fn tool(path: &str) -> String {
    installed(format!("{ROOT}/.tools/{path}"))
}

/// The absolute path of a binary that `scripts/test` builds from `tests/providers`.
#[track_caller]
pub fn test_provider(file: &str) -> String {
    installed(format!("{ROOT}/target/test-providers/{file}"))
}

#[track_caller]
fn installed(path: String) -> String {
    assert!(
        Path::new(&path).exists(),
        "{path} is missing. Run the tests with scripts/test, which installs it."
    );
    path
}
