//! Where a hung app's main thread is, according to the system's `sample`.

use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

/// It samples for a second, and then looks up symbols.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) async fn take(pid: u32) -> Option<Vec<String>> {
    // Left to itself it leaves a file in /tmp.
    let folder = tempfile::tempdir().ok()?;
    let (file, mut command) = (folder.path().join("sample.txt"), Command::new("/usr/bin/sample"));
    command.args([&pid.to_string(), "1", "10", "-mayDie", "-file"]).arg(&file).kill_on_drop(true);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    tokio::time::timeout(PATIENCE, command.status()).await.ok()?.ok()?;
    parse(&String::from_utf8_lossy(&std::fs::read(file).ok()?))
}

/// The main thread's most frequent stack, innermost first. The graph lists each frame's busiest callee first.
fn parse(text: &str) -> Option<Vec<String>> {
    let graph = text.lines().skip_while(|line| !line.starts_with("Call graph:")).skip(1);
    let rows: Vec<_> = graph.map_while(row).collect();
    // While it runs another queue's work it has no such label, and it is always the first.
    let main = rows.iter().position(|(_, text)| text.starts_with("Thread_") && text.contains("com.apple.main-thread"));
    let path = rows.get(main.unwrap_or(0)..)?.windows(2).take_while(|pair| pair[1].0 > pair[0].0);
    let mut frames: Vec<_> = path.map(|pair| without_address(pair[1].1)).collect();
    frames.reverse();
    Some(frames).filter(|frames| !frames.is_empty())
}

/// How far a line's count is indented, and what follows the count.
fn row(line: &str) -> Option<(usize, &str)> {
    let counted = line.trim_start_matches([' ', '+', '!', ':', '|']);
    let (count, text) = counted.split_once(' ')?;
    count.parse::<u64>().ok().map(|_| (line.len() - counted.len(), text))
}

fn without_address(frame: &str) -> String {
    frame.split_whitespace().filter(|word| !word.starts_with("[0x")).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_threads_busiest_stack_is_read_from_the_inside() {
        let text = "Process: Notes [71]\n\nCall graph:
    90 Thread_8: worker
    + 90 wait  (in libsystem_kernel.dylib) + 8  [0x18]
    90 Thread_7   DispatchQueue_1: com.apple.main-thread  (serial)
    + 90 start  (in dyld) + 60  [0x10]
    +   80 -[Notes save:]  (in Notes) + 4  [0x20]  Notes.m:12
    +   ! 80 spin  (in Notes) + 8,12  [0x30,0x34]
    +   10 draw  (in Notes) + 2  [0x40]
    +     10 fill  (in Notes) + 2  [0x50]

Total number in stack:";
        let frames = ["spin (in Notes) + 8,12", "-[Notes save:] (in Notes) + 4 Notes.m:12", "start (in dyld) + 60"];
        assert_eq!(parse(text).unwrap(), frames);
        assert_eq!(parse("sample cannot examine process 71"), None);
    }
}
