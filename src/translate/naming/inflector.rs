//! English plurals, with the mistakes that Pulumi's bridges make, because programs use those names.

/// Singular and plural, in both directions.
#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("atlas", "atlases"), ("beef", "beefs"), ("brother", "brothers"), ("cafe", "cafes"),
    ("child", "children"), ("cookie", "cookies"), ("corpus", "corpuses"), ("cow", "cows"),
    ("foot", "feet"), ("ganglion", "ganglions"), ("genie", "genies"), ("genus", "genera"),
    ("goose", "geese"), ("graffito", "graffiti"), ("hero", "heroes"), ("hoof", "hoofs"),
    ("loaf", "loaves"), ("man", "men"), ("money", "monies"), ("mongoose", "mongooses"),
    ("move", "moves"), ("mythos", "mythoi"), ("niche", "niches"), ("numen", "numina"),
    ("occiput", "occiputs"), ("octopus", "octopuses"), ("opus", "opuses"), ("ox", "oxen"),
    ("penis", "penises"), ("person", "people"), ("potato", "potatoes"), ("sex", "sexes"),
    ("soliloquy", "soliloquies"), ("testis", "testes"), ("tooth", "teeth"),
    ("trilby", "trilbys"), ("turf", "turfs"),
];

const ONLY_PLURAL_IS_IRREGULAR: &[(&str, &str)] =
    &[("curve", "curves"), ("foe", "foes"), ("wave", "waves")];

#[rustfmt::skip]
const UNCHANGING: &[&str] = &[
    "amoyese", "bison", "borghese", "bream", "breeches", "britches", "buffalo", "cantus", "carp",
    "chassis", "clippers", "cod", "coitus", "congoese", "contretemps", "corps", "debris",
    "diabetes", "djinn", "eland", "elk", "equipment", "faroese", "flounder", "foochowese",
    "gallows", "genevese", "genoese", "gilbertese", "graffiti", "headquarters", "herpes",
    "hijinks", "hottentotese", "information", "innings", "jackanapes", "kiplingese", "kongoese",
    "lucchese", "mackerel", "maltese", "mews", "moose", "mumps", "nankingese", "news", "nexus",
    "niasese", "pekingese", "people", "piedmontese", "pincers", "pistoiese", "pliers",
    "portuguese", "proceedings", "rabies", "rhinoceros", "rice", "salmon", "sarawakese",
    "scissors", "sea bass", "sea-bass", "series", "shavese", "shears", "siemens", "species",
    "swine", "testes", "trousers", "trout", "tuna", "vermontese", "wenchowese", "whiting",
    "wildebeest", "yengeese",
];

const UNCHANGING_ENDINGS: &[&str] =
    &["deer", "fish", "lese", "measles", "media", "mese", "nese", "ois", "pox", "rese", "sheep"];

const LATIN_STEMS: &[&str] = &[
    "alumn", "bacill", "cact", "foc", "fung", "nucle", "radi", "stimul", "syllab", "termin", "vir",
];

/// What must come before a rule's ending.
enum Stem {
    Any,
    EndsIn(&'static [&'static str]),
    /// Ends in any letter but these.
    Not(&'static str),
    Is(&'static str),
}

use Stem::{Any, EndsIn, Is, Not};

/// A stem, an ending and its replacement. The first rule that fits is applied. Case is ignored,
/// except for a capital in the ending.
type Rule = (Stem, &'static str, &'static str);

const TO_PLURAL: &[Rule] = &[
    (EndsIn(&["quiz"]), "", "zes"),
    (EndsIn(&["m", "l"]), "ouse", "ice"),
    (EndsIn(&["matr", "vert", "ind"]), "ix", "ices"),
    (EndsIn(&["matr", "vert", "ind"]), "ex", "ices"),
    (EndsIn(&["x", "ch", "ss", "sh"]), "", "es"),
    (Not("aeiouy"), "y", "ies"),
    (EndsIn(&["qu"]), "y", "ies"),
    (Any, "hive", ""),
    (Not("f"), "fe", "ves"),
    (EndsIn(&["l", "r", "e"]), "f", "ves"),
    (Any, "sis", "ses"),
    (EndsIn(&["t", "i"]), "um", "a"),
    (EndsIn(&["p"]), "erson", "eople"),
    (EndsIn(&["m"]), "an", "en"),
    (EndsIn(&["child"]), "", "ren"),
    (EndsIn(&["buffalo", "tomato"]), "", "es"),
    (EndsIn(LATIN_STEMS), "us", "i"),
    (EndsIn(&["us", "alias"]), "", "es"),
    (EndsIn(&["ax", "cris", "test"]), "is", "es"),
    (Not("s"), "", "s"),
];

const TO_SINGULAR: &[Rule] = &[
    (EndsIn(&["ss"]), "", ""),
    (Any, "Uses", "Use"),
    (Any, "Us", "U"),
    (EndsIn(&["status", "alias"]), "es", ""),
    (EndsIn(&["menu", "shoe", "slave", "ouse", "cache", "movie", "tive", "eau"]), "s", ""),
    (EndsIn(&["quiz"]), "zes", ""),
    (EndsIn(&["matr"]), "ices", "ix"),
    (EndsIn(&["vert", "ind"]), "ices", "ex"),
    (EndsIn(&["alias", "series", "news", "us"]), "", ""),
    (EndsIn(LATIN_STEMS), "i", "us"),
    (EndsIn(&["viri"]), "i", "us"),
    (EndsIn(&["cris", "ax", "test"]), "es", "is"),
    (EndsIn(&["o", "x", "ch", "ss", "sh"]), "es", ""),
    (Not("a"), "uses", "us"),
    (EndsIn(&["m", "l"]), "ice", "ouse"),
    (Not("aeiouy"), "ies", "y"),
    (EndsIn(&["qu"]), "ies", "y"),
    (EndsIn(&["l", "r", "e"]), "ves", "f"),
    (Not("fo"), "ves", "fe"),
    (EndsIn(&["analy", "diagno", "parenthe", "progno", "synop", "the"]), "ses", "sis"),
    (Is("ba"), "ses", "sis"),
    (EndsIn(&["t", "i"]), "a", "um"),
    (EndsIn(&["p"]), "eople", "erson"),
    (EndsIn(&["m"]), "en", "an"),
    (EndsIn(&["child"]), "ren", ""),
    (Any, "s", ""),
];

pub(super) fn plural(name: &str) -> String {
    inflect(name, IRREGULAR.iter().copied(), TO_PLURAL)
}

pub fn singular(name: &str) -> String {
    // The one rule that is not tied to the end of the name.
    let lower = name.to_ascii_lowercase();
    if let Some(start) = ["faxes", "taxes", "waxes"].iter().find_map(|word| lower.find(word)) {
        return [&name[..start + 3], &name[start + 5..]].concat();
    }
    let irregular = IRREGULAR.iter().chain(ONLY_PLURAL_IS_IRREGULAR);
    inflect(name, irregular.map(|&(one, many)| (many, one)), TO_SINGULAR)
}

fn inflect(
    name: &str,
    mut irregular: impl Iterator<Item = (&'static str, &'static str)>,
    rules: &[Rule],
) -> String {
    let lower = name.to_ascii_lowercase();
    if let Some((_, inflected)) = irregular.find(|(word, _)| *word == lower) {
        return [&name[..1], &inflected[1..]].concat();
    }
    if UNCHANGING.contains(&&*lower) || ends_in(&lower, UNCHANGING_ENDINGS) {
        return name.to_owned();
    }
    let inflected = rules.iter().find_map(|(wanted, ending, replacement)| {
        let stem = lower.strip_suffix(ending).or_else(|| name.strip_suffix(ending))?;
        wanted.fits(stem).then(|| [&name[..stem.len()], replacement].concat())
    });
    inflected.filter(|name| !name.is_empty()).unwrap_or_else(|| name.to_owned())
}

impl Stem {
    fn fits(&self, stem: &str) -> bool {
        match self {
            Any => true,
            EndsIn(endings) => ends_in(stem, endings),
            Not(letters) => stem.ends_with(|last| !letters.contains(last)),
            Is(word) => stem == *word,
        }
    }
}

fn ends_in(word: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| word.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(inflect: fn(&str) -> String, pairs: &str) {
        for (from, to) in pairs.split_whitespace().map(|pair| pair.split_once('>').unwrap()) {
            assert_eq!(inflect(from), to);
        }
    }

    #[test]
    fn plurals_are_the_go_bridges() {
        check(
            plural,
            "ingress>ingresses metadata>metadatas criteria>criterias dns>dns rule>rules
             secret_ref>secret_reves log_archive>log_arc my_tooth>my_tooths tooth>teeth
             status>statuses policy>policies key>keys index>indices alias>aliases radius>radii
             analysis>analyses medium>media social_media>social_media people>people é>és",
        );
    }

    #[test]
    fn singulars_are_the_go_bridges() {
        check(
            singular,
            "metadata>metadatum dns>dn archives>archife secretReves>secretRef Children>Child
             ipAddresses>ipAddress ingress>ingress statuses>status aliases>alias alias>alias
             policies>policy caches>cache databases>database bases>basis indices>index
             timeSeries>timeSeries directives>directive buses>bus causes>cause
             keyUses>keyUse contactUs>contactU taxesRules>taxRules",
        );
    }

    #[test]
    fn no_name_vanishes() {
        assert_eq!(plural("hive"), "hive");
        assert_eq!(singular("s"), "s");
    }
}
