//! A process group that cannot outlive the daemon.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use super::facts::members;

/// The group's leader. Its input closes when the daemon lets go of it or dies, however it dies.
const KEEPER: &str = r#"trap '' TERM; read -r _; kill -TERM 0; sleep 1; [ -z "$1" ] || rm -rf "$1"; kill -KILL 0"#;
/// How long its members get to end by themselves.
const GRACE: Duration = Duration::from_secs(1);

/// Dropping it ends its members and removes its folder, a moment later.
pub struct Group {
    id: Pid,
    /// `None` once the group has ended, and its id may be another's.
    keeper: Mutex<Option<Child>>,
}

impl Group {
    pub fn new(folder: Option<&Path>) -> io::Result<Self> {
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", KEEPER, "glassledger-keeper"]).args(folder).process_group(0);
        let keeper = keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let id = keeper.id().and_then(|id| Pid::from_raw(id as i32)).ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { id, keeper: Mutex::new(Some(keeper)) })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.id.as_raw_pid()).spawn()
    }

    pub fn has(&self, pid: u32) -> bool {
        // A kernel thread is in the group 0, which `rustix` cannot express.
        let (pid, own) = (nix::unistd::Pid::from_raw(pid as i32), self.id.as_raw_pid());
        pid.as_raw() != own && nix::unistd::getpgid(Some(pid)).is_ok_and(|group| group.as_raw() == own)
    }

    /// Returns once its members are gone. The folder is the caller's to remove.
    pub async fn end(&self) {
        let Some(mut keeper) = self.keeper.lock().await.take() else { return };
        let members = members(|pid| self.has(pid));
        for signal in [Signal::TERM, Signal::KILL] {
            let _ = kill_process_group(self.id, signal);
            let began = Instant::now();
            while members.iter().any(|pid| super::is_running(*pid)) && began.elapsed() < GRACE {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
        let _ = keeper.wait().await;
    }
}
