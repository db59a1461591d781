//! Whether a config is valid: the checks that Terraform makes itself, and the provider's verdict.

use super::{limits, replies::Replies, wording::Wording};
use crate::{
    bridge::{Bridge, Error},
    cty::{Block, Fault, Kind, Nested, Nesting, Step, Value},
    provider::{Answer, Diagnostic, Reply, Severity, Subject},
    pulumi::Properties,
    translate::{field_at, to_terraform},
};

/// The config that `inputs` make, with its sets in Terraform's order.
pub fn config_of(wording: Wording, block: &Block, inputs: &Properties) -> Result<Value, Error> {
    limits::check_inputs(inputs)?;
    let config = to_terraform(inputs, wording.object)?;
    match miscounted_blocks(block, &config).as_slice() {
        [] => Ok(config.with_sorted_sets()),
        faults => Err(Error::Rejected(faults.iter().map(|it| wording.fault(it)).collect())),
    }
}

/// A provider's answer to the validation of a config.
pub struct Validation(Answer<()>);

impl Validation {
    /// Fails if the provider gave no answer. Whether an attribute is required can depend on the
    /// provider's environment, so only the provider can say that one is missing.
    pub fn new(wording: Wording, config: &Value, reply: Reply<()>) -> Result<Self, Error> {
        let mut answer = reply.map_err(|failure| Error::Failed(wording.failure(failure)))?;
        for diagnostic in &mut answer.diagnostics {
            if diagnostic.severity == Severity::Error
                && config.find(&diagnostic.path).is_some_and(Value::is_null)
                && field_at(wording.object, &diagnostic.path).is_some_and(|it| it.member.required)
            {
                diagnostic.summary = "this property is required; set it".into();
                diagnostic.detail.clear();
            }
        }
        Ok(Self(answer))
    }

    pub fn error_count(&self) -> usize {
        self.0.errors().count()
    }

    /// How many errors say that two inputs exclude each other, in the legacy SDK's words.
    pub fn conflict_count(&self) -> usize {
        let is_conflict = |error: &&Diagnostic| {
            error.summary == "Conflicting configuration arguments"
                || (error.summary == "Invalid combination of arguments"
                    && error.detail.contains("only one of"))
        };
        self.0.errors().filter(is_conflict).count()
    }

    /// Shows the warnings, and turns the errors into [`Error::Rejected`].
    pub fn result(self, replies: Replies) -> Result<(), Error> {
        replies.value_or_rejection(Ok(self.0))
    }
}

impl Bridge {
    /// The config that `inputs` make, if the provider finds it valid.
    pub async fn validated(
        &self,
        replies: Replies<'_>,
        kind: Kind,
        subject: &Subject,
        inputs: &Properties,
    ) -> Result<Value, Error> {
        let config = config_of(replies.wording, &subject.schema.block, inputs)?;
        let reply = self.provider.validate(kind, subject, &config).await;
        Validation::new(replies.wording, &config, reply)?.result(replies)?;
        Ok(config)
    }
}

fn miscounted_blocks(block: &Block, object: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    if object.as_map().is_none() {
        return faults;
    }
    for (name, member) in &block.members {
        let value = object.get(name);
        let Some(nested) = member.nested.as_ref().filter(|nested| nested.is_block) else {
            continue;
        };
        let within = |step: Option<Step>, object| {
            let faults = miscounted_blocks(&nested.block, object).into_iter();
            faults.map(move |fault| step.iter().cloned().fold(fault, Fault::under))
        };
        let inner: Vec<_> = match (nested.nesting, value) {
            (Nesting::Single | Nesting::Group, _) => within(None, value).collect(),
            (_, Value::Map(objects)) => {
                objects.iter().flat_map(|(key, it)| within(Some(key.into()), it)).collect()
            }
            _ => (value.children().enumerate())
                .flat_map(|(index, it)| within(Some(index.into()), it))
                .collect(),
        };
        let own = miscount(nested, value).map(Fault::new);
        faults.extend(own.into_iter().chain(inner).map(|fault| fault.under(name)));
    }
    faults
}

fn miscount(
    &Nested { nesting, min_items, max_items, .. }: &Nested,
    value: &Value,
) -> Option<String> {
    let count = match nesting {
        Nesting::Single => usize::from(!value.is_null()),
        Nesting::List | Nesting::Set if !value.is_unknown() => value.elements().len(),
        _ => return None,
    };
    if count == 0 && min_items > 0 {
        Some("is required; set it".into())
    } else if count < min_items {
        Some(format!("needs at least {min_items} items, but has {count}"))
    } else if max_items > 0 && count > max_items {
        Some(format!("allows at most {max_items} items, but has {count}"))
    } else {
        None
    }
}
