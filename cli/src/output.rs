//! Standard output, standard error, and files that are written whole or not at all.

use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::Failure;
use crate::draft::Draft;

/// A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    match writeln!(std::io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the result: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn tell(text: &str) {
    // If standard error is closed there is nobody left to tell.
    let _ = writeln!(std::io::stderr().lock(), "{}", calibrant::printable(text));
}

/// Where a path leads, though nothing need be there yet. `None` if its folder does not exist.
fn resolved(path: &Path) -> Option<PathBuf> {
    /// Linux follows no more.
    const LINKS: usize = 40;
    let folder = |path: &Path| Path::new(".").join(path.parent().unwrap_or(path));
    let follow = |path: &PathBuf| path.read_link().ok().map(|target| folder(path).join(target));
    let last = std::iter::successors(Some(path.to_owned()), follow).take(LINKS).last()?;
    path.canonicalize().ok().or_else(|| {
        Some(folder(&last).canonicalize().ok().filter(|folder| folder.is_dir())?.join(last.file_name()?))
    })
}

/// Whether a file is this input or one of its files, under whichever name.
fn is_input(file: &Handle, input: &Path) -> bool {
    let is_same = |input: std::io::Result<Handle>| input.is_ok_and(|input| input == *file);
    match input {
        _ if input == Path::new("-") => is_same(Handle::stdin()),
        _ if input.is_dir() => calibrant::io::files(input).iter().flatten().any(|path| is_input(file, path)),
        _ => input.is_file() && is_same(Handle::from_path(input)),
    }
}

/// A place for an output file that is not one of the inputs.
pub struct Destination {
    /// With symbolic links followed, so that a link stays a link.
    path: PathBuf,
    /// Of the name that was given, in lower case.
    extension: String,
}

impl Destination {
    pub fn new(path: &Path, inputs: &[&Path]) -> Result<Self, Failure> {
        let refuse = |why: &str| Err(format!("cannot write {}: {why}", path.display()).into());
        if path.is_dir() {
            return refuse("it is a folder");
        }
        let Some(real) = resolved(path) else { return refuse("its folder does not exist") };
        if inputs
            .iter()
            .any(|input| input.is_dir() && input.canonicalize().is_ok_and(|input| real.starts_with(input)))
        {
            return refuse("it is in a folder that is an input");
        }
        let file = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        if file.is_some_and(|file| inputs.iter().any(|input| is_input(&file, input))) {
            return refuse("it is an input");
        }
        Ok(Self {
            path: real,
            extension: path.extension().unwrap_or_default().to_string_lossy().to_lowercase(),
        })
    }

    pub fn extension(&self) -> &str {
        &self.extension
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Some file systems ignore the case of letters.
    pub fn is_same(&self, other: &Self) -> bool {
        self.path.as_os_str().eq_ignore_ascii_case(&other.path)
    }

    /// What `fill` gives, and the draft that it has filled. A device or a pipe is written to, and has none.
    pub fn draft<T>(
        &self,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<T, Failure>,
    ) -> Result<(T, Option<Draft>), Failure> {
        let failed = |error: std::io::Error| format!("cannot write {}: {error}", self.path.display());
        let is_device = self.path.metadata().is_ok_and(|existing| !existing.is_file());
        let draft = (!is_device).then(|| Draft::new(&self.path)).transpose().map_err(failed)?;
        let file = draft.as_ref().map_or_else(|| File::create(&self.path), |draft| draft.file().try_clone());
        let mut to = BufWriter::new(file.map_err(failed)?);
        let result = fill(&mut to).map_err(|failure| {
            failure.downcast().map_or_else(|other| other, |error| failed(*error).into())
        })?;
        to.flush()
            .and_then(|()| draft.iter().try_for_each(|draft| draft.file().sync_all()))
            .map_err(failed)?;
        Ok((result, draft))
    }

    pub fn write(&self, content: &[u8]) -> Result<(), Failure> {
        self.draft(|to| Ok(to.write_all(content)?))?.1.map_or(Ok(()), Draft::commit)
    }
}
