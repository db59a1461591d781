//! The published Python SDKs of tls and postgresql under the real CLI, on Trestle's own tables.
//! Their originals are not run: each mapping is made from the SDK.

use crate::support::*;

fn project(name: &str, version: &str, program: &str) -> Stack {
    let folder = tool(&format!("static/{name}-{version}"));
    let stack = Stack::within(&Sandbox::new());
    stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
    stack.write("__main__.py", program);
    stack.on_path(&tool("old-cli/bin")).on_path(&tool("python/bin"));
    stack.env("PYTHONPATH", &format!("{folder}/python"));
    let plugin = StandIn::new(name, version, &Package::upstream(name).path);
    let report = plugin.mapping(&format!("{folder}/mapping.json")).install(&stack);
    assert!(!report.contains("the schemas differ"), "{report}");
    stack
}

/// Asserts that the only warnings are the engine's, about where it found the language host.
#[track_caller]
fn quiet(run: Run) -> Run {
    let warnings = run.warnings();
    assert!(warnings.iter().all(|it| it.contains("from $PATH")), "{warnings:?}");
    run
}

#[cfg(feature = "slow")]
#[test]
fn the_tls_sdk_makes_a_certificate_and_reads_it_back() {
    let stack = project("tls", "5.5.1", include_str!("tls_program.py"));
    quiet(stack.up()).changed(json!({"key": "create", "cert": "create"}));
    let state = stack.state();
    let outputs = state.outputs();
    assert!(is_secret(&outputs["private"]) && !stack.stack_file().contains("PRIVATE KEY"));
    assert_eq!(text(&outputs["derived"]), text(&outputs["public"]));
    assert_eq!(text(&outputs["subject"]), "CN=example.test,STREET=1 Main St");

    // As version 4 stored a certificate.
    stack.edit_state(|state| {
        let mut entries = state.0["deployment"]["resources"].as_array_mut().unwrap().iter_mut();
        let cert = entries.find(|it| text(&it["urn"]).ends_with("::cert")).unwrap();
        cert["outputs"]["subject"]["country"] = "".into();
        let lacking = ["__trestle", "isCaCertificate", "setSubjectKeyId", "setAuthorityKeyId"];
        cert["outputs"].as_object_mut().unwrap().retain(|key, _| !lacking.contains(&&**key));
    });
    quiet(stack.preview_is_empty());

    stack.env("NAMES", "a.test b.test");
    let up = stack.up().changed(json!({"cert": "replace"}));
    assert_eq!(up.diff("cert"), json!({"dnsNames[1]": "add-replace"}));
    stack.refresh_is_empty();
    stack.destroy();
}

#[test]
fn the_postgresql_sdk_creates_imports_reads_and_replaces() {
    let postgres = Postgres::start();
    postgres
        .sql("CREATE ROLE by_hand CONNECTION LIMIT 3; CREATE ROLE looked_up CONNECTION LIMIT 7");
    let stack = project("postgresql", "3.17.0", include_str!("postgresql_program.py"));
    let config = postgres.config();
    let setting = |name: &str| (format!("postgresql:{name}"), config[name].clone());
    stack.config(["host", "port", "username", "password"].map(setting).into_iter().collect());
    stack.env("PGSSLMODE", "disable");

    let up = quiet(stack.up());
    assert_eq!([up.ops("adopted"), up.ops("seen")], [["import"], ["read"]]);
    let state = stack.state();
    let app = text(&state.outputs()["app"]);
    assert!(app.starts_with("app-") && app.len() == 11, "{app}");
    assert_eq!(state["app"]["inputs"]["__defaults"], json!(["name"]));
    assert_eq!(visible(state.outputs()), json!({"app": app, "limit": 7, "schemas": ["reports"]}));
    assert!(!stack.stack_file().contains("password-of-the-app"));

    // Both keep their name, so a create that came first would fail or be undone.
    stack.env("EDITED", "true");
    let up =
        quiet(stack.up()).changed(json!({"grant": "replace", "answer": "replace", "seen": "read"}));
    assert_eq!([up.ops("grant")[0], up.ops("answer")[0]], ["delete-replaced"; 2]);
    let facts =
        format!("SELECT pg_typeof(answer()), has_schema_privilege('{app}', 'public', 'CREATE')");
    assert_eq!(postgres.sql(&facts), ["bigint|t"]);

    if cfg!(feature = "slow") {
        quiet(stack.preview_is_empty());
        postgres.sql("ALTER ROLE by_hand CONNECTION LIMIT 4");
        assert_eq!(stack.refresh().changes()["adopted"], "update");
        assert_eq!(stack.up().changes()["adopted"], "update");
        assert_eq!(
            postgres.sql("SELECT rolconnlimit FROM pg_roles WHERE rolname = 'by_hand'"),
            ["3"]
        );
        stack.destroy();
        let roles = postgres.sql("SELECT rolname FROM pg_roles WHERE rolname !~ '^(pg_|postgres)'");
        assert_eq!(roles, ["looked_up"]);
    }
}
