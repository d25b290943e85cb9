//! One run of a program that we started: how it ended, and what it wrote to standard error.

use std::collections::VecDeque;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use glassledger_schemas::measure::PageError;
use glassledger_schemas::pack::SourceLine;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio::sync::watch;

use super::Group;
use crate::lock;
use crate::seam::Variables;

const KEPT_LINES: usize = 400;
/// A longer line is taken in pieces.
const LINE_BYTES: u64 = 64 << 10;

pub(crate) struct Run {
    pub(crate) group: Group,
    status: watch::Receiver<Option<ExitStatus>>,
    stderr: Arc<Mutex<VecDeque<(Instant, String)>>>,
}

/// The file that a shell in `folder` would run. A folder is left to the platform, for which it may be an app.
pub(crate) fn find_program(name: &str, folder: &Path, variables: &Variables) -> Option<PathBuf> {
    if name.contains('/') {
        return Some(folder.join(name)).filter(|path| path.exists());
    }
    let is_program =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let listed = std::env::split_paths(variables.get("PATH").map_or("/usr/bin:/bin", String::as_str));
    listed.map(|listed| folder.join(listed).join(name)).find(is_program)
}

impl Run {
    pub(crate) fn start(
        program: &Path,
        arguments: &[String],
        folder: &Path,
        variables: &Variables,
    ) -> io::Result<Self> {
        let (group, mut command) = (Group::new(None)?, Command::new(program));
        command.args(arguments).current_dir(folder).env_clear().envs(variables);
        let mut child = group.spawn(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()))?;
        let mut pipe = BufReader::new(child.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let ((ended, status), stderr) = (watch::channel(None), Arc::<Mutex<VecDeque<_>>>::default());
        let lines = stderr.clone();
        let reading = tokio::spawn(async move {
            let mut line = Vec::new();
            while (&mut pipe).take(LINE_BYTES).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
                let mut lines = lock(&lines);
                if lines.len() == KEPT_LINES {
                    lines.pop_front();
                }
                lines.push_back((Instant::now(), String::from_utf8_lossy(&line).trim_end().to_owned()));
                line.clear();
            }
        });
        tokio::spawn(async move {
            let status = child.wait().await.ok();
            // Its last words come first, unless a child of its own keeps the pipe open.
            let _ = tokio::time::timeout(Duration::from_millis(100), reading).await;
            ended.send_replace(status);
        });
        Ok(Self { group, status, stderr })
    }

    pub(crate) fn status(&self) -> Option<ExitStatus> {
        *self.status.borrow()
    }

    /// How it ended, as "was killed by SIGSEGV", if it does so within `patience`.
    pub(crate) async fn ending(&self, patience: Duration) -> Option<String> {
        let _ = tokio::time::timeout(patience, self.status.clone().wait_for(Option::is_some)).await;
        self.status().map(describe)
    }

    /// The lines that are kept, apart from blank ones: those before `moment`, and those since.
    pub(crate) fn stderr(&self, moment: Instant) -> (Vec<String>, Vec<String>) {
        let lines = lock(&self.stderr);
        let part = |is_since: bool| {
            lines
                .iter()
                .filter(|(at, line)| (*at >= moment) == is_since && !line.is_empty())
                .map(|it| it.1.clone())
                .collect()
        };
        (part(false), part(true))
    }
}

fn describe(status: ExitStatus) -> String {
    // The standard library names the signal in brackets.
    let text = status.to_string();
    let name = text.split(['(', ')']).find(|part| part.starts_with("SIG"));
    match (status.code(), status.signal(), name) {
        (Some(code @ 129..=159), ..) => {
            format!("exited with status {code}, as a shell does after signal {}", code - 128)
        }
        (Some(code), ..) => format!("exited with status {code}"),
        (_, Some(number), Some(name)) => format!("was killed by {name} (signal {number})"),
        _ => format!("ended with {text}"),
    }
}

/// The uncaught errors in these lines. Python's toolkits print one and carry on, and so does a Rust thread.
pub(crate) fn raised(lines: &[String]) -> Vec<PageError> {
    let mut errors = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let rest = &lines[index + 1..];
        if line.starts_with("Traceback (most recent call last)") {
            let frames = rest.iter().take_while(|line| line.starts_with(' '));
            let at = frames.clone().filter_map(|frame| {
                let (file, line) = frame.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
                Some(SourceLine { file: file.into(), line: line.split(',').next()?.parse().ok()? })
            });
            errors.push(PageError { message: rest.get(frames.count()).unwrap_or(line).clone(), at: at.last() });
        } else if let Some((_, place)) = line.strip_prefix("thread '").and_then(|it| it.split_once(" panicked at ")) {
            let mut parts = place.split(':');
            let at = parts.next().zip(parts.next().and_then(|line| line.parse().ok()));
            let message = format!("panic: {}", rest.first().map_or("", String::as_str));
            errors.push(PageError { message, at: at.map(|(file, line)| SourceLine { file: file.into(), line }) });
        }
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracebacks_and_panics_are_errors_and_warnings_are_not() {
        let text = "Gtk-WARNING: no icon\nTraceback (most recent call last):\n  File \"a.py\", line 3, in go\n    b()\n  \
            File \"b.py\", line 9, in b\nKeyError: 'x'\nthread 'io' (7) panicked at src/io.rs:12:5:\nno file";
        let errors: Vec<_> = raised(&text.lines().map(str::to_owned).collect::<Vec<_>>());
        let errors: Vec<_> = errors.iter().map(ToString::to_string).collect();
        assert_eq!(errors, ["KeyError: 'x' (at b.py:9)", "panic: no file (at src/io.rs:12)"]);
    }
}
