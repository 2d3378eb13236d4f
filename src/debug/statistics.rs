//! The tables of `--time-passes` and `--pass-stats`.

use std::fmt::Write;
use std::time::Duration;

use indexmap::IndexMap;

use crate::passes::Report;

#[derive(Default)]
struct Totals {
    runs: usize,
    changes: usize,
    time: Duration,
    growth: isize,
    counts: IndexMap<&'static str, usize>,
}

/// What each pass has done, over all of its runs.
#[derive(Default)]
pub struct Statistics(IndexMap<&'static str, Totals>);

impl Statistics {
    /// `growth` is the change in the number of instructions.
    pub fn add(&mut self, report: &Report, growth: isize) {
        let counts = report.counts.iter().copied().collect();
        let changes = report.progress.is_changed().into();
        let totals = Totals { runs: 1, changes, time: report.elapsed, growth, counts };
        self.add_totals(report.step.pass.name, totals);
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(pass, totals)| self.add_totals(pass, totals));
    }

    fn add_totals(&mut self, pass: &'static str, more: Totals) {
        let totals = self.0.entry(pass).or_default();
        totals.runs += more.runs;
        totals.changes += more.changes;
        totals.time += more.time;
        totals.growth += more.growth;
        for (what, count) in more.counts {
            *totals.counts.entry(what).or_default() += count;
        }
    }

    fn name_width(&self) -> usize {
        self.0.keys().map(|name| name.len()).max().unwrap_or(0).max("total".len())
    }

    /// The slowest pass comes first.
    pub fn times(&self) -> String {
        let width = self.name_width();
        let total: Duration = self.0.values().map(|totals| totals.time).sum();
        let mut rows: Vec<_> = self.0.iter().map(|(&name, t)| (name, t.runs, t.time)).collect();
        rows.sort_by_key(|&(.., time)| std::cmp::Reverse(time));
        rows.push(("total", rows.iter().map(|row| row.1).sum(), total));
        let mut table = format!("{:width$}  {:>6}  {:>10}  {:>6}\n", "pass", "runs", "ms", "share");
        for (name, runs, time) in rows {
            let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
            let milliseconds = 1e3 * time.as_secs_f64();
            let _ = writeln!(table, "{name:width$}  {runs:6}  {milliseconds:10.3}  {share:5.1}%");
        }
        table
    }

    /// In the order in which the passes first ran.
    pub fn effects(&self) -> String {
        let width = self.name_width();
        let mut table = format!("{:width$}    runs  changed  instructions\n", "pass");
        for (name, Totals { runs, changes, growth, counts, .. }) in &self.0 {
            let growth = if *growth == 0 { "0".to_owned() } else { format!("{growth:+}") };
            let _ = write!(table, "{name:width$}  {runs:6}  {changes:7}  {growth:>12}");
            for (position, (what, count)) in counts.iter().enumerate() {
                let _ = write!(table, "{} {what}: {count}", if position == 0 { " " } else { "," });
            }
            table.push('\n');
        }
        table
    }
}
