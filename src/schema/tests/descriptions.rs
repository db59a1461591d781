use super::*;
use crate::package::Package;

fn descriptions(value: Json) -> Vec<String> {
    let provider = Declarations::of([
        (Kind::Resource, "x_s3_bucket", json!({})),
        (Kind::DataSource, "x_s3_bucket", json!({})),
        (Kind::Ephemeral, "x_key", json!({})),
        (Kind::Action, "x_run", json!({})),
    ]);
    let docs = Package::from_value(value.to_string().as_bytes()).unwrap().docs();
    let naming = Naming::new("renamed", &provider, &|_| true);
    let schema = package(&Header { docs, ..header() }, &naming, &provider).unwrap();
    let schema: Json = serde_json::from_str(&schema).unwrap();
    let members = [
        &schema["provider"],
        &schema["resources"]["renamed:index/s3Bucket:S3Bucket"],
        &schema["functions"]["renamed:index/getS3Bucket:getS3Bucket"],
        &schema["functions"]["renamed:index/openKey:openKey"],
        &schema["resources"]["renamed:index/runAction:RunAction"],
    ];
    members.map(|it| it["description"].as_str().unwrap().to_owned()).into()
}

fn remote(host: &str, version: &str) -> Json {
    json!({"remote": {"url": format!("{host}/acme/x"), "version": version}})
}

#[test]
fn each_member_links_to_its_page_in_a_public_registry() {
    let site = "https://registry.terraform.io/providers/acme/x/1.2.3/docs";
    assert_eq!(
        descriptions(remote("registry.terraform.io", "1.2.3")),
        [
            format!("Terraform provider: [`x`]({site})"),
            format!("Terraform resource: [`x_s3_bucket`]({site}/resources/s3_bucket)"),
            format!("Terraform data source: [`x_s3_bucket`]({site}/data-sources/s3_bucket)"),
            format!("Terraform ephemeral resource: [`x_key`]({site}/ephemeral-resources/key)"),
            format!("Terraform action: [`x_run`]({site}/actions/run)"),
        ]
    );
    for (version, release) in [("1.2.3", "v1.2.3"), ("0.0.0", "latest")] {
        let site = format!("https://search.opentofu.org/provider/acme/x/{release}");
        assert_eq!(
            descriptions(remote("registry.opentofu.org", version))[1..4],
            [
                format!("Terraform resource: [`x_s3_bucket`]({site}/docs/resources/s3_bucket)"),
                format!(
                    "Terraform data source: [`x_s3_bucket`]({site}/docs/datasources/s3_bucket)"
                ),
                format!("Terraform ephemeral resource: [`x_key`]({site})"),
            ]
        );
    }
}

#[test]
fn with_no_known_site_there_is_only_the_name() {
    for value in
        [remote("example.com", "1.2.3"), json!({"local": {"path": "./terraform-provider-x"}})]
    {
        assert_eq!(descriptions(value)[1], "Terraform resource: `x_s3_bucket`");
    }
}
