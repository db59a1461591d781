"""What a mapping holds and no SDK shows. Types and attributes have Terraform's names."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Hints:
    # Whether an optional input `name` is autonamed. A required one is if the SDK makes it optional.
    names_every_name: bool = False
    # Other optional attributes that are autonamed, as TYPE.PATH.
    autonamed: tuple[str, ...] = ()
    # Attributes, as TYPE.PATH, whose default is a function that is not flagged as an autoname.
    computed_defaults: tuple[str, ...] = ()
    # By type, the properties that are unlike their attributes.
    renames: dict[str, dict[str, str]] = field(default_factory=dict)
    # By token, the type's name in the mapping and upstream, where likeness does not tell.
    types: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The flags that a patch gives to an attribute in every legacy-SDK resource.
    flags: dict[str, str] = field(default_factory=dict)


AWS = Hints(
    names_every_name=True,
    autonamed=(
        "aws_cloudwatch_event_target.target_id",
        "aws_db_instance.identifier",
        "aws_efs_file_system.creation_token",
        "aws_eks_node_group.node_group_name",
        "aws_iam_role.inline_policy.name",
        "aws_identitystore_user.name",
        "aws_key_pair.key_name",
        "aws_lambda_permission.statement_id",
        "aws_s3_bucket.bucket",
        "aws_s3_bucket_legacy.bucket",
        "aws_s3_bucket_v2_compat.bucket",
    ),
    computed_defaults=(
        "aws_appsync_datasource.name",
        "aws_appsync_function.name",
        "aws_athena_database.name",
        "aws_codedeploy_deployment_config.deployment_config_name",
        "aws_glue_catalog_database.name",
        "aws_glue_catalog_table.name",
        "aws_lex_bot.name",
        "aws_lex_bot_alias.name",
        "aws_lex_intent.name",
        "aws_lex_slot_type.name",
        "aws_s3_bucket_object.key",
        "aws_s3_object.key",
    ),
    renames={
        "aws_api_gateway_base_path_mapping": {"api_id": "restApi"},
        "aws_lambda_function": {"filename": "code", "function_name": "name"},
        "aws_lambda_layer_version": {"filename": "code"},
        "aws_s3_bucket_website_configuration": {
            "routing_rule": "routingRules",
            "routing_rules": "routingRuleDetails",
        },
    },
)
AWS_TYPES = {
    "aws:alb/getLoadBalancer:getLoadBalancer": ("aws_alb", "aws_alb"),
    "aws:alb/loadBalancer:LoadBalancer": ("aws_alb", "aws_alb"),
    "aws:ecr/getCredentials:getCredentials": (
        "aws_ecr_credentials",
        "aws_ecr_authorization_token",
    ),
}
AWS_6 = replace(
    AWS,
    types=AWS_TYPES
    | {"aws:s3/bucket:Bucket": ("aws_s3_bucket_legacy", "aws_s3_bucket")},
)
AWS_7 = replace(
    AWS,
    types=AWS_TYPES
    | {"aws:s3/bucketV2:BucketV2": ("aws_s3_bucket_v2_compat", "aws_s3_bucket")},
)


def of(package: str, version: str) -> Hints:
    release = tuple(int(part) for part in version.split(".")[:2])
    if package != "aws":
        return Hints(names_every_name=package == "postgresql")
    if release >= (7, 0):
        return AWS_7
    if release > (6, 6):
        return replace(AWS_6, flags={"tags_all": "optional"})
    # An inline policy had no generated name yet.
    autonamed = tuple(path for path in AWS.autonamed if "inline_policy" not in path)
    return replace(AWS_6, autonamed=autonamed, flags={"tags_all": "computed"})
