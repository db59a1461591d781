//! gRPC calls over one connection, with messages as plain bytes.

use std::{future, io};

use bytes::{Buf, BufMut, Bytes};
use http::uri::{PathAndQuery, Uri};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::{
    Request, Status,
    body::Body,
    client::Grpc,
    codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder},
    transport::{self, Endpoint},
};
use tower::{BoxError, Service};

/// The same as the engine's limit.
const MAX_MESSAGE_SIZE: usize = 400 << 20;
/// The same as Go's limit. The text of a gRPC error travels in a header.
const MAX_HEADER_SIZE: u32 = 16 << 20;
/// h2 closes a connection that has more than one small unread message for each 512 bytes of this.
const CONNECTION_WINDOW: u32 = 64 << 20;

/// Receives each message of a response, and returns whether it wants more.
pub type Sink<'a> = &'a mut (dyn FnMut(Bytes) -> bool + Send);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin + 'static {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin + 'static> Stream for S {}

/// Whether a stream is encrypted. .NET's server refuses a request that names the other scheme.
#[derive(Clone, Copy)]
pub enum Scheme {
    Http,
    Https,
}

/// What carries calls: a connection, or a server in this process.
pub trait Transport:
    Service<http::Request<Body>, Response = http::Response<Body>, Error: Into<BoxError>> + Clone
{
}

impl<T> Transport for T where
    T: Service<http::Request<Body>, Response = http::Response<Body>, Error: Into<BoxError>> + Clone
{
}

#[derive(Clone)]
pub struct Channel<T = transport::Channel>(Grpc<T>);

impl Channel {
    /// Once `stream` closes, every call fails. The channel never reconnects, because whatever
    /// answered at the same address would not have been configured.
    pub async fn over(stream: impl Stream, scheme: Scheme) -> io::Result<Self> {
        let mut stream = Some(TokioIo::new(stream));
        let connect_once = tower::service_fn(move |_| {
            future::ready(stream.take().ok_or_else(|| io::Error::other("the connection is closed")))
        });
        let origin = Uri::from_static(match scheme {
            Scheme::Http => "http://localhost",
            Scheme::Https => "https://localhost",
        });
        // The endpoint itself is always `http`, so that tonic adds no TLS of its own.
        let endpoint = Endpoint::from_static("http://localhost")
            .origin(origin)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .http2_max_header_list_size(MAX_HEADER_SIZE)
            // Late answers to cancelled calls must not add up to a closed connection.
            .http2_max_local_error_reset_streams(None);
        let channel = endpoint.connect_with_connector(connect_once).await;
        channel.map(Self::to).map_err(io::Error::other)
    }
}

impl<T: Transport> Channel<T> {
    pub fn to(transport: T) -> Self {
        let client = Grpc::new(transport)
            .max_decoding_message_size(MAX_MESSAGE_SIZE)
            .max_encoding_message_size(MAX_MESSAGE_SIZE);
        Self(client)
    }

    /// Serves unary calls too, whose response is a stream of one message. A status that comes from
    /// a broken connection has a `source`, and one that the provider sent has none.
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

/// The codec for messages that are already encoded.
pub struct Verbatim;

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

#[cfg(test)]
mod tests {
    use std::error::Error;

    use h2::server::SendResponse;
    use http::HeaderMap;
    use tokio::{sync::mpsc, task::JoinHandle};

    use super::*;

    const ONE_MESSAGE: &[u8] = b"\0\0\0\0\x01a";

    /// A server whose calls the test answers by hand.
    struct Peer {
        calls: mpsc::UnboundedReceiver<(http::Request<h2::RecvStream>, SendResponse<Bytes>)>,
        connection: JoinHandle<()>,
    }

    async fn connect(scheme: Scheme) -> (Channel, Peer) {
        let (near, far) = tokio::io::duplex(1 << 20);
        let (sender, calls) = mpsc::unbounded_channel();
        let connection = tokio::spawn(async move {
            let mut builder = h2::server::Builder::new();
            builder.initial_connection_window_size(CONNECTION_WINDOW);
            let mut server = builder.handshake(far).await.unwrap();
            while let Some(Ok(call)) = server.accept().await {
                sender.send(call).unwrap();
            }
        });
        (Channel::over(near, scheme).await.unwrap(), Peer { calls, connection })
    }

    fn start_call(channel: &Channel) -> JoinHandle<Result<Vec<Bytes>, Status>> {
        let channel = channel.clone();
        tokio::spawn(async move {
            let mut messages = Vec::new();
            let mut keep = |message| {
                messages.push(message);
                true
            };
            channel.call("/x.Y/Z", Bytes::new(), &mut keep).await.map(|()| messages)
        })
    }

    fn answer(mut respond: SendResponse<Bytes>, data: &'static [u8], trailers: HeaderMap) {
        let mut body = respond.send_response(Default::default(), false).unwrap();
        body.send_data(data.into(), false).unwrap();
        body.send_trailers(trailers).unwrap();
    }

    fn trailers(status: Status) -> HeaderMap {
        let mut trailers = HeaderMap::new();
        status.add_header(&mut trailers).unwrap();
        trailers
    }

    #[tokio::test]
    async fn a_request_names_the_scheme_of_its_stream() {
        for (scheme, name) in [(Scheme::Http, "http"), (Scheme::Https, "https")] {
            let (channel, mut peer) = connect(scheme).await;
            start_call(&channel);
            let (request, _) = peer.calls.recv().await.unwrap();
            assert_eq!(request.uri().to_string(), format!("{name}://localhost/x.Y/Z"));
        }
    }

    #[tokio::test]
    async fn a_response_that_is_not_whole_is_no_success() {
        let (channel, mut peer) = connect(Scheme::Http).await;
        let long = "x".repeat(100_000);
        for (data, trailers, error) in [
            (ONE_MESSAGE, trailers(Status::not_found(&long)), long.as_str()),
            (ONE_MESSAGE, HeaderMap::new(), "grpc-status"),
            (b"\0\0\0\0\x02a", trailers(Status::ok("")), "EOF"),
            (b"\0\xff\0\0\0", trailers(Status::ok("")), "too large"),
        ] {
            let call = start_call(&channel);
            let (_request, respond) = peer.calls.recv().await.unwrap();
            answer(respond, data, trailers);
            let status = call.await.unwrap().expect_err(error);
            assert!(status.message().contains(error) && status.source().is_none(), "{status}");
        }
    }

    #[tokio::test]
    async fn a_closed_connection_fails_the_calls_in_flight_and_all_later_ones() {
        let (channel, mut peer) = connect(Scheme::Http).await;
        let half_answered = start_call(&channel);
        let (_request, mut respond) = peer.calls.recv().await.unwrap();
        let mut body = respond.send_response(Default::default(), false).unwrap();
        body.send_data(ONE_MESSAGE.into(), false).unwrap();
        let unanswered = start_call(&channel);
        let _call = peer.calls.recv().await.unwrap();
        peer.connection.abort();
        for call in [half_answered, unanswered] {
            assert!(call.await.unwrap().unwrap_err().source().is_some());
        }
        for _ in 0..3 {
            assert!(start_call(&channel).await.unwrap().unwrap_err().source().is_some());
        }
    }

    #[tokio::test]
    async fn a_burst_of_cancelled_calls_does_not_cost_the_call_in_flight() {
        let (channel, mut peer) = connect(Scheme::Http).await;
        let apply = start_call(&channel);
        let (_request, respond) = peer.calls.recv().await.unwrap();
        let mut burst = Vec::new();
        for _ in 0..600 {
            burst.push((start_call(&channel), peer.calls.recv().await.unwrap()));
        }
        // The answers and the resets cross on the wire.
        for (call, (_request, respond)) in burst {
            call.abort();
            answer(respond, ONE_MESSAGE, trailers(Status::ok("")));
        }
        answer(respond, ONE_MESSAGE, trailers(Status::ok("")));
        assert_eq!(apply.await.unwrap().unwrap(), ["a"]);

        let later = start_call(&channel);
        let (_request, respond) = peer.calls.recv().await.unwrap();
        answer(respond, ONE_MESSAGE, trailers(Status::ok("")));
        assert_eq!(later.await.unwrap().unwrap(), ["a"]);
    }
}
