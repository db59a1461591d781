//! The engine's messages, read and edited by field name. A field that `proto/` lacks is kept.

use std::sync::LazyLock;

use bytes::Bytes;
use prost::Message as _;
use prost_reflect::{
    DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor, ReflectMessage, Value,
    prost_types::FileDescriptorSet,
};
use tonic::Status;

use super::transport::only;
use crate::{
    pulumi::{Properties, Urn},
    server::{messages, status, wire::Struct},
};

const SERVICE: &str = "pulumirpc.ResourceProvider";

/// `proto/`, with no fields in `Struct`. Its entries then stay encoded, for [`Struct`] to read.
static PROTOCOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let encoded = &include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"))[..];
    let mut files = FileDescriptorSet::decode(encoded).expect("build.rs wrote the descriptors");
    for message in files.file.iter_mut().flat_map(|file| &mut file.message_type) {
        if message.name() == "Struct" {
            message.field.clear();
            message.nested_type.clear();
        }
    }
    DescriptorPool::from_file_descriptor_set(files).expect("build.rs checked the descriptors")
});

static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| {
    let services = PROTOCOL.services().filter(|service| service.full_name() == SERVICE);
    let methods = services.flat_map(|service| Vec::from_iter(service.methods()));
    methods.map(|it| Method { path: format!("/{SERVICE}/{}", it.name()), types: it }).collect()
});

/// A method of `ResourceProvider`.
pub struct Method {
    pub path: String,
    types: MethodDescriptor,
}

impl Method {
    pub fn at(path: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.path == path)
    }

    pub fn name(&self) -> &str {
        self.types.name()
    }

    pub fn reply(&self, encoded: Bytes) -> Result<Message, Status> {
        Message::decode(self.types.output(), encoded)
    }

    /// The message of a unary response.
    pub fn only_reply(&self, replies: &[Bytes]) -> Result<Message, Status> {
        self.reply(only(replies))
    }
}

/// A request.
#[derive(Clone)]
pub struct Call {
    pub method: &'static Method,
    pub request: Message,
}

impl Call {
    pub fn decode(method: &'static Method, encoded: Bytes) -> Result<Self, Status> {
        Ok(Self { method, request: Message::decode(method.types.input(), encoded)? })
    }

    /// Empty if the call is about no resource.
    pub fn urn(&self) -> Urn {
        Urn(self.request.text("urn"))
    }

    /// The resource type or function that the call is about, if any.
    pub fn token(&self) -> String {
        match self.method.name() {
            "Invoke" | "Call" => self.request.text("tok"),
            "Construct" => self.request.text("type"),
            "List" => self.request.text("token"),
            _ => self.urn().token().to_owned(),
        }
    }
}

#[derive(Clone)]
pub struct Message(DynamicMessage);

impl Message {
    /// `None` if `proto/` has no type of this name.
    pub fn of_type(name: &str, encoded: Bytes) -> Option<Result<Self, Status>> {
        Some(Self::decode(PROTOCOL.get_message_by_name(name)?, encoded))
    }

    fn decode(ty: MessageDescriptor, encoded: Bytes) -> Result<Self, Status> {
        DynamicMessage::decode(ty, encoded).map(Self).map_err(malformed)
    }

    pub fn encode(&self) -> Bytes {
        self.0.encode_to_vec().into()
    }

    /// The fields that `proto/` has, as its generated type.
    pub fn typed<T: prost::Message + Default>(&self) -> Result<T, Status> {
        self.0.transcode_to().map_err(malformed)
    }

    /// Empty if there is no such field.
    pub fn text(&self, name: &str) -> String {
        let value = self.0.get_field_by_name(name);
        value.as_deref().and_then(Value::as_str).unwrap_or_default().to_owned()
    }

    /// Does nothing if there is no such field.
    pub fn set_text(&mut self, name: &str, text: String) {
        self.0.try_set_field_by_name(name, Value::String(text)).ok();
    }

    /// The reasons for which a reply refuses its inputs.
    pub fn failures(&self) -> Vec<String> {
        let failures = self.0.get_field_by_name("failures");
        let failures = failures.as_deref().and_then(Value::as_list).unwrap_or_default().iter();
        failures.filter_map(Value::as_message).map(|it| Self(it.clone()).text("reason")).collect()
    }

    /// The elements of a repeated field; none if there is no such field.
    pub fn list_mut(&mut self, name: &str) -> &mut [Value] {
        let list = self.0.get_field_by_name_mut(name).and_then(Value::as_list_mut);
        list.map(Vec::as_mut_slice).unwrap_or_default()
    }

    /// The names of the fields that hold Pulumi's values, and are set.
    pub fn property_fields(&self) -> Vec<String> {
        let holds_properties =
            |value: &Value| value.as_message().is_some_and(|it| it.descriptor().name() == "Struct");
        let fields = self.0.fields().filter(|(_, value)| holds_properties(value));
        fields.map(|(field, _)| field.name().to_owned()).collect()
    }

    /// Empty if the field is not set. From now on, the secrets in it are masked in all text.
    pub fn properties(&self, name: &str) -> Result<Properties, Status> {
        let value = self.0.get_field_by_name(name);
        let values = value.as_deref().and_then(Value::as_message).map(|it| it.transcode_to());
        messages::read(values.transpose().map_err(malformed)?).map_err(|it| status::of(it, ""))
    }

    /// Leaves the field as it is encoded, or unset, unless `edit` changes something.
    pub fn edit_properties(
        &mut self,
        name: &str,
        edit: impl FnOnce(&mut Properties),
    ) -> Result<(), Status> {
        let before = self.properties(name)?;
        let mut after = before.clone();
        edit(&mut after);
        if after != before
            && let Some(Value::Message(field)) = self.0.get_field_by_name_mut(name)
        {
            field.clear();
            field.transcode_from(&Struct::from(&after)).map_err(malformed)?;
        }
        Ok(())
    }
}

pub fn malformed(error: prost::DecodeError) -> Status {
    Status::internal(format!("a message is not well-formed protobuf: {error}"))
}
