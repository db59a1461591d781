//! Recognizes credentials that have no mark: by their name, or by their place in a connection string.

use percent_encoding::percent_decode_str;

/// A name that ends in one of these is a credential's, with or without a word break before it.
const ENDINGS: [&str; 11] = [
    "accesskey",
    "accountkey",
    "apikey",
    "passphrase",
    "passwd",
    "password",
    "pwd",
    "secret",
    "secretkey",
    "signature",
    "token",
];
/// Other words that name a credential, but only as whole words.
const WORDS: [&str; 10] = [
    "assertion",
    "auth",
    "authorization",
    "cookie",
    "credential",
    "jwt",
    "key",
    "pass",
    "pat",
    "pw",
];
/// Last words of names that only describe a credential, such as `tokenUrl`.
const DESCRIPTIONS: [&str; 11] = [
    "endpoint", "file", "method", "mode", "name", "path", "prefix", "prefixes", "type", "uri",
    "url",
];
/// A user name this long with no password is a token, as in `https://TOKEN@host`.
const TOKEN_LENGTH: usize = 20;

/// Whether a setting or a key called `name`, in any spelling, holds a credential.
pub fn names_credential(name: &str) -> bool {
    let words = words(name.rsplit(':').next().unwrap_or(name));
    let is_in = |list: &[&str], word: &str| list.contains(&word) || list.contains(&singular(word));
    let is_credential = |word: &String| is_in(&WORDS, word) || has_credential_ending(word);
    // By itself, `keys` lists the keys of a map.
    words != ["keys"]
        && words.iter().any(is_credential)
        && words.last().is_some_and(|last| !is_in(&DESCRIPTIONS, last))
}

/// The words of a name in camel, snake or kebab case, in lower case and without digits.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').unwrap_or(word)
}

fn has_credential_ending(word: &str) -> bool {
    ENDINGS.iter().any(|ending| singular(word).ends_with(ending))
}

/// The passwords in the URLs and `name=value` lists in `text`, as written and percent-decoded.
pub fn passwords_in(text: &str) -> Vec<String> {
    let addresses = text.split(|it: char| it.is_whitespace() || it == '"');
    let in_addresses = addresses.filter(|it| it.contains('@')).flat_map(address_passwords);
    let written = in_addresses.chain(parameter_passwords(text)).filter(|it| !it.is_empty());
    let spellings = |it: &str| [it.to_owned(), percent_decode_str(it).decode_utf8_lossy().into()];
    written.flat_map(spellings).collect()
}

/// `Url` is of no use here: it refuses lists of hosts, and re-encodes the password.
fn address_passwords(word: &str) -> Vec<&str> {
    if word.contains("://") {
        return word.split("://").skip(1).filter_map(url_password).collect();
    }
    // Without a scheme, the rest must tell `me:pw@host/db` from `user:me@example.com`.
    let password = word.rsplit_once('@').and_then(|(user_info, address)| {
        let is_port = |it: &str| it.parse::<u16>().is_ok();
        let is_address = address.contains(['/', '('])
            || address.rsplit_once(':').is_some_and(|(_, port)| is_port(port));
        let (user, password) = user_info.split_once(':')?;
        (is_address && !user.contains(['/', '@'])).then_some(password)
    });
    Vec::from_iter(password)
}

/// `rest` follows the `://` of a URL.
fn url_password(rest: &str) -> Option<&str> {
    let authority = rest.split(['/', '?', '#']).next()?;
    if let Some((user_info, _)) = authority.rsplit_once('@') {
        return match user_info.split_once(':') {
            Some((_, password)) => Some(password),
            None => (user_info.len() >= TOKEN_LENGTH).then_some(user_info),
        };
    }
    // What follows the colon is a port, or else a password with an unescaped `/`, `?` or `#`.
    let (user, after_colon) = authority.split_once(':')?;
    let port = after_colon.rsplit(':').next()?;
    let (password, _) = rest[user.len() + 1..].split_once('@')?;
    port.parse::<u16>().is_err().then_some(password)
}

/// Reads queries, `host=h password='a b'` and `Server=h;Pwd={a;b}`.
fn parameter_passwords(text: &str) -> Vec<&str> {
    let (mut passwords, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('=') {
        let before = before.trim_end_matches(' ');
        let lead = before.trim_end_matches(|it: char| it.is_alphanumeric() || "_-".contains(it));
        let name = before[lead.len()..].replace(['_', '-'], "").to_lowercase();
        let is_in_query = lead.ends_with(['?', '&']);
        rest = after;
        if has_credential_ending(&name)
            || name == "pass"
            || (is_in_query && ["auth", "key", "sig"].contains(&name.as_str()))
        {
            let (password, remainder) = parameter_value(after, lead);
            passwords.push(password);
            rest = remainder;
        }
    }
    passwords
}

/// Splits the value of a parameter from what follows it. `lead` is the text before its name.
fn parameter_value<'a>(text: &'a str, lead: &str) -> (&'a str, &'a str) {
    let text = text.trim_start_matches(' ');
    let (text, ends): (_, &[char]) = match text.chars().next() {
        Some('\'') => (&text[1..], &['\'']),
        Some('"') => (&text[1..], &['"']),
        Some('{') => (&text[1..], &['}']),
        _ if lead.ends_with(['?', '&']) => (text, &['&', '#', '"', ' ', '\t', '\r', '\n']),
        _ if lead.trim_end_matches(' ').ends_with(';') => (text, &[';', '"', '\r', '\n']),
        _ => (text, &[';', '"', ' ', '\t', '\r', '\n']),
    };
    text.split_once(ends).unwrap_or((text, ""))
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn credentials_are_known_by_name() {
        let credentials = "aws:config:secretKey passwd apiKeys api_keys X-API-Key APIKey PGPASSWORD \
                           db_pwd tokens client-key-data AWS_SESSION_TOKEN credentials pass password2";
        let others =
            "tokenUrl secretsmanager keys key_prefixes sharedCredentialsFiles bypass author";
        for name in credentials.split(' ').chain(others.split(' ')) {
            assert_eq!(names_credential(name), credentials.split(' ').contains(&name), "{name}");
        }
    }

    #[test]
    fn passwords_are_found_in_connection_strings() {
        for (text, expected) in [
            ("http://me:cw==@h", &["cw=="][..]),
            ("mongodb://me:pw@h1:1,h2:2/db", &["pw"]),
            ("redis://:p%40w@h", &["p%40w", "p@w"]),
            ("amqp://me:p@w@h/a@b", &["p@w"]),
            ("postgres://me:a/b+c@h/db", &["a/b+c"]),
            ("a://u:one@h,b://u:two@h", &["one", "two"]),
            ("https://0123456789abcdefghij@h/repo", &["0123456789abcdefghij"]),
            ("me:pw@tcp(h:3306)/db", &["pw"]),
            ("jdbc:postgresql://h/db?user=me&password=a;b&ssl=true", &["a;b"]),
            ("https://h/c?sv=1&sig=abc#top", &["abc"]),
            ("host=h password='a b' sslmode=off", &["a b"]),
            ("host=h password = pw user=me", &["pw"]),
            ("Server=h; Pwd=a b;Uid=me", &["a b"]),
            ("Driver=d;PWD={a;b}", &["a;b"]),
            ("AccountName=me;AccountKey=YQ==;Suffix=s", &["YQ=="]),
            ("export DB_PASSWORD=\"pw\"\n", &["pw"]),
            ("https://h:8080/@me ssh://git@h/repo user:me@example.com", &[]),
            ("app:1@sha256:abc Key=Name,Value=web token_url=u", &[]),
        ] {
            assert_eq!(passwords_in(text).into_iter().dedup().collect_vec(), expected, "{text}");
        }
    }
}
