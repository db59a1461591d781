//! How Terraform lets go of adopted objects without destroying them.

use itertools::Itertools;

use super::address::Address;

/// `removed` blocks for the resources whose instances are all adopted, and commands for the other
/// adopted instances, since a block cannot name one.
pub fn instructions<'a>(instances: impl Iterator<Item = (&'a Address, bool)>) -> String {
    let resources = instances.into_group_map_by(|(address, _)| address.without_keys());
    let (mut blocks, mut commands) = (Vec::new(), Vec::new());
    for (resource, instances) in resources.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        if instances.iter().all(|(_, is_adopted)| *is_adopted) {
            blocks.push(format!(
                "removed {{\n  from = {resource}\n  lifecycle {{\n    destroy = false\n  }}\n}}\n"
            ));
        } else {
            let adopted = instances.iter().filter(|(_, is_adopted)| *is_adopted);
            commands.extend(adopted.map(|(address, _)| {
                format!("#   terraform state rm '{}'\n", address.to_string().replace('\'', r"'\''"))
            }));
        }
    }
    if !commands.is_empty() {
        let lead = "# A block cannot name one instance. Take these out of their `count` or \
                    `for_each`, and run:\n";
        blocks.push(lead.to_owned() + &commands.concat());
    }
    blocks.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wholly_adopted_resource_gets_a_block() {
        let instances = [
            ("module.m[0].x_a.a[0]", true),
            ("module.m[1].x_a.a[0]", true),
            (r#"x_a.b["it's"]"#, true),
            (r#"x_a.b["k"]"#, false),
            ("x_a.c", false),
        ];
        let instances =
            instances.map(|(address, is_adopted)| (address.parse().unwrap(), is_adopted));
        let text = instructions(instances.iter().map(|(address, it)| (address, *it)));
        let lines = Vec::from_iter(text.lines().filter(|line| line.contains("x_a")));
        assert_eq!(
            lines,
            ["  from = module.m.x_a.a", r#"#   terraform state rm 'x_a.b["it'\''s"]'"#]
        );
    }
}
