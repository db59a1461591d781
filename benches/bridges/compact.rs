//! The compact layout on whole providers. The Go bridge has no such layout, so the report compares
//! these cases with its figures in `schema`, `add` and `preview`.

use std::process::Command;

use crate::cases::{self, Bridges, Contestant, TRESTLE};
use crate::meter::measure;
use crate::support::*;

pub const GENERATOR: &str = "Generator";
pub const COMPILER: &str = "Compiler";

pub fn schema(bridges: &Bridges) -> Vec<Contestant> {
    let installation = bridges.compact().trestle.install("aws", None);
    vec![(
        cases::TRESTLE_COLD,
        cases::emptied(installation.clone(), move || cases::get_schema(&installation)),
    )]
}

/// A process that imports the SDK and registers two resources, of these `tokens`.
pub fn python(provider: &'static str, tokens: &'static str) -> Vec<Contestant> {
    let sandbox = Sandbox::new();
    sandbox.generate_sdk(&Package::upstream(provider).compact(), "python", "sdk");
    sandbox.install_python_sdks(&[sandbox.path("sdk")], &sandbox.root("site"));
    let program = sandbox.write("program.py", include_str!("programs/two_resources.py"));
    let run = move || {
        let python = tool("current-python/bin/python");
        let (figures, run) = measure(&[], || sandbox.run(&python, &[&program, provider]));
        assert_eq!(run.ok().stdout.trim(), tokens);
        (figures, None)
    };
    // Compiles the modules in use, as pip does with all by default.
    run();
    vec![(TRESTLE, Box::new(run))]
}

pub fn typescript() -> Vec<Contestant> {
    build("nodejs", "aws", |sandbox| {
        let mut node = sandbox.typescript_compiler("aws");
        node.env("NODE_OPTIONS", "--max-old-space-size=8192");
        node
    })
}

pub fn go() -> Vec<Contestant> {
    build("go", "aws/v6", Sandbox::go_compiler)
}

/// Generates the aws SDK into `folder`, and compiles a copy of it, of which nothing is cached.
fn build(
    language: &'static str,
    folder: &'static str,
    compiler: fn(&Sandbox) -> Command,
) -> Vec<Contestant> {
    let sandbox = crate::bridge::sandbox(None);
    let schema = sandbox.schema_file(&Package::upstream("aws").compact());
    let generated = sandbox.path("aws");
    let generate = move || {
        let arguments = [language, &schema, folder];
        let (figures, run) = measure(&[], || sandbox.run(&tool("bin/generate-sdk"), &arguments));
        run.ok();
        (figures, None)
    };
    let compile = move || {
        let copy = Sandbox::new();
        copy.run("cp", &["-R", &generated, "."]).ok();
        let mut command = compiler(&copy);
        let (figures, output) = measure(&[], || command.output().unwrap());
        assert!(output.status.success(), "{output:?}");
        (figures, None)
    };
    vec![(GENERATOR, Box::new(generate)), (COMPILER, Box::new(compile))]
}
