//! What the system says of a process, on Linux and macOS alike.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use glassledger_surface::driver::Resources;
use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

#[derive(Debug, Clone)]
pub struct Process {
    pub pid: u32,
    pub name: String,
    pub executable: Option<PathBuf>,
    /// Its arguments that name files, such as a script.
    pub files: Vec<PathBuf>,
    /// Rounded down to a second.
    pub started: SystemTime,
}

fn look<T>(pid: u32, kind: ProcessRefreshKind, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, kind.without_tasks());
    system.process(pid).filter(|it| !matches!(it.status(), ProcessStatus::Zombie | ProcessStatus::Dead)).map(read)
}

pub fn is_running(pid: u32) -> bool {
    look(pid, ProcessRefreshKind::nothing(), |_| ()).is_some()
}

pub(super) fn members(is_member: impl Fn(u32) -> bool) -> Vec<u32> {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    system.processes().keys().map(|pid| pid.as_u32()).filter(|pid| is_member(*pid)).collect()
}

impl Process {
    /// `None` unless it is running.
    pub fn of(pid: u32) -> Option<Self> {
        let always = UpdateKind::Always;
        look(pid, ProcessRefreshKind::nothing().with_exe(always).with_cmd(always).with_cwd(always), |process| {
            let files = process.cmd().iter().skip(1).map(|word| process.cwd().unwrap_or("/".as_ref()).join(word));
            Self {
                pid,
                name: process.name().to_string_lossy().into_owned(),
                executable: process.exe().map(PathBuf::from),
                files: files.filter(|file| file.is_file()).collect(),
                started: SystemTime::UNIX_EPOCH + Duration::from_secs(process.start_time()),
            }
        })
    }

    pub(crate) fn resources(&self) -> Option<Resources> {
        look(self.pid, ProcessRefreshKind::nothing().with_memory(), |process| {
            Some(Resources { memory_bytes: process.memory(), handles: process.open_files()? as u64 })
        })?
    }

    /// Bytes that it has written to files so far.
    pub(crate) fn written(&self) -> Option<u64> {
        look(self.pid, ProcessRefreshKind::nothing().with_disk_usage(), |it| it.disk_usage().total_written_bytes)
    }

    /// A hash of its executable and of a script that it was given. Blocks.
    pub(crate) fn code_hash(&self) -> Option<String> {
        let mut hasher = blake3::Hasher::new();
        for file in [self.executable.as_ref()?].into_iter().chain(self.files.first()) {
            hasher.update_reader(std::fs::File::open(file).ok()?).ok()?;
        }
        Some(hasher.finalize().to_string())
    }
}
