//! Assets in inputs. In Terraform's values, and so in the stored state, an asset is its handle. It
//! becomes a path or its contents only for the length of a call to the provider.

use std::{
    borrow::Cow,
    mem,
    sync::{Arc, Mutex},
};

use foldhash::HashMap;

use crate::{
    assets::{Folder, Folders, Format, Writer, with_handles},
    bridge::{Error, lock},
    cty::{Block, Step, Text, Value},
    mapping::{ArchiveFormat, AssetKind},
    provider::{Diagnostic, Severity},
    pulumi::{Asset, Properties, Property},
    translate::{Field, Object, Shape},
};

/// An asset in a resource's inputs.
pub struct Given {
    /// The top-level attribute that holds it.
    pub root: Text,
    pub asset: Asset,
    pub form: Form,
}

/// What the provider gets for an asset. The default is the path of a file, or of a zip file.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Form {
    /// What a static provider's mapping declares for the field.
    declared: Option<AssetKind>,
    format: Format,
}

impl Form {
    fn of(field: &Field) -> Self {
        let Some(declared) = field.asset() else { return Self::default() };
        let format = match declared.format {
            ArchiveFormat::Tar => Format::Tar,
            ArchiveFormat::TarGzip => Format::TarGzip,
            ArchiveFormat::None | ArchiveFormat::Zip | ArchiveFormat::Jar => Format::Zip,
        };
        Self { declared: Some(declared.kind), format }
    }

    /// Whether the provider gets the contents, and no path.
    pub fn is_inline(self) -> bool {
        matches!(self.declared, Some(AssetKind::BytesAsset | AssetKind::BytesArchive))
    }
}

/// The assets in `inputs`. Those of an input that `object` lacks are under the input's own name.
pub fn given_in(inputs: &Properties, object: &Object) -> Arc<[Given]> {
    fn collect(input: &Property, shape: &Shape, form: Form, each: &mut dyn FnMut(Asset, Form)) {
        match (Asset::of(input), input.as_object(), shape) {
            (Some(asset), ..) => each(asset, form),
            (_, Some(entries), Shape::Object(object) | Shape::One { object, .. }) => {
                for (name, entry) in entries {
                    if let Some(field) = object.by_name(name) {
                        collect(entry, &field.shape, Form::of(field), each);
                    }
                }
            }
            _ => {
                for (index, child) in input.children().enumerate() {
                    collect(child, shape.element_at(index), form, each);
                }
            }
        }
    }
    let mut given = Vec::new();
    for (name, input) in inputs.iter().filter(|(_, input)| input.holds_asset()) {
        let (root, shape, form) = match object.by_name(name) {
            Some(field) => (&field.terraform_name, &field.shape, Form::of(field)),
            None => (name, &Shape::Dynamic, Form::default()),
        };
        collect(input, shape, form, &mut |asset, form| {
            given.push(Given { root: root.clone(), asset, form });
        });
    }
    given.into()
}

/// Puts each asset of `inputs` in the place of its handle, in the output of the same name.
pub fn show_assets(outputs: &mut Properties, inputs: &Properties) {
    fn find<'a>(input: &'a Property, handle: &str) -> Option<&'a Property> {
        match input.asset_handle() {
            Some(own) => (own == handle).then(|| input.plain()),
            None => input.children().find_map(|child| find(child, handle)),
        }
    }
    fn show(output: &mut Property, input: &Property) {
        let handle = output.as_str().filter(|text| Asset::is_handle(text));
        match handle.and_then(|handle| find(input, handle)) {
            Some(asset) => *output.plain_mut() = asset.clone(),
            None => output.children_mut().for_each(|child| show(child, input)),
        }
    }
    for (name, input) in inputs.iter().filter(|(_, input)| input.holds_asset()) {
        outputs.get_mut(name).into_iter().for_each(|output| show(output, input));
    }
}

/// Providers may read a setting's file at any time, and no file is kept that long.
pub fn refuse_in_settings(settings: &Properties) -> Result<(), Error> {
    refuse_assets(settings, "a provider's settings do not take; pass its text or its path")
}

/// `reason` completes "holds an asset or archive, which".
pub fn refuse_assets(inputs: &Properties, reason: &str) -> Result<(), Error> {
    let holders = inputs.iter().filter(|(_, input)| input.holds_asset());
    let refusal = |(name, _)| format!("`{name}` holds an asset or archive, which {reason}");
    let refusals = Vec::from_iter(holders.map(refusal));
    if refusals.is_empty() { Ok(()) } else { Err(Error::Rejected(refusals)) }
}

#[derive(Default)]
pub struct Assets {
    /// By URN: those of the last inputs that came with contents. Diff gets none, and uses Check's.
    latest: Mutex<HashMap<String, Arc<[Given]>>>,
    files: Arc<Files>,
}

#[derive(Default)]
struct Files {
    writer: Writer,
    folders: Folders,
}

impl Assets {
    pub fn learn(&self, urn: &str, given: Arc<[Given]>) {
        let mut latest = lock(&self.latest);
        if given.is_empty() {
            latest.remove(urn);
        } else {
            latest.insert(urn.into(), given);
        }
    }

    pub fn latest(&self, urn: &str) -> Arc<[Given]> {
        lock(&self.latest).get(urn).cloned().unwrap_or_default()
    }

    pub async fn lend(&self, given: Arc<[Given]>) -> Loan {
        if given.is_empty() {
            return Loan::default();
        }
        let files = self.files.clone();
        let written = tokio::task::spawn_blocking(move || files.lend(given)).await;
        written.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    pub fn shut_down(&self) {
        self.files.folders.remove_all();
    }
}

impl Files {
    fn lend(&self, given: Arc<[Given]>) -> Loan {
        let folder = self.folders.create();
        let write = |Given { asset, form, .. }: &Given| -> anyhow::Result<Text> {
            let folder = folder.as_ref().map_err(|error| anyhow::anyhow!("{error}"))?.path();
            Ok(if form.is_inline() {
                Value::nfc(&self.writer.string(asset, form.format, folder)?)
            } else {
                self.writer.file(asset, form.format, folder)?.to_string_lossy().into()
            })
        };
        let texts = given.iter().map(|it| write(it).map_err(|error| format!("{error:#}")));
        Loan { texts: texts.collect(), given, _folder: folder.ok() }
    }
}

/// What stands for some assets in one call. Dropping it removes their files.
#[derive(Default)]
pub struct Loan {
    given: Arc<[Given]>,
    /// For each asset its path or its contents, or why there are none.
    texts: Vec<Result<Text, String>>,
    _folder: Option<Arc<Folder>>,
}

impl Loan {
    /// Each asset stands for itself, and nothing is read or written.
    pub fn of_handles(given: Arc<[Given]>) -> Self {
        Self { texts: given.iter().map(|it| Ok(it.asset.handle())).collect(), given, _folder: None }
    }

    /// The object as the provider gets it. The handle of an old asset stays: to a provider it is
    /// the path of a file that is gone.
    pub fn filled<'a>(&self, object: &'a Value) -> Cow<'a, Value> {
        let mut object = Cow::Borrowed(object);
        for (given, text) in self.written() {
            replace_under(object.to_mut(), &given.root, &given.asset.handle(), text);
        }
        object
    }

    /// Like [`Loan::filled`], and also in computed attributes, into which the provider may have
    /// copied a path. It is for plans only: what looks like a copy may be just the file's name.
    pub fn filled_with_copies<'a>(&self, object: &'a Value, block: &Block) -> Cow<'a, Value> {
        let mut object = self.filled(object);
        for (given, path) in self.written().filter(|(given, _)| !given.form.is_inline()) {
            for (name, _) in block.members.iter().filter(|(_, member)| member.computed) {
                replace_under(object.to_mut(), name, &given.asset.handle(), path);
            }
        }
        object
    }

    /// Undoes [`Loan::filled`] in an object from the provider. `sent` went to it, before filling.
    pub fn take_back(&self, object: &mut Value, sent: &[&Value]) {
        let mut handles = Vec::new();
        sent.iter().for_each(|value| collect_handles(value, &mut handles));
        if handles.is_empty() {
            return;
        }
        for (given, text) in self.written().filter(|(given, _)| given.form.is_inline()) {
            replace_under(object, &given.root, text, &given.asset.handle());
        }
        rewrite(object, &|text| Some(with_handles(text, &handles)?.into()));
        *object = mem::take(object).with_sorted_sets();
    }

    /// Like [`Loan::filled`], for the arguments of a function.
    pub fn fill_arguments(&self, arguments: &mut Properties, object: &Object) {
        fn fill(argument: &mut Property, handle: &Text, text: &Text) {
            match argument.asset_handle() {
                Some(own) if own == *handle => *argument.plain_mut() = text.as_str().into(),
                Some(_) => {}
                None => argument.children_mut().for_each(|child| fill(child, handle, text)),
            }
        }
        for (given, text) in self.written() {
            let name = object.by_terraform_name(&given.root).map_or(&given.root, |it| &it.name);
            if let Some(argument) = arguments.get_mut(name) {
                fill(argument, &given.asset.handle(), text);
            }
        }
    }

    /// Puts handles in the place of paths, in the result of a function.
    pub fn take_back_result(&self, result: &mut Properties) {
        fn take_back(part: &mut Property, handles: &[Text]) {
            match part.as_str().and_then(|text| with_handles(text, handles)) {
                Some(text) => *part.plain_mut() = text.as_str().into(),
                None => part.children_mut().for_each(|child| take_back(child, handles)),
            }
        }
        let handles: Vec<_> = self.given.iter().map(|given| given.asset.handle()).collect();
        if !handles.is_empty() {
            result.values_mut().for_each(|part| take_back(part, &handles));
        }
    }

    /// An error for each asset that could not be written, unless it `is_spared`.
    pub fn errors(&self, is_spared: impl Fn(&Given) -> bool) -> Vec<Diagnostic> {
        let error = |(given, text): (&Given, &Result<_, String>)| {
            let cause = text.as_ref().err().filter(|_| !is_spared(given))?;
            Some(given.error(format!("{cause}. Correct the {}, then try again", given.noun())))
        };
        self.given.iter().zip(&self.texts).filter_map(error).collect()
    }

    fn written(&self) -> impl Iterator<Item = (&Given, &Text)> {
        self.given.iter().zip(&self.texts).filter_map(|(it, text)| Some((it, text.as_ref().ok()?)))
    }
}

impl Given {
    pub fn is_in(&self, object: &Value) -> bool {
        let mut handles = Vec::new();
        collect_handles(object.get(&self.root), &mut handles);
        handles.contains(&self.asset.handle())
    }

    /// The error, if a static provider would refuse the asset and so could not take the stack back.
    pub fn undeclared(&self) -> Option<Diagnostic> {
        let detail = match self.form.declared {
            None => "The package declares no asset or archive here. Pass its text or its path",
            Some(AssetKind::FileArchive | AssetKind::BytesArchive) if !self.asset.is_archive => {
                "The package declares an archive here. Pass an archive, such as a `FileArchive`"
            }
            Some(_) => return None,
        };
        Some(self.error(detail.into()))
    }

    fn error(&self, detail: String) -> Diagnostic {
        let summary = format!("cannot give this {} to the provider", self.noun());
        Diagnostic {
            severity: Severity::Error,
            summary,
            detail,
            path: vec![Step::from(&self.root)],
        }
    }

    fn noun(&self) -> &'static str {
        if self.asset.is_archive { "archive" } else { "asset" }
    }
}

/// Puts the handle back where a read has returned the contents of an inline asset. Those of an
/// archive cannot be compared with its hash, and count as unchanged.
pub fn keep_inline_handles(after: &mut Value, before: &Value, given: &[Given]) {
    fn keep(after: &mut Value, before: &Value, asset: &Asset) {
        if let (Value::String(text), Some(old)) = (&mut *after, before.as_str()) {
            if old == asset.handle() && !text.is_empty() && asset.may_have_text(text) {
                *text = asset.handle();
            }
        } else {
            after.children_mut().zip(before.children()).for_each(|(a, b)| keep(a, b, asset));
        }
    }
    for Given { root, asset, .. } in given.iter().filter(|given| given.form.is_inline()) {
        after.get_mut(root).into_iter().for_each(|member| keep(member, before.get(root), asset));
    }
}

fn collect_handles(value: &Value, handles: &mut Vec<Text>) {
    match value.untyped() {
        Value::String(text) if Asset::is_handle(text) => handles.push(text.clone()),
        _ => value.children().for_each(|child| collect_handles(child, handles)),
    }
}

fn replace_under(object: &mut Value, root: &str, old: &Text, new: &Text) {
    if let Some(member) = object.get_mut(root) {
        rewrite(member, &|text| (text == old).then(|| new.clone()));
    }
}

fn rewrite(value: &mut Value, change: &dyn Fn(&Text) -> Option<Text>) {
    match value {
        Value::String(text) => change(text).into_iter().for_each(|new| *text = new),
        _ => value.children_mut().for_each(|child| rewrite(child, change)),
    }
}
