//! Resident memory, in megabytes of 1,000,000 bytes, as `ps` reports it on Linux and macOS.

use std::process::Command;

use crate::support::Run;

struct Process {
    pid: u64,
    parent: u64,
    megabytes: f64,
    is_renderer: bool,
}

pub(crate) fn of(pid: u64) -> f64 {
    processes().iter().find(|process| process.pid == pid).expect("the process has ended").megabytes
}

/// The largest renderer that descends from `daemon`. The browser keeps spare ones, which are small.
pub(crate) fn of_renderer(daemon: u64) -> f64 {
    let all = processes();
    let parent = |pid: &u64| all.iter().find(|other| other.pid == *pid && other.parent != *pid).map(|it| it.parent);
    let descends = |pid| std::iter::successors(Some(pid), parent).any(|above| above == daemon);
    let renderers = all.iter().filter(|process| process.is_renderer && descends(process.pid));
    renderers.map(|process| process.megabytes).reduce(f64::max).expect("the daemon has no renderer")
}

fn processes() -> Vec<Process> {
    let columns = ["-o", "pid=", "-o", "ppid=", "-o", "rss=", "-o", "args="];
    let listing = Run::of(Command::new("ps").args(["-A", "-ww"]).args(columns)).stdout;
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        Some(Process {
            pid: words.next()?.parse().ok()?,
            parent: words.next()?.parse().ok()?,
            megabytes: words.next()?.parse::<f64>().ok()? * 1024.0 / 1e6,
            is_renderer: words.any(|word| word == "--type=renderer"),
        })
    };
    listing.lines().filter_map(parse).collect()
}
