//! A reader for the syntax of CLI config and lock files: HCL 1, and JSON as a special case of it.
//!
//! HCL 2 parsers refuse what CLI configs hold: quoted keys, repeated keys and commas between
//! attributes. Errors give the line but never its text, which may be a token.

use super::error::{Error, Result, error};

const MAX_DEPTH: usize = 32;

/// Keys and values in the order written. `a "b" { … }` reads as `a = { b = { … } }`.
pub(super) type Body = Vec<(String, Value)>;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Value {
    /// A string, or the spelling of a number or Boolean.
    Text(String),
    List(Vec<Value>),
    Block(Body),
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list, or else the value alone. JSON writes repeated blocks as a list.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            single => std::slice::from_ref(single),
        }
    }

    /// The entries of a block, or of all the blocks in a list.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.items()
            .iter()
            .flat_map(|item| match item {
                Self::Block(body) => body.as_slice(),
                _ => &[],
            })
            .map(|(key, value)| (key.as_str(), value))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().find_map(|(name, value)| (name == key).then_some(value))
    }

    /// The list of strings under `key`; empty if the key is missing.
    pub fn strings(&self, key: &str) -> Result<Vec<&str>> {
        let items = self.get(key).map(Self::items).unwrap_or_default();
        let strings: Option<_> = items.iter().map(Self::text).collect();
        strings.ok_or_else(|| error!("`{key}` must be a list of strings"))
    }
}

pub(super) fn parse(text: &str) -> Result<Body> {
    let text = text.trim_start_matches('\u{feff}');
    let mut parser = Parser { text, rest: text };
    let is_json = parser.take('{')?;
    let body = parser.body(is_json, 0)?;
    match parser.peek()? {
        None => Ok(body),
        Some(_) => Err(parser.expected("the end of the file")),
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Parser<'_> {
    fn body(&mut self, braced: bool, depth: usize) -> Result<Body> {
        let mut body = Body::new();
        loop {
            match self.peek()? {
                None if braced => return Err(self.expected("a closing `}`")),
                None => return Ok(body),
                Some(_) if braced && self.take('}')? => return Ok(body),
                Some(_) => body.push(self.entry(depth)?),
            }
            self.take(',')?;
        }
    }

    fn entry(&mut self, depth: usize) -> Result<(String, Value)> {
        self.check_depth(depth)?;
        let key = match self.peek()? {
            Some('"') => self.string()?,
            _ => self.word().ok_or_else(|| self.expected("a name"))?,
        };
        let value = if self.take('=')? || self.take(':')? || self.peek()? == Some('{') {
            self.value(depth + 1)?
        } else if self.peek()?.is_some_and(|c| c == '"' || is_word(c)) {
            Value::Block(vec![self.entry(depth + 1)?])
        } else {
            return Err(self.expected("`=` or `{`"));
        };
        Ok((key, value))
    }

    fn value(&mut self, depth: usize) -> Result<Value> {
        self.check_depth(depth)?;
        if self.take('{')? {
            return self.body(true, depth).map(Value::Block);
        }
        if self.take('[')? {
            let mut items = Vec::new();
            while !self.take(']')? {
                items.push(self.value(depth + 1)?);
                if !self.take(',')? && self.peek()? != Some(']') {
                    return Err(self.expected("`,` or `]`"));
                }
            }
            return Ok(Value::List(items));
        }
        match self.peek()? {
            Some('"') => self.string().map(Value::Text),
            Some('<') => self.heredoc().map(Value::Text),
            _ => match self.word() {
                Some(word) if word == "null" => Ok(Value::List(Vec::new())),
                Some(word) if word == "true" || word == "false" || word.parse::<f64>().is_ok() => {
                    Ok(Value::Text(word))
                }
                _ => Err(self.expected("a value; text goes in straight double quotes")),
            },
        }
    }

    fn string(&mut self) -> Result<String> {
        let mut reader = serde_json::Deserializer::from_str(self.rest).into_iter::<String>();
        let Some(Ok(string)) = reader.next() else {
            return Err(
                self.expected("a string that ends on its line, with `\\\\` for a backslash")
            );
        };
        self.rest = &self.rest[reader.byte_offset()..];
        Ok(string)
    }

    fn heredoc(&mut self) -> Result<String> {
        let mut lines = self.rest.split_inclusive('\n');
        let opening = lines.next().unwrap_or_default();
        let marker = opening.trim().trim_start_matches(['<', '-']);
        let mut length = opening.len();
        let mut content = String::new();
        for line in lines {
            length += line.len();
            if line.trim() == marker {
                self.rest = &self.rest[length..];
                return Ok(content);
            }
            content.extend([line.trim(), "\n"]);
        }
        Err(self.expected("the marker that ends this heredoc"))
    }

    fn word(&mut self) -> Option<String> {
        let end = self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        self.rest = rest;
        (!word.is_empty()).then(|| word.to_owned())
    }

    fn take(&mut self, wanted: char) -> Result<bool> {
        let found = self.peek()? == Some(wanted);
        if found {
            self.rest = &self.rest[wanted.len_utf8()..];
        }
        Ok(found)
    }

    /// The next character after spaces and comments.
    fn peek(&mut self) -> Result<Option<char>> {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.rest = self.rest.trim_start_matches(|c| c != '\n' && c != '\r');
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let end = comment.split_once("*/");
                self.rest = end.ok_or_else(|| self.expected("a closing `*/`"))?.1;
            } else {
                return Ok(self.rest.chars().next());
            }
        }
    }

    fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(self.expected(&format!("at most {MAX_DEPTH} levels of nesting")));
        }
        Ok(())
    }

    fn expected(&self, what: &str) -> Error {
        let read = &self.text[..self.text.len() - self.rest.len()];
        error!("line {}: expected {what}", read.matches('\n').count() + 1)
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_spelling_reads_the_same() {
        let text = |text: &str| Value::Text(text.to_owned());
        let inner = vec![
            ("c".to_owned(), Value::List(vec![text("x#//"), text("é\"")])),
            ("d".to_owned(), text("true")),
        ];
        let labelled = Value::Block(vec![("b".to_owned(), Value::Block(inner))]);
        let expected = vec![("a".to_owned(), labelled)];
        for spelling in [
            r#"a "b" { c = ["x#//", "é\""] d = true }"#,
            r#"a b{c=["x#//","\u00e9\"",],"d"=true,}"#,
            r#"a = { "b" = { c = ["x#//", "é\""], d = "true" } }"#,
            r#"{"a": {"b": {"c": ["x#\/\/", "é\""], "d": true}}}"#,
            "\u{feff}# one\r\na \"b\" { // two\r\n\tc = [\r\n\"x#//\"/* three\r\n*/, \"é\\\"\"# four\r\n]\r\nd = true\r\n}# five",
            "a \"b\"{ c = [\"x#//\", \"é\\\"\"] d = \"true\"# touching\n}",
        ] {
            assert_eq!(parse(spelling).unwrap(), expected, "{spelling}");
        }
    }

    #[test]
    fn heredocs_are_text() {
        let body = parse("a = <<-END\r\n  secret\r\n  END\r\nb = 1").unwrap();
        assert_eq!(body[0].1.text(), Some("secret\n"));
        assert_eq!(body[1].1.text(), Some("1"));
    }

    #[test]
    fn errors_give_the_line_and_not_its_text() {
        for (text, start) in [
            ("a {\n token = secret\n}", "line 2: expected a value"),
            ("a {\n token = “secret”\n}", "line 2: expected a value"),
            ("\n\ntoken = \"secret\n", "line 3: expected a string"),
            ("a {\n b = 1\n", "line 3: expected a closing `}`"),
            ("a = [\"secret\" \"b\"]", "line 1: expected `,` or `]`"),
            ("}", "line 1: expected a name"),
            ("/* secret", "line 1: expected a closing `*/`"),
            (&"a ".repeat(100_000), "line 1: expected at most 32 levels"),
            (&format!("a = {}", "[".repeat(100_000)), "line 1: expected at most"),
        ] {
            let message = parse(text).unwrap_err().to_string();
            assert!(message.starts_with(start), "{message}");
            assert!(!message.contains("secret"), "{message}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_is_read_or_refused_with_a_line(text in r#"[aé1 \n"\\{}\[\]=:,#/*<-]{0,24}"#) {
            if let Err(error) = parse(&text) {
                prop_assert!(error.to_string().starts_with("line "));
            }
        }
    }
}
