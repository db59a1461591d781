//! Diff: the plan decides what happens to a resource, and the inputs explain it.

use std::{collections::BTreeMap, mem};

use super::{
    Edit, Error, Note, lock,
    outputs::display,
    planning::{KeptPlan, Plan},
    resource::Resource,
};
use crate::{
    cty::Text,
    diff::{Change, Entry, Explanation, Kind, compare_inputs, explain},
    ignore::Ignored,
    plan::Action,
    pulumi::{Property, PropertyPath},
    state::{Stored, TAINT_KEY, differing_outputs},
    translate::{carry_secrets, to_terraform},
};

/// A change to a resource. It is a replacement if any entry replaces.
#[derive(Debug, Default)]
pub struct Difference {
    pub entries: BTreeMap<PropertyPath, Entry>,
    pub deletes_first: bool,
}

impl Resource<'_> {
    /// Nothing, if the resource stays as it is.
    pub async fn diff(&self, mut edit: Edit) -> Result<Option<Difference>, Error> {
        let note = lock(&self.bridge.notes).take(&self.context.urn.0);
        let stored = self.open(mem::take(&mut edit.old_outputs))?;
        self.context.learn(&edit.old_inputs);
        self.context.learn(&edit.news);
        let is_outdated = note.is_none() && to_terraform(&edit.news, self.object()).is_err();
        if is_outdated {
            self.keep_only_edits(&mut edit);
        }
        let ignored = Ignored::new(&edit.ignore_changes, self.object());
        let made_name = match note {
            Some(Note::Refreshed(drifted)) => {
                return self.drift(&stored, &edit, &ignored, &drifted).await;
            }
            Some(Note::Checked { made_name }) => Some(made_name),
            None => None,
        };
        if stored.tainted {
            let mut entries = compare_inputs(self.object(), &edit.old_inputs, &edit.news).entries;
            let taint = Entry { kind: Kind::Delete, replaces: true, input_diff: false };
            entries.insert(top_level(&TAINT_KEY.into()), taint);
            if !is_outdated {
                self.plan_replacement(edit).await?;
            }
            // What is half made serves nobody, and may hold what identifies its replacement.
            return Ok(Some(Difference { entries, deletes_first: made_name != Some(true) }));
        }

        let plan = self.plan_edit(&stored, &edit, &ignored).await?;
        let difference = match plan.action {
            Action::Same => self.worth_storing(&stored, &edit, &plan),
            Action::Update | Action::Replace => {
                self.ensure_known_type(&stored, &plan)?;
                let explanation = self.explain(&stored, &edit, &ignored, &plan);
                self.show_planned(&explanation.unexplained, &stored, &edit, &plan);
                let keeps_given_name = self.ty.shape.autonamed
                    && made_name == Some(false)
                    && !ignored.covers("name")
                    && !plan.config.get("name").is_null()
                    && plan.planned.instance.state.get("name") == plan.prior.state.get("name");
                let deletes_first = plan.action == Action::Replace && keeps_given_name;
                Some(Difference { entries: explanation.entries, deletes_first })
            }
        };
        match plan.action {
            _ if is_outdated || difference.is_none() => {}
            Action::Replace => self.plan_replacement(edit).await?,
            _ => self.keep_plan(KeptPlan { stored: Some(stored), news: edit.news, plan }),
        }
        Ok(difference)
    }

    /// Before it deletes a resource to replace it, the engine asks about each dependent with no
    /// Check: it sends the stored inputs, some made unknown. Those may be an older provider's, so
    /// what is as it was is taken from the upgraded state.
    fn keep_only_edits(&self, edit: &mut Edit) {
        let (object, olds) = (self.object(), &edit.old_inputs);
        edit.news.retain(|name, new| object.by_name(name).is_some() && olds.get(name) != Some(new));
        let unedited = object.fields.iter().filter(|field| !edit.news.contains_key(&field.name));
        edit.ignore_changes.extend(unedited.map(|field| top_level(&field.name).to_string()));
    }

    /// Plans the new object now, so that nothing is deleted for a replacement that cannot be made.
    async fn plan_replacement(&self, Edit { news, .. }: Edit) -> Result<(), Error> {
        let plan = self.plan_create(&news).await?;
        self.keep_plan(KeptPlan { stored: None, news, plan });
        Ok(())
    }

    /// Refuses to act on state that an alias may have brought from another type. An upgrade may
    /// rightly drop outputs, so after one only a replacement is refused.
    fn ensure_known_type(&self, stored: &Stored, plan: &Plan) -> Result<(), Error> {
        let was_upgraded = stored.version() < self.subject().schema.version;
        match self.doubt_type(stored) {
            Some(doubt) if plan.action == Action::Replace || !was_upgraded => {
                Err(Error::Failed(doubt))
            }
            _ => Ok(()),
        }
    }

    fn explain(&self, stored: &Stored, edit: &Edit, ignored: &Ignored, plan: &Plan) -> Explanation {
        explain(&Change {
            object: self.object(),
            old_inputs: &edit.old_inputs,
            old_outputs: &stored.outputs,
            news: &edit.news,
            ignored,
            prior: &plan.prior.state,
            planned: &plan.planned.instance.state,
            replace_paths: &plan.replace_paths,
            legacy: plan.planned.legacy,
        })
    }

    /// The engine draws only inputs, so a planned value reaches the user through the log.
    fn show_planned(&self, names: &[Text], stored: &Stored, edit: &Edit, plan: &Plan) {
        if names.is_empty() {
            return;
        }
        let state = plan.planned.instance.state.clone();
        let mut planned = self.view_after(state, &edit.news, &stored.outputs);
        carry_secrets(&mut planned, &stored.outputs, self.object());
        let mut current = stored.outputs.clone();
        carry_secrets(&mut current, &planned, self.object());
        for name in names {
            let [old, new] = [&current, &planned].map(|it| it.get(name).unwrap_or(&Property::Null));
            if *new != Property::Unknown {
                let (old, new) = (display(old), display(new));
                self.context
                    .inform(format!("the provider plans to change `{name}`: {old} => {new}"));
            }
        }
    }

    /// After "no change" the engine keeps the old outputs, so new ones need an update. The Go
    /// bridge's state never asks for one, so that switching shows no change.
    fn worth_storing(&self, stored: &Stored, edit: &Edit, plan: &Plan) -> Option<Difference> {
        let is_moved = stored.record.as_ref()?.type_name != self.subject().name;
        let outputs = self.view_in_any_order(&plan.prior.state, &edit.news);
        let mut names = differing_outputs(&stored.outputs, &outputs);
        let was_secret = edit.old_inputs.iter().filter(|(_, old)| old.is_secret());
        let now_bare = was_secret.map(|(name, _)| name).filter(|name| {
            let is_bare = |value: Option<&Property>| value.is_some_and(|it| !it.holds_secret());
            is_bare(edit.news.get(*name))
                && is_bare(outputs.get(*name))
                && !is_bare(stored.outputs.get(*name))
        });
        names.extend(now_bare.cloned());
        if names.is_empty() && !is_moved {
            return None;
        }
        self.context
            .inform("only the stored state changes; the object itself stays as it is".into());
        let entry = Entry { kind: Kind::Update, replaces: false, input_diff: true };
        let entries = names.iter().map(|name| (top_level(name), entry)).collect();
        Some(Difference { entries, deletes_first: false })
    }

    /// The engine asks what would undo a refresh, and draws the answer backwards between the values
    /// from before and after it. So only what the refresh changed can be drawn.
    async fn drift(
        &self,
        stored: &Stored,
        edit: &Edit,
        ignored: &Ignored,
        drifted: &[Text],
    ) -> Result<Option<Difference>, Error> {
        if drifted.is_empty() {
            return Ok(None);
        }
        let Explanation { mut entries, unexplained } = match self
            .plan_edit(stored, edit, ignored)
            .await
        {
            Ok(plan) if plan.action == Action::Same => return Ok(None),
            Ok(plan) => self.explain(stored, edit, ignored, &plan),
            // The stored inputs may suit only an older provider, or the object as it was.
            Err(Error::Rejected(_)) => compare_inputs(self.object(), &edit.old_inputs, &edit.news),
            Err(other) => return Err(other),
        };
        for name in &unexplained {
            if let Some(entry) = entries.get_mut(&top_level(name)) {
                (entry.kind, entry.input_diff) = (Kind::Update, false);
            }
        }
        entries.retain(|path, entry| {
            entry.replaces = false;
            path.root().is_some_and(|name| drifted.contains(name))
        });
        Ok((!entries.is_empty()).then_some(Difference { entries, deletes_first: false }))
    }
}

fn top_level(name: &Text) -> PropertyPath {
    PropertyPath::default().key(name)
}
