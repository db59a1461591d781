//! Tolerance for providers that answer with null where Terraform has empty blocks.

use crate::cty::{Block, Value};

/// The same object with each null block as a config would have it. A null object stays null.
pub fn fill_absent_blocks(block: &Block, mut value: Value) -> Value {
    fill_blocks(block, &mut value);
    value
}

fn fill_blocks(block: &Block, object: &mut Value) {
    for (name, member) in &block.members {
        let Some(nested) = member.nested.as_ref().filter(|nested| nested.is_block) else {
            continue;
        };
        match object.get_mut(name) {
            Some(value) if value.is_null() => *value = member.absent_value(),
            Some(value) => {
                nested.objects_mut(value).into_iter().for_each(|o| fill_blocks(&nested.block, o));
            }
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cty::testing::{block, value};

    #[test]
    fn null_blocks_become_empty_and_null_attributes_stay() {
        let inner = json!({"inner set": {"key": "string"}});
        let block = block(json!({
            "a list": inner, "b list": inner, "c group": inner, "d single": inner,
            "e list attribute": {"key": "string"}, "f": ["list", "string"],
        }));
        let expected = json!({"a": [], "b": [{"inner": []}], "c": {"inner": []}});
        assert_eq!(
            fill_absent_blocks(&block, value(&block.ty, json!({"b": [{}]}))),
            value(&block.ty, expected)
        );
        assert_eq!(fill_absent_blocks(&block, Value::Null), Value::Null);
    }
}
