//! Resource types whose create overwrites an object that exists, and whose ID does not show that.

/// The attributes that together say which object a resource of this type is.
pub fn of(type_name: &str) -> Option<&'static [&'static str]> {
    Some(match type_name {
        "local_file" | "local_sensitive_file" => &["filename"],
        "postgresql_grant" => &["role", "database", "schema", "object_type"],
        "postgresql_grant_role" => &["role", "grant_role"],
        "postgresql_default_privileges" => &["role", "owner", "database", "schema", "object_type"],
        "aws_iam_role_policy_attachment" => &["role", "policy_arn"],
        "aws_iam_user_policy_attachment" => &["user", "policy_arn"],
        "aws_iam_group_policy_attachment" => &["group", "policy_arn"],
        "aws_iam_policy_attachment" => &["policy_arn"],
        "aws_iam_user_group_membership" => &["user"],
        "aws_iam_group_membership" => &["group"],
        "aws_autoscaling_attachment" => &["autoscaling_group_name", "elb", "lb_target_group_arn"],
        "aws_lb_target_group_attachment" | "aws_alb_target_group_attachment" => {
            &["target_group_arn", "target_id", "port"]
        }
        "aws_route" => &[
            "route_table_id",
            "destination_cidr_block",
            "destination_ipv6_cidr_block",
            "destination_prefix_list_id",
        ],
        "aws_security_group_rule" => {
            &["security_group_id", "type", "protocol", "from_port", "to_port"]
        }
        "aws_volume_attachment" => &["volume_id"],
        _ => return None,
    })
}
