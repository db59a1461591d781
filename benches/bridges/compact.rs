//! The compact layout on whole providers. The Go bridge has no such layout, so the report compares
//! these cases with its figures in `schema`, `add` and `preview`.

use std::process::Command;

use crate::cases::{self, Bridges, Contestant};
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

/// A process that imports the SDK and registers a bucket, and a resource from one of `modules`.
pub fn python(provider: &'static str, modules: [&'static str; 2]) -> Vec<Contestant> {
    let sandbox = Sandbox::new();
    sandbox.generate_sdk(&Package::upstream(provider).compact(), "python", "sdk");
    sandbox.install_python_sdks(&[sandbox.path("sdk")], &sandbox.root("site"));
    sandbox.write("program.py", include_str!("programs/two_resources.py"));
    Vec::from_iter(modules.map(|module| -> Contestant {
        let (sandbox, python) = (sandbox.clone(), tool("current-python/bin/python"));
        let run = move || {
            let (figures, run) =
                measure(&[], || sandbox.run(&python, &["program.py", provider, module]));
            run.ok().says("/bucket:Bucket").says(&format!("{provider}:{module}/"));
            (figures, None)
        };
        // Compiles the modules in use, as pip does with all by default.
        run();
        (module, Box::new(run))
    }))
}

pub fn typescript() -> Vec<Contestant> {
    build("nodejs", "aws", |sandbox| {
        let mut node = sandbox.typescript_compiler("aws");
        node.env("NODE_OPTIONS", "--max-old-space-size=8192");
        node
    })
}

/// Go compiles only the packages that a program imports, so this compiles two.
pub fn go() -> Vec<Contestant> {
    build("go", "aws/v6", |sandbox| {
        sandbox.go_compiler(&["aws/v6"], &["./aws/v6/aws/s3", "./aws/v6/aws/iam"])
    })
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
