//! A run in one archive. Unpacked, it is a project that holds that run alone.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use serde::Serialize;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::ro_crate::{self, Listed, Role};
use crate::error::{At, Error, Result};
use crate::record::{Blob, Blobs, Data, Digest, Graph, Manifest, Source};
use crate::store::artifacts::{self, Content};
use crate::store::{Store, runs};

/// The folder that holds the sources which lay outside the project.
const OUTSIDE: &str = "outside";
/// The endings of files that deflating cannot shrink.
const PACKED: [&str; 6] = [".gz", ".zip", ".parquet", ".xlsx", ".png", ".jpg"];

/// What went into a bundle, and what did not.
#[derive(Serialize)]
pub struct Packed<'m> {
    pub files: usize,
    pub bytes: u64,
    pub left_out: LeftOut<'m>,
}

/// Licensed data.
#[derive(Default, Serialize)]
pub struct LeftOut<'m> {
    pub sources: Vec<&'m Source>,
    /// Each output's digest, by its address.
    pub outputs: BTreeMap<String, Digest>,
}

/// Where a bundle keeps the file or folder that a pipeline gives as `path`.
pub fn place(path: &str) -> String {
    let steps = Path::new(path).components().filter_map(|step| match step {
        Component::Normal(name) => name.to_str(),
        Component::ParentDir => Some("up"),
        _ => None,
    });
    let is_inside =
        Path::new(path).components().all(|step| matches!(step, Component::Normal(_) | Component::CurDir));
    (!is_inside).then_some(OUTSIDE).into_iter().chain(steps).collect::<Vec<_>>().join("/")
}

/// Where a source is to be found in a project, which may be an unpacked bundle.
pub fn locate(root: &Path, path: &str) -> PathBuf {
    Some(root.join(place(path))).filter(|bundled| bundled.exists()).unwrap_or_else(|| root.join(path))
}

/// Writes a run of the project at `root` as an RO-Crate.
pub fn write<'m>(root: &Path, manifest: &'m Manifest, with_licensed: bool, to: &Path) -> Result<Packed<'m>> {
    let (graph, store) = (&manifest.graph, Store::open(root));
    let left_out = if with_licensed { LeftOut::default() } else { licensed(graph) };
    // A copy of a licensed file is that file, whatever its stage says.
    let secret: HashSet<Digest> =
        left_out.sources.iter().filter(|source| source.size > 0).map(|source| source.digest).collect();
    let may_go = |data: &Data, is_licensed: bool| {
        (with_licensed || !is_licensed) && !data.blobs().iter().any(|blob| secret.contains(&blob.digest))
    };

    let folder = to.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let partial =
        tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder).at(to)?;
    let mut archive =
        Archive { zip: ZipWriter::new(BufWriter::new(partial.as_file())), listed: BTreeMap::new(), to };
    let json = serde_json::to_vec(manifest).map_err(Error::internal)?;
    archive.add_bytes(&format!("{}/{}.json", runs::FOLDER, manifest.run), Role::Manifest, &json)?;
    for (path, text) in &manifest.recipe.files {
        archive.add_bytes(&place(path), Role::Pipeline, text.as_bytes())?;
    }
    for source in graph
        .sources
        .iter()
        .filter(|source| with_licensed || !(source.licensed || secret.contains(&source.digest)))
    {
        archive.add_source(source, &locate(root, &source.path))?;
    }
    let mut blobs = Vec::new();
    for stage in &graph.stages {
        for (port, files) in artifacts::layout(stage) {
            if may_go(&stage.outputs[port], stage.licensed.iter().any(|licensed| licensed == port)) {
                blobs.extend(stage.outputs[port].blobs());
                for (path, content) in files.into_iter().filter(|_| stage.variant().is_none()) {
                    archive.add_result(&path, content, &store)?;
                }
            }
        }
    }
    for node in &graph.nodes {
        let outputs =
            node.result.outputs.iter().filter(|(port, data)| may_go(data, node.licensed.contains(port)));
        blobs.extend(outputs.flat_map(|(_, data)| data.blobs()));
    }
    for blob in blobs {
        let path = object_name(&blob);
        if !archive.listed.contains_key(&path) {
            archive.add_file(&path, Role::Object, &store.blob_path(&blob)?, false)?;
        }
    }
    let metadata = ro_crate::metadata(manifest, &archive.listed, &left_out);
    archive.add_bytes(ro_crate::FILE, Role::Manifest, format!("{metadata:#}").as_bytes())?;

    let files = archive.finish()?;
    let bytes =
        partial.persist(to).map_err(|error| error.error).and_then(|file| file.metadata()).at(to)?.len();
    Ok(Packed { files, bytes, left_out })
}

fn licensed(graph: &Graph) -> LeftOut<'_> {
    let outputs = graph.stages.iter().flat_map(|stage| {
        let licensed = stage.outputs.iter().filter(|(port, _)| stage.licensed.contains(port));
        licensed.map(|(port, data)| (format!("{}.{port}", stage.name), data.digest()))
    });
    LeftOut {
        sources: graph.sources.iter().filter(|source| source.licensed).collect(),
        outputs: outputs.collect(),
    }
}

/// Where a bundle keeps a blob, which is where a project's cache does.
fn object_name(blob: &Blob) -> String {
    Store::open(Path::new("")).blob_place(blob).to_string_lossy().into_owned()
}

/// A zip that is being written, and what it holds so far.
struct Archive<'a> {
    zip: ZipWriter<BufWriter<&'a fs::File>>,
    listed: BTreeMap<String, Listed>,
    to: &'a Path,
}

impl Archive<'_> {
    /// Ends the zip, and counts its files.
    fn finish(self) -> Result<usize> {
        self.zip.finish().map_err(io::Error::other).and_then(|mut out| out.flush()).at(self.to)?;
        Ok(self.listed.len())
    }

    /// Adds a file of `size` bytes unless it is there already, and gives its digest.
    fn add(
        &mut self,
        path: &str,
        role: Role,
        size: u64,
        executable: bool,
        from: &mut dyn Read,
    ) -> Result<Digest> {
        if let Some(listed) = self.listed.get(path) {
            return Ok(listed.blob.digest);
        }
        let options = SimpleFileOptions::default()
            .large_file(size > 1 << 31)
            .unix_permissions(if executable { 0o755 } else { 0o644 });
        let options = match PACKED.iter().any(|ending| path.ends_with(ending)) {
            true => options.compression_method(CompressionMethod::Stored),
            false => options.compression_level(Some(2)),
        };
        self.zip.start_file(path, options).map_err(io::Error::other).at(self.to)?;
        let mut hashing = Hashing { out: &mut self.zip, hasher: blake3::Hasher::new() };
        let size = io::copy(&mut BufReader::with_capacity(1 << 16, from), &mut hashing).at(self.to)?;
        let blob = Blob { digest: hashing.hasher.finalize().into(), size };
        self.listed.insert(path.to_owned(), Listed { role, blob });
        Ok(blob.digest)
    }

    fn add_bytes(&mut self, path: &str, role: Role, mut bytes: &[u8]) -> Result<Digest> {
        self.add(path, role, bytes.len() as u64, false, &mut bytes)
    }

    fn add_file(&mut self, path: &str, role: Role, from: &Path, executable: bool) -> Result<Digest> {
        let mut file = fs::File::open(from).at(from)?;
        self.add(path, role, file.metadata().at(from)?.len(), executable, &mut file)
    }

    fn add_source(&mut self, source: &Source, from: &Path) -> Result<()> {
        let executable = fs::metadata(from).map(|metadata| metadata.permissions().mode() & 0o100 != 0);
        let digest = executable
            .ok()
            .map(|executable| self.add_file(&place(&source.path), Role::Source, from, executable));
        if digest.transpose()? == Some(source.digest) {
            return Ok(());
        }
        Err(Error::input(
            &source.path,
            "it is gone, or is no longer the file that the run read",
            "restore it, or build again and bundle that run",
        ))
    }

    fn add_result(&mut self, path: &str, content: Content, store: &Store) -> Result<Digest> {
        match content {
            Content::File(file) => {
                self.add_file(path, Role::Result, &store.blob_path(&file.blob)?, file.executable)
            }
            Content::Table(table, format) => {
                let mut bytes = Vec::new();
                store.export(table, format, &mut bytes, path.as_ref())?;
                self.add_bytes(path, Role::Result, &bytes)
            }
        }
    }
}

/// Hashes what it passes on.
struct Hashing<'a> {
    out: &'a mut dyn Write,
    hasher: blake3::Hasher,
}

impl Write for Hashing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.hasher.update(bytes);
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A bundle, read in place.
pub struct Bundle {
    path: PathBuf,
    zip: Mutex<ZipArchive<BufReader<fs::File>>>,
}

impl Bundle {
    pub fn open(path: &Path) -> Result<Self> {
        let file = fs::File::open(path)
            .map_err(|error| Error::usage(format!("{}: {error}", path.display()), "name a bundle"))?;
        let zip = ZipArchive::new(BufReader::new(file)).map_err(|error| not_a_bundle(path, error))?;
        Ok(Self { path: path.to_owned(), zip: Mutex::new(zip) })
    }

    pub fn manifest(&self) -> Result<Manifest> {
        let is_manifest = |name: &String| {
            Path::new(name).parent() == Some(runs::FOLDER.as_ref()) && name.ends_with(".json")
        };
        let name = self
            .zip
            .lock()
            .map_err(Error::internal)?
            .file_names()
            .flatten()
            .map(String::from)
            .find(is_manifest);
        let name = name.ok_or_else(|| not_a_bundle(&self.path, "it holds no run"))?;
        let bytes = self.member(&name).map_err(|error| not_a_bundle(&self.path, error))?;
        runs::parse(&bytes, &self.path.display().to_string())
    }

    pub fn unpack(&self, folder: &Path) -> Result<()> {
        self.zip
            .lock()
            .map_err(Error::internal)?
            .extract(folder)
            .map_err(|error| not_a_bundle(&self.path, error))
    }

    fn member(&self, name: &str) -> io::Result<Vec<u8>> {
        let (mut zip, mut bytes) =
            (self.zip.lock().unwrap_or_else(std::sync::PoisonError::into_inner), Vec::new());
        zip.by_name(name)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

fn not_a_bundle(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::input(path.display(), format!("not a whole bundle: {why}"), "`rtml-make bundle` writes one")
}

impl Blobs for Bundle {
    fn read_blob(&self, blob: &Blob) -> Result<Vec<u8>> {
        let bytes = self.member(&object_name(blob)).ok().filter(|bytes| Digest::of(bytes) == blob.digest);
        bytes.ok_or_else(|| Error::Damaged(blob.digest.short()))
    }

    fn blob_path(&self, _: &Blob) -> Result<PathBuf> {
        Err(Error::internal("a bundle's objects are not files"))
    }

    fn put(&self, _: &[u8]) -> Result<Blob> {
        Err(Error::internal("a bundle cannot be added to"))
    }

    fn put_path(&self, _: &Path) -> Result<Blob> {
        self.put(&[])
    }
}
