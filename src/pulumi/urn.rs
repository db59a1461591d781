//! Resource names: `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`.

#[derive(Clone, Debug, Default)]
pub struct Urn(pub String);

impl Urn {
    /// The resource's own type, without its parents'.
    pub fn token(&self) -> &str {
        self.part(2).rsplit('$').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.part(3)
    }

    /// The resource's name and type, for messages. Empty if there is no resource.
    pub fn label(&self) -> String {
        if self.0.is_empty() {
            String::new()
        } else {
            format!("{} ({})", self.name(), self.token())
        }
    }

    fn part(&self, index: usize) -> &str {
        self.0.splitn(4, "::").nth(index).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_separators() {
        let urn = Urn("urn:pulumi:dev::app::my:index:Group$random:index/pet:Pet::a::b$c".into());
        assert_eq!((urn.token(), urn.name()), ("random:index/pet:Pet", "a::b$c"));
    }
}
