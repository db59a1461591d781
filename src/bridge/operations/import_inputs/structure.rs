//! The objects inside a member.

use std::sync::Arc;

use crate::cty::{Block, Member, Nested, Nesting, Type};

/// The objects in a member. The legacy SDK gives some blocks as attributes of an object type, which
/// hides what is required in them: all their members count as optional.
pub fn structure(member: &Member) -> Option<Nested> {
    if member.nested.is_some() {
        return member.nested.clone();
    }
    let (nesting, Type::Object(types)) = (match &member.ty {
        Type::List(element) => (Nesting::List, &**element),
        Type::Set(element) => (Nesting::Set, &**element),
        _ => return None,
    }) else {
        return None;
    };
    let optional = |ty: &Type| Member { optional: true, ..Member::attribute(ty.clone()) };
    let members = types.iter().map(|(name, ty)| (name.clone(), optional(ty)));
    let block = Arc::new(Block::new(members.collect()));
    Some(Nested { nesting, block, is_block: false, min_items: 0, max_items: 0 })
}
