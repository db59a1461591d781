//! Sends a trace's calls to Trestle again, and reports where the replies differ.

mod compare;
mod follow;
mod hints;
mod inference;
mod instances;
mod plugin;
mod providers;
mod replies;
mod step;
mod survey;
mod tokens;
mod update;
mod usage;

use std::{
    collections::{BTreeMap, btree_map::Entry as Slot},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail};
use foldhash::HashSet;
use itertools::Itertools;
use serde_json::json;

use self::{
    follow::Follower, hints::Hints, instances::Instances, plugin::Plugin, providers::Provider,
    replies::HARMLESS, step::Step, survey::Survey, update::Update,
};
use super::{
    call::Call,
    reader::{Entry, Source},
    report::{Note, Output, Place, Report, Verdict, counted},
};
use crate::{
    package::Layout,
    pulumi::{PropertyPath, Urn},
    quirks::Table,
    registry::Event,
};

/// The methods that are replayed. The others describe the plugin, so their replies always differ.
pub const METHODS: [&str; 10] = [
    "CheckConfig",
    "DiffConfig",
    "Configure",
    "Check",
    "Diff",
    "Create",
    "Read",
    "Update",
    "Delete",
    "Invoke",
];

/// Where the provider's answers come from.
pub enum Answers<'a> {
    Provider {
        source: String,
        version: Option<String>,
        name: Option<String>,
        layout: Option<Layout>,
        events: &'a dyn Fn(Event),
    },
    Recording(Source),
}

pub struct Options<'a> {
    pub answers: Answers<'a>,
    /// Whether a real provider may create, update and delete.
    pub apply: bool,
    /// Settings that override the recorded ones.
    pub config: Vec<(String, String)>,
    /// Texts of the trace, each with what to use in its place.
    pub substitutions: Vec<(String, String)>,
    pub ignored: Vec<PropertyPath>,
    /// URNs, names or tokens. Empty for all.
    pub subjects: Vec<String>,
    /// Empty for all.
    pub methods: Vec<String>,
    pub instance: Option<String>,
    pub mapping: Option<PathBuf>,
    pub table: Option<PathBuf>,
    /// The trace's path, if the new replies are to be written into it.
    pub update: Option<PathBuf>,
}

struct Replay<'a> {
    options: &'a Options<'a>,
    providers: &'a [Provider],
    instances: Instances,
    /// By the number of their instance.
    plugins: BTreeMap<usize, Plugin>,
    follower: Follower,
    report: Report<'a>,
    update: Option<Update<'a>>,
    /// Each line of the log is shown once.
    logged: HashSet<String>,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    same: usize,
    different: usize,
    skipped: usize,
    /// Requests that the recording lacks, and recorded changes that were not asked for.
    departures: usize,
}

/// Why a call is not sent.
enum Skip {
    /// It is for another provider, or the user's filters exclude it.
    NotSelected,
    /// The names of the provider instances that it may have gone to.
    AmbiguousInstance(Vec<String>),
    NeedsApply,
    NotCreated,
    UnknownType,
}

impl Skip {
    /// The text for the report, if the call belongs in it.
    fn reason(self) -> Option<String> {
        Some(match self {
            Self::NotSelected => return None,
            Self::AmbiguousInstance(names) => format!(
                "the trace does not say whether the provider instance is {}. Choose with --instance",
                names.join(" or ")
            ),
            Self::NeedsApply => "it would make a real change, which needs --apply".into(),
            Self::NotCreated => "the replay has not created this resource".into(),
            Self::UnknownType => {
                "the provider has no type of this name. If it has another, give --mapping".into()
            }
        })
    }
}

pub async fn replay<'a>(
    trace: &'a Source,
    options: &'a Options<'a>,
    output: Output<'_>,
) -> Result<Verdict> {
    let hints = options.mapping.as_deref().map(Hints::read).transpose()?.unwrap_or_default();
    let table = options.table.as_deref().map(read_table).transpose()?;
    let Survey { secrets, requests, shown, packages, pinned } = Survey::of(trace, options)?;
    let mut providers = Vec::new();
    for loaded in providers::load(&options.answers, &pinned)? {
        let provider = Provider::new(loaded, &shown, &hints, table.as_ref()).await?;
        options.config.iter().try_for_each(|(key, _)| provider.check_setting(key))?;
        providers.push(provider);
    }
    let names = || providers.iter().map(|provider| &provider.package.name);
    if packages.is_empty() {
        bail!("{} holds no calls about a provider's config, resources or functions", trace.name);
    } else if !names().any(|name| packages.contains(name)) {
        bail!(
            "{} has calls to {}, and none to {}. If that is the same provider under another name, \
             give the name with --provider-name",
            trace.name,
            packages.iter().join(", "),
            names().unique().join(" or "),
        );
    } else if let Some(table) = table.filter(|table| !names().contains(&table.package)) {
        bail!(
            "--table: it is for {}, and not for {}",
            table.package,
            names().unique().join(" or ")
        );
    } else if shown.usages.is_empty() && !options.subjects.is_empty() {
        bail!(
            "{} has no call whose URN, name or token is {}",
            trace.name,
            options.subjects.join(" or ")
        );
    }

    let mut follower = Follower::default();
    options.substitutions.iter().for_each(|(old, new)| follower.substitute(old, new));
    let update = options.update.as_deref().map(|path| Update::new(trace, path)).transpose()?;
    let mut replay = Replay {
        options,
        providers: &providers,
        instances: Instances::new(requests, options.instance.clone()),
        plugins: BTreeMap::new(),
        follower,
        report: Report::new(
            Output { to: output.to, as_json: output.as_json },
            secrets.into_mask(),
        )?,
        update,
        logged: HashSet::default(),
        tally: Tally::default(),
    };
    let outcome = replay.run(trace).await;
    for plugin in replay.plugins.values() {
        plugin.shut_down().await;
    }
    outcome?;
    replay.finish()
}

fn read_table(path: &Path) -> Result<Arc<Table>> {
    let table = Table::parse(&fs_err::read_to_string(path)?);
    Ok(table.with_context(|| format!("cannot use the table {}", path.display()))?.into())
}

impl Options<'_> {
    fn is_from_recording(&self) -> bool {
        matches!(self.answers, Answers::Recording(_))
    }

    fn selects_subject(&self, call: &Call) -> bool {
        let names =
            [call.subject(), &call.token(), Urn(call.text("urn").into()).name()].map(str::to_owned);
        self.subjects.is_empty() || self.subjects.iter().any(|subject| names.contains(subject))
    }

    fn selects(&self, call: &Call) -> bool {
        let selects_method = self.methods.iter().any(|it| it.eq_ignore_ascii_case(call.method));
        (selects_method || self.methods.is_empty()) && self.selects_subject(call)
    }
}

impl Replay<'_> {
    async fn run(&mut self, trace: &Source) -> Result<()> {
        for entry in trace.entries()? {
            let entry = entry?;
            let call = Call::of(&entry, trace)?;
            if !call.is_finished_provider_call() || call.is_unimplemented() {
                continue;
            }
            if !METHODS.contains(&call.method) {
                self.instances.observe(&call);
                continue;
            }
            if let Err(skip) = self.call(&call, &entry).await? {
                self.skip(&call, skip)?;
            }
            let ended = self.plugins.extract_if(.., |number, _| !self.instances.is_live(*number));
            for (_, plugin) in ended.collect_vec() {
                plugin.shut_down().await;
            }
        }
        Ok(())
    }

    /// The inner error says why the call was not sent.
    async fn call(&mut self, call: &Call<'_>, entry: &Entry) -> Result<Result<(), Skip>> {
        let (options, providers) = (self.options, self.providers);
        let routed = self.instances.route(call);
        let package = call.package().or_else(|| routed.as_ref().ok()?.package.clone());
        let named = providers.iter().filter(|it| Some(&it.package.name) == package.as_ref());
        let pinned = routed.as_ref().ok().and_then(|instance| survey::pinned(&instance.parameters));
        let Some(provider) = named.max_by_key(|it| Some(&it.package) == pinned.as_ref()) else {
            return Ok(Err(Skip::NotSelected));
        };
        let instance = match routed {
            Ok(instance) => instance,
            Err(names) => {
                return Ok(Err(Skip::AmbiguousInstance(names)));
            }
        };
        // Check is sent even when it is not reported: Diff depends on the Check before it.
        let is_needed =
            call.method == "Configure" || (call.method == "Check" && options.selects_subject(call));
        if !is_needed && !options.selects(call) {
            return Ok(Err(Skip::NotSelected));
        }
        if call.applies() && !options.apply && !options.is_from_recording() {
            return Ok(Err(Skip::NeedsApply));
        }
        if call.applies() && self.follower.was_not_created(call.text("urn"), call.text("id")) {
            return Ok(Err(Skip::NotCreated));
        }
        let names = provider.names(!instance.parameters.is_null());
        let meaning = match call.is_about_config() {
            true => Some(&names.config),
            false => names.by_token.get(&call.token()),
        };
        let Some(meaning) = meaning else {
            return Ok(Err(Skip::UnknownType));
        };
        let is_static = names.original.is_some();

        let (plugin, is_new) = match self.plugins.entry(instance.number) {
            Slot::Occupied(slot) => (slot.into_mut(), false),
            Slot::Vacant(slot) => (slot.insert(Plugin::new(provider, names, call.plugin())?), true),
        };
        // Configure a new instance whose Configure call is not in the trace, or named no package.
        if is_new
            && call.method != "Configure"
            && let Some(request) = &instance.config
        {
            let step =
                Step { call: &call.configure(request), meaning: &names.config, is_static, options };
            if let Err(error) = plugin.call("Configure", &step.request(&mut self.follower)).await {
                bail!(
                    "cannot configure the provider for line {}: {}",
                    call.line,
                    self.report.mask(&error)
                );
            }
        }
        let step = Step { call, meaning, is_static, options };
        let sent = step.request(&mut self.follower);
        let (now, mut notes) = step.send(plugin, &sent, &mut self.follower).await?;

        let surprises = provider.playback().map(|it| it.take_surprises()).unwrap_or_default();
        if !surprises.is_empty() {
            // Any other difference is only a result of the missing answers.
            notes = surprises.iter().unique().map(|it| Note::new("unrecorded", it)).collect();
            self.tally.departures += notes.len();
        }
        let differs = notes.iter().any(|note| !HARMLESS.contains(&note.kind));
        let log = plugin.take_log().filter(|line| self.logged.insert(line.clone()));
        notes.extend(log.map(|line| Note::new("logged", format!("logged: {line}"))));
        if options.selects(call) || (differs && call.method == "Configure") {
            *if differs { &mut self.tally.different } else { &mut self.tally.same } += 1;
            self.report.call(
                &Place::of(call),
                if differs { "different" } else { "same" },
                &notes,
            )?;
            // An overridden setting may be a credential, and stays out of the file.
            let is_kept = call.is_about_config() && (!differs || !options.config.is_empty());
            if !is_kept && let Some(update) = &mut self.update {
                let updated = step.updated(&entry.json, sent, now);
                if updated != entry.json {
                    update.replace(entry, &updated)?;
                }
            }
        }
        Ok(Ok(()))
    }

    fn skip(&mut self, call: &Call, skip: Skip) -> Result<()> {
        if call.applies()
            && let Some(id) = call.response["id"].as_str()
            && !self.options.is_from_recording()
        {
            self.follower.record_id(call.text("urn"), id, None);
        }
        if let Some(reason) = skip.reason()
            && self.options.selects(call)
        {
            self.tally.skipped += 1;
            let note = Note::new("skipped", format!("skipped: {reason}"));
            self.report.call(&Place::of(call), "skipped", &[note])?;
        }
        Ok(())
    }

    fn finish(self) -> Result<Verdict> {
        let Tally { same, different, skipped, mut departures } = self.tally;
        let is_whole = self.options.subjects.is_empty() && self.options.methods.is_empty();
        let mut unapplied = Vec::new();
        if is_whole {
            let playbacks = self.providers.iter().filter_map(Provider::playback);
            unapplied.extend(playbacks.flat_map(|playback| playback.unapplied()));
        }
        departures += unapplied.len();

        let mut text = String::new();
        for type_name in &unapplied {
            text += &format!(
                "The recording has a change to {type_name} that Trestle did not ask for\n"
            );
        }
        text += &format!(
            "{}: {same} the same, {different} different, {skipped} skipped",
            counted(same + different + skipped, "call")
        );
        let mut updated = 0;
        let is_accepted = self.update.is_some() && departures == 0;
        match self.update {
            Some(update) if is_accepted => {
                updated = update.count;
                text += &format!("\nUpdated {}", counted(updated, "call"));
                update.finish()?;
            }
            Some(_) => {
                text += "\nNothing is updated, as the recording no longer fits. Record it again"
            }
            None => {}
        }
        let summary =
            json!({"same": same, "different": different, "skipped": skipped, "updated": updated});
        self.report.finish(&text, &json!({"unapplied": unapplied, "summary": summary}))?;
        Ok(if is_accepted || different + departures == 0 {
            Verdict::Clean
        } else {
            Verdict::Findings
        })
    }
}
