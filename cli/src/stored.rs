//! Maps and states, which the program stores as JSON.

use std::fs::File;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Failure;
use crate::draft::Draft;
use crate::output::Destination;

/// `what` names the file for the user.
pub fn load<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T, Failure> {
    let text =
        std::fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    serde_json::from_str(&text).map_err(|error| format!("{} is not {what}: {error}", path.display()).into())
}

pub fn draft(value: &impl Serialize, to: &Destination) -> Result<Option<Draft>, Failure> {
    let text = serde_json::to_string(value)?;
    Ok(to.draft(|to| Ok(writeln!(to, "{text}")?))?.1)
}

/// Waits until no other run is updating this state, and keeps others out until the result is dropped.
///
/// A run replaces the file, so the lock is good only if the file is still the one that was locked. Where there is none
/// yet, its folder stands in.
pub fn lock(state: &Destination) -> Result<Option<File>, Failure> {
    // Windows opens no folder, and there a lock would also keep the file from being read.
    if !cfg!(unix) {
        return Ok(None);
    }
    let path = state.path();
    let holder = || if path.exists() { path } else { path.parent().unwrap_or(path) };
    loop {
        let lock = || {
            let file = File::open(holder())?;
            file.lock()?;
            let is_current =
                same_file::Handle::from_file(file.try_clone()?)? == same_file::Handle::from_path(holder())?;
            Ok::<_, std::io::Error>(is_current.then_some(file))
        };
        if let Some(file) = lock().map_err(|error| format!("cannot lock {}: {error}", path.display()))? {
            return Ok(Some(file));
        }
    }
}
