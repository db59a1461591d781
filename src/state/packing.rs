//! Compresses a record against the outputs that stand beside it, which say most of what it says.
//!
//! The layout and the spelling of the outputs are part of the record's format.

use std::io::{self, Read, Write};

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use flate2::{Compress, Compression, Decompress, bufread::ZlibDecoder, write::ZlibEncoder};

use crate::{
    cty::Text,
    pulumi::{Properties, Property},
    translate::snake_case,
};

/// No larger state could be sent to a provider.
const MAX_SIZE: u64 = 400 << 20;

pub(super) enum Unpacked {
    Whole(Vec<u8>),
    /// The outputs are no longer those that it was packed against.
    Edited,
}

/// A CRC-32 of the outputs, one of `content`, and `content` deflated; all in base64.
pub(super) fn pack(content: &[u8], outputs: &Properties) -> io::Result<String> {
    let dictionary = Dictionary::of(outputs)?;
    let checksums = [dictionary.checksum(), crc32fast::hash(content)].map(u32::to_le_bytes);
    let mut deflate = Compress::new(Compression::default(), false);
    deflate.set_dictionary(&dictionary.text)?;
    let mut packed = ZlibEncoder::new_with_compress(checksums.concat(), deflate);
    packed.write_all(content)?;
    Ok(BASE64_STANDARD_NO_PAD.encode(packed.finish()?))
}

/// Nothing, if `packed` is damaged.
pub(super) fn unpack(packed: &str, outputs: &Properties) -> Option<Unpacked> {
    let packed = BASE64_STANDARD_NO_PAD.decode(packed).ok()?;
    let (of_outputs, rest) = packed.split_first_chunk()?;
    let (of_content, deflated) = rest.split_first_chunk()?;
    let dictionary = Dictionary::of(outputs).ok()?;
    if dictionary.checksum() != u32::from_le_bytes(*of_outputs) {
        return Some(Unpacked::Edited);
    }
    let mut inflate = Decompress::new(false);
    inflate.set_dictionary(&dictionary.text).ok()?;
    let mut content = Vec::with_capacity(2 * dictionary.text.len());
    let inflated = ZlibDecoder::new_with_decompress(deflated, inflate);
    inflated.take(MAX_SIZE).read_to_end(&mut content).ok()?;
    (crc32fast::hash(&content) == u32::from_le_bytes(*of_content))
        .then_some(Unpacked::Whole(content))
}

/// The outputs, spelt as much like Terraform's state as can be done with no schema. It is blind to
/// secret marks and to null entries, which the engine may add and drop.
struct Dictionary {
    /// JSON with every key in snake case.
    text: Vec<u8>,
    /// The keys as they were, since several have one snake case.
    keys: Vec<u8>,
}

impl Dictionary {
    fn of(outputs: &Properties) -> io::Result<Self> {
        let mut dictionary = Self { text: Vec::with_capacity(2048), keys: Vec::with_capacity(512) };
        dictionary.add_entries(outputs)?;
        Ok(dictionary)
    }

    fn checksum(&self) -> u32 {
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&self.text);
        checksum.update(&self.keys);
        checksum.finalize()
    }

    fn add(&mut self, property: &Property) -> io::Result<()> {
        match property {
            Property::Secret(inner) => self.add(inner),
            Property::Null | Property::Unknown => self.text.write_all(b"null"),
            Property::Bool(flag) => write!(self.text, "{flag}"),
            // Adding zero takes the sign off a zero.
            Property::Number(number) => write!(self.text, "{}", number + 0.0),
            Property::String(text) => Ok(serde_json::to_writer(&mut self.text, text)?),
            Property::Array(items) => self.add_each(*b"[]", items, Self::add),
            Property::Object(entries) => self.add_entries(entries),
        }
    }

    fn add_entries(&mut self, entries: &Properties) -> io::Result<()> {
        let present = entries.iter().filter(|(_, entry)| !entry.is_null());
        self.add_each(*b"{}", present, |this, (key, entry): (&Text, _)| {
            this.keys.extend(key.as_bytes());
            serde_json::to_writer(&mut this.text, &snake_case(key))?;
            this.text.push(b':');
            this.add(entry)
        })
    }

    fn add_each<T>(
        &mut self,
        [open, close]: [u8; 2],
        parts: impl IntoIterator<Item = T>,
        add: impl Fn(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.text.push(open);
        for (index, part) in parts.into_iter().enumerate() {
            self.text.extend((index > 0).then_some(b','));
            add(self, part)?;
        }
        self.text.write_all(&[close])
    }
}
