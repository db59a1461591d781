//! Whether a provider's plan is consistent with the config.

use super::compare::{all_fit, count_of_elements, equal, in_member};
use crate::cty::{Block, Fault, Member, Nested, Nesting, Step, Value, pairing::Pairing};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rigor {
    /// Also looks inside sets: configured and planned elements must pair up.
    Strict,
    /// Only the checks that OpenTofu makes.
    OpenTofu,
}

pub(super) const LOST: &str =
    "has an element in the program that is missing or altered in the provider's plan";

/// One position in the three values.
#[derive(Clone, Copy)]
pub(super) struct Versions<'a> {
    pub prior: &'a Value,
    pub config: &'a Value,
    pub planned: &'a Value,
}

impl<'a> Versions<'a> {
    fn part(self, of: impl Fn(&'a Value) -> &'a Value) -> Self {
        Self { prior: of(self.prior), config: of(self.config), planned: of(self.planned) }
    }

    /// Says how the plan differs from the config, without looking inside either.
    fn mismatch(self) -> Vec<Fault> {
        vec![Fault::new(if self.config.is_null() {
            "is not set in the program, but the provider planned a value for it"
        } else if self.planned.is_null() {
            "is set in the program, but missing from the provider's plan"
        } else if self.config.is_unknown() {
            "is not known yet, but the provider planned a value for it"
        } else if self.planned.is_unknown() {
            "is set in the program, but unknown in the provider's plan"
        } else {
            "has another value in the provider's plan than in the program"
        })]
    }
}

pub(super) fn check_object(block: &Block, at: Versions, rigor: Rigor) -> Vec<Fault> {
    if at.config.as_map().is_none() || at.planned.as_map().is_none() {
        return if equal(at.config, at.planned) { Vec::new() } else { at.mismatch() };
    }
    let members = block.members.iter().flat_map(|(name, member)| {
        let found = check_member(member, at.part(|object| object.get(name)), rigor);
        found.into_iter().map(move |it| in_member(it, name, member))
    });
    members.collect()
}

pub(super) fn check_member(member: &Member, at: Versions, rigor: Rigor) -> Vec<Fault> {
    let Versions { prior, config, planned } = at;
    // The provider may say that the prior value means the same as the configured one.
    let keeps_prior =
        || !member.is_block() && !prior.is_null() && !config.is_null() && equal(planned, prior);
    let is_free = (member.computed && (config.is_null() || !member.is_settable()))
        || (member.write_only && planned.is_null());
    match &member.nested {
        _ if is_free || equal(planned, config) || keeps_prior() => Vec::new(),
        Some(nested) => check_nested(nested, at, rigor),
        None => at.mismatch(),
    }
}

fn check_nested(nested: &Nested, at: Versions, rigor: Rigor) -> Vec<Fault> {
    let check_element = |step: Step, at| {
        let found = check_object(&nested.block, at, rigor).into_iter();
        found.map(move |it| it.under(step.clone()))
    };
    match (nested.nesting, at.config, at.planned) {
        (Nesting::Single | Nesting::Group, ..) => check_object(&nested.block, at, rigor),
        (_, Value::List(config), Value::List(planned)) if config.len() != planned.len() => {
            vec![miscount(config, planned)]
        }
        (_, Value::List(config), Value::List(_)) => (0..config.len())
            .flat_map(|i| check_element(i.into(), at.part(|list| list.at(i))))
            .collect(),
        (_, Value::Map(config), Value::Map(planned)) if !config.keys().eq(planned.keys()) => {
            vec![Fault::new("has other keys in the provider's plan than in the program")]
        }
        (_, Value::Map(config), Value::Map(_)) => config
            .keys()
            .flat_map(|key| check_element(key.into(), at.part(|map| map.get(key))))
            .collect(),
        (_, Value::Set(config), Value::Set(planned)) => {
            let strict = match rigor {
                Rigor::Strict => check_set_partners(&nested.block, at.prior, config, planned),
                Rigor::OpenTofu => None,
            };
            strict.or_else(|| check_set_size(nested, config, planned)).into_iter().collect()
        }
        _ => at.mismatch(),
    }
}

/// OpenTofu's only checks of a set: no unknown block, and a possible number of elements.
fn check_set_size(nested: &Nested, config: &[Value], planned: &[Value]) -> Option<Fault> {
    if nested.is_block {
        let unknown = planned.iter().any(Value::is_unknown);
        return unknown.then(|| Fault::new("has a wholly unknown element in the provider's plan"));
    }
    // Elements that hold an unknown may yet turn out to be the same.
    let fewest = |set: &[Value]| match set.iter().all(Value::is_wholly_known) {
        true => set.len(),
        false => 1,
    };
    (fewest(planned) > config.len() || fewest(config) > planned.len())
        .then(|| miscount(config, planned))
}

/// Each configured element needs a planned one that is consistent with it, and the reverse.
fn check_set_partners(
    block: &Block,
    prior: &Value,
    config: &[Value],
    planned: &[Value],
) -> Option<Fault> {
    let unplanned = unplanned_elements(block, prior, config, planned);
    if has_lost_element(block, &unplanned, planned) {
        Some(Fault::new(LOST))
    } else if config.len() - unplanned.len() == planned.len() {
        None
    } else if planned.len() > config.len() {
        Some(miscount(config, planned))
    } else {
        Some(Fault::new("has an element in the provider's plan that is not in the program"))
    }
}

/// Whether a set's plan lacks or alters a configured element.
pub(super) fn loses_element(block: &Block, at: Versions) -> bool {
    let (config, planned) = (at.config.elements(), at.planned.elements());
    has_lost_element(block, &unplanned_elements(block, at.prior, config, planned), planned)
}

/// Configured elements merge where a default makes them equal, so one without a partner of its own
/// is lost only if it fits no planned element at all.
fn has_lost_element(block: &Block, unplanned: &[&Value], planned: &[Value]) -> bool {
    !all_fit(unplanned.iter().copied(), planned, |config, planned| fits(block, config, planned))
}

/// Whether the planned set element has every value of the configured one.
pub(super) fn fits(block: &Block, config: &Value, planned: &Value) -> bool {
    is_consistent(block, Versions { prior: &Value::Null, config, planned })
}

fn is_consistent(block: &Block, at: Versions) -> bool {
    check_object(block, at, Rigor::Strict).is_empty()
}

/// The configured elements that have no planned partner of their own.
fn unplanned_elements<'a>(
    block: &Block,
    prior: &Value,
    config: &'a [Value],
    planned: &[Value],
) -> Vec<&'a Value> {
    let pairing = Pairing::new(config, planned).by(|config, planned| fits(block, config, planned));

    // The provider may have kept a prior value in place of a configured one. Such a planned element
    // is found by its likeness to the prior element.
    let lone: Vec<_> = pairing.lone_left().collect();
    let priors: Vec<_> = lone.iter().map(|&i| prior.at(i).clone()).collect();
    let spare: Vec<_> = pairing.lone_right().map(|i| planned[i].clone()).collect();
    let kept = Pairing::new(&priors, &spare).by_likeness().by_order();
    let is_kept = |i: usize, config| {
        let is_consistent =
            |planned| is_consistent(block, Versions { prior: &priors[i], config, planned });
        kept.partner(i).is_some_and(is_consistent)
    };
    let lone_configs = lone.iter().map(|&i| &config[i]).enumerate();
    lone_configs.filter(|&(i, config)| !is_kept(i, config)).map(|(_, config)| config).collect()
}

fn miscount(config: &[Value], planned: &[Value]) -> Fault {
    let (configured, planned) = (count_of_elements(config.len()), planned.len());
    Fault::new(format!("has {configured} in the program, but {planned} in the provider's plan"))
}
