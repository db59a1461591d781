//! A loopback REST service for the restapi provider.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use tiny_http::{Method, Request, Response, Server};

type Objects = BTreeMap<String, Value>;

/// `POST /things` stores an object at `/things/ID`, by its `id`; GET, PUT and DELETE work there.
/// `GET /things` lists the objects.
pub struct JsonStore {
    pub url: String,
    objects: Arc<Mutex<Objects>>,
    server: Arc<Server>,
}

impl JsonStore {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let objects = Arc::<Mutex<Objects>>::default();
        let store = Self {
            url: format!("http://{}", server.server_addr()),
            objects: objects.clone(),
            server: server.clone(),
        };
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let response = match serve(&mut objects.lock().unwrap(), &mut request) {
                    Some(object) => Response::from_string(object.to_string()),
                    None => Response::from_string("{}").with_status_code(404),
                };
                request.respond(response).ok();
            }
        });
        store
    }

    /// The objects by path, to read or to change behind the provider's back.
    pub fn objects(&self) -> MutexGuard<'_, Objects> {
        self.objects.lock().unwrap()
    }
}

impl Drop for JsonStore {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn serve(objects: &mut Objects, request: &mut Request) -> Option<Value> {
    let body = serde_json::from_reader::<_, Value>(request.as_reader()).ok();
    let path = request.url();
    let path = match request.method() {
        Method::Post => format!("{path}/{}", body.as_ref()?["id"].as_str()?),
        Method::Put => path.to_owned(),
        Method::Delete => return objects.remove(path),
        _ => return objects.get(path).cloned().or_else(|| list(objects, path)),
    };
    objects.insert(path, body.clone()?);
    body
}

/// The objects of a collection that has any.
fn list(objects: &Objects, collection: &str) -> Option<Value> {
    let prefix = format!("{collection}/");
    let members = objects.iter().filter(|(path, _)| path.starts_with(&prefix));
    let members = Vec::from_iter(members.map(|(_, object)| object.clone()));
    (!members.is_empty()).then_some(members.into())
}
