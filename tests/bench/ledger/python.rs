//! What is measured through the Python of `scripts/setup iterate`. Each script keeps its own start-up off the clock.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::race::timed;
use crate::support::Run;

const PYTHON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/iterate/bin/python");

const SQLITE: &str = "
import sqlite3, sys, time
rows, group = [(line,) for line in open(sys.argv[2])], int(sys.argv[3])
db = sqlite3.connect(sys.argv[1])
db.executescript('pragma journal_mode=wal; pragma synchronous=full; pragma fullfsync=on;'
                 'create table events (seq integer primary key, body text)')
began = time.perf_counter()
for first in range(0, len(rows), group):
    with db:
        db.executemany('insert into events (body) values (?)', rows[first:first + group])
seconds = time.perf_counter() - began
assert db.execute('select count(*) from events').fetchone() == (len(rows),)
print(len(rows) / seconds)";

const ITERATE_HARNESS: &str = "
import sys, time
from iterate_harness.iterate.kernel_decision_log import read_decision_log
began = time.perf_counter()
log = read_decision_log(sys.argv[1])
seconds = time.perf_counter() - began
assert log.ok and len(log.entries) == int(sys.argv[2]), log.reason
print(len(log.entries) / seconds)";

const ITERATE_APPEND: &str = "
import sys, time
from iterate_harness.iterate.kernel_decision_log import append_decision_log_entry, new_decision_entry_id
draft = {'outcome': 'pass', 'summary': 'assertion text: pass', 'createdAt': '2026-01-01T00:00:00.000Z'}
began = time.perf_counter()
for _ in range(5):
    append_decision_log_entry(sys.argv[1], dict(draft, entryId=new_decision_entry_id()))
print((time.perf_counter() - began) * 1000 / 5)";

const WATCH: &str = "
import json, resource, subprocess, sys, time
began = time.perf_counter()
reply = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE).stdout
ms = (time.perf_counter() - began) * 1000
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024)
print(json.dumps([ms, peak / 1e6, json.loads(reply)]))";

/// Rows a second that one connection inserts into a new database, one for each line of `bodies`.
pub(crate) fn sqlite_rate(database: &Path, bodies: &Path, rows_per_commit: u64) -> f64 {
    answer(script(SQLITE).args([database, bodies]).arg(rows_per_commit.to_string()))
}

/// Lines a second that iterate-harness verifies. It must accept exactly `lines` of them.
pub(crate) fn iterate_harness_rate(decisions: &Path, lines: u64) -> f64 {
    answer(script(ITERATE_HARNESS).arg(decisions).arg(lines.to_string()))
}

/// The mean of five appends by iterate-harness to this file.
pub(crate) fn iterate_harness_append_ms(decisions: &Path) -> f64 {
    answer(script(ITERATE_APPEND).arg(decisions))
}

/// A command that has run, with the kernel's own count of its peak resident memory.
pub(crate) struct Watched {
    pub(crate) ms: f64,
    pub(crate) peak_mb: f64,
    pub(crate) reply: Value,
}

/// Runs `command` with `--json`.
pub(crate) fn watch(command: &Command) -> Watched {
    let (ms, peak_mb, reply) = answer(&mut watcher(command));
    Watched { ms, peak_mb, reply }
}

/// As [`watch`], but after each `slice` the command is stopped, and its clock too, while `interlude` runs.
pub(crate) fn watch_in_slices(command: &Command, slice: Duration, mut interlude: impl FnMut()) -> Watched {
    let child = watcher(command).process_group(0).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    let (group, (ended, end)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || ended.send(child.wait_with_output().unwrap().stdout));
    let (began, mut stopped_ms) = (Instant::now(), 0.0);
    let printed = loop {
        match end.recv_timeout(slice) {
            Err(RecvTimeoutError::Timeout) => {}
            printed => break printed.unwrap(),
        }
        if kill_process_group(group, Signal::STOP).is_ok() {
            stopped_ms += timed(&mut interlude).0;
            let _ = kill_process_group(group, Signal::CONT);
        }
    };
    let ms = began.elapsed().as_secs_f64() * 1000.0;
    let (_, peak_mb, reply): (f64, _, _) = serde_json::from_slice(&printed).unwrap();
    Watched { ms: ms - stopped_ms, peak_mb, reply }
}

fn watcher(command: &Command) -> Command {
    let mut watcher = script(WATCH);
    watcher.arg(command.get_program()).args(command.get_args()).arg("--json");
    watcher.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    watcher
}

fn script(source: &str) -> Command {
    assert!(Path::new(PYTHON).exists(), "this section needs `scripts/setup iterate`");
    let mut command = Command::new(PYTHON);
    command.args(["-I", "-c", source]);
    command
}

fn answer<T: DeserializeOwned>(command: &mut Command) -> T {
    let run = Run::of(command);
    serde_json::from_str(&run.stdout).unwrap_or_else(|error| panic!("{error}: {run:?}"))
}
