//! Derives from a secret the texts that give it away: its lines, its values if it is a document,
//! its password if it is a connection string, and its other spellings.

use base64::{Engine, prelude::BASE64_STANDARD};
use foldhash::HashSet;

use super::{
    DISTINCTIVE_LENGTH, Relation, Secrets,
    credentials::{names_credential, passwords_in},
    documents::{self, Leaf},
    last_word,
};
use crate::{
    cty::Value,
    pulumi::{Properties, Property, SIGNATURE_KEY, is_internal},
};

/// Shorter numbers are everywhere, as counts, versions and indexes.
const NUMBER_LENGTH: usize = 4;
/// How many documents or base64 texts may lie inside each other.
const MAX_NESTING: usize = 4;

/// Where a secret comes from, which decides how much of a document counts.
enum Source<'a> {
    /// The properties of a resource or a function, with the strings that have no mark there.
    Properties(HashSet<&'a str>),
    /// A provider's settings. Their copies are sought in every resource, where the project and host
    /// names from a credentials file are no secret.
    Settings,
}

impl Secrets {
    /// Learns every string and number under a secret mark. Skips the internal `__` keys.
    pub fn learn(&mut self, properties: &Properties) {
        if visible(properties).any(Property::holds_secret) {
            let mut bare = HashSet::default();
            visible(properties).for_each(|property| collect_bare(property, &mut bare));
            let source = Source::Properties(bare);
            visible(properties).for_each(|property| self.learn_marked(property, false, &source));
        }
    }

    /// Like [`Secrets::learn`] for a provider's settings. Of a document's values, only those with
    /// the name of a credential count.
    pub fn learn_settings(&mut self, settings: &Properties) {
        visible(settings).for_each(|setting| self.learn_marked(setting, false, &Source::Settings));
    }

    pub fn learn_text(&mut self, text: &str) {
        self.add(text, Relation::Whole, &Source::Properties(HashSet::default()), MAX_NESTING);
    }

    /// Forgets each secret that `property` holds with no mark, and the texts derived from it.
    pub fn unlearn_bare(&mut self, property: &Property) {
        for_each_bare_text(property, &mut |text| {
            if self.relation(text) == Some(Relation::Whole) {
                self.unlearn_text(text);
            }
        });
    }

    /// Forgets every text that can be derived from what `property` holds with no mark.
    pub(super) fn unlearn(&mut self, property: &Property) {
        for_each_bare_text(property, &mut |text| self.unlearn_text(text));
    }

    fn unlearn_text(&mut self, text: &str) {
        let mut public = Self::default();
        public.learn_text(text);
        public.texts().for_each(|(text, _)| self.texts.remove(text));
        public.numbers.iter().for_each(|number| _ = self.numbers.remove(number));
    }

    fn relation(&self, text: &str) -> Option<Relation> {
        self.texts.get(text).map(|known| known.relation)
    }

    fn learn_marked(&mut self, property: &Property, is_inside_secret: bool, source: &Source) {
        let is_secret = is_inside_secret || property.is_secret();
        let (text, is_number) = match property.plain() {
            Property::String(text) if is_secret => (text.clone(), false),
            Property::Number(number) if is_secret => (number.to_string().into(), true),
            Property::Object(entries) => {
                // Every asset has the same signature.
                let parts = entries.iter().filter(|(key, _)| *key != SIGNATURE_KEY);
                return parts.for_each(|(_, it)| self.learn_marked(it, is_secret, source));
            }
            other => {
                return other.children().for_each(|it| self.learn_marked(it, is_secret, source));
            }
        };
        // A short number counts only if it has a mark of its own, and only in its own resource.
        let needs_length = matches!(source, Source::Settings) || (is_number && is_inside_secret);
        if !(needs_length && is_commonplace(&text)) {
            self.add(&text, Relation::Whole, source, MAX_NESTING);
        }
    }

    fn add(&mut self, text: &str, relation: Relation, source: &Source, nesting: usize) {
        if text.is_empty() || self.relation(text) >= Some(relation) {
            return;
        }
        self.insert(text, relation);
        self.insert(&Value::nfc(text), relation);
        self.add_number(text);
        passwords_in(text).iter().for_each(|password| self.add_credential(password));

        let leaves = documents::leaves(text);
        for line in text.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE_LENGTH) {
            let is_common = leaves.is_some() || line.starts_with("-----");
            self.insert(line, if is_common { Relation::CommonLine } else { Relation::Part });
        }
        let Some(nesting) = nesting.checked_sub(1) else { return };
        leaves.iter().flatten().for_each(|leaf| self.add_leaf(leaf, source, nesting));
        let decoded = BASE64_STANDARD.decode(text).ok().and_then(|it| String::from_utf8(it).ok());
        if let Some(decoded) = decoded.filter(|it| it.len() >= DISTINCTIVE_LENGTH) {
            self.add(&decoded, Relation::Part, source, nesting);
        }
    }

    fn add_leaf(&mut self, Leaf { key, text }: &Leaf, source: &Source, nesting: usize) {
        let counts_anywhere = match source {
            _ if names_credential(key) => !is_commonplace(text),
            Source::Properties(bare) => text.len() >= DISTINCTIVE_LENGTH && !bare.contains(&**text),
            Source::Settings => {
                return passwords_in(text).iter().for_each(|it| self.add_credential(it));
            }
        };
        if counts_anywhere {
            self.add(text, Relation::Part, source, nesting);
        }
        let is_keyed = counts_anywhere || matches!(source, Source::Properties(_));
        if is_keyed && !text.is_empty() {
            let keys = &mut self.texts.entry(text).keys;
            keys.extend(Some(last_word(key)).filter(|word| !word.is_empty()).map(Into::into));
        }
    }

    fn add_credential(&mut self, text: &str) {
        if !is_commonplace(text) {
            self.insert(text, Relation::Part);
        }
    }

    /// If `text` spells a number, adds that number and the ways in which Go prints it.
    fn add_number(&mut self, text: &str) {
        let Some(number) = text.trim().parse().ok().filter(|it: &f64| it.is_finite()) else {
            return;
        };
        self.numbers.insert(number.to_bits());
        let decimal = number.to_string();
        if decimal.len() >= NUMBER_LENGTH {
            self.insert(&decimal, Relation::Part);
        }
        if number.abs() >= 1e6
            && let Some((digits, exponent)) = format!("{number:e}").split_once('e')
        {
            self.insert(&format!("{digits}e+{exponent:0>2}"), Relation::Part);
        }
    }

    fn insert(&mut self, text: &str, relation: Relation) {
        let known = self.texts.entry(text);
        known.relation = known.relation.max(relation);
    }
}

/// Whether `text` is a boolean, a null or a short number, which cannot be told from any other.
pub fn is_commonplace(text: &str) -> bool {
    ["true", "false", "null"].contains(&text)
        || (text.len() < NUMBER_LENGTH && text.parse::<serde_json::Number>().is_ok())
}

fn visible(properties: &Properties) -> impl Iterator<Item = &Property> {
    properties.iter().filter(|(key, _)| !is_internal(key)).map(|(_, property)| property)
}

fn for_each_bare_text(property: &Property, each: &mut impl FnMut(&str)) {
    match property {
        Property::Secret(_) => {}
        Property::String(text) => each(text),
        Property::Number(number) => each(&number.to_string()),
        other => other.children().for_each(|child| for_each_bare_text(child, each)),
    }
}

fn collect_bare<'a>(property: &'a Property, bare: &mut HashSet<&'a str>) {
    match property {
        Property::Secret(_) => {}
        Property::String(text) => bare.extend([text.as_str()]),
        other => other.children().for_each(|child| collect_bare(child, bare)),
    }
}
