//! The tables that Trestle carries.

/// Each with its package, so that a plugin parses only its own.
pub const BUILT_IN: &[(&str, &str)] = &[
    ("aws", include_str!("aws-7.toml")),
    ("aws", include_str!("aws-6.toml")),
    ("aws", include_str!("aws-6-early.toml")),
    ("postgresql", include_str!("postgresql.toml")),
    ("random", include_str!("random.toml")),
    ("tls", include_str!("tls.toml")),
];

/// What tables may extend, by name.
pub const PARTS: &[(&str, &str)] = &[("aws-common", include_str!("aws-common.toml"))];

pub fn of(package: &str) -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().filter(move |(name, _)| *name == package).map(|(_, text)| *text)
}
