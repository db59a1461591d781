//! Invoke: data sources, ephemeral resources and functions.

use std::sync::Arc;

use super::{
    Bridge, Context, Declared, Error,
    outputs::{mark, warn_of_losses},
    wording::Wording,
};
use crate::{
    cty::{Fault, Kind, Value},
    provider::Subject,
    pulumi::{Properties, Property},
    translate::{Object, Target, arrange, mark_sensitive, to_pulumi, to_terraform_lenient},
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
                return self.call_function(context, name, &function, &args).await;
            }
            Some(Target::Resource(_)) | None => return Err(self.no_such(naming, token, false)),
        };
        let subject = self.subject(&**catalog, kind, name)?;
        let object = Object::of(&subject.schema.block);
        let wording = self.wording(context, &object);
        mark_sensitive(&mut args, &object);
        context.learn(&args);
        let config = self.validated(wording, kind, &subject, &args).await?;
        if !config.is_wholly_known() {
            // To the engine, a result with nothing in it is one that is not known yet.
            return Ok(Properties::new());
        }
        if kind == Kind::Ephemeral {
            self.open_ephemeral(context, subject, object, &config).await
        } else {
            self.read_data(wording, &subject, &object, &config, &args).await
        }
    }

    async fn read_data(
        &self,
        wording: Wording<'_>,
        subject: &Subject,
        object: &Arc<Object>,
        config: &Value,
        args: &Properties,
    ) -> Result<Properties, Error> {
        let mut state = wording.accept(self.provider.read_data(subject, config).await)?;
        wording.ensure_known(&state)?;
        warn_of_losses(wording.context, &state, object);
        arrange(&mut state, &to_terraform_lenient(args, object));
        let mut result = to_pulumi(&state, object);
        mark(&mut result, args, object, &self.configured().secrets);
        wording.context.learn(&result);
        Ok(if self.marks_results {
            result
        } else {
            Property::Object(result).revealed().into_object()
        })
    }
}

impl Wording<'_> {
    pub(super) fn ensure_known(self, result: &Value) -> Result<(), Error> {
        let fault = match result.first_unknown() {
            Some(path) => Fault { path, problem: "is unknown".into() },
            None if result.is_null() => Fault::new("is missing"),
            None => return Ok(()),
        };
        Err(Error::Failed(self.blame("gave an invalid result", &[fault])))
    }
}
