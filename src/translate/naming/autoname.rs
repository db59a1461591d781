//! The names that Check generates for resources that have none.

use std::hash::{BuildHasher, RandomState};

use rand_chacha::{
    ChaCha8Rng,
    rand_core::{RngCore, SeedableRng},
};
use sha2::{Digest, Sha256};

use super::Naming;

const MAX_LENGTH: usize = 255;
const DIGITS: usize = 7;

/// The resource's name, a hyphen and seven hex digits. The name is cut where the whole would pass
/// 255 bytes.
pub fn unique_name(urn_name: &str, seed: &[u8]) -> String {
    let stem = &urn_name[..urn_name.floor_char_boundary(MAX_LENGTH - DIGITS - 1)];
    format!("{stem}-{}", Naming::random_characters(seed, "0123456789abcdef", DIGITS))
}

impl Naming {
    /// The most that [`Naming::random_characters`] gives.
    pub const MOST_RANDOM_CHARACTERS: usize = 24;

    /// Characters of `charset` that depend only on the seed, or random ones if that is empty.
    pub fn random_characters(seed: &[u8], charset: &str, count: usize) -> String {
        let key = match seed {
            [] => Sha256::digest(RandomState::new().hash_one(()).to_le_bytes()),
            _ => Sha256::digest(seed),
        };
        let choices = charset.chars().count() as u64;
        let choose = |draw: u64| charset.chars().nth(draw.checked_rem(choices)? as usize);
        draws(key.into()).take(count).filter_map(choose).collect()
    }
}

/// The first numbers of Go's ChaCha8Rand, from which Pulumi draws. It interleaves four ChaCha8
/// blocks word by word, and does not add the constants back in.
fn draws(key: [u8; 32]) -> impl Iterator<Item = u64> {
    const CONSTANTS: [u32; 4] = [0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574];
    const BLOCK: usize = 16;
    let mut stream = ChaCha8Rng::from_seed(key);
    let words: [u32; 4 * BLOCK] = std::array::from_fn(|_| stream.next_u32());
    (0..Naming::MOST_RANDOM_CHARACTERS / 2).flat_map(move |word| {
        let constant = CONSTANTS.get(word).copied().unwrap_or_default();
        let half = |block: usize| u64::from(words[block * BLOCK + word].wrapping_sub(constant));
        [0, 2].map(|block| half(block) | half(block + 1) << 32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The expected digits are from frand 1.5.1, drawn as `NewUniqueName` of Pulumi's Go SDK does.
    #[test]
    fn names_equal_those_of_the_go_sdk() {
        assert_eq!(unique_name("bucket", b"seed"), "bucket-614742c");
        assert_eq!(unique_name("a", &[0; 32]), "a-dd5306f");
        assert_eq!(
            Naming::random_characters(b"seed", "abcdefghijklmnopqrstuvwxyz", 24),
            "ubsbcamgfrpxtjlhyjuugnnh"
        );
    }

    #[test]
    fn an_empty_seed_gives_a_new_name_each_time() {
        assert_ne!(unique_name("a", b""), unique_name("a", b""));
    }

    #[test]
    fn a_long_name_is_cut_between_characters() {
        let name = unique_name(&"é".repeat(200), b"seed");
        assert_eq!(name.len(), 254);
        assert!(name.ends_with(&unique_name("é", b"seed")));
    }
}
