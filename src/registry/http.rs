//! HTTP requests with retries, size limits and progress. A token is sent only to its own host.

use std::cell::OnceCell;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::MultiGzDecoder;
use percent_encoding::percent_decode_str;
use rustls_native_certs::load_certs_from_paths;
use serde::de::DeserializeOwned;
use ureq::http::{HeaderValue, Response, StatusCode, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};
use url::{Position, Url};

use super::credentials::{Credentials, where_to_put_token};
use super::environment::Environment;
use super::error::{Error, Result, error};
use super::{Event, Events, netrc, proxy};

const MAX_DOCUMENT_BYTES: u64 = 16 << 20;
const MAX_DOWNLOAD_BYTES: u64 = 2 << 30;
const MAX_REDIRECTS: usize = 10;
const DEFAULT_RETRIES: u32 = 2;
const DEFAULT_TIMEOUT_SECONDS: u32 = 10;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const MAX_BACKOFF: Duration = Duration::from_secs(30);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);

pub(super) struct Http<'a> {
    environment: &'a Environment,
    credentials: &'a Credentials,
    events: Events<'a>,
    /// Made on first use, since loading the system's certificates takes milliseconds.
    agent: OnceCell<Agent>,
}

/// A JSON document, and the URL that its links are relative to.
pub(super) struct Document<T> {
    pub content: T,
    pub url: Url,
}

/// Why one attempt failed.
enum Failure {
    Permanent(Error),
    /// Worth another try, after the pause that the server asked for, if it did.
    Transient(Error, Option<Duration>),
}

type Attempt<T> = std::result::Result<T, Failure>;

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Permanent(error.into())
    }
}

impl<'a> Http<'a> {
    pub fn new(
        environment: &'a Environment,
        credentials: &'a Credentials,
        events: Events<'a>,
    ) -> Self {
        Self { environment, credentials, events, agent: OnceCell::new() }
    }

    /// Gets a document with the token for `host`. `None` means 404.
    pub fn json<T: DeserializeOwned>(&self, url: &Url, host: &str) -> Result<Option<Document<T>>> {
        self.retry("TF_REGISTRY_DISCOVERY_RETRY", || {
            let Some((url, response)) = self.open(url, Some(host))? else {
                return Ok(None);
            };
            let content = serde_json::from_slice(&read(&url, response)?).map_err(|cause| {
                error!(
                    "{} did not answer as a provider registry or mirror does ({cause}). \
                     Check the address, and that no login page or proxy answers in its place",
                    redacted(&url)
                )
            })?;
            Ok(Some(Document { content, url }))
        })
    }

    /// Gets a small file, with no token.
    pub fn bytes(&self, url: &Url) -> Result<Vec<u8>> {
        self.retry("TF_REGISTRY_DISCOVERY_RETRY", || read(url, self.open_file(url)?))
    }

    /// Streams a file to `path`, with no token, and reports progress under the name `what`.
    pub fn download(&self, url: &Url, path: &Path, what: &str) -> Result<()> {
        self.retry("TF_PROVIDER_DOWNLOAD_RETRY", || {
            let response = self.open_file(url)?;
            let total = if is_gzipped(&response) { None } else { response.body().content_length() };
            let report = |done, total| {
                let what = what.to_owned();
                (self.events)(Event::Downloading { what, done, total });
            };
            let mut file = fs_err::File::create(path)?;
            let mut reported = Instant::now();
            report(0, total);
            let size = copy(url, response, &mut file, MAX_DOWNLOAD_BYTES, |done| {
                if reported.elapsed() >= PROGRESS_INTERVAL && Some(done) != total {
                    reported = Instant::now();
                    report(done, total);
                }
            })?;
            report(size, Some(size));
            Ok(())
        })
    }

    /// Repeats `attempt` as often as the variable `setting` allows, with doubling pauses.
    fn retry<T>(&self, setting: &str, attempt: impl Fn() -> Attempt<T>) -> Result<T> {
        let retries = self.environment.number(setting).unwrap_or(DEFAULT_RETRIES);
        let mut pause = FIRST_BACKOFF;
        let mut retried = 0;
        loop {
            match attempt() {
                Ok(value) => return Ok(value),
                Err(Failure::Permanent(error)) => return Err(error),
                Err(Failure::Transient(error, _)) if retried == retries => {
                    return Err(error!("{error} (retries: {retries}; {setting} sets more)"));
                }
                Err(Failure::Transient(_, asked)) => {
                    std::thread::sleep(asked.unwrap_or(pause).min(MAX_BACKOFF));
                    pause = pause.saturating_mul(2);
                    retried += 1;
                }
            }
        }
    }

    fn open_file(&self, url: &Url) -> Attempt<Response<Body>> {
        let (_, response) = self.open(url, None)?.ok_or_else(|| {
            error!(
                "{} is listed but answered 404 Not Found. The release may have been withdrawn: \
                 choose another version, or tell its publisher",
                redacted(url)
            )
        })?;
        Ok(response)
    }

    /// Follows redirects to a success or a 404. The token for `host` is not sent after the
    /// first redirect to another host or port.
    fn open(&self, start: &Url, host: Option<&str>) -> Attempt<Option<(Url, Response<Body>)>> {
        let is_file = host.is_none();
        let mut host = host;
        let mut url = start.clone();
        for _ in 0..=MAX_REDIRECTS {
            let token = match host {
                Some(host) => self.bearer_authorization(host)?,
                None => None,
            };
            let authorization = match &token {
                Some(token) => Some(token.clone()),
                None => self.basic_authorization(&url, is_file),
            };
            let response = self.send(&url, authorization.as_ref())?;
            let status = response.status();
            if status.is_success() {
                return Ok(Some((url, response)));
            }
            if status == StatusCode::NOT_FOUND {
                return Ok(None);
            }
            let target = header_text(&response, header::LOCATION).and_then(|it| url.join(it).ok());
            let (true, Some(target)) = (status.is_redirection(), target) else {
                return Err(status_failure(&url, &response, host, token.is_some()));
            };
            if target.scheme() != "https" && target.scheme() != url.scheme() {
                return Err(error!(
                    "{} redirects to {}, which is not HTTPS. Tell its operator",
                    redacted(&url),
                    redacted(&target)
                )
                .into());
            }
            if target.origin() != url.origin() {
                host = None;
            }
            url = target;
        }
        Err(error!(
            "{} redirects more than {MAX_REDIRECTS} times. Tell its operator",
            redacted(start)
        )
        .into())
    }

    fn bearer_authorization(&self, host: &str) -> Result<Option<HeaderValue>> {
        let header = |token| {
            HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| {
                error!(
                    "the token for {host} holds a line break or a control character. Correct it {}",
                    where_to_put_token(host)
                )
            })
        };
        self.credentials.token(host, self.events)?.map(header).transpose()
    }

    /// The user name and password in `url`, or else for a file those in `.netrc`.
    fn basic_authorization(&self, url: &Url, is_file: bool) -> Option<HeaderValue> {
        let pair: Vec<u8> = if !url.username().is_empty() || url.password().is_some() {
            let encoded = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            percent_decode_str(&encoded).collect()
        } else if is_file {
            let (login, password) = netrc::login(url, self.environment, self.events)?;
            format!("{login}:{password}").into()
        } else {
            return None;
        };
        HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair))).ok()
    }

    fn send(&self, url: &Url, authorization: Option<&HeaderValue>) -> Attempt<Response<Body>> {
        let proxy = proxy::for_url(url, self.environment)?;
        let route = match &proxy {
            Some(proxy) => format!(" through the proxy {}:{}", proxy.host(), proxy.port()),
            None => String::new(),
        };
        let mut request = self.agent()?.get(url.as_str());
        if let Some(authorization) = authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let response = request.config().proxy(proxy).build().call();
        response.map_err(|cause| match certificate_problem(&cause) {
            Some(problem) => Failure::Permanent(error!(
                "the certificate of {} is not trusted ({problem}). If a private CA or a proxy \
                 signs it, name a file with that CA's certificate in SSL_CERT_FILE",
                redacted(url)
            )),
            None => Failure::Transient(
                error!(
                    "cannot reach {}{route} ({cause}). Check the network, HTTPS_PROXY and \
                     NO_PROXY; on a closed network, use a mirror made by `trestle providers mirror`",
                    redacted(url)
                ),
                None,
            ),
        })
    }

    fn agent(&self) -> Result<&Agent> {
        if let Some(agent) = self.agent.get() {
            return Ok(agent);
        }
        let mut found = rustls_native_certs::load_native_certs();
        // As in Terraform, a private CA adds to the system's: its registry may link to public hosts.
        let is_set = |name| self.environment.get(name).is_some();
        if is_set("SSL_CERT_FILE") && !is_set("SSL_CERT_DIR") && found.errors.is_empty() {
            for folder in crate::platform::CA_FOLDERS.iter().map(Path::new) {
                found.certs.extend(load_certs_from_paths(None, Some(folder)).certs);
            }
        }
        if found.certs.is_empty() {
            let cause = found.errors.first().map(|cause| format!(" ({cause})"));
            return Err(error!(
                "no CA certificates were found{}. Install the system's ca-certificates package, \
                 or name a PEM file in SSL_CERT_FILE",
                cause.unwrap_or_default()
            ));
        }
        let roots = (found.certs.iter()).map(|root| Certificate::from_der(root).to_owned());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::from(roots))
            .unversioned_rustls_crypto_provider(Arc::new(
                rustls::crypto::aws_lc_rs::default_provider(),
            ))
            .build();
        let seconds = self.environment.number("TF_REGISTRY_CLIENT_TIMEOUT");
        let seconds = seconds.filter(|&it| it > 0);
        let timeout = Duration::from_secs(seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).into());
        let config = Agent::config_builder()
            .tls_config(tls)
            .user_agent(concat!("trestle/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            // A caching mirror may fetch a whole archive before it sends the first byte.
            .timeout_per_read(Some(timeout.max(READ_TIMEOUT)))
            .build();
        Ok(self.agent.get_or_init(|| config.into()))
    }
}

/// The failure for a status that is neither success, redirect nor 404. `host` is `None` for a
/// request that may carry no token.
fn status_failure(
    url: &Url,
    response: &Response<Body>,
    host: Option<&str>,
    had_token: bool,
) -> Failure {
    let status = response.status();
    let advice = match (status.as_u16(), host) {
        (401 | 403, Some(host)) if had_token => {
            format!("It refused the token for {host}. Put a valid one {}", where_to_put_token(host))
        }
        (401 | 403, _) if url.password().is_some() => {
            "It refused the password in the URL. Check it, and percent-encode any `%`, `/`, `?` or `#`"
                .to_owned()
        }
        (401 | 403, Some(host)) => {
            format!("It needs a token. Put one {}", where_to_put_token(host))
        }
        (401 | 403, None) => "Tokens are never sent to a download URL or after a redirect to \
                              another host, so put a login for a download's host in ~/.netrc, or \
                              tell its operator"
            .to_owned(),
        (429, _) => "It is limiting requests. Try again later, or use a mirror".to_owned(),
        _ => "Try again later, or tell its operator".to_owned(),
    };
    let error = error!("{} answered {status}. {advice}", redacted(url));
    if status == StatusCode::TOO_MANY_REQUESTS
        || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
    {
        let seconds = header_text(response, header::RETRY_AFTER).and_then(|it| it.parse().ok());
        return Failure::Transient(error, seconds.map(Duration::from_secs));
    }
    Failure::Permanent(error)
}

fn certificate_problem(error: &ureq::Error) -> Option<&rustls::CertificateError> {
    let tls = match error {
        ureq::Error::Rustls(tls) => tls,
        ureq::Error::Io(io) => io.get_ref()?.downcast_ref()?,
        _ => return None,
    };
    match tls {
        rustls::Error::InvalidCertificate(problem) => Some(problem),
        _ => None,
    }
}

fn header_text(response: &Response<Body>, name: header::HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// Some servers compress a reply although the request did not offer to accept that.
fn is_gzipped(response: &Response<Body>) -> bool {
    header_text(response, header::CONTENT_ENCODING)
        .is_some_and(|it| it.eq_ignore_ascii_case("gzip"))
}

fn read(url: &Url, response: Response<Body>) -> Attempt<Vec<u8>> {
    let mut bytes = Vec::new();
    copy(url, response, &mut bytes, MAX_DOCUMENT_BYTES, |_| {})?;
    Ok(bytes)
}

/// Copies a body to `sink`, decompressed. A read error is transient, and a write error is permanent.
fn copy(
    url: &Url,
    response: Response<Body>,
    sink: &mut impl Write,
    limit: u64,
    mut progress: impl FnMut(u64),
) -> Attempt<u64> {
    let announced = response.body().content_length().unwrap_or(0);
    let mut body: Box<dyn Read> = if is_gzipped(&response) {
        Box::new(MultiGzDecoder::new(response.into_body().into_reader()))
    } else {
        Box::new(response.into_body().into_reader())
    };
    let mut buffer = vec![0; 64 << 10];
    let mut done = 0;
    while announced.max(done) <= limit {
        match body.read(&mut buffer) {
            Ok(0) => return Ok(done),
            Ok(count) => {
                sink.write_all(&buffer[..count])?;
                done += count as u64;
                progress(done);
            }
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => {
                let error = error!(
                    "the connection to {} broke after {done} bytes ({cause}). \
                     Check the network and try again",
                    redacted(url)
                );
                return Err(Failure::Transient(error, None));
            }
        }
    }
    Err(error!("{} is larger than the limit of {} MiB", redacted(url), limit >> 20).into())
}

/// A URL without its password and query, which often carry secrets.
pub(super) fn redacted(url: &Url) -> String {
    let place = &url[Position::BeforeHost..Position::AfterPath];
    format!("{}://{place}", url.scheme())
}

/// Resolves a link that the document at `base` gave.
pub(super) fn resolve_link(base: &Url, link: &str) -> Result<Url> {
    (base.join(link).ok()).filter(|url| matches!(url.scheme(), "https" | "http")).ok_or_else(|| {
        error!("{} gave a link that is not a web URL. Tell its operator", redacted(base))
    })
}

/// The URL of `path` below `base`, whether or not that ends in a slash.
pub(super) fn with_path(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
    url
}
