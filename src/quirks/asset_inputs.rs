//! The inputs that are the path of a file to upload, which no Terraform schema says.

/// The attribute that the package schema declares as a string, an asset or an archive.
pub fn asset_input(resource_type: &str) -> Option<&'static str> {
    match resource_type {
        "aws_lambda_function" | "aws_lambda_layer_version" => Some("filename"),
        "aws_s3_object" | "aws_s3_bucket_object" => Some("source"),
        _ => None,
    }
}
