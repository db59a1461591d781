//! Spelling: snake case to camel case and back, and keeping names apart.

use foldhash::HashSet;

/// A set of names that stay distinct when a code generator respells them as `fold` does.
pub struct Distinct {
    fold: fn(&str) -> String,
    taken: HashSet<String>,
}

impl Distinct {
    /// For tokens, which become file names.
    pub fn ignoring_case() -> Self {
        Self { fold: str::to_ascii_lowercase, taken: HashSet::default() }
    }

    /// For properties, which Python spells in snake case.
    pub(super) fn in_snake_case() -> Self {
        Self { fold: snake_case_identifier, taken: HashSet::default() }
    }

    /// Reserves the name. Returns whether it was free.
    pub fn reserve(&mut self, name: &str) -> bool {
        self.taken.insert((self.fold)(name))
    }

    /// Reserves and returns the name, or else the first free one of `nameV2`, `nameV3` and so on.
    pub fn reserve_variant(&mut self, mut name: String) -> String {
        let stem = name.len();
        let mut variant = 1;
        while !self.reserve(&name) {
            variant += 1;
            name.replace_range(stem.., &format!("V{variant}"));
        }
        name
    }
}

/// A property's name. Leading underscores and one trailing underscore stay. Pulumi allows no
/// spaces or control characters, so those separate words too.
pub(super) fn camel_case(name: &str) -> String {
    let words = name.trim_start_matches('_');
    let mut camel = String::with_capacity(name.len());
    camel.push_str(&name[..name.len() - words.len()]);
    let mut starts_word = false;
    for letter in words.chars() {
        let is_gap = letter == '_' || letter.is_whitespace() || letter.is_control();
        if !is_gap {
            camel.push(if starts_word { letter.to_ascii_uppercase() } else { letter });
        }
        starts_word = is_gap;
    }
    if starts_word || camel.is_empty() {
        camel.push('_');
    }
    camel
}

/// The CLI refuses the whole schema if one property's name has no letter.
pub(super) fn has_letter(name: &str) -> bool {
    name.contains(|letter: char| letter.is_ascii_alphabetic())
}

/// The name in a token, which holds only ASCII letters and digits.
pub fn pascal_case(name: &str) -> String {
    name.split(|letter: char| !letter.is_ascii_alphanumeric()).map(capitalized).collect()
}

/// Undoes camel case. The Go bridge's state records a Terraform name only where it differs from this.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    for (position, letter) in name.char_indices() {
        if position > 0 && letter.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

pub(super) fn snake_case_identifier(name: &str) -> String {
    snake_case(name).replace('-', "_")
}

/// A property's name in a Python SDK, without the underscore that follows a keyword. Unlike in
/// [`snake_case`], adjacent capitals are one word, though the last may start the next.
pub fn python_name(name: &str) -> String {
    let letters: Vec<_> =
        name.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }).collect();
    let mut python = String::from(if name.starts_with(char::is_numeric) { "_" } else { "" });
    for (at, letter) in letters.iter().enumerate() {
        // A digit or a plural's `s` belongs to the capitals before it.
        let has_own_word = letters
            .get(at + 1)
            .is_some_and(|next| !next.is_uppercase() && !next.is_numeric() && *next != 's');
        if at > 0 && letter.is_uppercase() && (!letters[at - 1].is_uppercase() || has_own_word) {
            python.push('_');
        }
        python.extend(letter.to_lowercase());
    }
    python
}

pub fn capitalized(name: &str) -> String {
    with_initial(name, str::make_ascii_uppercase)
}

pub(super) fn uncapitalized(name: &str) -> String {
    with_initial(name, str::make_ascii_lowercase)
}

fn with_initial(name: &str, change: fn(&mut str)) -> String {
    let mut name = name.to_owned();
    if let Some(initial) = name.get_mut(..1) {
        change(initial);
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn properties_are_camel_cased() {
        for (name, camel) in [
            ("ipv6_cidr_block", "ipv6CidrBlock"),
            ("a__b", "aB"),
            ("a_1", "a1"),
            ("__a_b__", "__aB_"),
            ("x-forwarded_for", "x-forwardedFor"),
            ("two words", "twoWords"),
            ("é_é", "éé"),
            ("", "_"),
        ] {
            assert_eq!(camel_case(name), camel);
        }
    }

    #[test]
    fn python_joins_adjacent_capitals() {
        for (name, python) in [
            ("notActions", "not_actions"),
            ("allowAB", "allow_ab"),
            ("useXForwardedFor", "use_x_forwarded_for"),
            ("hasASubnet", "has_a_subnet"),
            ("useAB2", "use_ab2"),
            ("useAIs", "use_ais"),
            ("line1V2", "line1_v2"),
            ("1st", "_1st"),
            ("a-b.c", "a_b_c"),
        ] {
            assert_eq!(python_name(name), python);
        }
    }

    #[test]
    fn every_capital_but_a_first_starts_a_word() {
        assert_eq!(snake_case("VpcID2x"), "vpc_i_d2x");
    }
}
