//! What is measured, and how a series of readings is summed up.

use std::collections::BTreeMap;

/// One run's readings, in seconds and bytes.
pub type Figures = BTreeMap<Metric, f64>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    Wall,
    PluginCpu,
    ProviderCpu,
    TreeCpu,
    PluginMemory,
    TreeMemory,
    StackFile,
    Schema,
}

impl Metric {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Wall | Self::PluginCpu | Self::ProviderCpu | Self::TreeCpu)
    }
}

/// The readings of one metric over the rounds.
pub struct Series {
    metric: Metric,
    sorted: Vec<f64>,
}

impl Series {
    /// `None` if the metric does not apply to these runs.
    pub fn of(metric: Metric, runs: &[Figures]) -> Option<Self> {
        let mut sorted = Vec::from_iter(runs.iter().filter_map(|run| run.get(&metric).copied()));
        sorted.sort_by(f64::total_cmp);
        sorted.iter().any(|&value| value > 0.0).then_some(Self { metric, sorted })
    }

    pub fn median(&self) -> f64 {
        let count = self.sorted.len();
        f64::midpoint(self.sorted[(count - 1) / 2], self.sorted[count / 2])
    }

    /// Such as `12.3 ms`.
    pub fn median_text(&self) -> String {
        let (scale, unit) = self.unit();
        format!("{} {unit}", three_digits(self.median() / scale))
    }

    /// Such as `12.3 ms (11.9–14.0)`.
    pub fn with_range(&self) -> String {
        let [least, .., most] = self.sorted[..] else { return self.median_text() };
        let [least, most] = [least, most].map(|value| three_digits(value / self.unit().0));
        format!("{} ({least}–{most})", self.median_text())
    }

    fn unit(&self) -> (f64, &'static str) {
        const MIB: f64 = 1024.0 * 1024.0;
        match (self.metric.is_time(), self.median()) {
            (true, ..1.0) => (0.001, "ms"),
            (true, _) => (1.0, "s"),
            (false, ..MIB) => (1024.0, "KiB"),
            (false, _) => (MIB, "MiB"),
        }
    }
}

pub fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{value:.decimals$}")
}
