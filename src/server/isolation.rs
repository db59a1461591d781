//! Runs each request as a task of its own. A panic then costs that request alone, and a request
//! that the engine abandons still runs to its end.

use std::convert::Infallible;

use http::{Request, Response};
use tonic::{body::Body, codegen::BoxFuture};
use tower::{Service, ServiceExt};

use super::status;

pub fn isolated<S>(
    service: S,
) -> impl Service<
    Request<Body>,
    Response = Response<Body>,
    Error = Infallible,
    Future = BoxFuture<Response<Body>, Infallible>,
> + Clone
where
    S: Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future: Send>,
    S: Clone + Send + 'static,
{
    tower::service_fn(move |request| -> BoxFuture<_, _> {
        let task = tokio::spawn(service.clone().oneshot(request));
        Box::pin(async { task.await.unwrap_or_else(|panic| Ok(status::crash(&panic).into_http())) })
    })
}

#[cfg(test)]
mod tests {
    use tonic::{Code, Status};

    use super::*;

    #[tokio::test]
    async fn a_panic_costs_one_request() {
        let service = isolated(tower::service_fn(|request: Request<Body>| async move {
            assert_ne!(request.uri(), "/faulty", "a fault of ours");
            Ok(Status::ok("").into_http())
        }));
        let call = async |path| {
            let request = Request::post(path).body(Body::empty()).unwrap();
            let response = service.clone().oneshot(request).await.unwrap();
            Status::from_header_map(response.headers()).unwrap()
        };
        let crash = call("/faulty").await;
        assert_eq!(crash.code(), Code::Internal);
        assert!(crash.message().contains("a fault of ours"), "{crash}");
        assert_eq!(call("/sound").await.code(), Code::Ok);
    }
}
