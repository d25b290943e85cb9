//! Progress on standard error. It shows only at a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(super) fn bar(doing: &'static str) -> ProgressBar {
    styled(doing, "{msg} [{wide_bar}] {percent:>3}%, {eta} left")
}

/// For work whose size is not known.
pub(super) fn counter(doing: &'static str) -> ProgressBar {
    styled(doing, "{msg}: {human_pos} events")
}

fn styled(doing: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length()
        .with_style(style.progress_chars("=> "))
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear)
}
