//! Actions, each as a resource that runs when it is created or updated.
//!
//! There is no remote object, so the stored inputs are all the state. A failed run stores nothing,
//! which makes the next deployment try it again.

use std::sync::Arc;

use crate::{
    bridge::{
        Bridge, Context, Difference, Edit, Error, Mode,
        shared::{
            cancellation::Epoch, marks::mark_inputs, replies::Replies, validation::config_of,
        },
    },
    cty::{Kind, Text},
    diff::{self, Entry, compare_inputs},
    provider::Subject,
    pulumi::{Properties, Property, PropertyPath},
    translate::{Object, TRIGGERS, Target, to_terraform_lenient},
};

/// An action's only output. Its value is the version of this way of storing an action.
const MARKER: &str = "__action";
const FORMAT: f64 = 1.0;

pub struct Action<'a> {
    bridge: &'a Bridge,
    context: &'a Context,
    subject: Subject,
    /// The inputs, without `triggers`.
    object: Arc<Object>,
    epoch: Epoch,
}

impl Bridge {
    /// The action that the context's URN names, if it names one.
    pub async fn action<'a>(&'a self, context: &'a Context) -> Result<Option<Action<'a>>, Error> {
        let epoch = self.epoch();
        let declared = self.declared().await?;
        let Some(Target::Action(name)) = declared.naming.lookup(context.urn.token()) else {
            return Ok(None);
        };
        let subject = self.subject(&*declared.catalog, Kind::Action, name)?;
        let object = declared.naming.action(&subject.schema.block);
        Ok(Some(Action { bridge: self, context, subject, object, epoch }))
    }
}

impl Action<'_> {
    pub const ID: &'static str = "action";

    /// Whether these are an action's outputs. A refresh or a delete of one needs no provider.
    pub fn left(outputs: &Properties) -> bool {
        outputs.contains_key(MARKER)
    }

    /// The inputs to store.
    pub async fn check(&self, news: Properties) -> Result<Properties, Error> {
        let (mut settings, triggers) = split(news);
        mark_inputs(&mut settings, &self.object);
        let validate = |filled| async move {
            self.bridge.validated(self.replies(), Kind::Action, &self.subject, &filled).await?;
            Ok(Properties::new())
        };
        self.bridge.with_assets(self.context, &self.object, settings.clone(), validate).await?;
        settings.extend((!triggers.is_null()).then(|| (TRIGGERS.into(), triggers)));
        Ok(settings)
    }

    /// Nothing, unless the action is to run again. A new order of a set is no change, and neither
    /// is a new secret mark.
    pub fn diff(&self, edit: Edit) -> Option<Difference> {
        let [(olds, old_triggers), (news, triggers)] = [edit.old_inputs, edit.news].map(split);
        let [old_config, config] =
            [&olds, &news].map(|it| to_terraform_lenient(it, &self.object).with_sorted_sets());
        let changed = (self.object.fields.iter())
            .filter(|it| old_config.get(&it.terraform_name) != config.get(&it.terraform_name));
        let changed = Vec::from_iter(changed.map(|field| &field.name));

        let mut entries = compare_inputs(&self.object, &olds, &news).entries;
        entries.retain(|path, _| path.root().is_some_and(|root| changed.contains(&root)));
        for name in changed {
            if !entries.keys().any(|path| path.root() == Some(name)) {
                entries.extend([whole_change(name, olds.get(name), news.get(name))]);
            }
        }
        let [old_triggers, triggers] = [old_triggers, triggers].map(Property::revealed);
        if !old_triggers.equals_by_handles(&triggers) {
            entries.extend([whole_change(&TRIGGERS.into(), Some(&old_triggers), Some(&triggers))]);
        }
        // Without the marker, an alias has made an action of another resource.
        let is_due = !entries.is_empty() || !Self::left(&edit.old_outputs);
        is_due.then_some(Difference { entries, deletes_first: false })
    }

    /// Plans the action, and runs it unless this is a preview. Gives the outputs to store.
    pub async fn run(&self, news: Properties, mode: Mode) -> Result<Properties, Error> {
        let run = |settings| self.run_with(settings, mode);
        self.bridge.with_assets(self.context, &self.object, split(news).0, run).await
    }

    async fn run_with(&self, settings: Properties, mode: Mode) -> Result<Properties, Error> {
        let (bridge, replies, subject) = (self.bridge, self.replies(), &self.subject);
        let config = config_of(replies.wording, &subject.schema.block, &settings)?;
        replies.value(bridge.provider.plan_action(subject, &config).await)?;
        if let Mode::Apply(limit) = mode {
            bridge.ensure_not_cancelled_since(self.epoch)?;
            let mut show = |progress: String| self.context.inform(progress.trim().to_owned());
            let run = bridge.provider.invoke_action(subject, &config, &mut show);
            replies.value(bridge.stopping_after(limit, self.context, run).await)?;
        }
        Ok([(MARKER.into(), Property::Number(FORMAT))].into())
    }

    /// For an import or a `get`.
    pub fn cannot_be_read(&self) -> Error {
        Error::Failed("an action has no object to import or look up; declare it instead".into())
    }

    fn replies(&self) -> Replies<'_> {
        self.bridge.replies(self.context, &self.object)
    }
}

/// The action's own settings, and the triggers.
fn split(mut inputs: Properties) -> (Properties, Property) {
    let triggers = inputs.remove(TRIGGERS).unwrap_or_default();
    (inputs, triggers)
}

fn whole_change(
    name: &Text,
    old: Option<&Property>,
    new: Option<&Property>,
) -> (PropertyPath, Entry) {
    let kind = match [old, new].map(|value| value.is_none_or(Property::is_null)) {
        [true, _] => diff::Kind::Add,
        [_, true] => diff::Kind::Delete,
        _ => diff::Kind::Update,
    };
    (PropertyPath::default().key(name), Entry { kind, replaces: false, input_diff: true })
}
