//! The names of adopted resources: in the stack, and in the program.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::address::{Address, Part};

/// The name in the stack: the address without its type, as in `net.private[a]`. It depends on
/// nothing else, and no two addresses of one type share it.
pub fn resource_name(prefix: Option<&str>, address: &Address) -> String {
    let parts = address.0.iter().map(|Part { name, key, .. }| match key {
        Some(key) => {
            let unquoted = key.strip_prefix('"').and_then(|key| key.strip_suffix('"'));
            format!("{name}[{}]", escaped(unquoted.unwrap_or(key)))
        }
        None => name.clone(),
    });
    prefix.map(str::to_owned).into_iter().chain(parts).join(".")
}

/// Percent-encodes what has a meaning in a name, a URN or a language's string literals.
pub fn escaped(key: &str) -> String {
    let escape = |c: char| match c {
        '%' | ']' | ':' | '$' | '"' | '\\' | '{' | '}' | '`' => format!("%{:02X}", u32::from(c)),
        other => other.into(),
    };
    key.chars().map(escape).collect()
}

/// The words of `text`, joined by underscores.
pub fn identifier(text: &str) -> String {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_")
}

/// Hands out the identifiers of a program.
#[derive(Default)]
pub struct Variables {
    taken: HashSet<String>,
}

impl Variables {
    pub fn reserve(&mut self, variable: &str) {
        self.taken.insert(folded(variable));
    }

    /// An identifier for each of the distinct `texts`. Those that would be alike all get a hash of
    /// their text, so that the result does not depend on the order.
    pub fn claim_all(&mut self, texts: &[String]) -> Vec<String> {
        let mut uses = HashMap::<String, usize>::default();
        texts.iter().for_each(|text| *uses.entry(folded(text)).or_default() += 1);
        let shared = uses.into_iter().filter(|(_, count)| *count > 1);
        self.taken.extend(shared.map(|(folded, _)| folded));
        texts.iter().map(|text| self.claim(text)).collect()
    }

    pub fn claim(&mut self, text: &str) -> String {
        let mut variable = identifier(text);
        while !self.taken.insert(folded(&variable)) {
            variable += &format!("_{:04x}", crc32fast::hash(text.as_bytes()) & 0xffff);
        }
        variable
    }
}

/// Pulumi's generators change case and drop underscores, so only the letters and digits count.
fn folded(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, string::string_regex};

    use super::{super::address::hcl_string, *};
    use crate::cty::testing::seeded;

    #[test]
    fn a_name_is_the_address_without_its_type() {
        for (prefix, address, name) in [
            (None, "aws_vpc.main", "main"),
            (
                None,
                r#"module.net[0].aws_subnet.private["10.0.0.0/24"]"#,
                "net[0].private[10.0.0.0/24]",
            ),
            (Some("old"), r#"x_a.b["a::b]"]"#, "old.b[a%3A%3Ab%5D]"),
        ] {
            assert_eq!(resource_name(prefix, &address.parse().unwrap()), name);
        }
    }

    #[test]
    fn identifiers_that_are_alike_do_not_depend_on_their_order() {
        let mut texts = ["x_a.b[1]", "x_a.b1", "x_a.c"].map(String::from);
        let forwards = Variables::default().claim_all(&texts);
        texts.reverse();
        let backwards = Variables::default().claim_all(&texts);
        assert!(forwards.iter().eq(backwards.iter().rev()));
        assert!(forwards[0].starts_with("x_a_b_1_") && forwards[1].starts_with("x_a_b1_"));
        assert_eq!(forwards[2], "x_a_c");
    }

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn distinct_keys_give_distinct_names(keys in prop::collection::vec(string_regex(r#"[aA_.\]\["é%5D]{0,4}"#).unwrap(), 40)) {
            let addresses = keys.iter().unique().map(|key| format!("x_a.b[{}]", hcl_string(key)));
            let names = Vec::from_iter(addresses.map(|it| resource_name(None, &it.parse().unwrap())));
            prop_assert!(names.iter().all_unique());
            prop_assert!(Variables::default().claim_all(&names).iter().map(|it| folded(it)).all_unique());
        }
    }
}
