//! Bytes that can be read more than once, and from several threads.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use flate2::read::MultiGzDecoder;

use crate::base::check;
use crate::io::fault::{broken, cannot_read};
use crate::{Result, limits};

pub(in crate::io) trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

#[derive(Clone)]
pub(in crate::io) enum Store {
    /// Each reading opens it anew, since threads would otherwise share one position in it.
    File(PathBuf),
    Bytes(Bytes),
}

const GZIP: &[u8] = b"\x1f\x8b";

fn start(reader: impl Read) -> Result<Vec<u8>> {
    /// The longest signature of a format.
    const LENGTH: u64 = 6;
    let mut bytes = Vec::new();
    reader.take(LENGTH).read_to_end(&mut bytes).map_err(broken)?;
    Ok(bytes)
}

impl Store {
    /// Standard input is `-`. A pipe gives its bytes only once, so they are held.
    pub(in crate::io) fn new(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::held(std::io::stdin().lock());
        }
        let file = File::open(path).map_err(|error| cannot_read(path, error))?;
        if path.is_file() { Ok(Self::File(path.into())) } else { Self::held(file) }
    }

    pub(in crate::io) fn held(reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes).map_err(broken)?;
        check::at_most("the number of bytes", bytes.len(), limits::BYTES)?;
        Ok(Self::Bytes(bytes.into()))
    }

    /// The bytes as they are stored.
    pub(in crate::io) fn open(&self) -> Result<Box<dyn Seekable>> {
        Ok(match self {
            Self::File(path) => {
                Box::new(BufReader::new(File::open(path).map_err(|error| cannot_read(path, error))?))
            }
            Self::Bytes(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.open()?.seek(std::io::SeekFrom::End(0)).map_err(broken)
    }

    pub(in crate::io) fn is_empty(&self) -> Result<bool> {
        self.signature().map(|bytes| bytes.is_empty())
    }

    pub(super) fn is_packed(&self) -> Result<bool> {
        Ok(start(self.open()?)?.starts_with(GZIP))
    }

    /// The bytes, unpacked as they are read if they are in gzip.
    pub(super) fn stream(&self) -> Result<Box<dyn Read + Send>> {
        Ok(if self.is_packed()? { Box::new(MultiGzDecoder::new(self.open()?)) } else { self.open()? })
    }

    /// The first bytes of the stream, which tell the format.
    pub(super) fn signature(&self) -> Result<Vec<u8>> {
        start(self.stream()?)
    }

    /// For a format that is not read from front to back. It goes to no memory until it is known to be within the limit.
    pub(super) fn unpacked(self) -> Result<Self> {
        if !self.is_packed()? {
            return Ok(self);
        }
        let size = std::io::copy(&mut self.stream()?.take(limits::BYTES as u64 + 1), &mut std::io::sink());
        check::at_most("the number of bytes", size.map_err(broken)? as usize, limits::BYTES)?;
        Self::held(self.stream()?)
    }
}
