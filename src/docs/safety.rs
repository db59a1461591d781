//! Keeps a description from breaking the SDK in whose comments it ends up.

use std::borrow::Cow;

/// What a tool would act on, and a spelling that it ignores. Pulumi's generators escape the ends of
/// comments and docstrings themselves.
const DIRECTIVES: [(&str, &str); 2] = [
    // Pulumi refuses a schema with a `{{% ref %}}` that it cannot resolve.
    ("{{%", "{{ %"),
    // TypeScript's compiler drops the declaration.
    ("@internal", "@ internal"),
];

pub fn safe_in_comments(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if text.contains(is_unsafe) {
        text = text.replace("\r\n", "\n").replace(is_unsafe, " ").into();
    }
    for (directive, inert) in DIRECTIVES {
        if text.contains(directive) {
            text = text.replace(directive, inert).into();
        }
    }
    text
}

/// Compilers refuse these in a source file, or take them for the end of a line.
fn is_unsafe(letter: char) -> bool {
    (letter.is_control() && !matches!(letter, '\n' | '\t'))
        || matches!(letter, '\u{2028}' | '\u{2029}' | '\u{feff}')
}
