//! Invoke: data sources, ephemeral resources and functions.

use std::sync::Arc;

use crate::{
    bridge::{
        Bridge, Context, Declared, Error,
        shared::{
            marks::{mark_inputs, mark_outputs},
            outputs::warn_of_losses,
            replies::Replies,
        },
    },
    cty::{Kind, Value},
    provider::Subject,
    pulumi::{Properties, Property},
    secrecy,
    translate::{
        Object, Target, accept_python_arguments, arrange, to_pulumi, to_terraform_lenient,
    },
};

impl Bridge {
    pub async fn invoke(
        &self,
        context: &Context,
        token: &str,
        mut args: Properties,
    ) -> Result<Properties, Error> {
        let Declared { catalog, naming } = self.declared().await?;
        let (kind, name) = match naming.lookup(token) {
            Some(Target::DataSource(name)) => (Kind::DataSource, name),
            Some(Target::Ephemeral(name)) => (Kind::Ephemeral, name),
            Some(Target::Function(name)) => {
                let function = self.listed(name, catalog.function(name))?;
                let call = |args| self.call_function(context, name, &function, args);
                return self.with_assets(context, &Object::default(), args, call).await;
            }
            Some(Target::Resource(_) | Target::Action(_)) | None => {
                return Err(self.unknown_token(naming, token, false));
            }
        };
        let subject = self.subject(&**catalog, kind, name)?;
        let object = naming.function_at(token, &subject.schema.block)?;
        accept_python_arguments(&mut args, &object);
        let mapped_name = naming.mapped_name(token);
        if let Some(rules) = mapped_name.and_then(|name| self.rules(|table| table.function(name))) {
            rules.complete(&mut args, &object)?;
            rules.add_hidden_defaults(&mut args, &object);
        }
        mark_inputs(&mut args, &object);
        let look_up = |args| self.look_up(context, kind, subject, &object, args);
        self.with_assets(context, &object, args, look_up).await
    }

    async fn look_up(
        &self,
        context: &Context,
        kind: Kind,
        subject: Subject,
        object: &Arc<Object>,
        args: Properties,
    ) -> Result<Properties, Error> {
        let replies = self.replies(context, object);
        let config = self.validated(replies, kind, &subject, &args).await?;
        if !config.is_wholly_known() {
            // The engine takes an empty result as unknown.
            return Ok(Properties::new());
        }
        if kind == Kind::Ephemeral {
            self.open_ephemeral(context, subject, object.clone(), &config).await
        } else {
            self.read_data(replies, &subject, object, &config, &args).await
        }
    }

    async fn read_data(
        &self,
        replies: Replies<'_>,
        subject: &Subject,
        object: &Arc<Object>,
        config: &Value,
        args: &Properties,
    ) -> Result<Properties, Error> {
        let mut state = replies.value(self.provider.read_data(subject, config).await)?;
        replies.ensure_known(&state)?;
        warn_of_losses(replies.context, &state, object);
        arrange(&mut state, &to_terraform_lenient(args, object));
        let mut result = to_pulumi(&state, object);
        mark_outputs(&mut result, args, object, &self.configured().secrets);
        // The marks may not reach the server, which learns all other secrets.
        secrecy::learn(&result);
        Ok(if self.marks_results() {
            result
        } else {
            Property::Object(result).revealed().into_object()
        })
    }
}
