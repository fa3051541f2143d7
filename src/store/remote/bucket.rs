//! Blocking requests to an object store. Each has a deadline, and large objects travel in pieces.

use std::fs;
use std::io::{self, Read, Write};
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};
use tokio::runtime::Runtime;

use super::{Place, Settings, s3};

const MEGABYTE: u64 = 1 << 20;
/// S3 takes at most 10,000 parts, of at least this size.
const PIECE: u64 = 5 * MEGABYTE;
const MAX_PIECES: u64 = 10_000;
/// How often a waiting request checks whether it should give up.
const GLANCE: Duration = Duration::from_millis(100);

/// Why a request came to nothing.
pub enum Fault {
    Absent,
    /// The object is there already.
    Taken,
    WrongSize,
    Denied,
    /// The server cannot write an object on condition that it is new.
    Unconditional,
    /// The build is stopping, or has given the remote up.
    Abandoned,
    Broken(String),
}

impl Fault {
    pub fn reason(&self) -> &str {
        match self {
            Self::Absent => "there is no such bucket",
            Self::Denied => "access denied",
            Self::Broken(reason) => reason,
            _ => "the request was refused",
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound { .. } => Self::Absent,
            Error::AlreadyExists { .. } | Error::Precondition { .. } => Self::Taken,
            Error::PermissionDenied { .. } | Error::Unauthenticated { .. } => Self::Denied,
            Error::NotImplemented { .. } | Error::NotSupported { .. } => Self::Unconditional,
            other => {
                let causes =
                    std::iter::successors(Some(&other as &dyn std::error::Error), |error| error.source());
                let root = causes.last().map(ToString::to_string).unwrap_or_default();
                // The XML of a server's answer can repeat a session token.
                Self::Broken(
                    root.split(['<', '\n'])
                        .next()
                        .unwrap_or_default()
                        .trim_end_matches([':', ' '])
                        .to_owned(),
                )
            }
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Broken(error.to_string())
    }
}

pub struct Bucket {
    objects: Box<dyn ObjectStore>,
    prefix: Path,
    /// Taken on drop.
    runtime: Option<Runtime>,
    timeout: Duration,
    stop: Arc<AtomicBool>,
    is_abandoned: AtomicBool,
}

impl Bucket {
    pub fn open(place: &Place, settings: &Settings, stop: Arc<AtomicBool>) -> Result<Self, Fault> {
        let (objects, prefix): (Box<dyn ObjectStore>, &str) = match place {
            Place::S3 { bucket, prefix } => (Box::new(s3::client(bucket, settings)?), prefix),
            Place::Folder(folder) => {
                // Not its parents: if they are missing, a disk is not mounted or the path is mistyped.
                if !settings.read_only && !folder.exists() {
                    fs::create_dir(folder)
                        .or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })?;
                }
                (Box::new(LocalFileSystem::new_with_prefix(folder)?), "")
            }
        };
        Ok(Self {
            objects,
            prefix: Path::from_url_path(prefix).map_err(Error::from)?,
            runtime: Some(
                tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?,
            ),
            timeout: Duration::from_secs_f64(settings.timeout),
            stop,
            is_abandoned: AtomicBool::new(false),
        })
    }

    /// Ends the requests that are under way, and refuses later ones. True the first time.
    pub fn abandon(&self) -> bool {
        !self.is_abandoned.swap(true, Ordering::Relaxed)
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned.load(Ordering::Relaxed) || self.stop.load(Ordering::Relaxed)
    }

    fn path(&self, name: &str) -> Path {
        self.prefix.parts().chain(name.split('/').map(Into::into)).collect()
    }

    /// Waits for a request that carries `bytes`.
    fn wait<T>(
        &self,
        bytes: u64,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T, Fault> {
        let allowed = self.timeout.mul_f64(1.0 + bytes as f64 / MEGABYTE as f64);
        let (started, mut request) = (Instant::now(), pin!(request));
        while let Some(runtime) = self.runtime.as_ref().filter(|_| !self.is_abandoned()) {
            if let Ok(answer) = runtime.block_on(async { tokio::time::timeout(GLANCE, &mut request).await }) {
                return Ok(answer?);
            }
            if started.elapsed() > allowed {
                return Err(Fault::Broken(format!("no answer within {:.1} s", allowed.as_secs_f64())));
            }
        }
        Err(Fault::Abandoned)
    }

    pub fn size(&self, name: &str) -> Result<u64, Fault> {
        Ok(self.wait(0, self.objects.head(&self.path(name)))?.size)
    }

    /// A whole object of at most `limit` bytes.
    pub fn get(&self, name: &str, limit: u64) -> Result<Vec<u8>, Fault> {
        let answer = self.wait(0, self.objects.get(&self.path(name)))?;
        if answer.meta.size > limit {
            return Err(Fault::WrongSize);
        }
        Ok(self.wait(answer.meta.size, answer.bytes())?.into())
    }

    /// Copies out an object that should have `size` bytes.
    pub fn download(&self, name: &str, size: u64, to: &mut fs::File) -> Result<(), Fault> {
        if size <= PIECE {
            return Ok(to.write_all(&self.get(name, size)?)?);
        }
        if self.size(name)? != size {
            return Err(Fault::WrongSize);
        }
        let path = self.path(name);
        for start in (0..size).step_by(PIECE as usize) {
            to.write_all(&self.wait(PIECE, self.objects.get_range(&path, start..size.min(start + PIECE)))?)?;
        }
        Ok(())
    }

    pub fn put(&self, name: &str, bytes: Vec<u8>) -> Result<(), Fault> {
        self.wait(bytes.len() as u64, self.objects.put(&self.path(name), bytes.into())).map(drop)
    }

    /// As [`Self::put`], but gives [`Fault::Taken`] if there is such an object.
    pub fn create(&self, name: &str, bytes: Vec<u8>) -> Result<(), Fault> {
        let path = self.path(name);
        let request = self.objects.put_opts(&path, bytes.clone().into(), PutMode::Create.into());
        match self.wait(bytes.len() as u64, request) {
            Err(Fault::Unconditional) => self.put(name, bytes),
            other => other.map(drop),
        }
    }

    /// Copies in a file of `size` bytes. The object appears whole or not at all.
    pub fn upload(&self, name: &str, size: u64, from: &fs::File) -> Result<(), Fault> {
        let piece_size = PIECE.max(size.div_ceil(MAX_PIECES));
        let next_piece = || {
            let mut piece = Vec::with_capacity(size.min(piece_size) as usize);
            from.take(piece_size).read_to_end(&mut piece).map(|_| piece)
        };
        if size <= piece_size {
            return self.put(name, next_piece()?);
        }
        let mut upload = self.wait(0, self.objects.put_multipart(&self.path(name)))?;
        let sent = (0..size.div_ceil(piece_size))
            .try_for_each(|_| {
                let piece = next_piece()?;
                self.wait(piece_size, async { upload.put_part(piece.into()).await })
            })
            .and_then(|()| self.wait(piece_size, upload.complete()).map(drop));
        sent.inspect_err(|_| drop(self.wait(0, upload.abort())))
    }
}

impl Drop for Bucket {
    fn drop(&mut self) {
        // A read from a disk that hangs must not keep the program from ending.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
