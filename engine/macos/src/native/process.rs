//! What the kernel says of one of this user's processes.

use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use crate::system::Process;

pub(super) fn describe(pid: i32) -> Option<Process> {
    let (mut info, size) = (MaybeUninit::<libc::proc_bsdinfo>::zeroed(), size_of::<libc::proc_bsdinfo>() as i32);
    // SAFETY: the buffer has the size that is stated, and the struct holds only integers, for which zero is valid.
    let (written, info) = unsafe {
        (libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, info.as_mut_ptr().cast(), size), info.assume_init())
    };
    if written != size || info.pbi_status == libc::SZOMB {
        return None;
    }
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer has the size that is stated.
    let length = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    Some(Process {
        started: Duration::from_secs(info.pbi_start_tvsec) + Duration::from_micros(info.pbi_start_tvusec),
        program: (length > 0).then(|| OsStr::from_bytes(&path[..length as usize]).into()),
    })
}
