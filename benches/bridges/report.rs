//! The results, as Markdown tables.

use crate::cases::{BASELINE, BASELINE_COLD, GO, GO_COLD, TRESTLE, TRESTLE_COLD};
use crate::compact::{COMPILER, GENERATOR};
use crate::figures::Metric::{self, *};
use crate::figures::{Figures, Series, three_digits};
use crate::machine;
use crate::stand_in::{OWN_PACKAGE, STAND_IN};

/// Every run of one contestant in one case.
pub struct Record {
    pub case: &'static str,
    pub contestant: &'static str,
    pub runs: Vec<Figures>,
}

/// The contestants of Trestle, the baseline and the Go bridge that a row compares.
type Contestants = [&'static str; 3];

const WARM: Contestants = [TRESTLE, BASELINE, GO];
const COLD: Contestants = [TRESTLE_COLD, BASELINE_COLD, GO_COLD];
/// Without the CLI, the Go bridge has no cache, and so only one contestant.
const COLD_PLUGIN: Contestants = [TRESTLE_COLD, BASELINE_COLD, GO];

/// The title, the case, the metric and the contestants of each row of the comparisons.
#[rustfmt::skip]
const ROWS: &[(&str, &str, Metric, Contestants)] = &[
    ("GetSchema for aws, cold", "schema", Wall, COLD_PLUGIN),
    ("GetSchema for aws, warm", "schema", Wall, WARM),
    ("`pulumi preview`, every cache empty", "preview", Wall, COLD),
    ("`pulumi preview`, caches filled", "preview", Wall, WARM),
    ("`pulumi package add` of aws, YAML", "add", Wall, COLD),
    ("Launch to first Diff, cold", "launch", Wall, COLD_PLUGIN),
    ("Launch to first Diff, warm", "launch", Wall, WARM),
    ("Plugin's peak memory, serving resources", "preview", PluginMemory, WARM),
    ("Plugin's peak memory, serving GetSchema", "schema", PluginMemory, COLD_PLUGIN),
    ("Tree's peak memory, four aws providers", "four-providers", TreeMemory, WARM),
    ("Plugin's CPU for Check and Diff: a role", "diff-role", PluginCpu, WARM),
    ("Plugin's CPU for Check and Diff: a bucket", "diff-bucket", PluginCpu, WARM),
    ("Plugin's CPU for Check and Diff: 50 security group rules", "diff-security-group", PluginCpu, WARM),
    ("Plugin's CPU for Check and Diff: 1,000 IP addresses", "diff-ip-set", PluginCpu, WARM),
    ("Plugin's CPU for Check and Diff: a web ACL", "diff-web-acl", PluginCpu, WARM),
    ("Check and Diff of 1,000 `random_pet`", "pets", Wall, WARM),
    ("Stack file", "preview", StackFile, WARM),
];

/// Rows for the cases that have a twin in the compact layout, named with `compact-`.
#[rustfmt::skip]
const COMPACT_ROWS: &[(&str, &str, Metric, Contestants)] = &[
    ("The schema", "schema", Schema, COLD_PLUGIN),
    ("`pulumi package add`, YAML", "add", Wall, COLD),
    ("`pulumi preview`, every cache empty", "preview", Wall, COLD),
    ("`pulumi preview`, caches filled", "preview", Wall, WARM),
    ("Tree's peak memory in a cold preview", "preview", TreeMemory, COLD),
];

/// The title, the case and the contestant of each row about compact SDKs.
const SDK_ROWS: &[(&str, &str, &str)] = &[
    ("Python: aws, a bucket and a role", "compact-python-aws", "iam"),
    ("Python: aws, a bucket and its largest module", "compact-python-aws", "quicksight"),
    ("Python: google, a bucket and a topic", "compact-python-google", "pubsub"),
    ("Python: google, a bucket and its largest module", "compact-python-google", "compute"),
    ("TypeScript: generate aws", "compact-typescript", GENERATOR),
    ("TypeScript: compile aws", "compact-typescript", COMPILER),
    ("Go: generate aws", "compact-go", GENERATOR),
    ("Go: compile s3 and iam", "compact-go", COMPILER),
];

/// The title, the case and the metric of each row about standing in for pulumi-aws.
const STAND_IN_ROWS: &[(&str, &str, Metric)] = &[
    ("Launch to first Diff, warm", "stand-in-launch", Wall),
    ("Plugin's peak memory, serving resources", "stand-in-preview", PluginMemory),
];

/// Cases that have a twin of ten times the size, named with `-x10`.
const SCALED: &[(&str, &str)] = &[
    ("1,000 to 10,000 resources", "pets"),
    ("1,000 to 10,000 adopted resources", "adopt"),
    ("1,000 to 10,000 set elements", "set"),
    ("A value of 1 MB to 10 MB", "value"),
];

pub struct Report(pub Vec<Record>);

impl Report {
    /// A section of docs/performance.md, with the rows for which there are results.
    pub fn render(&self, command: &str) -> String {
        let against_go = ROWS.iter().filter_map(|&(title, case, metric, [ours, _, go])| {
            let (ours, go) = (self.series(case, ours, metric)?, self.series(case, go, metric)?);
            Some(comparison(title, &ours, &go, go.median() / ours.median()))
        });
        let against_baseline = ROWS.iter().filter_map(|&(title, case, metric, [ours, old, _])| {
            let (ours, old) = (self.series(case, ours, metric)?, self.series(case, old, metric)?);
            Some(comparison(title, &ours, &old, ours.median() / old.median()))
        });
        let compact = COMPACT_ROWS.iter().filter_map(|&(title, case, metric, [ours, _, go])| {
            let compact = self.series(&format!("compact-{case}"), ours, metric)?;
            let [default, go] = [ours, go].map(|it| self.series(case, it, metric));
            let ratio = go.as_ref().map(|go| three_digits(go.median() / compact.median()));
            let [compact, default, go] =
                [Some(compact), default, go].map(|it| it.map(|it| it.median_text()));
            Some(
                [Some(title.into()), compact, default, go, ratio]
                    .map(Option::unwrap_or_default)
                    .into(),
            )
        });
        let sdks = SDK_ROWS.iter().filter_map(|&(title, case, contestant)| {
            let cells = [Wall, TreeCpu, TreeMemory].map(|it| self.series(case, contestant, it));
            let cells = cells.into_iter().map(|series| Some(series?.median_text()));
            [Some(title.into())].into_iter().chain(cells).collect()
        });
        let stand_in = STAND_IN_ROWS.iter().filter_map(|&(title, case, metric)| {
            let ours = self.series(case, STAND_IN, metric)?;
            let own = self.series(case, OWN_PACKAGE, metric)?;
            Some(comparison(title, &ours, &own, ours.median() / own.median()))
        });
        let growth =
            SCALED.iter().flat_map(|scaled| [TRESTLE, GO].map(|it| self.growth(scaled, it)));
        [
            format!("## Figures\n\nFrom `{command}`, on {}.\n", machine::description()),
            table(
                "Against the Go bridge",
                "Work | Trestle | Go bridge | Go bridge ÷ Trestle",
                against_go,
            ),
            table(
                "The compact layout, on aws",
                "Work | Compact | Default layout | Go bridge | Go bridge ÷ compact",
                compact,
            ),
            table("Compact SDKs", "Work | Wall time | CPU | Peak memory", sdks),
            table(
                "In the place of pulumi-aws 7.31.0",
                "Work | Stand-in | Trestle's own aws package | Stand-in ÷ own package",
                stand_in,
            ),
            table(
                "Against the baseline",
                "Work | Trestle | Baseline | Trestle ÷ baseline",
                against_baseline,
            ),
            table(
                "At ten times the size",
                "Growth | Bridge | Wall time | Plugin CPU | Plugin memory",
                growth.flatten(),
            ),
            table(
                "Every figure",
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

fn comparison(title: &str, ours: &Series, theirs: &Series, ratio: f64) -> Vec<String> {
    vec![title.into(), ours.median_text(), theirs.median_text(), three_digits(ratio)]
}

fn details(record: &Record) -> Vec<String> {
    let metrics = [Wall, PluginCpu, ProviderCpu, TreeCpu, PluginMemory, TreeMemory];
    let cells = metrics.map(|it| Series::of(it, &record.runs).map(|series| series.with_range()));
    let start = [record.case.into(), record.contestant.into(), record.runs.len().to_string()];
    start.into_iter().chain(cells.map(Option::unwrap_or_default)).collect()
}

/// A section that holds one table, or nothing if there are no rows.
fn table(title: &str, heading: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let body = String::from_iter(rows.map(|cells| format!("| {} |\n", cells.join(" | "))));
    if body.is_empty() {
        return body;
    }
    let rule = "---|".repeat(heading.split('|').count());
    format!("\n### {title}\n\n| {heading} |\n|{rule}\n{body}")
}
