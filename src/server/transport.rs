//! Takes requests off HTTP/2 connections, and runs each as one task. A panic costs that request
//! alone, and a request that the engine abandons still runs to its end.

use std::{convert::Infallible, panic::AssertUnwindSafe, time::Duration};

use bytes::Bytes;
use futures_util::{FutureExt, stream};
use h2::{
    RecvStream,
    server::{Builder, SendResponse},
};
use http::{Request, Response};
use http_body::{Body as _, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
};
use tonic::{Status, body::Body};
use tower::{Service, ServiceExt};

use super::status;

const WINDOW_SIZE: u32 = 4 << 20;
const PAUSE_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

pub trait Handler:
    Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>
    + Clone
    + Send
    + 'static
{
}

impl<S> Handler for S where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>
        + Clone
        + Send
        + 'static
{
}

pub async fn serve(listener: TcpListener, handler: impl Handler) -> Infallible {
    loop {
        let accepted = listener.accept().await;
        match accepted.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => drop(tokio::spawn(converse(stream, handler.clone()))),
            // Requests on the connections that we have may be changing things, so they go on.
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILED_ACCEPT).await,
        }
    }
}

async fn converse(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    handler: impl Handler,
) -> Result<(), h2::Error> {
    let mut builder = Builder::new();
    builder.initial_window_size(WINDOW_SIZE).initial_connection_window_size(WINDOW_SIZE);
    let mut connection = builder.handshake(stream).await?;
    while let Some((request, respond)) = connection.accept().await.transpose()? {
        tokio::spawn(answer(handler.clone(), request.map(received), respond));
    }
    Ok(())
}

fn received(mut data: RecvStream) -> Body {
    Body::new(StreamBody::new(stream::poll_fn(move |context| {
        data.poll_data(context).map(|chunk| {
            let frame = |chunk: Bytes| {
                data.flow_control().release_capacity(chunk.len()).map(|()| Frame::data(chunk))
            };
            Some(chunk?.and_then(frame))
        })
    })))
}

async fn answer(
    handler: impl Handler,
    request: Request<Body>,
    mut respond: SendResponse<Bytes>,
) -> Result<(), Status> {
    let (head, mut body) = match AssertUnwindSafe(handler.oneshot(request)).catch_unwind().await {
        Ok(Ok(response)) => response.into_parts(),
        Err(panic) => status::crash(&*panic).into_http().into_parts(),
    };
    let mut sender = respond.send_response(Response::from_parts(head, ()), body.is_end_stream())?;
    while let Some(frame) = body.frame().await.transpose()? {
        match frame.into_data() {
            Ok(data) => sender.send_data(data, false)?,
            Err(frame) => sender.send_trailers(frame.into_trailers().unwrap_or_default())?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use tokio::sync::{Notify, mpsc};
    use tonic::Code;

    use super::*;

    async fn client_of(handler: impl Handler) -> h2::client::SendRequest<Bytes> {
        let (near, far) = tokio::io::duplex(1 << 16);
        tokio::spawn(converse(far, handler));
        let (client, connection) = h2::client::handshake(near).await.unwrap();
        tokio::spawn(connection);
        client
    }

    fn request(path: &str) -> Request<()> {
        Request::post(format!("http://localhost{path}")).body(()).unwrap()
    }

    #[tokio::test]
    async fn a_panic_costs_one_request() {
        let mut client = client_of(tower::service_fn(|request: Request<Body>| async move {
            assert_ne!(request.uri().path(), "/formatted", "a fault of ours");
            assert!(request.uri().path() != "/plain", "a fault of ours");
            Ok(Status::ok("").into_http())
        }))
        .await;
        let mut call = async |path| {
            let response = client.send_request(request(path), true).unwrap().0.await.unwrap();
            Status::from_header_map(response.headers()).unwrap()
        };
        for path in ["/formatted", "/plain"] {
            let crash = call(path).await;
            assert_eq!(crash.code(), Code::Internal);
            assert!(crash.message().contains("a fault of ours"), "{crash}");
        }
        assert_eq!(call("/sound").await.code(), Code::Ok);
    }

    #[tokio::test]
    async fn an_abandoned_request_runs_to_its_end() {
        static RESUME: Notify = Notify::const_new();
        let (progress, mut seen) = mpsc::unbounded_channel();
        let mut client = client_of(tower::service_fn(move |request: Request<Body>| {
            let progress = progress.clone();
            async move {
                if request.uri().path() == "/slow" {
                    progress.send("started").unwrap();
                    RESUME.notified().await;
                    progress.send("ended").unwrap();
                }
                Ok(Status::ok("").into_http())
            }
        }))
        .await;
        let (_, mut slow) = client.send_request(request("/slow"), true).unwrap();
        assert_eq!(seen.recv().await, Some("started"));
        slow.send_reset(h2::Reason::CANCEL);
        // Its answer shows that the reset has arrived.
        client.send_request(request("/later"), true).unwrap().0.await.unwrap();
        drop((client, slow));
        RESUME.notify_one();
        assert_eq!(seen.recv().await, Some("ended"));
    }
}
