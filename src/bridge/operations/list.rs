//! List: the objects of a resource type, each with an ID by which it can be imported.

use crate::{
    bridge::{Bridge, Context, Declared, Error, shared::marks::mark_inputs},
    cty::{Kind, Schema, Value, json},
    provider::{ListQuery, Listed, Subject},
    pulumi::Properties,
};

/// The protocol has no value for "no limit".
const NO_LIMIT: usize = i32::MAX as usize;

/// The part of a listing that a request asks for.
pub struct Page {
    /// Bounds the whole listing, over all its pages.
    pub limit: Option<usize>,
    pub size: Option<usize>,
    /// From the last page's [`Entry::More`]; empty for the first.
    pub token: String,
}

pub enum Entry {
    /// The query is not known yet.
    Unknown,
    Object {
        id: String,
        name: String,
    },
    /// The token of the next page.
    More(String),
}

impl Bridge {
    /// Hands each entry to `send` as it comes, until `send` returns false.
    pub async fn list(
        &self,
        context: &Context,
        token: &str,
        mut query: Properties,
        page: Page,
        send: &mut (dyn FnMut(Entry) -> bool + Send),
    ) -> Result<(), Error> {
        let ty = self.resource_type(token).await?;
        let name = &ty.subject.name;
        let Declared { catalog, naming } = self.declared().await?;
        let schema = catalog.schema(Kind::List, name);
        let schema = schema.map_err(|fault| self.invalid_schema(fault.under(&**name)))?;
        let Some((schema, identity)) = schema.zip(ty.subject.identity.as_ref()) else {
            let provider = self.label();
            return Err(Error::Failed(format!("the provider {provider} cannot list this type")));
        };
        let object = naming.object(Kind::List, name, &schema.block);
        let replies = self.replies(context, &object);
        mark_inputs(&mut query, &object);
        let subject = Subject { name: name.clone(), schema, identity: None };
        let config = self.validated(replies, Kind::List, &subject, &query).await?;
        if !config.is_wholly_known() {
            send(Entry::Unknown);
            return Ok(());
        }

        // Providers have no pages, so each page lists from the start and skips what was sent.
        let start = page.start()?;
        let limit = page.limit.unwrap_or(NO_LIMIT).min(NO_LIMIT);
        let end = start.saturating_add(page.size.unwrap_or(NO_LIMIT));
        let mut position = 0;
        let mut found = |Listed { display_name, identity: value }| {
            let wants_more = if position < start {
                true
            } else if position < end {
                send(Entry::Object { id: import_id(value, identity), name: display_name })
            } else {
                send(Entry::More(end.to_string()));
                false
            };
            position += 1;
            wants_more && position < limit
        };
        let limit = limit.min(end.saturating_add(1)) as i64;
        let query = ListQuery { schema: &subject.schema, config: &config, limit };
        replies.value(self.provider.list(&ty.subject, query, &mut found).await)
    }
}

impl Page {
    fn start(&self) -> Result<usize, Error> {
        if self.token.is_empty() {
            return Ok(0);
        }
        self.token.parse().map_err(|_| {
            Error::Failed("the continuation token is not one that a listing returned".into())
        })
    }
}

fn import_id(mut identity: Value, schema: &Schema) -> String {
    identity.forget_unknowns();
    if let Value::Map(members) = &mut identity {
        members.retain(|_, member| !member.is_null());
    }
    json::encode(&identity, &schema.block.ty).unwrap_or_default()
}
