//! Upstream providers against real servers and programs.

use crate::support::*;

#[test]
fn a_postgresql_role_can_log_in_until_it_is_deleted() {
    let (postgres, package) = (Postgres::start(), Package::upstream("postgresql"));
    let plugin = Plugin::start(&Sandbox::new(), &package, postgres.config());
    let inputs = json!({"name": "app", "login": true, "password": secret("hush")});
    let mut role = plugin.create(&package.token("Role"), "app", inputs);
    postgres.psql("app", "hush", "SELECT current_user").ok().says("app");
    postgres.psql("app", "wrong", "SELECT").failed().says("authentication failed");

    plugin.delete(&mut role).unwrap();
    assert_eq!(postgres.sql("SELECT count(*) FROM pg_roles WHERE rolname = 'app'"), ["0"]);
}

#[test]
fn kubernetes_and_helm_make_config_maps() {
    let (cluster, sandbox) = (Kubernetes::start(), Sandbox::new());
    let path = |name: &str| format!("/api/v1/namespaces/default/configmaps/{name}");

    let kubernetes = Package::upstream("kubernetes");
    let plugin = Plugin::start(&sandbox, &kubernetes, cluster.config());
    let inputs = json!({"metadata": {"name": "web"}, "data": {"empty": ""}});
    let mut map = plugin.create(&kubernetes.token("ConfigMapV1"), "web", inputs);
    assert_eq!(cluster.get(&path("web"))["data"], json!({"empty": ""}));
    cluster.patch(&path("web"), json!({"data": {"empty": "filled"}}));
    plugin.refresh(&mut map).unwrap();
    assert_eq!(map.outputs["data"], json!({"empty": "filled"}));
    plugin.delete(&mut map).unwrap();
    assert_eq!(cluster.get(&path("web")), Value::Null);

    let template = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "charted"}, "data": {"colour": "{{ .Values.colour }}"},
    });
    sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    sandbox.write("chart/templates/map.yaml", template.to_string());
    let helm = Package::upstream("helm");
    let plugin = Plugin::start(&sandbox, &helm, cluster.helm_config());
    let sets = json!([{"name": "colour", "value": "red"}]);
    let inputs = json!({"name": "app", "chart": "./chart", "sets": sets});
    plugin.create(&helm.token("Release"), "app", inputs);
    assert_eq!(cluster.get(&path("charted"))["data"], json!({"colour": "red"}));
}

#[test]
fn the_external_provider_runs_a_program() {
    let external = Package::upstream("external");
    let plugin = Plugin::start(&Sandbox::new(), &external, json!({}));
    let arguments = json!({"programs": ["cat"], "query": {"snake_key": ""}});
    let found = plugin.invoke(&external.token("getExternal"), arguments).unwrap();
    assert_eq!(found["result"], json!({"snake_key": ""}));
}
