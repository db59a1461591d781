//! gRPC calls over one connection, with messages as plain bytes.
//!
//! It speaks HTTP/2 itself, so that a request is one write from the caller's task. Through tonic's
//! channel it is three, which cost more than all of Trestle's own work on a small resource.

use std::io;

use bytes::{Buf, Bytes, BytesMut, buf::Chain};
use h2::client::{Builder, SendRequest};
use http::{
    HeaderMap, HeaderValue, Request, Uri, header,
    uri::{Authority, PathAndQuery, Scheme},
};
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::Status;

/// The same as the engine's limit.
const MAX_MESSAGE_SIZE: usize = 400 << 20;
/// Before each message go a byte that says whether it is compressed, and its length.
const PREFIX_SIZE: usize = 5;
const WINDOW_SIZE: u32 = 4 << 20;

/// Takes each message of a response, and says whether it wants more.
pub type Sink<'a> = &'a mut (dyn FnMut(Bytes) -> bool + Send);

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Stream for S {}

#[derive(Clone)]
pub struct Channel(SendRequest<Chain<Bytes, Bytes>>);

impl Channel {
    /// Once `stream` closes, every call fails.
    pub async fn over(stream: Box<dyn Stream>) -> io::Result<Self> {
        let mut builder = Builder::new();
        builder.initial_window_size(WINDOW_SIZE).initial_connection_window_size(WINDOW_SIZE);
        let (sender, connection) = builder.handshake(stream).await.map_err(io::Error::other)?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// On the wire, a unary response is a stream of one message. The status of a call that the
    /// provider did not answer has a source.
    pub async fn call(
        &self,
        path: &'static str,
        message: Bytes,
        each: Sink<'_>,
    ) -> Result<(), Status> {
        let length = within_limit(message.len())? as u32;
        let prefix = Bytes::from_iter([0].into_iter().chain(length.to_be_bytes()));
        let mut sender = self.0.clone().ready().await?;
        let (response, mut body) = sender.send_request(request(path)?, false)?;
        body.send_data(prefix.chain(message), true)?;

        let (head, mut body) = response.await?.into_parts();
        let mut received = BytesMut::new();
        while let Some(chunk) = body.data().await.transpose()? {
            body.flow_control().release_capacity(chunk.len())?;
            received.extend_from_slice(&chunk);
            while let Some(message) = take_message(&mut received)? {
                if !each(message) {
                    return Ok(());
                }
            }
        }
        // A response with no message may have its status in its headers.
        outcome(&body.trailers().await?.unwrap_or(head.headers))?;
        received.is_empty().then_some(()).ok_or_else(|| Status::internal("a message is cut short"))
    }
}

fn request(path: &'static str) -> Result<Request<()>, Status> {
    let uri = Uri::builder()
        .scheme(Scheme::HTTP)
        .authority(const { Authority::from_static("localhost") });
    let uri = uri.path_and_query(PathAndQuery::from_static(path)).build();
    let request = |uri| {
        Request::post(uri)
            .header(header::CONTENT_TYPE, const { HeaderValue::from_static("application/grpc") })
            .header(header::TE, const { HeaderValue::from_static("trailers") })
            .body(())
    };
    uri.and_then(request).map_err(|error| Status::internal(error.to_string()))
}

/// Takes the first message out of `received`, if all of it is there.
fn take_message(received: &mut BytesMut) -> Result<Option<Bytes>, Status> {
    let Some(&[_uncompressed, length @ ..]) = received.first_chunk::<PREFIX_SIZE>() else {
        return Ok(None);
    };
    let end = PREFIX_SIZE + within_limit(u32::from_be_bytes(length) as usize)?;
    if received.len() < end {
        received.reserve(end - received.len());
        return Ok(None);
    }
    Ok(Some(received.split_to(end).freeze().slice(PREFIX_SIZE..)))
}

fn within_limit(length: usize) -> Result<usize, Status> {
    (length <= MAX_MESSAGE_SIZE).then_some(length).ok_or_else(|| {
        let limit = MAX_MESSAGE_SIZE >> 20;
        Status::out_of_range(format!(
            "a message of {length} bytes is past the limit of {limit} MiB"
        ))
    })
}

fn outcome(headers: &HeaderMap) -> Result<(), Status> {
    if headers.get(Status::GRPC_STATUS).is_some_and(|code| code == "0") {
        return Ok(());
    }
    let missing = || Status::internal("the response ended with no status");
    Err(Status::from_header_map(headers).unwrap_or_else(missing))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a call gives when the server sends these chunks, and then this status.
    async fn call(chunks: &[&[u8]], status: Option<&str>) -> Result<Vec<Bytes>, String> {
        let (near, far) = tokio::io::duplex(1 << 16);
        let chunks = Vec::from_iter(chunks.iter().copied().map(Bytes::copy_from_slice));
        let trailers =
            HeaderMap::from_iter(status.map(|it| (Status::GRPC_STATUS, it.parse().unwrap())));
        tokio::spawn(async move {
            let mut server = h2::server::handshake(far).await.unwrap();
            let (_request, mut respond) = server.accept().await.unwrap().unwrap();
            let mut body = respond.send_response(Default::default(), false).unwrap();
            chunks.into_iter().for_each(|chunk| body.send_data(chunk, false).unwrap());
            body.send_trailers(trailers).unwrap();
            server.accept().await;
        });
        let mut messages = Vec::new();
        let mut keep = |message| {
            messages.push(message);
            true
        };
        let channel = Channel::over(Box::new(near)).await.unwrap();
        let outcome = channel.call("/x.Y/Z", Bytes::new(), &mut keep).await;
        outcome.map(|()| messages).map_err(|it| format!("{:?}: {}", it.code(), it.message()))
    }

    #[tokio::test]
    async fn messages_are_found_wherever_the_frames_are_cut() {
        let bytes = b"\0\0\0\0\x03one\0\0\0\0\0\0\0\0\0\x03two";
        for (first, second) in (0..bytes.len()).map(|cut| bytes.split_at(cut)) {
            assert_eq!(call(&[first, second], Some("0")).await.unwrap(), ["one", "", "two"]);
        }
    }

    #[tokio::test]
    async fn a_response_that_is_not_whole_is_no_success() {
        for (bytes, status, error) in [
            (&b"\0\0\0\0\x01a"[..], Some("5"), "NotFound"),
            (b"\0\0\0\0\x01a", None, "no status"),
            (b"\0\0\0\0\x02a", Some("0"), "cut short"),
            (b"\0\xff\0\0\0", Some("0"), "limit of 400 MiB"),
        ] {
            assert!(call(&[bytes], status).await.unwrap_err().contains(error), "{error}");
        }
    }
}
