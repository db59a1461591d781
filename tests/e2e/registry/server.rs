//! A loopback HTTPS server with a private CA, which gives scripted replies and logs requests.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use bytes::Bytes;
use flate2::{Compression, read::GzEncoder};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::support::*;

/// A second name of every server. Unlike `localhost`, it is not exempt from proxies.
pub const PROXIED_NAME: &str = "registry.localhost";

/// The CA's certificate, and a server identity that it signed.
static TLS: LazyLock<(String, Arc<ServerConfig>)> = LazyLock::new(|| {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let names = CertificateParams::new(["127.0.0.1", PROXIED_NAME].map(String::from)).unwrap();
    let chain = vec![names.signed_by(&key, &authority).unwrap().into()];
    let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(chain, key);
    (authority.pem(), Arc::new(config.unwrap()))
});

/// A sandbox that trusts the servers and may download from them.
pub fn client() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.env("SSL_CERT_FILE", &sandbox.write("ca.pem", &TLS.0));
    sandbox.unset("PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION");
    sandbox
}

#[derive(Clone)]
pub enum Reply {
    Body(Bytes),
    /// With `Content-Encoding: gzip`, whatever the request accepts.
    Gzipped(Bytes),
    /// With `Retry-After: 0`.
    Status(u16),
    Redirect(String),
    /// Half of the body, and then the connection closes.
    Cut(Bytes),
    /// Half of the body, and then nothing until the client leaves.
    Stall(Bytes),
}

impl From<Value> for Reply {
    fn from(document: Value) -> Self {
        Self::Body(document.to_string().into())
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// `CONNECT` or `SOCKS HOST` for a request to act as a proxy, after which the server answers as the target too.
    pub path: String,
    pub authorization: Option<String>,
}

#[derive(Default)]
struct Site {
    /// A stack of replies for each path. The top one is popped, unless it is the only one.
    replies: BTreeMap<String, Vec<Reply>>,
    token: Option<String>,
    log: Vec<Request>,
}

pub struct Server {
    /// `127.0.0.1:PORT`
    pub host: String,
    site: Arc<Mutex<Site>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { host: listener.local_addr().unwrap().to_string(), site: Arc::default() };
        let site = server.site.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let site = site.clone();
                thread::spawn(move || serve_connection(socket, &site));
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("https://{}{path}", self.host)
    }

    pub fn serve(&self, path: &str, reply: impl Into<Reply>) {
        self.site.lock().unwrap().replies.insert(path.into(), vec![reply.into()]);
    }

    /// Gives `reply` to the next request for a path that is already served.
    pub fn serve_once(&self, path: &str, reply: Reply) {
        self.site.lock().unwrap().replies.get_mut(path).unwrap().push(reply);
    }

    pub fn body(&self, path: &str) -> Bytes {
        match &self.site.lock().unwrap().replies[path][0] {
            Reply::Body(body) => body.clone(),
            _ => panic!("{path} has no body"),
        }
    }

    pub fn edit(&self, path: &str, change: impl FnOnce(&mut Value)) {
        let mut document = serde_json::from_slice(&self.body(path)).unwrap();
        change(&mut document);
        self.serve(path, document);
    }

    /// From now on every JSON document needs this bearer token.
    pub fn require(&self, token: &str) {
        self.site.lock().unwrap().token = Some(format!("Bearer {token}"));
    }

    /// Takes the requests made so far.
    pub fn requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.site.lock().unwrap().log)
    }
}

impl Site {
    fn answer(&mut self, request: Request) -> Reply {
        self.log.push(request.clone());
        let reply = match self.replies.get_mut(&request.path) {
            None => Reply::Status(404),
            Some(replies) if replies.len() == 1 => replies[0].clone(),
            Some(replies) => replies.pop().unwrap(),
        };
        let is_document = matches!(&reply, Reply::Body(body) if body.starts_with(b"{"));
        match is_document && self.token.is_some() && request.authorization != self.token {
            true => Reply::Status(401),
            false => reply,
        }
    }
}

/// Answers one request. The first byte tells TLS from plain HTTP and from the two proxy protocols.
fn serve_connection(mut socket: TcpStream, site: &Mutex<Site>) -> io::Result<()> {
    let mut first = [0];
    socket.peek(&mut first)?;
    if first == *b"C" {
        let request = Request { path: "CONNECT".into(), ..read_request(&mut socket)? };
        site.lock().unwrap().log.push(request);
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    }
    if first == [5] {
        let path = format!("SOCKS {}", accept_socks(&mut socket)?);
        site.lock().unwrap().log.push(Request { path, authorization: None });
    }
    if first == *b"G" {
        return respond(&mut socket, site);
    }
    let mut stream = StreamOwned::new(ServerConnection::new(TLS.1.clone()).unwrap(), socket);
    respond(&mut stream, site)?;
    stream.conn.send_close_notify();
    stream.flush()
}

/// Answers a SOCKS 5 handshake that gives its target by name, and returns the name.
fn accept_socks(socket: &mut TcpStream) -> io::Result<String> {
    let mut message = [0; 512];
    let length = socket.read(&mut message)?;
    assert_eq!(length, 2 + usize::from(message[1]));
    socket.write_all(&[5, 0])?;
    let length = socket.read(&mut message)?;
    assert_eq!(message[..4], [5, 1, 0, 3]);
    socket.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0])?;
    Ok(String::from_utf8_lossy(&message[5..length - 2]).into_owned())
}

fn respond(stream: &mut (impl Read + Write), site: &Mutex<Site>) -> io::Result<()> {
    let request = read_request(stream)?;
    let mut compressed = Vec::new();
    let reply = site.lock().unwrap().answer(request);
    let (status, header, body) = match &reply {
        Reply::Status(status) => (*status, "Retry-After: 0".to_owned(), &[][..]),
        Reply::Redirect(url) => (302, format!("Location: {url}"), &[][..]),
        Reply::Gzipped(body) => {
            GzEncoder::new(&body[..], Compression::fast()).read_to_end(&mut compressed)?;
            (
                200,
                "Content-Type: application/json\r\nContent-Encoding: gzip".to_owned(),
                &compressed[..],
            )
        }
        Reply::Body(body) | Reply::Cut(body) | Reply::Stall(body) => {
            (200, "Content-Type: application/json".to_owned(), &body[..])
        }
    };
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status} -\r\n{header}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    let is_whole = !matches!(reply, Reply::Cut(_) | Reply::Stall(_));
    stream.write_all(head.as_bytes())?;
    stream.write_all(if is_whole { body } else { &body[..length / 2] })?;
    stream.flush()?;
    if matches!(reply, Reply::Stall(_)) {
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}

fn read_request(stream: &mut impl Read) -> io::Result<Request> {
    let lines = BufReader::new(stream).lines();
    let head = lines.take_while(|line| line.as_ref().map_or(true, |it| !it.is_empty()));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let path = head.first().and_then(|line| line.split(' ').nth(1));
    let authorization = (head.iter().filter_map(|line| line.split_once(": ")))
        .find(|(name, _)| name.to_lowercase().ends_with("authorization"));
    Ok(Request {
        path: path.ok_or(io::ErrorKind::UnexpectedEof)?.into(),
        authorization: authorization.map(|(_, value)| value.into()),
    })
}
