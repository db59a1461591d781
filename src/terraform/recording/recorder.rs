//! Writes a recording. An error ends the recording, and never the run.

use std::{
    fs::File,
    hash::BuildHasher,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    sync::Mutex,
    time::SystemTime,
};

use bytes::Bytes;
use foldhash::{HashSet, quality::FixedState};
use itertools::Itertools;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::{
    line::{Call, Contents, FORMAT, FORMAT_WITH_ACTIONS, Line, Names, UsedSchema, pack},
    readable::{self, Side},
};
use crate::{assets, platform};
use crate::{
    provider::Failure,
    terraform::{
        catalog::{Schemas, Section},
        method::Method,
    },
};

pub struct Recorder {
    package: Json,
    provider: String,
    process: String,
    /// Empty after an error.
    log: Mutex<Option<Log>>,
    on_error: Box<dyn Fn(io::Error) + Send + Sync>,
}

struct Log {
    file: File,
    /// The hashes of the lines that need to be in the file only once.
    written: HashSet<u64>,
}

impl Recorder {
    /// `package` is the parameter value. `on_error` is called at most once.
    pub fn new(
        path: &Path,
        package: &[u8],
        on_error: impl Fn(io::Error) + Send + Sync + 'static,
    ) -> Self {
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        Self {
            package: serde_json::from_slice(package).unwrap_or_default(),
            provider: hex::encode(&Sha256::digest(package)[..4]),
            process: format!("{}-{started:x}", std::process::id()),
            log: Mutex::new(Log::open(path).map_err(&on_error).ok()),
            on_error: Box::new(on_error),
        }
    }

    pub fn catalog(&self, schemas: &Schemas) {
        self.append(|line| {
            let names = schemas.entries().map(|(section, name, _)| (section, name.to_owned()));
            let names = Names::from_iter(names.into_group_map());
            let has_actions = names.contains_key(&Section::Action);
            let recording = if has_actions { FORMAT_WITH_ACTIONS } else { FORMAT };
            let names = pack(&serde_json::to_vec(&names)?)?;
            let contents =
                Contents { package: self.package.clone(), traits: schemas.traits, names };
            Ok(Line { recording, catalog: Some(contents), ..line })
        });
    }

    pub fn schema(&self, section: Section, name: &str, body: &[u8]) {
        self.append(|line| {
            let schema = UsedSchema { section, name: name.to_owned(), body: pack(body)? };
            Ok(Line { schema: Some(schema), ..line })
        });
    }

    pub fn secret(&self, secret: Json) {
        self.append(|line| Ok(Line { secret: Some(secret), ..line }));
    }

    pub fn call(
        &self,
        method: Method,
        request: &[u8],
        responses: &[Bytes],
        failure: Option<&Failure>,
    ) {
        let to_json = |side, message: &[u8]| {
            let malformed = || io::Error::other(format!("{} is malformed", method.name()));
            let mut json = readable::to_json(method, side, message).ok_or_else(malformed)?;
            assets::forget_paths(&mut json);
            io::Result::Ok(json)
        };
        self.append(|line| {
            let call = Call {
                process: self.process.clone(),
                method,
                request: to_json(Side::Request, request)?,
                responses: responses.iter().map(|it| to_json(Side::Response, it)).try_collect()?,
                failure: failure.map(Failure::to_string),
                unimplemented: matches!(failure, Some(Failure::Unimplemented(_))),
                redacted: false,
            };
            Ok(Line { call: Some(call), ..line })
        });
    }

    fn append(&self, fill: impl FnOnce(Line) -> io::Result<Line>) {
        let Ok(mut guard) = self.log.lock() else { return };
        let Some(log) = guard.as_mut() else { return };
        let blank = Line { recording: FORMAT, provider: self.provider.clone(), ..Line::default() };
        if let Err(error) = fill(blank).and_then(|line| log.append(&line)) {
            (self.on_error)(error);
            *guard = None;
        }
    }
}

impl Log {
    fn open(path: &Path) -> io::Result<Self> {
        let mut options = platform::open_options(platform::PRIVATE);
        let file = options.read(true).append(true).create(true).options().open(path)?;
        let mut written = HashSet::default();
        // Reading a pipe or a terminal would wait for ever.
        if file.metadata()?.is_file() {
            for line in BufReader::new(&file).split(b'\n') {
                written.insert(hash(&line?));
            }
        }
        Ok(Self { file, written })
    }

    fn append(&mut self, line: &Line) -> io::Result<()> {
        let mut text = serde_json::to_vec(line)?;
        if line.call.is_none() && !self.written.insert(hash(&text)) {
            return Ok(());
        }
        text.push(b'\n');
        // One write, so that the lines of several processes do not mix.
        self.file.write_all(&text)
    }
}

fn hash(line: &[u8]) -> u64 {
    FixedState::default().hash_one(line)
}
