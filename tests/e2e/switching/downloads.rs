//! A provider that Trestle downloaded, used by the Go bridge.

use crate::registry::publishing::{ARCHIVE, REAL};
use crate::registry::server::{Server, client};
use crate::registry::{create_through, parameter_of};
use crate::support::*;

#[test]
#[cfg_attr(not(feature = "rival"), ignore = "needs scripts/test --rival")]
fn the_go_bridge_reads_a_pinned_value_and_shares_the_cache() {
    let (server, sandbox) = (Server::with(&REAL), client());
    let mut plugin = Plugin::launch(&sandbox, TRESTLE);
    plugin.parameterize(&[&server.address(), "3.9.0"]).unwrap();
    server.requests();
    create_through(&sandbox, &tool("bin/go-bridge"), &parameter_of(&plugin)).unwrap();
    assert!(server.requests().iter().all(|request| request.path != ARCHIVE));
}
