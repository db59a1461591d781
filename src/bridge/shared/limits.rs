//! Size limits: on inputs, so that a resource that is made can also be planned again, and on the
//! state that goes with an error.

use crate::{
    bridge::Error,
    cty::MAX_DEPTH,
    pulumi::{Properties, Property, SIGNATURE_KEY},
};

const MIB: usize = 1 << 20;
/// A plan carries the inputs three times, and providers take 256 MiB in one message.
const MAX_SIZE: usize = 64 * MIB;
/// State that goes with an error travels as base64 in a header. The engine takes 16 MiB of headers,
/// and past that drops the connection with every call on it.
const MAX_PARTIAL_SIZE: usize = 8 * MIB;

pub fn fits_in_an_error(outputs: &Properties) -> bool {
    let entries = outputs.iter().map(|(key, output)| key.len() + encoded_size(output));
    entries.sum::<usize>() <= MAX_PARTIAL_SIZE
}

/// Private bytes are stored twice, in base64, and must leave room for the outputs.
pub fn private_fits_in_an_error(private: &[u8]) -> bool {
    private.len() <= MAX_PARTIAL_SIZE / 4
}

/// An upper bound on the bytes that a value takes in a reply to the engine.
pub fn encoded_size(property: &Property) -> usize {
    /// The tags and lengths around one value, or a number in place of the innermost length.
    const FRAMING: usize = 24;
    /// A secret is an object of a signature and a value.
    const WRAPPER: usize =
        2 * FRAMING + SIGNATURE_KEY.len() + Property::SECRET_SIGNATURE.len() + "value".len();
    size(property, &|part| if part.is_secret() { FRAMING + WRAPPER } else { FRAMING })
}

pub fn check_inputs(inputs: &Properties) -> Result<(), Error> {
    let refuse = |reason| Err(Error::Rejected(vec![reason]));
    if let Some((name, _)) = inputs.iter().find(|(_, input)| depth(input) >= MAX_DEPTH) {
        return refuse(format!(
            "`{name}` nests deeper than the limit of {MAX_DEPTH} levels; flatten it, or pass it as \
             text"
        ));
    }
    let sizes = || inputs.iter().map(|(name, input)| (size(input, &|_| 8), name));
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

/// The bytes of all text and keys, and `overhead` for each value.
fn size(property: &Property, overhead: &impl Fn(&Property) -> usize) -> usize {
    let keys = property.as_object().into_iter().flat_map(Properties::keys).map(|key| key.len());
    let children = property.children().map(|child| size(child, overhead));
    overhead(property) + property.as_str().map_or(0, str::len) + keys.chain(children).sum::<usize>()
}
