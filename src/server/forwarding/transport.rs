//! Both ends of a gRPC call whose messages stay encoded.

use bytes::Bytes;
use tonic::{Request, Response, Status, body::Body, server::Grpc};

use crate::{
    server::MAX_MESSAGE_SIZE,
    terraform::{Channel, Transport, Verbatim},
};

/// The messages of a response. There is one, except from List.
pub type Replies = Result<Vec<Bytes>, Status>;

pub async fn call(
    channel: &Channel<impl Transport>,
    path: &'static str,
    request: Bytes,
) -> Replies {
    let mut replies = Vec::new();
    let mut keep = |reply| {
        replies.push(reply);
        true
    };
    channel.call(path, request, &mut keep).await?;
    Ok(replies)
}

pub async fn answer<F: Future<Output = Replies> + Send>(
    request: http::Request<Body>,
    reply: impl FnOnce(Bytes) -> F + Send,
) -> http::Response<Body> {
    let mut reply = Some(reply);
    let service = tower::service_fn(move |request: Request<Bytes>| {
        let replies = reply.take().map(|reply| reply(request.into_inner()));
        async {
            let replies = replies.ok_or_else(|| Status::internal("a call has one request"))?;
            Ok(Response::new(tokio_stream::iter(replies.await?.into_iter().map(Ok))))
        }
    });
    let mut server = Grpc::new(Verbatim)
        .max_decoding_message_size(MAX_MESSAGE_SIZE)
        .max_encoding_message_size(MAX_MESSAGE_SIZE);
    server.server_streaming(service, request).await
}

/// The message of a unary response.
pub fn only(replies: &[Bytes]) -> Bytes {
    replies.first().cloned().unwrap_or_default()
}
