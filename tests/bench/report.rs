//! Figures and targets as Markdown.
#![allow(clippy::print_stdout, reason = "the report is this program's output")]

use std::env::consts::{ARCH, OS};
use std::process::Command;

use crate::race::Standing;
use crate::support::{Rig, Run};

pub(crate) fn print_preamble() {
    let cores = std::thread::available_parallelism().unwrap();
    let browser = Run::of(Command::new(&Rig::new().browser).arg("--version")).stdout;
    let build = if cfg!(debug_assertions) { "**Debug build: these figures mean nothing.**" } else { "Release build." };
    println!("# Benchmarks\n\n{OS} on {ARCH}, {cores} cores, {}. {build}", browser.trim());
}

/// One section's results.
pub(crate) struct Table {
    title: String,
    rows: Vec<[String; 4]>,
}

impl Table {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), rows: Vec::new() }
    }

    pub(crate) fn figure(&mut self, what: &str, value: f64, unit: &str) {
        self.plain(what, amount(value, unit));
    }

    pub(crate) fn standing(&mut self, standing: &Standing) {
        self.plain(standing.name, format!("{}, {} bytes to read", amount(standing.median_ms, "ms"), standing.bytes));
    }

    /// A figure that should be at most `limit`.
    pub(crate) fn target(&mut self, what: &str, value: f64, limit: f64, unit: &str) {
        self.judge(what, value, Bound::AtMost, limit, unit);
    }

    /// A figure that should be at least `limit`.
    pub(crate) fn floor(&mut self, what: &str, value: f64, limit: f64, unit: &str) {
        self.judge(what, value, Bound::AtLeast, limit, unit);
    }

    /// The ratio of two times, against `limit` if there is one.
    pub(crate) fn ratio(&mut self, ours: &Standing, peer: &Standing, limit: Option<f64>) {
        let (what, ratio) = (format!("{} / {}", ours.name, peer.name), ours.median_ms / peer.median_ms);
        match limit {
            Some(limit) => self.target(&what, ratio, limit, "x"),
            None => self.figure(&what, ratio, "x"),
        }
    }

    pub(crate) fn print(&self) {
        println!("\n## {}\n\n| Measure | Figure | Target | Result |\n|---|---|---|---|", self.title);
        for row in &self.rows {
            println!("| {} |", row.join(" | "));
        }
    }

    fn judge(&mut self, what: &str, value: f64, bound: Bound, limit: f64, unit: &str) {
        let (is_met, wanted, side) = match bound {
            Bound::AtMost => (value <= limit, "at most", "under"),
            Bound::AtLeast => (value >= limit, "at least", "over"),
        };
        let margin = (value / limit - 1.0).abs() * 100.0;
        let result = if is_met { format!("met, {margin:.1}% {side}") } else { format!("**missed** by {margin:.1}%") };
        self.rows.push([what.to_owned(), amount(value, unit), format!("{wanted} {}", amount(limit, unit)), result]);
    }

    fn plain(&mut self, what: &str, figure: String) {
        self.rows.push([what.to_owned(), figure, String::new(), String::new()]);
    }
}

#[derive(Clone, Copy)]
enum Bound {
    AtMost,
    AtLeast,
}

/// A whole number with its thousands set apart.
pub(crate) fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

fn amount(value: f64, unit: &str) -> String {
    match unit {
        "x" => format!("{value:.2}x"),
        "ms" if value < 10.0 => format!("{value:.2} ms"),
        "ms" => format!("{value:.0} ms"),
        "a second" | "bytes" => format!("{} {unit}", grouped(value.round() as u64)),
        _ => format!("{value:.1} {unit}"),
    }
}
