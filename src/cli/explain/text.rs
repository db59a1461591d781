//! The answer as people read it.

use itertools::Itertools;

use super::{
    Answer,
    example::Language,
    explanation::{Explanation, Listing, Signature},
    properties::Property,
};
use crate::docs::safe_in_comments;

const INDENT: &str = "  ";

/// A line of a table, and the text that goes below it.
struct Row {
    cells: Vec<String>,
    below: String,
}

/// `is_long` adds the description of each property.
pub fn of(answer: &Answer, language: Language, is_long: bool) -> String {
    let matches = table(answer.matches.iter().map(match_row).collect());
    let Some(Explanation { listing, link, signature, examples }) = &answer.explanation else {
        return matches;
    };
    let Listing { token, terraform_name, kind, package, version } = listing;
    let Signature { description, deprecation, inputs, outputs, .. } = signature;
    let title = format!("{token}\nTerraform {kind} {terraform_name}, in {package} {version}");
    let (repeated, outputs): (Vec<_>, Vec<_>) = outputs.iter().partition(|it| {
        it.settable && inputs.iter().any(|input| input.name == it.name) && *kind != "function"
    });
    let parts = [
        [&title].into_iter().chain(link).join("\n"),
        description.clone(),
        deprecation.as_ref().map(|reason| format!("Deprecated. {reason}")).unwrap_or_default(),
        section("Also of this name", &matches),
        section("Inputs", &properties(inputs.iter(), true, is_long)),
        section(
            if repeated.is_empty() { "Outputs" } else { "Outputs, besides the inputs" },
            &properties(outputs.into_iter(), false, is_long),
        ),
        // Not indented, so that it can be pasted.
        format!("Example\n\n{}", examples[&language]),
    ];
    let parts = parts.iter().map(|part| part.trim_end()).filter(|part| !part.is_empty());
    format!("{}\n", parts.map(safe_in_comments).format("\n\n"))
}

fn match_row(listing: &Listing) -> Row {
    let cells = [listing.terraform_name, listing.kind, listing.token];
    Row { cells: cells.map(str::to_owned).into(), below: String::new() }
}

/// Empty if `body` is.
fn section(title: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("{title}\n{}", indented(body, INDENT)) }
}

fn properties<'a>(
    top: impl Iterator<Item = &'a Property>,
    are_inputs: bool,
    is_long: bool,
) -> String {
    let mut pending = top.map(|property| (property, 0)).collect_vec();
    if pending.is_empty() {
        return String::new();
    }
    pending.reverse();
    let header = ["PULUMI", "TERRAFORM", "TYPE"].map(str::to_owned);
    let mut rows = vec![Row { cells: header.into(), below: String::new() }];
    while let Some((property, depth)) = pending.pop() {
        let margin = INDENT.repeat(depth);
        let cells = vec![
            format!("{margin}{}", property.name),
            format!("{margin}{}", property.terraform_name.as_deref().unwrap_or("-")),
            property.ty.clone(),
            remarks(property, are_inputs),
        ];
        let description = if is_long { &*property.description } else { "" };
        rows.push(Row { cells, below: indented(description, &INDENT.repeat(depth + 2)) });
        pending.extend(property.properties.iter().rev().map(|inner| (inner, depth + 1)));
    }
    table(rows)
}

fn remarks(property: &Property, is_input: bool) -> String {
    let presence = match property {
        Property { required: true, .. } => "required",
        Property { settable: true, .. } => "optional",
        _ => "output",
    };
    let same_as = property.same_as.as_ref().map(|path| format!("same as {path}"));
    let remarks = [
        (is_input, presence),
        (property.autonamed, "autonamed"),
        (property.secret, "secret"),
        (property.write_only, "write-only"),
        (property.deprecation.is_some(), "deprecated"),
    ];
    let remarks = remarks.into_iter().filter_map(|(holds, remark)| holds.then_some(remark));
    remarks.chain(same_as.as_deref()).join(", ")
}

fn table(rows: Vec<Row>) -> String {
    let width = |column: usize| {
        rows.iter().filter_map(|row| Some(row.cells.get(column)?.chars().count())).max()
    };
    let widths = (0..).map_while(width).collect_vec();
    let lines = rows.iter().map(|Row { cells, below }| {
        let line =
            cells.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}")).join("  ");
        format!("{}\n{below}", line.trim_end())
    });
    lines.collect()
}

fn indented(text: &str, margin: &str) -> String {
    text.lines().map(|line| format!("{}\n", format!("{margin}{line}").trim_end())).collect()
}
