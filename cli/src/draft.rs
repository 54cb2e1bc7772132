//! A file that takes its place only once it is whole, and that is gone if the program ends before that.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

/// The drafts that there are now.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(drafts: &[PathBuf]) {
    // One that has taken its place is no longer there.
    drafts.iter().for_each(|path| drop(std::fs::remove_file(path)));
}

/// For a program that ends without unwinding. It does not wait, since its own thread may hold the list.
pub fn remove_all() {
    DRAFTS.try_lock().iter().for_each(|drafts| remove(drafts));
}

/// Lets Ctrl-C, or a request to stop, remove the drafts before it ends the program.
#[cfg(unix)]
fn watch_signals() -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let watch = move || {
        for signal in signals.forever() {
            let drafts = drafts();
            remove(&drafts);
            drop(signal_hook::low_level::emulate_default_handler(signal));
        }
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

pub struct Draft {
    file: NamedTempFile,
    place: PathBuf,
}

impl Draft {
    /// Beside `place`, with the permissions of the file that is there, or else those of any new file.
    pub fn new(place: &Path) -> std::io::Result<Self> {
        let mut drafts = drafts();
        #[cfg(unix)]
        if drafts.is_empty() {
            watch_signals()?;
        }
        let file = tempfile::Builder::new()
            .make_in(place.parent().unwrap_or(place), |path| File::create_new(path))?;
        drafts.push(file.path().into());
        place
            .metadata()
            .iter()
            .try_for_each(|existing| file.as_file().set_permissions(existing.permissions()))?;
        Ok(Self { file, place: place.into() })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn commit(self) -> Result<(), crate::Failure> {
        let Self { file, place } = self;
        file.persist(&place)
            .map(drop)
            .map_err(|failure| format!("cannot write {}: {}", place.display(), failure.error).into())
    }
}
