//! Downloads what a pipeline's section `downloads` calls for, and pins it in a lock file.
//!
//! A first pass makes no request: it checks the files against their pins and lists what is missing. Only if
//! something is, and every key is at hand, does a second pass download it.

mod access;
mod disk;
mod drive;
mod folder;
mod http;
mod item;
pub mod lock;
pub mod pace;
mod progress;
mod settings;
mod shape;
mod wanted;

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::path::Path;

use itertools::Itertools;
pub use settings::{Settings, Source};

use self::disk::{Digests, make_folder_of};
use self::folder::Folder;
use self::http::Http;
use self::lock::{Lock, Pin};
use crate::error::{Error, Result, counted};

/// What a fetch did.
#[derive(Clone, Copy, Debug, Default, serde::Serialize)]
pub struct Tally {
    pub downloaded: usize,
    /// Those of them that differ from their earlier pins.
    pub changed: usize,
    /// The files that their publishers do not have.
    pub absent: usize,
}

/// Makes sure that every file which the settings call for is there and matches its pin. The sources in
/// `update` are downloaded again, and their pins moved.
pub fn fetch(root: &Path, settings: &Settings, update: &[Source]) -> Result<Tally> {
    // A manifest records the settings even if nothing is downloaded.
    access::refuse_keys_in(&serde_json::to_value(settings).map_err(Error::internal)?)?;
    if settings.sources.is_empty() {
        return Ok(Tally::default());
    }
    let _turn = wait_for_turn(&root.join(item::in_folder(settings, ".fetching")));
    let mut folder = Folder {
        root,
        settings,
        lock: Lock::read(root)?,
        digests: Digests::recall(root),
        updating: update,
        http: None,
        missing: Vec::new(),
        failures: Vec::new(),
        stopped: BTreeSet::new(),
        tally: Tally::default(),
    };
    start_update(&mut folder);
    wanted::ensure_all(&mut folder)?;
    if !folder.missing.is_empty() {
        go_online(&mut folder)?;
        wanted::ensure_all(&mut folder)?;
    }
    finish(folder)
}

/// Keeps two fetches from asking for the same files. Where files cannot be locked, both go ahead.
fn wait_for_turn(path: &Path) -> Option<File> {
    make_folder_of(path).ok()?;
    let file = File::create(path).ok()?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        eprintln!("waiting for another fetch to finish");
        file.lock().ok()?;
    }
    Some(file)
}

/// Marks the pins to be updated as outdated, unless an update of them was cut off and is to be carried on.
fn start_update(folder: &mut Folder) {
    let sources = folder.updating;
    let pins: Vec<&mut Pin> =
        folder.lock.pins.values_mut().filter(|pin| sources.contains(&pin.source)).collect();
    if !pins.iter().any(|pin| pin.outdated) {
        pins.into_iter().for_each(|pin| pin.outdated = true);
    }
}

fn go_online(folder: &mut Folder) -> Result<()> {
    const NAMED: usize = 20;
    let missing = &folder.missing;
    if folder.settings.offline {
        let named: String = missing.iter().take(NAMED).map(|(what, _)| format!("\n  {what}")).collect();
        let more = missing
            .len()
            .checked_sub(NAMED + 1)
            .map_or(String::new(), |more| format!("\n  and {} more", more + 1));
        let cause = format!("offline, and these have yet to be downloaded:{named}{more}");
        return Err(Error::failed(
            cause,
            "run `rtml-make fetch` with the same profile where there is a network",
        ));
    }
    let unset =
        missing.iter().filter_map(|&(_, publisher)| access::header(publisher).err()).unique().join(", and ");
    if !unset.is_empty() {
        return Err(Error::failed(
            "a download needs something that is not in the environment; no request was made",
            unset,
        ));
    }
    let prices =
        folder.lock.pins.values().filter(|pin| pin.source == Source::Prices && pin.from.contains("://"));
    folder.http = Some(Http::new(folder.settings, prices.map(|pin| pin.fetched).collect())?);
    if folder.updating.is_empty() { Ok(()) } else { folder.lock.save() }
}

fn finish(mut folder: Folder) -> Result<Tally> {
    let outdated = folder.lock.pins.values_mut().filter(|pin| pin.outdated);
    if folder.failures.is_empty() {
        // What a whole update has not reached is no longer wanted.
        let (updated, waiting): (Vec<_>, Vec<_>) =
            outdated.partition(|pin| folder.updating.contains(&pin.source));
        updated.into_iter().for_each(|pin| pin.outdated = false);
        if !waiting.is_empty() {
            let files = counted(waiting.len(), "file");
            eprintln!(
                "warning: an update has yet to reach {files}; `rtml-make fetch --update` carries on with it"
            );
        }
    }
    if folder.lock.has_grown() || !folder.updating.is_empty() {
        folder.lock.save()?;
    }
    folder.digests.remember()?;
    let Some(mut last) = folder.failures.pop() else { return Ok(folder.tally) };
    let earlier =
        folder.failures.iter().map(|failure| format!("{}\nhelp: {}\n", failure.cause, failure.remedy));
    last.cause.insert_str(0, &earlier.collect::<String>());
    Err(folder::failed(last))
}
