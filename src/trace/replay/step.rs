//! One call: from the recorded request to the one that is sent, and from its reply to notes.

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::{
    Options,
    compare::{Comparison, Generates, keep_wildcards, leaf_digests},
    dialect::Dialect,
    follow::{Follower, Role},
    plugin::Plugin,
    replies::{Outcome, ReplyComparison, refusal},
    tokens::Meaning,
};
use crate::{
    pulumi::{Property, PropertyPath},
    trace::{
        call::{Call, PARTS, properties, texts},
        report::Note,
    },
};

pub struct Step<'a> {
    pub call: &'a Call<'a>,
    /// For a call about config, its token is empty.
    pub meaning: &'a Meaning,
    /// Present if the trace may be a static provider's.
    pub dialect: Option<Dialect<'a>>,
    pub options: &'a Options<'a>,
}

impl Step<'_> {
    pub fn request(&self, follower: &mut Follower) -> Json {
        let (call, urn) = (self.call, self.call.text("urn"));
        let mut request = call.request.clone();
        if !request.is_object() {
            request = json!({});
        }
        follower.update(&mut request);
        if call.method == "Configure" && request.get("args").is_none() {
            let variables = request["variables"].as_object().into_iter().flatten();
            let name = |key: &str| key.rsplit(':').next().unwrap_or_default().to_owned();
            request["args"] = variables.map(|(key, value)| (name(key), value.clone())).collect();
        }
        for (field, role) in self.fields() {
            let replacement =
                role.and_then(|role| follower.replacement(urn, role, &call.properties(field)));
            match (replacement, request.get_mut(field)) {
                (Some(replacement), Some(sent)) => *sent = json!(replacement),
                (None, Some(sent)) => self.respell_properties(sent),
                (_, None) => {}
            }
            if call.is_about_config()
                && let Some(Json::Object(config)) = request.get_mut(field)
            {
                for (key, value) in &self.options.config {
                    config.insert(key.clone(), value.as_str().into());
                }
            }
        }
        if !call.text("id").is_empty()
            && let Some(id) = follower.id(urn, call.text("id"))
        {
            request["id"] = id.into();
        }
        if let Some(paths) = request.get_mut("ignoreChanges") {
            *paths = texts(paths).map(|path| self.respell_path(path)).collect();
        }
        if !call.is_about_config() {
            let (old, new) = (call.token(), &self.meaning.token);
            let renamed = |it: &str| it.replacen(&format!("{old}::"), &format!("{new}::"), 1);
            for (field, ours) in
                [("urn", renamed(urn)), ("type", new.clone()), ("tok", new.clone())]
            {
                request.get_mut(field).into_iter().for_each(|sent| *sent = ours.as_str().into());
            }
        }
        request
    }

    /// The fields of the request that hold properties, with the role in which an earlier reply may
    /// have returned them.
    fn fields(&self) -> Vec<(&'static str, Option<Role>)> {
        let (inputs, state) = (Some(Role::Inputs), Some(Role::State));
        let request = self.call.request;
        match self.call.method {
            // An import checks what Read has returned. Otherwise `news` is the program's.
            "Check" => vec![
                ("olds", inputs),
                ("news", if request["olds"] == request["news"] { inputs } else { None }),
            ],
            "Create" => vec![("properties", inputs)],
            "Diff" | "Update" => vec![("olds", state), ("oldInputs", inputs), ("news", inputs)],
            "Read" => vec![("properties", state), ("inputs", inputs)],
            "Delete" => vec![("properties", state), ("oldInputs", inputs)],
            _ => ["args", "olds", "oldInputs", "news"].map(|field| (field, None)).into(),
        }
    }

    /// Sends the call, compares the replies, and tells `follower` what has come back.
    pub async fn send(
        &self,
        plugin: &Plugin,
        sent: &Json,
        follower: &mut Follower,
    ) -> Result<(Outcome, Vec<Note>)> {
        let call = self.call;
        let is_exact = self.options.is_from_recording();
        // Only a plan distinguishes a default, which it knows, from a generated value.
        let mut planned = Json::Null;
        if call.method == "Create" && !is_exact {
            let mut preview = sent.clone();
            preview["preview"] = true.into();
            planned = plugin.call(call.method, &preview).await.unwrap_or_default();
        }
        let now = plugin.call(call.method, sent).await;

        let autonamed = self.meaning.autonamed.as_deref();
        let generates = match call.method {
            _ if is_exact || call.is_about_config() => Generates::Nothing,
            "Check" => autonamed.map_or(Generates::Nothing, Generates::Name),
            "Create" | "Update" => Generates::Computed,
            "Read" | "Invoke" => Generates::Outputs,
            _ => Generates::Nothing,
        };
        let mut ignored = self.options.ignored.clone();
        ignored.extend(self.dialect.iter().flat_map(|dialect| {
            self.options.ignored.iter().map(|path| dialect.path(path, &self.meaning.shape))
        }));
        if call.is_about_config() {
            let overridden = self.options.config.iter().map(|(key, _)| key.as_str().into());
            ignored.extend(overridden.map(|key| PropertyPath::default().key(&key)));
        }
        let inputs =
            ["news", "args", if call.method == "Create" { "properties" } else { "inputs" }];
        let known = inputs.iter().map(|it| &sent[it]).chain([&planned]);
        let given = leaf_digests(&Property::Array(known.map(Property::from).collect()));
        let comparison =
            Comparison { ignored: &ignored, generates, is_preview: call.is_preview(), given };
        let replies = ReplyComparison { comparison, shape: &self.meaning.shape, is_exact };

        let compared = replies.compare(&self.recorded(follower), &now);
        compared.generated.iter().for_each(|(recorded, now)| follower.generated(recorded, now));
        if !call.is_about_config() {
            self.follow(&now, follower);
        }
        Ok((now, compared.notes))
    }

    fn follow(&self, now: &Outcome, follower: &mut Follower) {
        let (call, urn) = (self.call, self.call.text("urn"));
        if call.is_preview() {
            return;
        }
        let reply = if refusal(now).is_none() { now.as_ref().ok() } else { None };
        let now_id = reply.and_then(|reply| reply["id"].as_str());
        if let Some(id) = call.response["id"].as_str()
            && (now_id.is_some() || call.method == "Create")
        {
            follower.record_id(urn, id, now_id);
        }
        let Some(reply) = reply else { return };
        for (field, role) in [("inputs", Role::Inputs), ("properties", Role::State)] {
            if let Some((recorded, now)) = call.response.get(field).zip(reply.get(field)) {
                follower.returned(urn, role, properties(recorded), properties(now));
            }
        }
    }

    /// The recorded outcome, in Trestle's spelling and with this run's generated values.
    fn recorded(&self, follower: &mut Follower) -> Outcome {
        if let Some(error) = self.call.error() {
            return Err(error.to_owned());
        }
        let mut reply = self.call.response.clone();
        follower.update(&mut reply);
        if let Some(id) = reply.get_mut("id")
            && let Some(followed) =
                id.as_str().and_then(|id| follower.id(self.call.text("urn"), id))
            && self.call.method == "Read"
        {
            *id = followed.into();
        }
        for (name, field) in reply.as_object_mut().into_iter().flatten() {
            match (name.as_str(), field) {
                ("diffs" | "replaces", paths) => {
                    *paths = texts(paths).map(|it| self.respell_path(it)).collect()
                }
                ("detailedDiff", Json::Object(entries)) => {
                    let recorded = std::mem::take(entries).into_iter();
                    entries.extend(recorded.map(|(path, entry)| (self.respell_path(&path), entry)));
                }
                (name, part) if PARTS.iter().any(|(field, _)| *field == name) => {
                    self.respell_properties(part)
                }
                _ => {}
            }
        }
        Ok(reply)
    }

    /// The entry as it would be logged now. Wildcards stay.
    pub fn updated(&self, entry: &Json, sent: Json, now: Outcome) -> Json {
        let mut entry = entry.as_object().cloned().unwrap_or_default();
        entry.retain(|name, _| name != "response" && name != "errors");
        entry.insert("request".into(), sent);
        match now {
            Ok(reply) => {
                let mut reply = Property::from(&reply);
                keep_wildcards(&Property::from(self.call.response), &mut reply);
                entry.insert("response".into(), json!(reply))
            }
            Err(error) => entry.insert(
                "errors".into(),
                json!([format!("rpc error: code = Unknown desc = {error}")]),
            ),
        };
        entry.into()
    }

    fn respell_properties(&self, json: &mut Json) {
        let (Some(dialect), Json::Object(_)) = (self.dialect, &*json) else { return };
        let mut recorded = properties(json);
        // In a preview, a static provider gives an empty `id` for an unknown one.
        recorded.retain(|key, value| {
            &**key != "id" || value.as_str() != Some("") || !self.call.is_preview()
        });
        let Meaning { shape, autonamed, .. } = self.meaning;
        *json = json!(dialect.properties(recorded, shape, autonamed.as_deref()));
    }

    fn respell_path(&self, path: &str) -> String {
        let parsed = self.dialect.zip(path.parse().ok());
        let respelt =
            parsed.map(|(dialect, path)| (dialect.path(&path, &self.meaning.shape), path));
        respelt.filter(|(new, old)| new != old).map_or(path.to_owned(), |(new, _)| new.to_string())
    }
}
