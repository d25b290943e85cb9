//! What is measured. A new section is a module here and a line in [`SECTIONS`].

mod cold;
mod large;
mod memory;
mod scale;
mod small;

use clap::{Args, value_parser};

use crate::report::Table;

type Measure = fn(&Effort) -> Table;

pub(crate) const SECTIONS: &[(&str, Measure)] = &[
    ("small", small::measure),
    ("large", large::measure),
    ("scale", scale::measure),
    ("memory", memory::measure),
    ("cold", cold::measure),
];

#[derive(Args)]
pub(crate) struct Effort {
    /// Samples behind each median, in place of each section's own number.
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    rounds: Option<u32>,
    /// Actions in the memory section.
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(2..))]
    actions: u32,
}
