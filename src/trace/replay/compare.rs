//! Compares recorded properties with new ones by what they mean.

use foldhash::HashSet;
use itertools::{EitherOrBoth, Itertools};

use crate::{
    cty::Member,
    pulumi::{Property, PropertyPath, Segment},
    trace::values::{digest, item, member, pair, unordered_digest, unpaired, visible},
    translate::Shape,
};

/// In a recorded reply, stands for any value.
pub const WILDCARD: &str = "*";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Differs,
    /// The value is the same, and only one side is secret.
    SecretMark,
    /// The provider generates another value each time.
    Generated,
}

#[derive(Debug)]
pub struct Difference {
    pub kind: Kind,
    /// Ends at a secret, if the difference is inside one.
    pub path: PropertyPath,
    pub recorded: Property,
    pub now: Property,
}

/// Which values the call may have generated, so that they may differ from the recorded ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generates<'a> {
    Nothing,
    /// The autonamed input, which has this name.
    Name(&'a str),
    /// What only the provider can set.
    Outputs,
    /// Whatever the provider may fill in.
    Computed,
}

pub struct Comparison<'a> {
    pub ignored: &'a [PropertyPath],
    pub generates: Generates<'a>,
    /// To the engine, an output that a preview leaves out is unknown.
    pub is_preview: bool,
    /// The [`leaf_digests`] of the inputs and of the plan. What was known beforehand is not generated.
    pub given: HashSet<u64>,
}

#[derive(Clone)]
struct Place<'a> {
    path: PropertyPath,
    shape: &'a Shape,
    /// The enclosing member whose value the call may generate, if there is one.
    generator: Option<&'a Member>,
    /// For the recorded and the new side, whether it is inside a secret.
    is_marked: [bool; 2],
    /// The length of the path at which a secret starts. The rest must not be shown.
    hidden_from: Option<usize>,
}

pub fn leaf_digests(value: &Property) -> HashSet<u64> {
    let mut found = HashSet::default();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        pending.extend(value.children());
        found.extend(value.children().next().is_none().then(|| digest(value)));
    }
    found
}

impl Comparison<'_> {
    pub fn differences(
        &self,
        recorded: &Property,
        now: &Property,
        shape: &Shape,
    ) -> Vec<Difference> {
        let path = PropertyPath::default();
        self.at(
            recorded,
            now,
            Place { path, shape, generator: None, is_marked: [false; 2], hidden_from: None },
        )
    }

    pub fn ignores(&self, path: &PropertyPath) -> bool {
        self.ignored.iter().any(|ignored| {
            let mut segments = ignored.0.iter().zip(&path.0);
            ignored.0.len() <= path.0.len() && segments.all(|(a, b)| *a == Segment::Any || a == b)
        })
    }

    fn at(&self, recorded: &Property, now: &Property, mut place: Place) -> Vec<Difference> {
        if recorded.as_str() == Some(WILDCARD) || self.ignores(&place.path) {
            return Vec::new();
        }
        place.is_marked[0] |= recorded.is_secret();
        place.is_marked[1] |= now.is_secret();
        if place.is_marked.contains(&true) {
            place.hide();
        }
        let is_open = |it: &Property| matches!(it, Property::Null | Property::Unknown);
        let kind = match (recorded.plain(), now.plain()) {
            (Property::Object(_), Property::Object(_)) => {
                return self.objects(recorded, now, &place);
            }
            (Property::Array(olds), Property::Array(news)) => match self.arrays(olds, news, &place)
            {
                Ok(differences) => return differences,
                Err(kind) => kind,
            },
            (a, b) if is_open(a) && is_open(b) && self.is_preview && place.path.0.len() == 1 => {
                return Vec::new();
            }
            (a, b) if a != b && self.is_generated(a, b, &place) => Kind::Generated,
            (a, b) if a != b => Kind::Differs,
            (a, _) if !is_open(a) && place.is_marked[0] != place.is_marked[1] => Kind::SecretMark,
            _ => return Vec::new(),
        };
        vec![place.difference(kind, recorded, now)]
    }

    fn objects(&self, recorded: &Property, now: &Property, place: &Place) -> Vec<Difference> {
        let keys = visible(recorded).map(|it| it.0).merge(visible(now).map(|it| it.0)).dedup();
        let differences = keys.flat_map(|key| {
            let mut inner = place.inner(Segment::Key(key.clone()));
            if let Shape::Object(object) | Shape::One { object, .. } = place.shape
                && let Some(field) = object.by_name(key)
            {
                let generates = match self.generates {
                    Generates::Nothing => false,
                    Generates::Name(name) => place.path.0.is_empty() && key == name,
                    Generates::Outputs => field.member.computed && !field.member.is_settable(),
                    Generates::Computed => field.member.computed,
                };
                inner.shape = field.shape.as_shown();
                inner.generator = inner.generator.or(generates.then_some(&field.member));
                if field.member.sensitive {
                    inner.hide();
                }
            }
            self.at(member(recorded, key), member(now, key), inner)
        });
        differences.collect()
    }

    /// The error says that the arrays differ as wholes, and how.
    fn arrays(
        &self,
        olds: &[Property],
        news: &[Property],
        place: &Place,
    ) -> Result<Vec<Difference>, Kind> {
        let nulls = |items: &[Property]| items.iter().filter(|it| it.is_null()).count();
        let has_wildcard = olds.iter().any(|it| it.as_str() == Some(WILDCARD));
        if (nulls(olds) != nulls(news) && !has_wildcard) || olds.is_empty() != news.is_empty() {
            return Err(Kind::Differs);
        }
        let between = |old: Option<usize>, new: Option<usize>| {
            let inner = place.inner(Segment::Index(old.or(new).unwrap_or_default()));
            let [old, new] = [(olds, old), (news, new)]
                .map(|(items, index)| index.map_or(&Property::Null, |index| &items[index]));
            self.at(old, new, inner)
        };
        if !matches!(place.shape, Shape::Set(_)) {
            let within = |items: &[Property], index| (index < items.len()).then_some(index);
            let indexes = 0..olds.len().max(news.len());
            let found =
                indexes.flat_map(|it| between(within(olds, it), within(news, it))).collect_vec();
            let sorted =
                |items: &[Property]| items.iter().map(unordered_digest).sorted().collect_vec();
            let is_reordered =
                found.iter().any(|it| it.kind == Kind::Differs) && sorted(olds) == sorted(news);
            return if is_reordered && place.generator.is_some() {
                Err(Kind::Generated)
            } else {
                Ok(found)
            };
        }
        let partners = pair(olds, news, |old, new| {
            let found = self.at(old, new, place.inner(Segment::Any));
            found.iter().all(|difference| difference.kind != Kind::Differs)
        });
        let paired = partners.iter().enumerate().filter(|(_, partner)| partner.is_some());
        let lone = partners.iter().positions(Option::is_none);
        let lone =
            lone.zip_longest(unpaired(&partners, news.len())).map(EitherOrBoth::left_and_right);
        let pairs = paired.map(|(old, new)| (Some(old), *new)).chain(lone);
        Ok(pairs.flat_map(|(old, new)| between(old, new)).collect())
    }

    fn is_generated(&self, recorded: &Property, now: &Property, place: &Place) -> bool {
        let Some(generator) = place.generator else { return false };
        let was_given = [recorded, now].iter().any(|it| self.given.contains(&digest(it)));
        match (recorded, now) {
            (Property::String(a), Property::String(b)) => {
                !a.is_empty() && !b.is_empty() && !was_given
            }
            // A random number may equal one of its bounds.
            (Property::Number(_), Property::Number(_)) => !was_given || !generator.is_settable(),
            _ => false,
        }
    }
}

impl Place<'_> {
    fn inner(&self, segment: Segment) -> Self {
        let mut inner = Self { shape: element(self.shape), ..self.clone() };
        inner.path.0.push(segment);
        inner
    }

    fn hide(&mut self) {
        self.hidden_from.get_or_insert(self.path.0.len());
    }

    fn difference(mut self, kind: Kind, recorded: &Property, now: &Property) -> Difference {
        let mut sides = [recorded, now].map(|side| side.plain().clone());
        let holds_sensitive = holds_sensitive(self.shape);
        for (side, is_marked) in sides.iter_mut().zip(self.is_marked) {
            let is_whole = side.children().next().is_some() && holds_sensitive;
            let hides = if kind == Kind::SecretMark {
                is_marked
            } else {
                self.hidden_from.is_some() || is_whole
            };
            if hides {
                side.hide();
            }
        }
        self.path.0.truncate(self.hidden_from.unwrap_or(usize::MAX));
        let [recorded, now] = sides;
        Difference { kind, path: self.path, recorded, now }
    }
}

/// The shape of what a collection holds.
fn element(shape: &Shape) -> &Shape {
    match shape {
        Shape::List(element) | Shape::Set(element) | Shape::Map(element) => element.as_shown(),
        _ => &Shape::Dynamic,
    }
}

/// Whether the schema has a sensitive member below. Another bridge may not have marked it secret.
fn holds_sensitive(shape: &Shape) -> bool {
    match shape.as_shown() {
        Shape::Object(object) | Shape::One { object, .. } => {
            object.fields.iter().any(|it| it.member.sensitive || holds_sensitive(&it.shape))
        }
        Shape::List(inner) | Shape::Set(inner) | Shape::Map(inner) => holds_sensitive(inner),
        _ => false,
    }
}

/// Puts the wildcards of `recorded` into `now`.
pub fn keep_wildcards(recorded: &Property, now: &mut Property) {
    match now.plain_mut() {
        _ if recorded.as_str() == Some(WILDCARD) => *now = WILDCARD.into(),
        Property::Array(items) => {
            items
                .iter_mut()
                .enumerate()
                .for_each(|(at, it)| keep_wildcards(item(recorded, at), it));
        }
        Property::Object(entries) => {
            entries.iter_mut().for_each(|(key, it)| keep_wildcards(member(recorded, key), it));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::{
        cty::testing::block,
        pulumi::testing::{properties, secret},
        translate::Object,
    };

    fn found(generates: Generates, recorded: Json, now: Json) -> Vec<String> {
        let shape = Shape::Object(Object::of(&block(json!({
            "arn computed": "string", "zone optional computed": "string", "size": "number",
            "results computed": ["list", "string"], "words": ["list", "string"],
            "tags": ["map", "string"], "tags_all computed": ["map", "string"], "key sensitive": "string",
            "rules set": {"port": "number", "note": "string", "uid computed": "string"},
        }))));
        let ignored = ["rules[*].note".parse().unwrap()];
        let given = leaf_digests(&Property::from(&json!(["given", "also"])));
        let comparison = Comparison { ignored: &ignored, generates, is_preview: false, given };
        let [recorded, now] = [recorded, now].map(|it| Property::Object(properties(it)));
        let shown = |it: &Property| if it.is_secret() { "secret".into() } else { it.to_go_json() };
        let differences = comparison.differences(&recorded, &now, &shape).into_iter();
        differences
            .map(|it| {
                format!("{:?} {} {} {}", it.kind, it.path, shown(&it.recorded), shown(&it.now))
            })
            .collect()
    }

    #[test]
    fn what_means_the_same_is_the_same() {
        let recorded = json!({
            "__meta": "a", "size": null, "arn": "*", "words": ["*", "b"],
            "rules": [{"port": 1, "note": "a"}, {"port": 2, "uid": "*"}],
        });
        let now = json!({
            "__meta": "b", "arn": {"any": 1}, "words": ["a", "b"],
            "rules": [{"port": 2, "uid": "u"}, {"port": 1, "note": "b"}],
        });
        assert_eq!(found(Generates::Nothing, recorded, now), [""; 0]);
    }

    #[test]
    fn each_difference_has_its_path() {
        for (key, recorded, now, expected) in [
            ("rules", json!([null]), json!([{}]), "Differs rules [null] [{}]"),
            (
                "rules",
                json!([{"port": 1}, {"port": 2}]),
                json!([{"port": 3}, {"port": 1}]),
                "Differs rules[1].port 2 3",
            ),
            ("tags", json!({}), json!({"a": ""}), r#"Differs tags.a null """#),
            ("tags", json!({}), json!(null), "Differs tags {} null"),
            ("words", json!(["a"]), json!(["a", "b"]), r#"Differs words[1] null "b""#),
            ("tags", secret(json!({"k": "a"})), json!({"k": "b"}), "Differs tags secret secret"),
            ("key", json!("a"), json!("b"), "Differs key secret secret"),
            ("size", secret(json!(1)), json!(1), "SecretMark size secret 1"),
            ("arn", json!("a"), json!("b"), r#"Generated arn "a" "b""#),
            ("arn", json!(""), json!("b"), r#"Differs arn "" "b""#),
            (
                "tagsAll",
                json!({"k": "given"}),
                json!({"k": "b"}),
                r#"Differs tagsAll.k "given" "b""#,
            ),
            (
                "results",
                json!(["given", "also"]),
                json!(["also", "given"]),
                r#"Generated results ["given","also"] ["also","given"]"#,
            ),
        ] {
            assert_eq!(
                found(Generates::Computed, json!({key: recorded}), json!({key: now})),
                [expected]
            );
        }
    }

    #[test]
    fn what_is_generated_depends_on_the_call() {
        let kinds = |generates| {
            let found = found(
                generates,
                json!({"arn": "a", "zone": "a"}),
                json!({"arn": "b", "zone": "b"}),
            );
            found.iter().map(|it| &it[..1]).join("")
        };
        assert_eq!(
            [Generates::Nothing, Generates::Outputs, Generates::Computed].map(kinds),
            ["DD", "GD", "GG"]
        );
    }
}
