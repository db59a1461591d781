//! The results, as Markdown tables.

use crate::cases::{BARE, GO, GO_COLD, TRESTLE, TRESTLE_COLD};
use crate::figures::Metric::{self, *};
use crate::figures::{Figures, Series, three_digits};

/// Every run of one contestant in one case.
pub struct Record {
    pub case: &'static str,
    pub contestant: &'static str,
    pub runs: Vec<Figures>,
}

/// The title, the case, the metric, Trestle's contestant and its rival, and the least that the
/// rival's figure should be as a multiple of Trestle's.
type Goal = (&'static str, &'static str, Metric, [&'static str; 2], f64);

#[rustfmt::skip]
const GOALS: &[Goal] = &[
    ("GetSchema for aws, cold", "schema", Wall, [TRESTLE_COLD, GO], 20.0),
    ("GetSchema for aws, warm", "schema", Wall, [TRESTLE, GO], 100.0),
    ("`pulumi preview`, every cache empty", "preview", Wall, [TRESTLE_COLD, GO_COLD], 10.0),
    ("`pulumi preview`, caches filled", "preview", Wall, [TRESTLE, GO], 2.5),
    ("Launch to first Diff, cold", "launch", Wall, [TRESTLE_COLD, GO], 1.5),
    ("Launch to first Diff, warm", "launch", Wall, [TRESTLE, GO], 4.0),
    ("The same, against a bare client", "launch", Wall, [TRESTLE, BARE], 1.0 / 1.15),
    ("Plugin's peak memory, serving resources", "preview", PluginMemory, [TRESTLE, GO], 10.0),
    ("Plugin's peak memory, serving GetSchema", "schema", PluginMemory, [TRESTLE_COLD, GO], 10.0),
    ("Tree's peak memory, four aws providers", "four-providers", TreeMemory, [TRESTLE, GO], 2.0),
    ("Plugin's CPU for Check and Diff: a role", "diff-role", PluginCpu, [TRESTLE, GO], 10.0),
    ("The same: a bucket", "diff-bucket", PluginCpu, [TRESTLE, GO], 10.0),
    ("The same: a security group of 50 rules", "diff-security-group", PluginCpu, [TRESTLE, GO], 10.0),
    ("The same: an IP set of 1,000 addresses", "diff-ip-set", PluginCpu, [TRESTLE, GO], 10.0),
    ("The same: a web ACL", "diff-web-acl", PluginCpu, [TRESTLE, GO], 10.0),
    ("Check and Diff of 1,000 `random_pet`", "pets", Wall, [TRESTLE, GO], 2.0),
    ("Stack file", "preview", StackFile, [TRESTLE, GO], 1.0),
];

/// Cases that have a twin of ten times the size, named with `-x10`.
const SCALED: &[(&str, &str)] = &[
    ("1,000 to 10,000 resources", "pets"),
    ("1,000 to 10,000 set elements", "set"),
    ("A value of 1 MB to 10 MB", "value"),
];

pub struct Report(pub Vec<Record>);

impl Report {
    /// The tables, with the rows for which there are results.
    pub fn render(&self) -> String {
        let goals = GOALS.iter().filter_map(|goal| self.goal(goal));
        let growth =
            SCALED.iter().flat_map(|scaled| [TRESTLE, GO].map(|it| self.growth(scaled, it)));
        [
            table("Work | Trestle | Go bridge | Ratio | Goal", goals),
            table("Growth | Bridge | Wall time | Plugin CPU | Plugin memory", growth.flatten()),
            table(
                "Case | Who | Rounds | Wall time | Plugin CPU | Provider CPU | Tree CPU \
                 | Plugin memory | Tree memory",
                self.0.iter().map(details),
            ),
        ]
        .concat()
    }

    fn series(&self, case: &str, contestant: &str, metric: Metric) -> Option<Series> {
        let record = self.0.iter().find(|it| it.case == case && it.contestant == contestant)?;
        Series::of(metric, &record.runs)
    }

    fn goal(&self, &(title, case, metric, contestants, goal): &Goal) -> Option<Vec<String>> {
        let [ours, theirs] = contestants.map(|it| self.series(case, it, metric));
        let (ours, theirs) = (ours?, theirs?);
        let ratio = theirs.median() / ours.median();
        let verdict = if ratio >= goal { "met" } else { "**missed**" };
        let goal = format!("{}, {verdict}", (goal * 100.0).round() / 100.0);
        Some(vec![title.into(), ours.middle(), theirs.middle(), three_digits(ratio), goal])
    }

    fn growth(&self, &(title, case): &(&str, &str), contestant: &str) -> Option<Vec<String>> {
        let mut row = vec![title.to_owned(), contestant.to_owned()];
        for metric in [Wall, PluginCpu, PluginMemory] {
            let small = self.series(case, contestant, metric)?;
            let large = self.series(&format!("{case}-x10"), contestant, metric)?;
            row.push(format!("× {}", three_digits(large.median() / small.median())));
        }
        Some(row)
    }
}

fn details(record: &Record) -> Vec<String> {
    let metrics = [Wall, PluginCpu, ProviderCpu, TreeCpu, PluginMemory, TreeMemory];
    let cells = metrics.map(|it| Series::of(it, &record.runs).map(|series| series.with_range()));
    let start = [record.case.into(), record.contestant.into(), record.runs.len().to_string()];
    start.into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
}

/// Nothing, if there are no rows.
fn table(heading: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let body = String::from_iter(rows.map(|cells| format!("| {} |\n", cells.join(" | "))));
    if body.is_empty() {
        return body;
    }
    format!("| {heading} |\n|{}\n{body}\n", "---|".repeat(heading.split('|').count()))
}
