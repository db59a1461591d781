//! Decodes one schema.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use foldhash::HashMap;
use prost::Message;

use super::{
    method::Protocol,
    wire::{self, schema::NestingMode},
};
use crate::cty::{
    Block, Fault, Function, Member, Nested, Nesting, Parameter, Schema, Text, Type, Value, descend,
};

pub fn decode(bytes: Bytes, protocol: Protocol) -> Result<Schema, Fault> {
    let schema: wire::Schema = message(bytes)?;
    let mut decoder = Decoder { protocol, blocks: HashMap::default(), types: HashMap::default() };
    Ok(Schema { version: schema.version, block: decoder.block(schema.block, 0)? })
}

pub fn decode_identity(bytes: Bytes) -> Result<Schema, Fault> {
    let schema: wire::ResourceIdentitySchema = message(bytes)?;
    let mut members = BTreeMap::new();
    for attribute in schema.identity_attributes {
        let member = Member {
            required: attribute.required_for_import,
            optional: attribute.optional_for_import,
            description: attribute.description,
            ..Member::attribute(Type::parse(&attribute.r#type)?)
        };
        members.insert(Value::nfc(&attribute.name), member);
    }
    Ok(Schema { version: schema.version, block: Arc::new(Block::new(members)) })
}

pub fn decode_function(bytes: Bytes) -> Result<Function, Fault> {
    let function: wire::Function = message(bytes)?;
    let parameter = |parameter: wire::function::Parameter| {
        Ok::<_, Fault>(Parameter {
            name: parameter.name,
            ty: Type::parse(&parameter.r#type)?,
            allows_null: parameter.allow_null_value,
            description: parameter.description,
        })
    };
    Ok(Function {
        parameters: function.parameters.into_iter().map(parameter).collect::<Result<_, _>>()?,
        variadic: function.variadic_parameter.map(parameter).transpose()?,
        returns: Type::parse(&function.r#return.unwrap_or_default().r#type)?,
        summary: function.summary,
        description: function.description,
        deprecation: deprecation(false, function.deprecation_message),
    })
}

/// Decodes equal bytes once. The largest schemas repeat a few blocks thousands of times.
struct Decoder {
    protocol: Protocol,
    blocks: HashMap<Bytes, Arc<Block>>,
    types: HashMap<Bytes, Type>,
}

impl Decoder {
    fn block(&mut self, bytes: Bytes, depth: usize) -> Result<Arc<Block>, Fault> {
        if let Some(known) = self.blocks.get(&bytes) {
            return Ok(known.clone());
        }
        let block: wire::schema::Block = message(bytes.clone())?;
        let mut members = self.attributes(block.attributes, depth)?;
        for inner in block.block_types {
            let name = Value::nfc(&inner.type_name);
            let nested = self.nested_block(inner, depth).map_err(|fault| fault.under(&name))?;
            members.insert(name, Member::nested(nested));
        }
        let block = Arc::new(Block {
            description: block.description,
            deprecation: deprecation(block.deprecated, block.deprecation_message),
            ..Block::new(members)
        });
        self.blocks.insert(bytes, block.clone());
        Ok(block)
    }

    fn nested_block(
        &mut self,
        nested: wire::schema::NestedBlock,
        depth: usize,
    ) -> Result<Nested, Fault> {
        Ok(Nested {
            nesting: nesting(nested.nesting())?,
            block: self.block(nested.block, descend(depth)?)?,
            is_block: true,
            min_items: nested.min_items.try_into().unwrap_or(0),
            max_items: nested.max_items.try_into().unwrap_or(0),
        })
    }

    fn attributes(
        &mut self,
        attributes: Vec<Bytes>,
        depth: usize,
    ) -> Result<BTreeMap<Text, Member>, Fault> {
        attributes.into_iter().map(|bytes| self.attribute(bytes, depth)).collect()
    }

    fn attribute(&mut self, bytes: Bytes, depth: usize) -> Result<(Text, Member), Fault> {
        let attribute = match self.protocol {
            Protocol::Five => as_in_protocol_6(message(bytes)?),
            Protocol::Six => message(bytes)?,
        };
        let name = Value::nfc(&attribute.name);
        let bare = if attribute.nested_type.is_empty() {
            self.ty(attribute.r#type).map(Member::attribute)
        } else {
            self.nested_attribute(attribute.nested_type, depth).map(Member::nested)
        };
        let member = Member {
            required: attribute.required,
            optional: attribute.optional,
            computed: attribute.computed,
            sensitive: attribute.sensitive,
            write_only: attribute.write_only,
            description: attribute.description,
            deprecation: deprecation(attribute.deprecated, attribute.deprecation_message),
            ..bare.map_err(|fault| fault.under(&name))?
        };
        Ok((name, member))
    }

    fn nested_attribute(&mut self, bytes: Bytes, depth: usize) -> Result<Nested, Fault> {
        let object: wire::schema::Object = message(bytes.clone())?;
        let nesting = nesting(object.nesting())?;
        // Objects can share the map with blocks: their fields differ, so their bytes never match.
        let block = match self.blocks.get(&bytes) {
            Some(known) => known.clone(),
            None => {
                let members = self.attributes(object.attributes, descend(depth)?)?;
                self.blocks.entry(bytes).or_insert(Arc::new(Block::new(members))).clone()
            }
        };
        Ok(Nested { nesting, block, is_block: false, min_items: 0, max_items: 0 })
    }

    fn ty(&mut self, json: Bytes) -> Result<Type, Fault> {
        if let Some(known) = self.types.get(&json) {
            return Ok(known.clone());
        }
        let ty = Type::parse(&json)?;
        self.types.insert(json, ty.clone());
        Ok(ty)
    }
}

fn as_in_protocol_6(attribute: wire::schema::Attribute5) -> wire::schema::Attribute6 {
    wire::schema::Attribute6 {
        name: attribute.name,
        r#type: attribute.r#type,
        description: attribute.description,
        required: attribute.required,
        optional: attribute.optional,
        computed: attribute.computed,
        sensitive: attribute.sensitive,
        deprecated: attribute.deprecated,
        nested_type: Bytes::new(),
        write_only: attribute.write_only,
        deprecation_message: attribute.deprecation_message,
    }
}

fn nesting(mode: NestingMode) -> Result<Nesting, Fault> {
    match mode {
        NestingMode::Single => Ok(Nesting::Single),
        NestingMode::Group => Ok(Nesting::Group),
        NestingMode::List => Ok(Nesting::List),
        NestingMode::Set => Ok(Nesting::Set),
        NestingMode::Map => Ok(Nesting::Map),
        NestingMode::Invalid => {
            Err(Fault::new("is nested in a way that Terraform does not define"))
        }
    }
}

fn deprecation(deprecated: bool, message: String) -> Option<String> {
    (deprecated || !message.is_empty()).then_some(message)
}

fn message<M: Message + Default>(bytes: Bytes) -> Result<M, Fault> {
    M::decode(bytes).map_err(|error| Fault::new(format!("has a malformed schema: {error}")))
}

#[cfg(test)]
mod tests {
    use super::{wire::schema::*, *};

    fn bytes(message: impl Message) -> Bytes {
        message.encode_to_vec().into()
    }

    fn schema(attributes: Vec<Bytes>, block_types: Vec<NestedBlock>) -> Bytes {
        let block = wire::schema::Block { attributes, block_types, ..Default::default() };
        bytes(wire::Schema { version: 3, block: bytes(block) })
    }

    fn list_block(name: &str, block: Bytes) -> NestedBlock {
        let nesting = NestingMode::List.into();
        NestedBlock { type_name: name.into(), block, nesting, min_items: 1, max_items: 1 }
    }

    #[test]
    fn field_10_of_an_attribute_is_read_by_protocol() {
        let (name, r#type) = ("key".to_owned(), Bytes::from(r#""string""#));
        let old = Attribute5 { name, r#type, write_only: true, ..Default::default() };
        let five = decode(schema(vec![bytes(old.clone())], vec![]), Protocol::Five).unwrap();
        assert!(five.block.members["key"].write_only);

        let attributes = vec![bytes(as_in_protocol_6(old))];
        let nested_type = bytes(Object { attributes, nesting: NestingMode::Set.into() });
        let new = Attribute6 { name: "keys".into(), nested_type, ..Default::default() };
        let six = decode(schema(vec![bytes(new)], vec![]), Protocol::Six).unwrap();
        let keys = &six.block.members["keys"];
        assert_eq!(keys.ty, Type::Set(five.block.ty.clone().into()));
        assert!(!keys.is_block() && keys.holds_write_only());
    }

    #[test]
    fn equal_blocks_are_shared() {
        let inner = bytes(wire::schema::Block { description: "x".into(), ..Default::default() });
        let blocks = vec![list_block("a", inner.clone()), list_block("b", inner)];
        let decoded = decode(schema(vec![], blocks), Protocol::Five).unwrap();
        let block = |name: &str| &decoded.block.members[name].nested.as_ref().unwrap().block;
        assert!(Arc::ptr_eq(block("a"), block("b")));
        assert!(decoded.block.members["a"].required);
    }

    #[test]
    fn endless_nesting_is_refused() {
        let wrap = |inner, _| {
            let block_types = vec![list_block("a", inner)];
            bytes(wire::schema::Block { block_types, ..Default::default() })
        };
        let block = (0..2000).fold(Bytes::new(), wrap);
        let fault = decode(bytes(wire::Schema { version: 0, block }), Protocol::Six).unwrap_err();
        assert_eq!(fault.problem, "nests deeper than the limit of 256 levels");
    }
}
