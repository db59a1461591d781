//! Terraform's addresses, such as `module.net["a"].aws_subnet.private[0]`.

use std::{fmt, str::FromStr};

use itertools::Itertools;

/// The address of a module, a resource or an instance. The root module's is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address(pub Vec<Part>);

/// A module call or a resource.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// `module`, or a resource type.
    pub kind: String,
    pub name: String,
    /// What Terraform writes between the brackets: a number, or a string with its quotes.
    pub key: Option<String>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is not a Terraform address. Write it like aws_vpc.main, module.net or \
     'aws_subnet.private[\"a\"]', with quotes that the shell leaves in"
)]
pub struct InvalidAddress(String);

impl Address {
    /// The address with no instance keys, as `dependencies` and `removed` blocks have it.
    pub fn without_keys(&self) -> String {
        self.0.iter().map(|part| format!("{}.{}", part.kind, part.name)).join(".")
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| part.key.as_deref())
    }

    /// The resource type.
    pub fn type_name(&self) -> &str {
        self.0.last().map_or("", |part| &part.kind)
    }

    /// Whether `instance` is at or under this address. A part with no key covers every key.
    pub fn covers(&self, instance: &Self) -> bool {
        self.0.len() <= instance.0.len()
            && self.0.iter().zip(&instance.0).all(|(own, other)| {
                (&own.kind, &own.name) == (&other.kind, &other.name)
                    && (own.key.is_none() || own.key == other.key)
            })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(|Part { kind, name, key }| match key {
            Some(key) => format!("{kind}.{name}[{key}]"),
            None => format!("{kind}.{name}"),
        });
        write!(f, "{}", parts.format("."))
    }
}

impl FromStr for Address {
    type Err = InvalidAddress;

    fn from_str(text: &str) -> Result<Self, InvalidAddress> {
        let parse = || {
            let (mut parts, mut rest) = (Vec::new(), text.trim());
            loop {
                let (kind, after) = split_name(rest)?;
                let (name, after) = split_name(after.strip_prefix('.')?)?;
                let (key, after) = split_key(after)?;
                parts.push(Part { kind: kind.into(), name: name.into(), key: key.map(Into::into) });
                if after.is_empty() {
                    return Some(Self(parts));
                }
                if kind != "module" {
                    return None;
                }
                rest = after.strip_prefix('.')?;
            }
        };
        parse().ok_or_else(|| InvalidAddress(text.into()))
    }
}

/// Splits an identifier off the start of `text`.
pub fn split_name(text: &str) -> Option<(&str, &str)> {
    let ends_name = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_' && c != '-';
    let end = text.find(ends_name).unwrap_or(text.len());
    (end > 0).then(|| text.split_at(end))
}

/// Splits the key in brackets, if there is one, off the start of `text`.
pub fn split_key(text: &str) -> Option<(Option<&str>, &str)> {
    let Some(inside) = text.strip_prefix('[') else { return Some((None, text)) };
    let end = match inside.strip_prefix('"') {
        Some(quoted) => closing_quote(quoted)? + 2,
        None => inside.find(|c: char| !c.is_ascii_digit()).filter(|end| *end > 0)?,
    };
    let (key, after) = inside.split_at(end);
    Some((Some(key), after.strip_prefix(']')?))
}

fn closing_quote(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    loop {
        match bytes.next()? {
            (position, b'"') => return Some(position),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

/// A string literal of HCL, the syntax of Terraform and of Pulumi's generators.
pub fn hcl_string(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .split("\\\\")
        // HCL lacks these two escapes of JSON.
        .map(|piece| piece.replace("\\b", "\\u0008").replace("\\f", "\\u000c"))
        .join("\\\\")
        .replace("${", "$${")
        .replace("%{", "%%{")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(text: &str) -> Address {
        text.parse().unwrap()
    }

    #[test]
    fn an_address_is_read_back_as_it_is_written() {
        for text in ["a_b.c", "module.m", r#"module.m["x].\"y\\"].module.n[2].a_b.c-é["."]"#] {
            assert_eq!(address(text).to_string(), text);
        }
        assert_eq!(address(r#"module.m["a.b"].a_b.c[0]"#).without_keys(), "module.m.a_b.c");
        for broken in ["", "a", "a.b.c", "a.b.c.d", "a.b[x]", "a.b[]", "a.b[\"x]", "a.b[0", "a b.c"]
        {
            assert!(broken.parse::<Address>().is_err(), "{broken}");
        }
    }

    #[test]
    fn a_target_covers_what_lies_under_it() {
        let instance = address(r#"module.m["x"].a_b.c[1]"#);
        for (target, is_covered) in [
            ("module.m", true),
            (r#"module.m["x"]"#, true),
            ("module.m.a_b.c", true),
            ("module.m.a_b.c[1]", true),
            ("module.m.a_b.c[10]", false),
            (r#"module.m["y"]"#, false),
            ("module.mm", false),
            ("a_b.c", false),
        ] {
            assert_eq!(address(target).covers(&instance), is_covered, "{target}");
        }
    }

    #[test]
    fn templates_and_control_characters_are_escaped() {
        assert_eq!(hcl_string("${a} %{b} $c \"\\b\u{8}\n"), r#""$${a} %%{b} $c \"\\b\u0008\n""#);
    }
}
