//! `make bench`: times the binary over MCP, as an agent uses it, and the ledger at scale, and prints Markdown.
//!
//! Every ratio compares figures from one run. A missed target is reported; only a wrong reply fails the run.

mod ledger;
mod ours;
mod pages;
mod peers;
mod race;
mod report;
mod resident;
mod sections;
mod support;

use clap::Parser;
use clap::builder::PossibleValuesParser;

use self::sections::{Effort, SECTIONS};

#[derive(Parser)]
struct Arguments {
    /// The sections to run. All of them by default.
    #[arg(value_parser = PossibleValuesParser::new(SECTIONS.iter().map(|(name, _)| *name)))]
    sections: Vec<String>,
    #[command(flatten)]
    effort: Effort,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let Arguments { sections, effort, .. } = Arguments::parse();
    report::print_preamble();
    for (name, measure) in SECTIONS {
        if sections.is_empty() || sections.iter().any(|chosen| chosen == name) {
            measure(&effort).print();
        }
    }
}
