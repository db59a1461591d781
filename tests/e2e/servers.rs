//! Manifests, typed resources and Helm releases on a real Kubernetes API server, beside OpenTofu.

use crate::support::*;

/// Manifests in `namespace` that use a text, a number and a map from other resources.
fn manifests(namespace: &str, [text, number]: [&str; 2], map: Value) -> [Value; 2] {
    let labels = json!({"app": "web"});
    let container = json!({"name": "web", "image": text, "ports": [{"containerPort": number}]});
    [
        json!({
            "apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": "manifest", "namespace": namespace, "annotations": {"by": text}},
            "data": {"pet": text, "fixed": "same"},
        }),
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment",
            "metadata": {"name": "web", "namespace": namespace},
            "spec": {
                "replicas": number,
                "selector": {"matchLabels": labels},
                "template": {
                    "metadata": {"labels": labels},
                    "spec": {"containers": [container], "nodeSelector": map},
                },
            },
        }),
    ]
}

/// Makes the text `PET` and the number `PET.len()`, which are unknown until they are created.
fn sources(pet: &str) -> [Value; 2] {
    [json!({"prefix": pet, "length": 1}), json!({"min": pet.len(), "max": pet.len()})]
}

fn program(pet: &str, chart: &str) -> Value {
    let ([text, number], namespace) = (sources(pet), "${space.id}");
    let [map, web] =
        manifests(namespace, ["${text.id}", "${number.result}"], "${typed.data}".into());
    let resource = |kind: &str, properties| json!({"type": kind, "properties": properties});
    let manifest = |it| resource("kubernetes:index:Manifest", json!({"manifest": it}));
    json!({
        "text": resource("random:index:Pet", text),
        "number": resource("random:index:Integer", number),
        "space": resource("kubernetes:index:NamespaceV1", json!({"metadata": {"name": "ours"}})),
        "map": manifest(map),
        "web": manifest(web),
        "typed": resource("kubernetes:index:ConfigMapV1", json!({
            "metadata": {"name": "typed", "namespace": namespace}, "data": {"pet": "${text.id}"},
        })),
        "app": resource("helm:index:Release", json!({
            "name": "app", "namespace": namespace, "chart": chart,
            "sets": [{"name": "pet", "value": "${text.id}"}],
        })),
    })
}

fn module(pet: &str, chart: &str, cluster: &Kubernetes) -> Value {
    let ([text, number], config) = (sources(pet), cluster.config());
    let (namespace, name) = ("${kubernetes_namespace_v1.a.id}", "${random_pet.a.id}");
    // Under OpenTofu, the provider refuses a map that is wholly unknown.
    let [map, web] =
        manifests(namespace, [name, "${random_integer.a.result}"], json!({"pet": name}));
    let config = json!({
        "host": config["host"], "token": config["token"],
        "cluster_ca_certificate": config["clusterCaCertificate"],
    });
    json!({
        "provider": {"kubernetes": config, "helm": {"kubernetes": config}},
        "resource": {
            "random_pet": {"a": text},
            "random_integer": {"a": number},
            "kubernetes_namespace_v1": {"a": {"metadata": {"name": "theirs"}}},
            "kubernetes_manifest": {"map": {"manifest": map}, "web": {"manifest": web}},
            "kubernetes_config_map_v1": {"a": {
                "metadata": {"name": "typed", "namespace": namespace}, "data": {"pet": name},
            }},
            "helm_release": {"a": {
                "name": "app", "namespace": namespace, "chart": chart,
                "set": [{"name": "pet", "value": name}],
            }},
        },
    })
}

/// What the server holds in `namespace`, without the random end of the pet's name.
fn contents(cluster: &Kubernetes, namespace: &str) -> Value {
    let map = |name| cluster.get(&format!("/api/v1/namespaces/{namespace}/configmaps/{name}"));
    let web = cluster.get(&format!("/apis/apps/v1/namespaces/{namespace}/deployments/web"));
    let pet = text(&map("typed")["data"]["pet"]);
    let (prefix, _) = pet.split_once('-').unwrap();
    let contents = json!({
        "annotations": map("manifest")["metadata"]["annotations"],
        "data": [map("manifest")["data"], map("typed")["data"], map("charted")["data"]],
        "spec": web["spec"],
    });
    rewrite(&contents, &|node| if node == pet { prefix.into() } else { node })
}

#[test]
fn outputs_of_new_resources_reach_a_cluster_as_under_opentofu() {
    let cluster = Kubernetes::start();
    let types = ["kubernetes_manifest", "kubernetes_config_map_v1", "kubernetes_namespace_v1"];
    let kubernetes = Package::upstream("kubernetes").include(&types);
    let packages = [&kubernetes, &Package::upstream("helm"), &Package::upstream("random")];
    let stack = Stack::with(&packages);
    let config = cluster.config();
    stack.config(json!({
        "kubernetes:host": config["host"], "kubernetes:token": config["token"],
        "kubernetes:clusterCaCertificate": config["clusterCaCertificate"],
        "helm:kubernetes": config,
    }));
    let template = json!({
        "apiVersion": "v1", "kind": "ConfigMap",
        "metadata": {"name": "charted"}, "data": {"pet": "{{ .Values.pet }}"},
    });
    stack.write("chart/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 1.0.0\n");
    stack.write("chart/templates/map.yaml", template.to_string());
    let chart = stack.path("chart");
    let tofu = Tofu::new(&stack, &packages);
    tofu.module(&module("cat", &chart, &cluster)).apply();

    let up_after_preview = || stack.pulumi(&["up", "--skip-preview=false"]).ok();
    stack.resources(program("cat", &chart));
    up_after_preview();
    assert_eq!(contents(&cluster, "ours"), contents(&cluster, "theirs"));

    stack.resources(program("horse", &chart));
    up_after_preview().changed(json!({
        "text": "replace", "number": "replace",
        "map": "update", "web": "update", "typed": "update", "app": "update",
    }));
    let ours = contents(&cluster, "ours");
    let pod = &ours["spec"]["template"]["spec"];
    assert_eq!(ours["annotations"], json!({"by": "horse"}));
    assert_eq!(ours["data"][2], json!({"pet": "horse"}));
    assert_eq!(ours["spec"]["replicas"], 5);
    assert_eq!(pod["containers"][0]["image"], "horse");
    assert_eq!(pod["nodeSelector"], json!({"pet": "horse"}));
    stack.preview_is_empty();
}
