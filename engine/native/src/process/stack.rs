//! The stack of a hung process, from whichever debugger is installed.

use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;

const PATIENCE: Duration = Duration::from_secs(12);

/// The frames of its main thread, innermost first. Empty if no debugger is there or may attach.
pub(crate) async fn stack(pid: u32) -> Vec<String> {
    let debuggers: [(&str, &[&str]); 2] = [
        (
            "gdb",
            &["-batch", "-nx", "-iex", "set auto-load off", "-ex", "set print frame-arguments none", "-ex", "bt 40"],
        ),
        ("lldb", &["--batch", "--no-lldbinit", "-o", "thread backtrace -c 40 1"]),
    ];
    for (program, arguments) in debuggers {
        let mut command = Command::new(program);
        // A debugger would otherwise ask a server for symbols.
        command.args(arguments).args(["-p", &pid.to_string()]).env("DEBUGINFOD_URLS", "");
        let output = command.stdin(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true).output();
        match tokio::time::timeout(PATIENCE, output).await {
            Ok(Ok(output)) => match frames(&String::from_utf8_lossy(&output.stdout)) {
                frames if frames.is_empty() => {}
                frames => return frames,
            },
            Ok(Err(_)) => {}
            // A debugger that is killed may leave the process stopped.
            Err(_) => drop(Pid::from_raw(pid as i32).map(|pid| kill_process(pid, Signal::CONT))),
        }
    }
    Vec::new()
}

fn frames(output: &str) -> Vec<String> {
    let numbered = output.lines().filter_map(|line| {
        let line = line.trim_start_matches([' ', '*']);
        let (number, rest) = line.strip_prefix("frame ").unwrap_or(line).strip_prefix('#')?.split_once(' ')?;
        let words = rest.split_whitespace().filter(|word| !word.starts_with("0x") && *word != "in");
        Some((number.trim_end_matches(':') == "0", words.collect::<Vec<_>>().join(" ")))
    });
    // lldb shows the innermost frame once by itself as it attaches.
    let numbered: Vec<_> = numbered.collect();
    let start = numbered.iter().rposition(|(is_first, _)| *is_first).unwrap_or_default();
    numbered.into_iter().skip(start).map(|(_, frame)| frame).filter(|frame| frame != "?? ()").collect()
}

#[cfg(test)]
mod tests {
    use super::frames;

    #[test]
    fn both_debuggers_frames_are_read_without_addresses() {
        assert_eq!(
            frames("Attaching\n#0  0x00007f in wait () at a.c:4\n#1  main ()\n"),
            ["wait () at a.c:4", "main ()"]
        );
        let lldb = "    frame #0: 0x01 libc`wait\n(lldb) bt\n* thread #1\n  * frame #0: 0x01 libc`wait\n    frame #1: 0x02 app`main\n";
        assert_eq!(frames(lldb), ["libc`wait", "app`main"]);
    }
}
