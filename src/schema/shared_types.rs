//! The nested types of the compact layout: one for all equal blocks of one name in a resource or
//! function, called `Bucket_CorsRule` after that member and that block.
//!
//! Members share no types, because the name of a shared one would depend on which members exist.
//! No member's name has an underscore, so no member can take the name of another's type either.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, Hash, Hasher},
    sync::Arc,
};

use foldhash::{HashMap, HashSet, quality::FixedState};

use super::types::{Usage, presence};
use crate::translate::{Object, Shape, pascal_case};

/// Generators add these to a type's name to name its companions.
#[rustfmt::skip]
const COMPANIONS: &[&str] = &[
    "", "args", "argsdict", "array", "arrayinput", "arrayoutput", "input", "map", "mapinput",
    "mapoutput", "output", "ptr", "ptrinput", "ptroutput",
];

/// The types of one member. They are named level by level, so the outermost gets the shortest name.
pub struct SharedTypes {
    member_token: String,
    /// By the block's name, its [`Self::digest`] and its usage.
    tokens: HashMap<(String, u64, Usage), String>,
    /// In lower case, since some SDKs have a file for each type.
    taken: HashSet<String>,
    /// By the object's address, which the `Arc` keeps from being used again.
    digests: HashMap<*const Object, (Arc<Object>, u64)>,
    undefined: VecDeque<Undefined>,
}

/// A type that has been referred to, and is still to be written.
pub struct Undefined {
    pub token: String,
    /// The part of the token after the member's.
    pub name: String,
    pub object: Arc<Object>,
    pub usage: Usage,
}

impl SharedTypes {
    pub fn of(member_token: &str) -> Self {
        Self {
            member_token: member_token.to_owned(),
            tokens: HashMap::default(),
            taken: HashSet::default(),
            digests: HashMap::default(),
            undefined: VecDeque::new(),
        }
    }

    /// The token of the type of `object`, which Terraform calls `block`. It lies in the type called
    /// `parent`, which is empty at the top of the member.
    pub fn token(
        &mut self,
        parent: &str,
        block: &str,
        object: &Arc<Object>,
        usage: Usage,
    ) -> String {
        let key = (pascal_case(block), self.digest(object), usage);
        if let Some(token) = self.tokens.get(&key) {
            return token.clone();
        }
        let name = self.reserve_name(parent, if key.0.is_empty() { "Unnamed" } else { &key.0 });
        let token = format!("{}_{name}", self.member_token);
        self.tokens.insert(key, token.clone());
        let object = object.clone();
        self.undefined.push_back(Undefined { token: token.clone(), name, object, usage });
        token
    }

    pub fn next_undefined(&mut self) -> Option<Undefined> {
        self.undefined.pop_front()
    }

    /// The first free one of `Block`, `ParentBlock`, `ParentBlockV2` and so on.
    fn reserve_name(&mut self, parent: &str, block: &str) -> String {
        let (mut name, mut attempt) = (block.to_owned(), 0);
        while companions(&name).any(|companion| self.taken.contains(&companion)) {
            attempt += 1;
            name = match attempt {
                1 => format!("{parent}{block}"),
                _ => format!("{parent}{block}V{attempt}"),
            };
        }
        self.taken.extend(companions(&name));
        name
    }

    /// A hash of everything that the schema says of an object and those below it, but for texts.
    fn digest(&mut self, object: &Arc<Object>) -> u64 {
        if let Some(&(_, digest)) = self.digests.get(&Arc::as_ptr(object)) {
            return digest;
        }
        let mut hasher = FixedState::default().build_hasher();
        for field in &object.fields {
            let member = &field.member;
            let flags = (member.sensitive || member.write_only, member.deprecation.is_some());
            let presence = presence(member, Usage::Resource);
            (&field.name, flags, presence.required_input, presence.required_output)
                .hash(&mut hasher);
            self.hash_shape(&field.shape, &mut hasher);
        }
        self.digests.insert(Arc::as_ptr(object), (object.clone(), hasher.finish()));
        hasher.finish()
    }

    fn hash_shape(&mut self, shape: &Shape, hasher: &mut impl Hasher) {
        match shape {
            Shape::List(element) | Shape::Set(element) | Shape::Map(element) => {
                (if matches!(shape, Shape::Map(_)) { "map" } else { "array" }).hash(hasher);
                self.hash_shape(element, hasher);
            }
            Shape::Object(object) | Shape::One { object, .. } => self.digest(object).hash(hasher),
            other => std::mem::discriminant(other).hash(hasher),
        }
    }
}

fn companions(name: &str) -> impl Iterator<Item = String> + use<> {
    let name = name.to_ascii_lowercase();
    COMPANIONS.iter().map(move |suffix| format!("{name}{suffix}"))
}
