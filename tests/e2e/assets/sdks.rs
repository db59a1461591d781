//! The inputs that the schema declares as a string or an asset, in generated SDKs.

use crate::support::*;

fn aws() -> Package {
    Package::upstream("aws").include(&["aws_s3_object"])
}

#[test]
fn go_takes_the_strings_that_it_took_before_and_assets() {
    let sandbox = Sandbox::new();
    sandbox.generate_sdk(&aws(), "go", "aws/v6");
    let program = r#"package use

import (
	"github.com/pulumi/pulumi-terraform-provider/sdks/go/aws/v6/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func Objects(other *aws.S3Object, typed pulumi.StringPtrInput) []aws.S3ObjectArgs {
	return []aws.S3ObjectArgs{
		{Source: pulumi.String("a")}, {Source: pulumi.StringPtr("a")}, {Source: typed},
		{Source: other.Source, Key: other.Source.Elem()},
		{Source: pulumi.NewFileAsset("a")}, {Source: pulumi.NewFileArchive("a")},
	}
}
"#;
    sandbox.write("use/use.go", program);
    Run::of(&mut sandbox.go_compiler(&["aws/v6"], &["./use"])).ok();
}

#[test]
fn typescript_takes_strings_and_assets() {
    let sandbox = Sandbox::new();
    sandbox.generate_sdk(&aws(), "nodejs", "aws");
    let uses = r#"
const sources: S3ObjectArgs["source"][] =
    ["a", pulumi.output("a"), new pulumi.asset.FileAsset("a"), new pulumi.asset.FileArchive("a")];
const output = (object: S3Object): pulumi.Output<string | undefined> => object.source;
"#;
    sandbox.write("aws/s3object.ts", sandbox.read("aws/s3object.ts") + uses);
    Run::of(&mut sandbox.typescript_compiler("aws")).ok();
}

#[test]
fn python_uploads_an_asset() {
    let moto = Moto::start();
    moto.ask("s3", "create_bucket", json!({"Bucket": "site"}));
    let stack = Stack::new();
    stack.write("Pulumi.yaml", "name: test\nruntime: python\n");
    stack.on_path(&tool("old-cli/bin")).on_path(&tool("current-python/bin"));
    moto.aim(&stack, &aws());
    stack.generate_sdk(&aws(), "python", "sdks/aws");
    stack.install_python_sdks(&["sdks/aws".into()], &stack.root("site-packages"));
    let program = [
        "import pulumi, pulumi_aws as aws",
        "page = aws.S3Object('page', bucket='site', key='page', source=pulumi.StringAsset('hi'))",
        "pulumi.export('source', page.source)",
    ];
    stack.write("__main__.py", program.join("\n"));
    stack.up();
    assert_eq!(super::object_bytes(&moto, "page"), b"hi");
    assert_eq!(stack.state().outputs()["source"], super::handle(&super::text_asset("hi")));
}
