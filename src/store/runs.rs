//! Manifests in `runs/`. They cannot be made again, so each is synced before it gets its name.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{At, Error, Result, suggest};
use crate::record::Manifest;

pub const FOLDER: &str = "runs";

/// The runs of one project.
pub struct Runs {
    folder: PathBuf,
}

impl Runs {
    pub fn open(root: &Path) -> Self {
        Self { folder: root.join(FOLDER) }
    }

    /// A name for a run that ends now, which sorts after every other even if the clock has gone back.
    pub fn next_name(&self) -> String {
        const PATTERN: &str = "%Y%m%d-%H%M%S-%3f";
        let after = |name: &String| {
            let time = jiff::civil::DateTime::strptime(PATTERN, name.get(..19)?).ok()?;
            jiff::tz::Offset::UTC
                .to_timestamp(time)
                .ok()?
                .checked_add(jiff::SignedDuration::from_millis(1))
                .ok()
        };
        let time =
            self.names().iter().rev().find_map(after).into_iter().fold(jiff::Timestamp::now(), Ord::max);
        format!("{}-{:04x}", time.strftime(PATTERN), std::process::id() & 0xffff)
    }

    /// Oldest first.
    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let name = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
        let mut names: Vec<String> = entries.filter_map(name).collect();
        names.sort();
        names
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }

    /// The run meant by a name, or by a part of one that no other has; the latest if none is given.
    pub fn find(&self, wanted: Option<&str>) -> Result<String> {
        let mut names = self.names();
        let Some(wanted) = wanted else {
            return names
                .pop()
                .ok_or_else(|| Error::usage("nothing has been built here yet", "run `rtml-make build`"));
        };
        let matching: Vec<&String> = names.iter().filter(|name| name.contains(wanted)).collect();
        match matching.as_slice() {
            [only] => Ok((*only).clone()),
            [] => Err(Error::usage(format!("there is no run `{wanted}`"), "`rtml-make runs` lists them")),
            several => {
                Err(Error::usage(format!("`{wanted}` is in the names of several runs"), suggest("", several)))
            }
        }
    }

    /// The manifest of the run that [`Self::find`] finds.
    pub fn read(&self, wanted: Option<&str>) -> Result<Manifest> {
        let path = self.path(&self.find(wanted)?);
        parse(&fs::read(&path).at(&path)?, &path.display().to_string())
    }

    pub fn write(&self, manifest: &Manifest) -> Result<()> {
        let path = self.path(&manifest.run);
        let temporary = path.with_extension("partial");
        let write = || {
            fs::create_dir_all(&self.folder)?;
            let mut out = BufWriter::with_capacity(1 << 18, fs::File::create(&temporary)?);
            serde_json::to_writer(&mut out, manifest)?;
            out.flush()?;
            out.get_ref().sync_data()?;
            fs::rename(&temporary, &path)
        };
        write().inspect_err(|_| drop(fs::remove_file(&temporary))).at(&path)
    }
}

/// A manifest from its bytes. `shown` names them in errors.
pub fn parse(bytes: &[u8], shown: &str) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let parsed = serde_json::from_slice::<Manifest>(bytes);
    let format = parsed
        .as_ref()
        .map(|manifest| manifest.format)
        .or_else(|_| serde_json::from_slice(bytes).map(|v: Versioned| v.format));
    if let Some(format) = format.ok().filter(|&format| format > Manifest::FORMAT) {
        return Err(Error::input(
            shown,
            format!("it is in format {format}, from a later release"),
            "upgrade rtml-make",
        ));
    }
    parsed.map_err(|error| {
        Error::input(shown, format!("not a run's manifest: {error}"), "restore the file, or move it away")
    })
}
