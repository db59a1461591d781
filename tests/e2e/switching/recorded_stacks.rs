//! Trestle takes over the recorded stacks that the Go bridge wrote.

use super::{GO_BRIDGE, ITSELF, PASSWORD, Project, STAND_IN, served_by};
use crate::go_bridge::recorded;
use crate::support::*;

/// The files that `package add` wrote for `packages`, and the stack's resources.
fn snapshot(stack: &Stack, packages: &[&str]) -> Value {
    let mut files = json!({"Pulumi.yaml": stack.read("Pulumi.yaml")});
    for package in packages {
        for entry in fs_err::read_dir(stack.path(&format!("sdks/{package}"))).unwrap() {
            let file = format!("sdks/{package}/{}", entry.unwrap().file_name().display());
            files[&file] = stack.read(&file).into();
        }
    }
    json!({"files": files, "resources": stack.state().timeless_entries()})
}

/// Loads a [`snapshot`] on a machine that has no Go bridge, and installs Trestle in its place.
fn take_over(stack: &Stack, snapshot: &Value) {
    for (file, contents) in snapshot["files"].as_object().unwrap() {
        stack.write(file, text(contents));
    }
    stack.edit_state(|state| state.0["deployment"]["resources"] = snapshot["resources"].clone());
    stack.trestle(&["install", "--as-go-bridge", GO_BRIDGE_VERSION]).ok();
}

#[test]
fn trestle_stands_in_and_then_serves_under_its_own_name() {
    let written = recorded("stack-mixed", || {
        let project = Project::served_by_go_bridge();
        served_by(GO_BRIDGE, &project.stack, || drop(project.stack.up()));
        let stack = snapshot(&project.stack, &["random", "sdk", "fw"]);
        merged(&stack, json!({"cloud": project.cloud.objects()}))
    });
    let project = Project::without_packages();
    let stack = &project.stack;
    project.cloud.restore(&written["cloud"]);
    take_over(stack, &written);
    let created = project.view();

    served_by(STAND_IN, stack, || {
        stack.preview_is_empty().without_warnings();
        stack.refresh_is_empty().without_warnings();
    });
    assert_eq!(project.view(), created);
    for secret in [PASSWORD, "SECRET-"] {
        assert!(!stack.stack_file().contains(secret), "{secret} is stored in the clear");
    }

    project.add_packages("trestle");
    served_by(ITSELF, stack, || drop(stack.pulumi(&["up", "--expect-no-changes"]).ok()));
    stack.pulumi(&["plugin", "rm", "resource", "terraform-provider", "--yes"]).ok();
    served_by(ITSELF, stack, || {
        project.update("second");
        project.destroy();
    });
}

#[test]
fn the_aws_stack_previews_no_change() {
    let project = || {
        let (moto, stack) = (Moto::start(), Stack::new());
        let package = stack.in_project(&aws::package());
        moto.aim(&stack, &aws::package());
        stack.program(&aws::program());
        (moto, stack, package)
    };
    let written = recorded("stack-aws", || {
        let (_moto, stack, package) = project();
        stack.link_go_bridge();
        stack.try_add("terraform-provider", &package.args()).ok();
        served_by(GO_BRIDGE, &stack, || drop(stack.up()));
        snapshot(&stack, &["aws"])
    });
    // A preview reads no resource, so an empty cloud serves.
    let (_moto, stack, _) = project();
    take_over(&stack, &written);
    served_by(STAND_IN, &stack, || drop(stack.preview_is_empty().says("27 unchanged")));
}
