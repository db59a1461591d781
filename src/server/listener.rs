//! Accepts the engine's connections, and isolates each request from the others.

use std::{any::Any, convert::Infallible};

use http::{Request, Response};
use tokio::net::TcpListener;
use tonic::{
    body::Body,
    transport::{Error, Server, server::TcpIncoming},
};
use tower::{BoxError, Service, ServiceBuilder};
use tower_http::catch_panic::CatchPanicLayer;

use super::status;

/// h2 closes a connection that has more than one small unread message for each 512 bytes of this.
const CONNECTION_WINDOW: u32 = 64 << 20;

/// What answers gRPC requests.
pub trait Handler:
    Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> Handler for S
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
    S: Clone + Send + Sync + 'static,
{
}

/// Serves until the future is dropped. A panic fails only its own request, and a request that the
/// engine cancels still runs to its end.
pub async fn serve(listener: TcpListener, service: impl Handler) -> Result<(), Error> {
    let service = ServiceBuilder::new()
        .map_future(run_detached)
        .layer(CatchPanicLayer::custom(report_panic))
        .service(service);
    Server::builder()
        .initial_connection_window_size(CONNECTION_WINDOW)
        // By default, 21 calls that are cancelled before they are read close the connection, as a
        // defence for public servers. Here that would lose the results of the applies in flight.
        .http2_max_pending_accept_reset_streams(Some(usize::MAX))
        .http2_max_local_error_reset_streams(None)
        .serve_with_incoming(service, TcpIncoming::from(listener).with_nodelay(Some(true)))
        .await
}

/// The server drops the future of a cancelled request, which would interrupt an apply. A task
/// outlives its handle.
fn run_detached<T: Send + 'static>(
    response: impl Future<Output = Result<T, Infallible>> + Send + 'static,
) -> impl Future<Output = Result<T, BoxError>> {
    let task = tokio::spawn(response);
    async { Ok(task.await??) }
}

fn report_panic(panic: Box<dyn Any + Send>) -> Response<Body> {
    status::crash(&*panic).into_http()
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use bytes::Bytes;
    use h2::client::{ResponseFuture, SendRequest};
    use tokio::{
        net::TcpStream,
        sync::{Notify, mpsc},
    };
    use tonic::{Code, Status};

    use super::*;

    /// A client of a server that runs `handle` on each request's path, and then answers OK.
    async fn connect<F: Future<Output = ()> + Send + 'static>(
        handle: impl Fn(String) -> F + Clone + Send + Sync + 'static,
    ) -> SendRequest<Bytes> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let service = tower::service_fn(move |request: Request<Body>| {
            let handled = handle(request.uri().path().to_owned());
            async {
                handled.await;
                Ok(Status::ok("").into_http())
            }
        });
        tokio::spawn(serve(listener, service));
        let (client, connection) = h2::client::handshake(stream).await.unwrap();
        tokio::spawn(connection);
        client
    }

    fn request(path: &str) -> Request<()> {
        Request::post(format!("http://localhost{path}")).body(()).unwrap()
    }

    async fn status_of(response: ResponseFuture) -> Status {
        Status::from_header_map(response.await.unwrap().headers()).unwrap()
    }

    async fn call(client: &mut SendRequest<Bytes>, path: &str) -> Status {
        status_of(client.send_request(request(path), true).unwrap().0).await
    }

    #[tokio::test]
    async fn a_panic_costs_one_request() {
        let mut client = connect(|path| async move {
            assert_ne!(path, "/formatted", "a bug of ours");
            assert!(path != "/plain", "a bug of ours");
        })
        .await;
        for path in ["/formatted", "/plain"] {
            let crash = call(&mut client, path).await;
            assert_eq!(crash.code(), Code::Internal);
            assert!(crash.message().contains("a bug of ours"), "{crash}");
        }
        assert_eq!(call(&mut client, "/sound").await.code(), Code::Ok);
    }

    #[tokio::test]
    async fn an_abandoned_request_runs_to_its_end() {
        static RESUME: Notify = Notify::const_new();
        let (progress, mut seen) = mpsc::unbounded_channel();
        let mut client = connect(move |path| {
            let progress = progress.clone();
            async move {
                if path == "/slow" {
                    progress.send("started").unwrap();
                    let on_drop = Report(progress.clone());
                    RESUME.notified().await;
                    progress.send("ended").unwrap();
                    drop(on_drop);
                }
            }
        })
        .await;
        let (_, mut slow) = client.send_request(request("/slow"), true).unwrap();
        assert_eq!(seen.recv().await, Some("started"));
        slow.send_reset(h2::Reason::CANCEL);
        // This answer shows that the reset has arrived.
        call(&mut client, "/later").await;
        drop((client, slow));
        RESUME.notify_one();
        assert_eq!(seen.recv().await, Some("ended"));
    }

    /// Makes a test fail, and not hang, when the future that holds it is dropped too early.
    struct Report(mpsc::UnboundedSender<&'static str>);

    impl Drop for Report {
        fn drop(&mut self) {
            self.0.send("dropped").ok();
        }
    }

    #[tokio::test]
    async fn a_burst_of_cancelled_calls_does_not_cost_the_call_in_flight() {
        static RESUME: Notify = Notify::const_new();
        let mut client = connect(|path| async move {
            if path == "/apply" {
                RESUME.notified().await;
            }
        })
        .await;
        let (apply, _) = client.send_request(request("/apply"), true).unwrap();
        // The server has no turn in between, so it reads each call together with its reset.
        for _ in 0..600 {
            let (_, mut stream) = client.clone().send_request(request("/check"), false).unwrap();
            stream.send_reset(h2::Reason::CANCEL);
        }
        let mut client = client.ready().await.unwrap();
        assert_eq!(call(&mut client, "/later").await.code(), Code::Ok);
        RESUME.notify_one();
        assert_eq!(status_of(apply).await.code(), Code::Ok);
    }
}
