//! What inputs may hold, past which a resource could be made but not planned again; and how much
//! state may go with an error.

use super::Error;
use crate::{
    cty::MAX_DEPTH,
    pulumi::{Properties, Property},
};

const MIB: usize = 1 << 20;
/// A plan carries the inputs three times, and providers take 256 MiB in one message.
const MAX_SIZE: usize = 64 * MIB;
/// State that goes with an error travels as base64 in a header. The engine takes 16 MiB of headers,
/// and past that drops the connection with every call on it.
const MAX_PARTIAL_SIZE: usize = 8 * MIB;

pub(super) fn fits_in_an_error(outputs: &Properties) -> bool {
    outputs.values().map(size).sum::<usize>() <= MAX_PARTIAL_SIZE
}

pub(super) fn enforce(inputs: &Properties) -> Result<(), Error> {
    let refuse = |reason| Err(Error::Rejected(vec![reason]));
    if let Some((name, _)) = inputs.iter().find(|(_, input)| depth(input) >= MAX_DEPTH) {
        return refuse(format!(
            "`{name}` nests deeper than the limit of {MAX_DEPTH} levels; flatten it, or pass it as \
             text"
        ));
    }
    let sizes = || inputs.iter().map(|(name, input)| (size(input), name));
    let total: usize = sizes().map(|(size, _)| size).sum();
    match (total > MAX_SIZE).then(|| sizes().max()).flatten() {
        Some((_, largest)) => refuse(format!(
            "the inputs come to {} MiB, which is past the limit of {} MiB; `{largest}` is the \
             largest. Pass the path of a file in its place",
            total.div_ceil(MIB),
            MAX_SIZE / MIB
        )),
        None => Ok(()),
    }
}

fn depth(property: &Property) -> usize {
    property.children().map(|child| depth(child) + 1).max().unwrap_or(0)
}

pub(super) fn size(property: &Property) -> usize {
    const OVERHEAD: usize = 8;
    let keys = property.as_object().into_iter().flat_map(Properties::keys).map(|key| key.len());
    let own = OVERHEAD + property.as_str().map_or(0, str::len);
    own + keys.chain(property.children().map(size)).sum::<usize>()
}
