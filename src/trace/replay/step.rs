//! One call: from the recorded request to the one that is sent, and from its reply to notes.

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::{
    Options,
    compare::{Comparison, Generates, keep_wildcards, leaf_digests},
    follow::{Follower, Role},
    plugin::Plugin,
    providers::Meaning,
    replies::{Outcome, ReplyComparison, refusal},
};
use crate::{
    pulumi::{Property, PropertyPath},
    trace::{
        call::{Call, properties},
        report::Note,
    },
};

pub struct Step<'a> {
    pub call: &'a Call<'a>,
    pub meaning: &'a Meaning,
    /// Whether the call went to a static provider.
    pub is_static: bool,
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
            if let Some((replacement, sent)) = replacement.zip(request.get_mut(field)) {
                *sent = json!(replacement);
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

        let mut outcomes = [self.recorded(follower), now.clone()];
        if self.is_static {
            for reply in outcomes.iter_mut().flatten() {
                self.drop_conventions(plugin, reply).await;
            }
        }
        let compared = replies.compare(&outcomes[0], &outcomes[1]);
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

    /// The recorded outcome, with this run's generated values.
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

    /// Removes what a static provider writes into a reply and Trestle need not.
    async fn drop_conventions(&self, plugin: &Plugin, reply: &mut Json) {
        // In a preview, an empty `id` stands for an unknown one.
        if let (true, Some(Json::Object(outputs))) =
            (self.call.is_preview(), reply.get_mut("properties"))
        {
            outputs.retain(|key, value| key != "id" || *value != "");
        }
        if let ("Check", Some(inputs @ Json::Object(_))) =
            (self.call.method, reply.get_mut("inputs"))
            && let Some(kept) = plugin.without_schema_defaults(self.call.text("urn"), inputs).await
        {
            *inputs = kept;
        }
    }
}
