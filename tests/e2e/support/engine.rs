//! The engine's side of a plugin launch: an address that takes `pulumirpc.Engine/Log`.

use std::convert::Infallible;
use std::future::ready;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde_json::Value;
use tokio::task::AbortHandle;
use tonic::body::Body;
use tonic::transport::{Server, server::TcpIncoming};
use tonic::{Request, Response, Status};
use tower::service_fn;

use super::grpc::{PROTOS, RUNTIME, Raw, decode};

type Log = Arc<Mutex<Vec<Value>>>;

pub struct Engine {
    pub address: String,
    pub log: Log,
    server: AbortHandle,
}

impl Engine {
    pub fn start() -> Self {
        let _context = RUNTIME.enter();
        let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let incoming = incoming.with_nodelay(Some(true));
        let address = incoming.local_addr().unwrap().to_string();
        let log = Log::default();
        let service = service_fn({
            let log = log.clone();
            move |request| answer(log.clone(), request)
        });
        let server = Server::builder().serve_with_incoming(service, incoming);
        Self { address, log, server: RUNTIME.spawn(server).abort_handle() }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn answer(log: Log, call: http::Request<Body>) -> Result<http::Response<Body>, Infallible> {
    if call.uri().path() != "/pulumirpc.Engine/Log" {
        return Ok(Status::unimplemented(call.uri().path()).into_http());
    }
    let record = service_fn(move |request: Request<Bytes>| {
        let message = PROTOS.get_message_by_name("pulumirpc.LogRequest").unwrap();
        log.lock().unwrap().push(decode(message, request.get_ref()));
        ready(Ok(Response::new(Bytes::new())))
    });
    Ok(tonic::server::Grpc::new(Raw).unary(record, call).await)
}
