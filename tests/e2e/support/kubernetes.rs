//! A real Kubernetes API server of one test's own.

use std::sync::Arc;

use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use super::{PATIENCE, Running, Sandbox, reserved_port, tool};

const TOKEN: &str = "token-of-the-administrator";

/// etcd and kube-apiserver on 127.0.0.1, with the namespace `default`. There are no controllers and
/// no nodes: objects are stored, but no pod runs and a deleted namespace never goes away.
pub struct Kubernetes {
    url: String,
    certificate: String,
    client: Agent,
    _servers: [Running; 2],
    _sandbox: Sandbox,
}

impl Kubernetes {
    /// Takes several seconds of CPU.
    #[track_caller]
    pub fn start() -> Self {
        let sandbox = Sandbox::new();
        let [etcd_url, peer_url] =
            [(); 2].map(|()| format!("http://127.0.0.1:{}", reserved_port()));
        let etcd = Running::start(sandbox.command(&tool("kubernetes/bin/etcd")).args([
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            &format!("--listen-client-urls={etcd_url}"),
            &format!("--advertise-client-urls={etcd_url}"),
            &format!("--listen-peer-urls={peer_url}"),
            &format!("--initial-advertise-peer-urls={peer_url}"),
            &format!("--initial-cluster=default={peer_url}"),
        ]));

        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        let (certificate, port) = (identity.cert.pem(), reserved_port());
        let url = format!("https://127.0.0.1:{port}");
        sandbox.write("certificate.pem", &certificate);
        sandbox.write("key.pem", identity.signing_key.serialize_pem());
        sandbox.write("tokens.csv", format!("{TOKEN},admin,1,system:masters\n"));
        let api = Running::start(sandbox.command(&tool("kubernetes/bin/kube-apiserver")).args([
            &format!("--etcd-servers={etcd_url}"),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            &format!("--secure-port={port}"),
            // The default reconciler refuses to advertise a loopback address.
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--tls-cert-file=certificate.pem",
            "--tls-private-key-file=key.pem",
            "--token-auth-file=tokens.csv",
            "--service-account-key-file=certificate.pem",
            "--service-account-signing-key-file=key.pem",
            &format!("--service-account-issuer={url}"),
        ]));

        let client = client_that_trusts(&certificate);
        let answers = |path: &&str| {
            let reply = client.run(request("GET", &format!("{url}{path}"), "", String::new()));
            reply.is_ok_and(|reply| reply.status() == 200)
        };
        let is_ready = || ["/readyz", "/api/v1/namespaces/default"].iter().all(answers);
        let api = api.until("the API server is ready", is_ready);
        Self { url, certificate, client, _servers: [api, etcd], _sandbox: sandbox }
    }

    /// The kubernetes provider's config in Pulumi's spelling.
    pub fn config(&self) -> Value {
        json!({"host": self.url, "token": TOKEN, "clusterCaCertificate": self.certificate})
    }

    /// What is at a path such as `/api/v1/namespaces/default/configmaps/web`, or null if nothing is.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        match self.send("GET", path, "", String::new()) {
            (200, object) => object,
            (404, _) => Value::Null,
            (status, reply) => panic!("GET {path} gave {status}: {reply}"),
        }
    }

    /// Changes an object behind Pulumi's back by a JSON merge patch, and returns the result.
    #[track_caller]
    pub fn patch(&self, path: &str, patch: Value) -> Value {
        let media_type = "application/merge-patch+json";
        let (status, reply) = self.send("PATCH", path, media_type, patch.to_string());
        assert_eq!(status, 200, "PATCH {path} gave {reply}");
        reply
    }

    /// Any request: its status and its JSON reply.
    #[track_caller]
    fn send(&self, method: &str, path: &str, media_type: &str, body: String) -> (u16, Value) {
        let request = request(method, &format!("{}{path}", self.url), media_type, body);
        let mut reply = self.client.run(request).unwrap();
        (reply.status().as_u16(), serde_json::from_reader(reply.body_mut().as_reader()).unwrap())
    }
}

fn request(method: &str, url: &str, media_type: &str, body: String) -> http::Request<String> {
    let request = http::Request::builder().method(method).uri(url);
    let request = request.header("Authorization", format!("Bearer {TOKEN}"));
    request.header("Content-Type", media_type).body(body).unwrap()
}

fn client_that_trusts(certificate: &str) -> Agent {
    let root = Certificate::from_pem(certificate.as_bytes()).unwrap();
    let cryptography = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::from([root]));
    let tls = tls.unversioned_rustls_crypto_provider(cryptography).build();
    let config = Agent::config_builder().tls_config(tls).proxy(None).http_status_as_error(false);
    config.timeout_global(Some(PATIENCE)).build().into()
}
