//! `trestle adopt` of a large state, into an empty YAML project.

use crate::cases::{Bridges, Contestant, TRESTLE};
use crate::meter::measure;
use crate::support::*;

/// Half of the `count` resources refer to one of the other half.
pub fn adopt(bridges: &Bridges, count: usize) -> Vec<Contestant> {
    let bridge = bridges.trestle.clone();
    let run = move || {
        let installation = bridge.install("random", None);
        let stack = Stack::within(&installation.sandbox);
        let state = stack.write(&stack.root("terraform.tfstate"), state(count / 2).to_string());
        let provider = format!("--provider=random={}", installation.package.path);
        let arguments = ["adopt", &state, "--yes", &provider];
        let binary = stack.plugin_path("trestle", TRESTLE_VERSION);
        let (figures, run) = measure(&[], || stack.run(&binary, &arguments));
        run.ok().omits("a preview will show");
        let references = stack.read("Pulumi.yaml").matches("prefix: ${").count();
        assert_eq!((stack.state().names().len(), references), (count, count / 2));
        (figures, None)
    };
    vec![(TRESTLE, Box::new(run))]
}

/// The state of two `random_pet` resources with `count`.
fn state(count: usize) -> Value {
    let pet = |index: usize, prefix: String, dependencies: &[&str]| {
        let attributes = json!({
            "id": format!("{prefix}-calm-otter"), "prefix": prefix,
            "length": 2, "separator": "-", "keepers": null,
        });
        json!({"index_key": index, "attributes": attributes, "dependencies": dependencies})
    };
    let resource = |name: &str, instances: Value| {
        json!({
            "mode": "managed", "type": "random_pet", "name": name, "instances": instances,
            "provider": "provider[\"registry.opentofu.org/hashicorp/random\"]",
        })
    };
    let first = (0..count).map(|index| pet(index, format!("p{index}"), &[]));
    let second = (0..count).map(|it| pet(it, format!("p{it}-calm-otter"), &["random_pet.first"]));
    let resources = [resource("first", first.collect()), resource("second", second.collect())];
    json!({"version": 4, "resources": resources})
}
