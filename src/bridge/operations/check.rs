//! Check: names the resource if the program does not, marks its secrets, and validates it.

use crate::{
    bridge::{
        Autonaming, Error,
        shared::{
            marks::mark_inputs,
            memory::{Digest, Note},
            resource::Resource,
            validation::{Validation, config_of},
        },
    },
    pulumi::{Properties, Property},
    translate::{Field, unique_name},
};

/// Leaves an optional name unset, in languages whose SDKs drop a null.
const UNSET: &str = "(unset)";

/// Where the name in the checked inputs comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NameSource {
    /// The program gives the name, or there is none.
    Program,
    /// The last checked inputs.
    Kept,
    New,
}

impl Resource<'_> {
    /// The inputs to store. `olds` are those that were checked last time.
    pub async fn check(
        &self,
        olds: &Properties,
        mut news: Properties,
        autonaming: &Autonaming,
    ) -> Result<Properties, Error> {
        if let Some(rules) = self.rules() {
            return self.check_mapped(rules, olds, news, autonaming).await;
        }
        let field = self.ty.shape.autonamed_field();
        let source = field.map_or(NameSource::Program, |field| {
            autoname(field, self.context.urn.name(), olds, &mut news, autonaming)
        });
        mark_inputs(&mut news, self.object());
        self.learn_assets(&news);
        let validation = self.validate(&news).await?;
        let made_field = if source == NameSource::Program { None } else { field };
        match made_field {
            None => validation.result(self.replies())?,
            Some(field) => {
                let may_drop =
                    !field.member.required && !matches!(autonaming, Autonaming::Enforce(_));
                let name = MadeName { field, may_drop };
                news = self.validate_made_name(name, news, validation).await?;
                if source == NameSource::New && olds.is_empty() && news.contains_key(&field.name) {
                    news = self.plan_made_name(name, news).await?;
                }
            }
        }
        let is_autonamed = made_field.is_some_and(|field| news.contains_key(&field.name));
        self.note_checked(&news, is_autonamed);
        Ok(news)
    }

    pub(super) fn note_checked(&self, checked: &Properties, is_autonamed: bool) {
        let note = Note::Checked { inputs: Digest::of(checked), is_autonamed };
        self.memory().notes.insert(self.urn(), note);
    }

    /// A made name may clash with another input, such as `namePrefix`, or break a provider's rule.
    async fn validate_made_name(
        &self,
        name: MadeName<'_>,
        news: Properties,
        validation: Validation,
    ) -> Result<Properties, Error> {
        if validation.error_count() > 0 {
            let nameless = name.removed_from(&news);
            let other = self.validate(&nameless).await?;
            if other.error_count() < validation.error_count() {
                return if name.may_drop {
                    other.result(self.replies()).map(|()| nameless)
                } else {
                    validation.result(self.replies()).map(|()| news).map_err(|it| name.explain(it))
                };
            }
        }
        validation.result(self.replies()).map(|()| news)
    }

    /// Some providers check a name only when they plan. Create reuses the plan that is made here.
    async fn plan_made_name(
        &self,
        name: MadeName<'_>,
        news: Properties,
    ) -> Result<Properties, Error> {
        let rejection = match self.plan_and_keep_create(&news).await {
            Err(rejection @ Error::Rejected(_)) => rejection,
            planned => return planned.map(|()| news),
        };
        let nameless = name.removed_from(&news);
        // Providers may crash when they plan an invalid config.
        if self.validate(&nameless).await?.error_count() > 0 {
            return Ok(news);
        }
        match self.plan_and_keep_create(&nameless).await {
            Ok(()) if name.may_drop => Ok(nameless),
            Ok(()) => Err(name.explain(rejection)),
            // The name is not the cause. Create reports the error, if the engine gets that far.
            Err(Error::Rejected(_)) => Ok(news),
            Err(other) => Err(other),
        }
    }

    pub(super) async fn validate(&self, inputs: &Properties) -> Result<Validation, Error> {
        let config = config_of(self.wording(), self.block(), &self.for_provider(inputs))?;
        let reply = self.call_validate(&config).await;
        Validation::new(self.wording(), &config, reply)
    }
}

/// A name that Trestle gave.
#[derive(Clone, Copy)]
struct MadeName<'a> {
    field: &'a Field,
    may_drop: bool,
}

impl MadeName<'_> {
    /// The inputs with which to test whether the name is the cause of an error. A name that must
    /// stay is made unknown.
    fn removed_from(self, inputs: &Properties) -> Properties {
        let mut inputs = inputs.clone();
        if self.may_drop {
            inputs.remove(&self.field.name);
        } else {
            inputs.insert(self.field.name.clone(), Property::Unknown);
        }
        inputs
    }

    fn explain(self, error: Error) -> Error {
        let Error::Rejected(mut reasons) = error else { return error };
        let name = &self.field.name;
        reasons.push(format!(
            "Trestle made `{name}`, because the program gives none, and the provider refuses it. \
             Set `{name}`, or change the stack's `pulumi:autonaming`"
        ));
        Error::Rejected(reasons)
    }
}

/// Puts a name into `news` if the resource needs one. `logical_name` is its name in the program.
fn autoname(
    field: &Field,
    logical_name: &str,
    olds: &Properties,
    news: &mut Properties,
    autonaming: &Autonaming,
) -> NameSource {
    if let Some(given) = news.get(&field.name) {
        if given.is_null() || given.as_str() == Some(UNSET) {
            news.remove(&field.name);
        }
        return NameSource::Program;
    }
    let (name, source) = match (olds.get(&field.name).filter(|old| !old.is_null()), autonaming) {
        (Some(old), _) => (old.clone(), NameSource::Kept),
        // Giving a name to an existing resource that has none would replace it.
        (None, _) if !olds.is_empty() && !field.member.required => return NameSource::Program,
        (None, Autonaming::Disable) => return NameSource::Program,
        (None, Autonaming::Propose(name) | Autonaming::Enforce(name)) => {
            (name.as_str().into(), NameSource::New)
        }
        (None, Autonaming::Random(seed)) => {
            (unique_name(logical_name, seed).as_str().into(), NameSource::New)
        }
    };
    news.insert(field.name.clone(), name);
    source
}
