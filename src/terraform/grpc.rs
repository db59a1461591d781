//! gRPC calls over one connection, with messages as plain bytes.

use std::{future, io};

use bytes::{Buf, BufMut, Bytes};
use http::uri::PathAndQuery;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::{
    Request, Status,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
    transport::{self, Endpoint},
};

/// The same as the engine's limit.
const MAX_MESSAGE_SIZE: usize = 400 * 1024 * 1024;

/// Takes each message of a response, and says whether it wants more.
pub type Sink<'a> = &'a mut (dyn FnMut(Bytes) -> bool + Send);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

#[derive(Clone)]
pub struct Channel(tonic::client::Grpc<transport::Channel>);

impl Channel {
    /// Once `stream` closes, every call fails.
    pub async fn over(stream: Box<dyn Stream>) -> io::Result<Self> {
        let mut stream = Some(TokioIo::new(stream));
        let connector = tower::service_fn(move |_| {
            future::ready(stream.take().ok_or(io::Error::from(io::ErrorKind::NotConnected)))
        });
        let endpoint = Endpoint::from_static("http://localhost");
        let channel = endpoint.connect_with_connector(connector).await.map_err(io::Error::other)?;
        let client = tonic::client::Grpc::new(channel)
            .max_decoding_message_size(MAX_MESSAGE_SIZE)
            .max_encoding_message_size(MAX_MESSAGE_SIZE);
        Ok(Self(client))
    }

    /// On the wire, a unary response is a stream of one message.
    pub async fn call(
        &self,
        path: &'static str,
        request: Bytes,
        each: Sink<'_>,
    ) -> Result<(), Status> {
        let mut client = self.0.clone();
        client.ready().await.map_err(|error| Status::from_error(error.into()))?;
        let path = PathAndQuery::from_static(path);
        let response = client.server_streaming(Request::new(request), path, Verbatim).await?;
        let mut messages = response.into_inner();
        while messages.message().await?.is_some_and(&mut *each) {}
        Ok(())
    }
}

struct Verbatim;

impl Codec for Verbatim {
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

impl Encoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn encode(&mut self, message: Bytes, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        buffer.put_slice(&message);
        Ok(())
    }
}

impl Decoder for Verbatim {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(buffer.copy_to_bytes(buffer.remaining())))
    }
}
