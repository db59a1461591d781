//! Whether a config is valid: the checks that Terraform makes itself, and the provider's verdict.

use super::{Bridge, Error, limits, wording::Wording};
use crate::{
    cty::{Block, Fault, Kind, Nested, Nesting, Step, Value},
    provider::{Diagnostic, Reply, Severity, Subject},
    pulumi::Properties,
    translate::{field_at, to_terraform},
};

impl Wording<'_> {
    /// The config that `inputs` make, with its sets in Terraform's order.
    pub fn config(self, block: &Block, inputs: &Properties) -> Result<Value, Error> {
        limits::enforce(inputs)?;
        let config = to_terraform(inputs, self.object)?;
        match miscounted_blocks(block, &config).as_slice() {
            [] => Ok(config.with_sorted_sets()),
            faults => Err(Error::Rejected(faults.iter().map(|it| self.fault(it)).collect())),
        }
    }

    /// Judges the answer to a validation of `config`. Whether an attribute is required can depend
    /// on the provider's environment, so only the provider can say that one is missing.
    pub fn verdict(self, config: &Value, mut reply: Reply<()>) -> Result<(), Error> {
        let is_about_missing = |diagnostic: &&mut Diagnostic| {
            diagnostic.severity == Severity::Error
                && config.find(&diagnostic.path).is_some_and(Value::is_null)
                && field_at(self.object, &diagnostic.path).is_some_and(|it| it.member.required)
        };
        let diagnostics = reply.iter_mut().flat_map(|answer| &mut answer.diagnostics);
        for diagnostic in diagnostics.filter(is_about_missing) {
            diagnostic.summary = "this property is required; set it".into();
            diagnostic.detail.clear();
        }
        self.judge(reply)
    }
}

impl Bridge {
    /// The config that `inputs` make, if the provider finds it valid.
    pub(super) async fn validated(
        &self,
        wording: Wording<'_>,
        kind: Kind,
        subject: &Subject,
        inputs: &Properties,
    ) -> Result<Value, Error> {
        let config = wording.config(&subject.schema.block, inputs)?;
        wording.verdict(&config, self.provider.validate(kind, subject, &config).await)?;
        Ok(config)
    }
}

fn miscounted_blocks(block: &Block, object: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (name, member) in block.members.iter().filter(|_| object.as_map().is_some()) {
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
