//! Blocking gRPC calls on encoded messages, and protobuf JSON for Trestle's own `.proto` files.

use std::future::pending;
use std::sync::LazyLock;

use bytes::{Buf, BufMut, Bytes};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Endpoint;
use tonic::{Request, Status};

use super::{PATIENCE, rewrite};

/// The descriptors of `proto/`.
pub static PROTOS: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let descriptors = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));
    DescriptorPool::decode(&descriptors[..]).unwrap()
});

/// One runtime for all tests, kept turning by a thread of its own.
pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    std::thread::spawn(|| RUNTIME.block_on(pending::<()>()));
    Builder::new_current_thread().enable_all().build().unwrap()
});

pub struct Client(tonic::client::Grpc<tonic::transport::Channel>);

impl Client {
    /// Connects in plain text to `http://127.0.0.1:PORT` or `unix://PATH`.
    pub fn connect(address: &str) -> Self {
        let endpoint = Endpoint::from_shared(address.to_owned()).unwrap();
        let channel = RUNTIME.block_on(endpoint.timeout(PATIENCE).connect());
        Self(tonic::client::Grpc::new(channel.unwrap()).max_decoding_message_size(usize::MAX))
    }

    /// Sends one message to `/package.Service/Method` and returns every reply.
    pub fn call(&self, path: &str, request: Bytes) -> Result<Vec<Bytes>, Status> {
        let mut grpc = self.0.clone();
        RUNTIME.block_on(async {
            let ready = grpc.ready().await;
            ready.map_err(|error| Status::unavailable(error.to_string()))?;
            let call = grpc.server_streaming(Request::new(request), path.parse().unwrap(), Raw);
            let mut stream = call.await?.into_inner();
            let mut replies = Vec::new();
            while let Some(reply) = stream.message().await? {
                replies.push(reply);
            }
            Ok(replies)
        })
    }
}

#[track_caller]
pub fn encode(message: MessageDescriptor, json: &Value) -> Bytes {
    match DynamicMessage::deserialize(message.clone(), json) {
        Ok(message) => message.encode_to_vec().into(),
        Err(error) => panic!("{json} is no {}: {error}", message.full_name()),
    }
}

/// Fields that hold their default are written out, and whole numbers have no fraction, so that the
/// result compares equal to a `json!` literal.
pub fn decode(message: MessageDescriptor, bytes: &[u8]) -> Value {
    let options = SerializeOptions::new().skip_default_fields(false);
    let message = DynamicMessage::decode(message, bytes).unwrap();
    let json = message.serialize_with_options(serde_json::value::Serializer, &options);
    rewrite(&json.unwrap(), &|node| match node.as_f64() {
        Some(number) if (number as i64) as f64 == number => (number as i64).into(),
        _ => node,
    })
}

/// Passes messages through as they are encoded.
#[derive(Clone, Copy)]
pub(super) struct Raw;

impl Codec for Raw {
    type Encode = Bytes;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Encoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put(message);
        Ok(())
    }
}

impl Decoder for Raw {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
