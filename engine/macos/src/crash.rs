//! The system's crash reports: `.ips` files, each a line of JSON and then the report in JSON.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

/// The report is written some time after the crash. An app that merely quit has none, and costs this wait.
const WRITING: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(200);
const REPORT_BYTES: u64 = 16 << 20;
const FRAMES: usize = 40;
/// The `bug_type` of a crash. Reports of hangs and of heavy use lie in the same folder.
const CRASH: &str = "309";

pub(crate) async fn await_report(folder: &Path, pid: u32, alive_at: SystemTime) -> Option<Vec<String>> {
    let began = Instant::now();
    loop {
        let folder = folder.to_owned();
        let found = tokio::task::spawn_blocking(move || find(&folder, pid, alive_at)).await.ok()?;
        if found.is_some() || began.elapsed() >= WRITING {
            return found;
        }
        tokio::time::sleep(POLL).await;
    }
}

/// An older report with this pid is of another process.
fn find(folder: &Path, pid: u32, alive_at: SystemTime) -> Option<Vec<String>> {
    let is_recent =
        |facts: fs::Metadata| facts.len() <= REPORT_BYTES && facts.modified().is_ok_and(|at| at >= alive_at);
    let files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    files
        .filter(|file| file.extension().is_some_and(|it| it == "ips") && file.metadata().is_ok_and(is_recent))
        .find_map(|file| parse(&fs::read_to_string(file).ok()?, pid))
}

/// Why it ended, what it said as it did, and the frames at fault, innermost first.
fn parse(text: &str, pid: u32) -> Option<Vec<String>> {
    let (head, report) = text.split_once('\n')?;
    let (head, report): (Value, Value) = (head.parse().ok()?, report.parse().ok()?);
    if head["bug_type"] != CRASH || report["pid"] != pid || report["isSimulated"] == true {
        return None;
    }
    let causes = ["/exception/type", "/exception/signal", "/exception/subtype", "/termination/indicator"];
    let causes: Vec<_> = causes.iter().filter_map(|place| report.pointer(place)?.as_str()).collect();
    let mut lines = vec![if causes.is_empty() { "for no stated reason".into() } else { causes.join(", ") }];
    let said = report["asi"].as_object().into_iter().flat_map(|by_image| by_image.values());
    lines.extend(said.filter_map(Value::as_array).flatten().filter_map(Value::as_str).map(|it| it.trim().to_owned()));
    // After an uncaught exception the thread shows only the abort.
    let thread = report["faultingThread"].as_u64().map(|thread| &report["threads"][thread as usize]["frames"]);
    let frames = report["lastExceptionBacktrace"].as_array().or(thread.and_then(Value::as_array));
    lines.extend(frames.into_iter().flatten().take(FRAMES).map(|it| frame(it, &report["usedImages"])));
    Some(lines)
}

fn frame(frame: &Value, images: &Value) -> String {
    let image = frame["imageIndex"].as_u64().and_then(|index| images[index as usize]["name"].as_str());
    let offset = || format!("{:#x}", frame["imageOffset"].as_u64().unwrap_or_default());
    let mut line = frame["symbol"].as_str().map_or_else(offset, str::to_owned);
    line.extend(image.map(|image| format!(" (in {image})")));
    let source = frame["sourceFile"].as_str().zip(frame["sourceLine"].as_u64());
    line.extend(source.map(|(file, number)| format!(" {file}:{number}")));
    line
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn report(kind: &str, extra: &Value) -> String {
        let mut report = json!({
            "pid": 71, "exception": {"type": "EXC_BREAKPOINT", "signal": "SIGTRAP"}, "faultingThread": 1,
            "asi": {"libswiftCore.dylib": ["Fatal error: Index out of range\n"]},
            "threads": [{"frames": [{"symbol": "idle"}]}, {"frames": [
                {"imageIndex": 0, "symbol": "Notes.save()", "sourceFile": "Notes.swift", "sourceLine": 12},
                {"imageIndex": 9, "imageOffset": 255},
            ]}],
            "usedImages": [{"name": "Notes"}],
        });
        report.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        format!("{}\n{report:#}", json!({"bug_type": kind}))
    }

    #[test]
    fn a_report_gives_the_reason_and_the_frames_at_fault() {
        let lines = [
            "EXC_BREAKPOINT, SIGTRAP",
            "Fatal error: Index out of range",
            "Notes.save() (in Notes) Notes.swift:12",
            "0xff",
        ];
        assert_eq!(parse(&report(CRASH, &json!({})), 71).unwrap(), lines);
        let thrown = report(CRASH, &json!({"lastExceptionBacktrace": [{"symbol": "throw"}]}));
        assert_eq!(parse(&thrown, 71).unwrap()[2..], ["throw"]);
    }

    #[test]
    fn only_a_whole_recent_report_of_that_crash_counts() {
        let whole = report(CRASH, &json!({}));
        for other in [&report("288", &json!({})), &report(CRASH, &json!({"isSimulated": true})), &whole[..200]] {
            assert_eq!(parse(other, 71), None);
        }
        let (folder, minute) = (tempfile::tempdir().unwrap(), Duration::from_secs(60));
        fs::write(folder.path().join("Notes.ips"), whole).unwrap();
        assert!(find(folder.path(), 71, SystemTime::now() - minute).is_some());
        assert_eq!(find(folder.path(), 72, SystemTime::now() - minute), None);
        assert_eq!(find(folder.path(), 71, SystemTime::now() + minute), None);
    }
}
