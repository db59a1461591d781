//! Passwords for archive downloads, from the user's `.netrc`.

use url::{Position, Url};

use super::environment::Environment;
use super::{Event, Events, text_file};

/// The login and password for the host of `url`. Only HTTPS gets them.
pub(super) fn login(
    url: &Url,
    environment: &Environment,
    events: Events,
) -> Option<(String, String)> {
    let (home, name) = crate::platform::NETRC;
    let path = environment.path("NETRC").or_else(|| Some(environment.path(home)?.join(name)))?;
    if url.scheme() != "https" {
        return None;
    }
    // Most downloads need no login, so a file that cannot be read must not stop them.
    let text = text_file::read_if_present(&path).unwrap_or_else(|cause| {
        events(Event::Warning(format!("{cause}. Its logins are not used")));
        None
    });
    let words = words(&text.unwrap_or_default());
    let hosts =
        [Position::AfterPort, Position::AfterHost].map(|end| &url[Position::BeforeHost..end]);
    hosts.into_iter().find_map(|host| find(&words, host))
}

/// The `default` entry is never used: a registry chooses the host, and would get its password.
fn find(words: &[String], host: &str) -> Option<(String, String)> {
    let mut words = words.iter().map(String::as_str);
    let (mut is_wanted, mut login, mut password) = (false, "", None);
    while let Some(keyword) = words.next() {
        match keyword {
            "machine" | "default" if is_wanted => break,
            "machine" => is_wanted = words.next()?.eq_ignore_ascii_case(host),
            "login" | "password" | "account" => match (keyword, words.next()?) {
                ("login", value) if is_wanted => login = value,
                ("password", value) if is_wanted => password = Some(value),
                _ => {}
            },
            _ => {}
        }
    }
    Some((login.to_owned(), password?.to_owned()))
}

/// Splits at white space outside double quotes, and drops comments.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let mut quoted = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        let end = if rest.starts_with('#') && words.last().is_none_or(|it| it != "password") {
            rest.find(['\n', '\r']).unwrap_or(rest.len())
        } else if let Some(Ok(word)) = quoted.next() {
            words.push(word);
            quoted.byte_offset()
        } else {
            let end = rest.find(char::is_whitespace).unwrap_or(rest.len());
            words.push(rest[..end].to_owned());
            end
        };
        rest = rest[end..].trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_machine_gets_only_its_own_password() {
        let words = words(
            "# machine a.example login old password old\r\n\
             machine A.example\r\n\tlogin machine\r\n\tpassword #1\r\n\
             machine b.example password \"two \\\"words\" login b # note\r\n\
             machine c.example login c\r\n\
             default login all password everywhere",
        );
        for (host, expected) in [
            ("a.example", Some(("machine", "#1"))),
            ("b.example", Some(("b", "two \"words"))),
            ("c.example", None),
            ("d.example", None),
        ] {
            let found = find(&words, host);
            assert_eq!(found.as_ref().map(|(login, password)| (&**login, &**password)), expected);
        }
    }
}
