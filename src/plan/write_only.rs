//! Write-only values travel in the config alone. No plan or state may hold one.

use crate::cty::{Block, Nested, Nesting, Path, Step, Value};

/// The same object with null for every write-only value.
pub fn without_write_only(block: &Block, mut value: Value) -> Value {
    clear(block, &mut value);
    value
}

fn clear(block: &Block, object: &mut Value) {
    for (name, member) in block.members.iter().filter(|(_, member)| member.holds_write_only()) {
        match (object.get_mut(name), &member.nested) {
            (Some(value), _) if member.write_only => *value = Value::Null,
            (Some(value), Some(nested)) => {
                nested.objects_mut(value).into_iter().for_each(|o| clear(&nested.block, o));
            }
            _ => {}
        }
    }
}

/// The path of the first write-only value that is not null.
pub fn first_write_only(block: &Block, object: &Value) -> Option<Path> {
    let members = object.as_map()?;
    block.members.iter().filter(|(_, member)| member.holds_write_only()).find_map(
        |(name, member)| {
            let value = members.get(name).filter(|value| !value.is_null())?;
            let rest = match &member.nested {
                Some(nested) if !member.write_only => first_in_nested(nested, value)?,
                _ => Path::new(),
            };
            Some([vec![name.into()], rest].concat())
        },
    )
}

fn first_in_nested(Nested { nesting, block, .. }: &Nested, value: &Value) -> Option<Path> {
    let under = |step: Step, object| Some([vec![step], first_write_only(block, object)?].concat());
    match (nesting, value) {
        (Nesting::Single | Nesting::Group, _) => first_write_only(block, value),
        (_, Value::Map(objects)) => objects.iter().find_map(|(key, o)| under(key.into(), o)),
        _ => value.children().enumerate().find_map(|(i, o)| under(i.into(), o)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::testing::{block, value};

    #[test]
    fn write_only_values_are_found_and_removed_at_any_depth() {
        let login = json!({"user": "string", "key write_only": "string"});
        let block = block(json!({"a list": {"login single": login}, "b write_only": "string"}));
        let config = json!({"a": [{}, {"login": {"user": "u", "key": "k"}}], "b": "?"});
        let config = value(&block.ty, config);
        let path = vec!["a".into(), 1.into(), "login".into(), "key".into()];
        assert_eq!(first_write_only(&block, &config), Some(path));

        let stored = without_write_only(&block, config);
        assert_eq!(stored, value(&block.ty, json!({"a": [{}, {"login": {"user": "u"}}]})));
        assert_eq!(first_write_only(&block, &stored), None);
    }
}
