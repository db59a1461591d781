//! Shows a value in a message.

use crate::{
    pulumi::{MASK, Property},
    secrecy::scrub,
};

const SHOWN_LENGTH: usize = 1000;

/// The value as JSON without its secrets, cut short if it is long.
pub fn display(property: &Property) -> String {
    let mut shown = property.clone();
    mask(&mut shown);
    let text = scrub(&serde_json::to_string(&shown).unwrap_or_default());
    match text.floor_char_boundary(SHOWN_LENGTH) {
        end if end < text.len() => format!("{}...", &text[..end]),
        _ => text,
    }
}

fn mask(property: &mut Property) {
    match property {
        Property::Secret(_) => *property = MASK.into(),
        Property::Unknown => *property = "[unknown]".into(),
        other => other.children_mut().for_each(mask),
    }
}
