//! The desktop id of an app: the name of the `.desktop` file that starts it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use glassledger_native::seam::Variables;

use crate::lock;

const REMEMBERED: usize = 1024;

#[derive(Default)]
pub(crate) struct DesktopIds(Mutex<HashMap<(u32, String), Option<String>>>);

impl DesktopIds {
    pub(crate) fn of(&self, pid: u32, name: &str, variables: &Variables) -> Option<String> {
        let mut known = lock(&self.0);
        if known.len() >= REMEMBERED {
            known.clear();
        }
        known.entry((pid, name.to_owned())).or_insert_with(|| search(name, variables)).clone()
    }
}

/// An entry that is called after the app, or else the one that runs it with the fewest arguments.
fn search(name: &str, variables: &Variables) -> Option<String> {
    let own =
        variables.get("XDG_DATA_HOME").cloned().or(variables.get("HOME").map(|home| format!("{home}/.local/share")));
    let shared = variables.get("XDG_DATA_DIRS").map_or("/usr/local/share:/usr/share", String::as_str);
    let folders = own.iter().map(String::as_str).chain(shared.split(':'));
    let files = folders.filter_map(|folder| Path::new(folder).join("applications").read_dir().ok()).flatten().flatten();
    let ranked = files.filter_map(|file| {
        let id = file.file_name().to_str()?.strip_suffix(".desktop")?.to_owned();
        if id.eq_ignore_ascii_case(name) {
            return Some((0, id));
        }
        let entry = std::fs::read_to_string(file.path()).ok()?;
        let command = entry.lines().find_map(|line| line.strip_prefix("Exec="))?;
        let program = command.split_whitespace().next()?.trim_matches('"').rsplit('/').next()?;
        program.eq_ignore_ascii_case(name).then(|| (command.split_whitespace().count(), id))
    });
    ranked.min().map(|(_, id)| id)
}
