//! The file of a YAML program: what it declares, and how to add to it with its text kept.

use anyhow::{Context, Result, ensure};
use foldhash::HashMap;
use yaml_rust2::{Yaml, YamlLoader};

use super::{program::Declaration, yaml};
use crate::translate::split_token;

pub struct YamlFile {
    text: String,
    document: Yaml,
    /// The key of each resource, by its kind and its name in the stack.
    resources: HashMap<(String, String), String>,
}

impl YamlFile {
    pub fn parse(text: String) -> Result<Self> {
        let documents = YamlLoader::load_from_str(text.trim_start_matches('\u{feff}'));
        let document = documents.context("it is not valid YAML")?.into_iter().next();
        let document = document.unwrap_or(Yaml::Null);
        let entries = document["resources"].as_hash().into_iter().flatten();
        let resources = entries.filter_map(|(key, resource)| {
            let (key, token) = (key.as_str()?, resource["type"].as_str()?);
            let name = resource["name"].as_str().unwrap_or(key);
            Some(((kind_of(token), name.to_owned()), key.to_owned()))
        });
        Ok(Self { resources: resources.collect(), text, document })
    }

    /// The key under which the resource of this type and name is declared.
    pub fn variable_of(&self, token: &str, name: &str) -> Option<&str> {
        self.resources.get(&(kind_of(token), name.to_owned())).map(String::as_str)
    }

    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let sections = ["resources", "variables", "config", "configuration"].into_iter();
        let entries = sections.filter_map(|section| self.document[section].as_hash()).flatten();
        entries.filter_map(|(key, _)| key.as_str())
    }

    /// The text with `declarations` at the end of its `resources`.
    pub fn with(&self, declarations: &[Declaration]) -> Result<String> {
        let text = self.spliced(declarations);
        let count = |file: &Self| file.document["resources"].as_hash().map_or(0, |it| it.len());
        let is_sound = Self::parse(text.clone()).is_ok_and(|after| {
            let (before, entries) =
                (self.document.as_hash(), after.document["resources"].as_hash());
            let old = self.document["resources"].as_hash().into_iter().flatten();
            let others =
                before.into_iter().flatten().filter(|(key, _)| key.as_str() != Some("resources"));
            count(&after) == count(self) + declarations.len()
                && old.into_iter().all(|(key, it)| entries.and_then(|all| all.get(key)) == Some(it))
                && others.into_iter().all(|(key, it)| {
                    after.document.as_hash().and_then(|all| all.get(key)) == Some(it)
                })
        });
        ensure!(
            is_sound,
            "its `resources` are not an indented block, so nothing can be added to them. Pass \
             --out FILE, and copy the resources from there"
        );
        Ok(text)
    }

    fn spliced(&self, declarations: &[Declaration]) -> String {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let (mark, text) =
            self.text.split_at(if self.text.starts_with('\u{feff}') { 3 } else { 0 });
        let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
        let header = lines.iter().position(|line| line.starts_with("resources:"));
        let header = header.unwrap_or_else(|| {
            lines.push("resources:".into());
            lines.len() - 1
        });
        let value = lines[header]["resources:".len()..].trim_start();
        if let Some(comment) = ["{}", "null", "~"].iter().find_map(|it| value.strip_prefix(it)) {
            lines[header] = format!("resources:{comment}");
        }
        let is_content =
            |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        let following = lines.iter().enumerate().skip(header + 1);
        let section = following.take_while(|(_, line)| line.starts_with(' ') || !is_content(line));
        let indented = Vec::from_iter(section.filter(|(_, line)| line.starts_with(' ')));
        let first = indented.iter().find(|(_, line)| is_content(line));
        let margin = first.map_or("  ", |(_, line)| &line[..line.len() - line.trim_start().len()]);
        let end = indented.last().map_or(header, |(index, _)| *index) + 1;
        let added = yaml::resources(declarations, margin);
        lines.splice(end..end, added.lines().map(str::to_owned));
        format!("{mark}{}{newline}", lines.join(newline))
    }
}

/// What all spellings of a token have in common, such as `aws:s3:Bucket` or `random::Pet`.
fn kind_of(token: &str) -> String {
    let (package, rest) = token.split_once(':').unwrap_or_default();
    let (module, name) = split_token(token).unwrap_or(("", rest));
    format!("{package}:{module}:{name}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added_to(text: &str) -> Result<String> {
        let [variable, name, token] = ["v", "w", "x:A"].map(String::from);
        let declaration = Declaration { variable, name, token, ..Default::default() };
        YamlFile::parse(text.into())?.with(&[declaration])
    }

    #[test]
    fn the_text_around_the_new_resources_is_kept() {
        let new = "  v:\n    type: x:A\n    name: w\n";
        for (before, after) in [
            ("", format!("resources:\n{new}")),
            ("name: p # mine", format!("name: p # mine\nresources:\n{new}")),
            (
                "resources: {} # none\noutputs: {}\n",
                format!("resources: # none\n{new}outputs: {{}}\n"),
            ),
            (
                "resources:\n# a\n  a:\n    type: |\n      #b\n\n# out\noutputs: {}\n",
                format!(
                    "resources:\n# a\n  a:\n    type: |\n      #b\n{new}\n# out\noutputs: {{}}\n"
                ),
            ),
            (
                "\u{feff}resources:\r\n    a: {}\r\n",
                "\u{feff}resources:\r\n    a: {}\r\n    v:\r\n      type: x:A\r\n      name: w\r\n"
                    .into(),
            ),
        ] {
            assert_eq!(added_to(before).unwrap(), after);
        }
    }

    #[test]
    fn a_layout_that_cannot_be_added_to_is_refused() {
        for text in ["{\"resources\": {}}", "resources: {a: {}}", "\"resources\":\n  a: {}"] {
            assert!(added_to(text).unwrap_err().to_string().contains("--out"), "{text}");
        }
    }

    #[test]
    fn a_resource_is_found_under_any_spelling_of_its_type() {
        let file =
            YamlFile::parse("resources: {a: {type: x:A}, b: {type: x:index:A, name: c}}".into());
        let file = file.unwrap();
        let found = ["a", "b", "c"].map(|name| file.variable_of("x:index/a:A", name));
        assert_eq!(found, [Some("a"), None, Some("b")]);
        let file = "resources: {a: {type: x:s3:A, name: n}, b: {type: x:db/a:A, name: n}}";
        let file = YamlFile::parse(file.into()).unwrap();
        let found = ["x:s3/a:A", "x:db/a:A", "x:index/a:A"].map(|it| file.variable_of(it, "n"));
        assert_eq!(found, [Some("a"), Some("b"), None]);
    }
}
