//! Brings the folder of downloads into line with its pins, a file at a time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use url::Url;

use super::disk::{Digests, make_folder_of, move_into_place, write_whole};
use super::http::{Failure, Http, not_found};
use super::item::{Item, Kind, Publisher, resource};
use super::lock::{FILE_NAME, Held, Lock, Pin};
use super::progress::Progress;
use super::settings::{Settings, Source};
use super::{Tally, access, drive, shape};
use crate::error::{At, Error, Result};
use crate::record::Digest;
use crate::sources::public::packed::{gzip, unpack};

/// After this many failures in a row, the fault is not the files'.
const MOST_FAILURES_IN_A_ROW: usize = 3;

pub struct Folder<'a> {
    pub root: &'a Path,
    pub settings: &'a Settings,
    pub lock: Lock,
    pub digests: Digests<'a>,
    /// The sources whose pins may move.
    pub updating: &'a [Source],
    /// None until requests are allowed. Meanwhile what needs one is only listed in `missing`.
    pub http: Option<Http<'a>>,
    pub missing: Vec<(String, Publisher)>,
    pub failures: Vec<Failure>,
    /// The publishers who are not to be asked again.
    pub stopped: BTreeSet<&'static str>,
    pub tally: Tally,
}

/// A file that has been checked, but is not yet in its place.
enum Checked {
    Bytes(Vec<u8>),
    OnDisk(PathBuf),
}

impl Folder<'_> {
    /// Makes sure of these files. Gives whether each is now either here or known not to exist.
    pub fn ensure(&mut self, what: &str, items: &[Item]) -> Result<bool> {
        let mut remote = Vec::new();
        for item in items {
            if self.is_settled(item)? {
                continue;
            }
            match item.url()? {
                Some(url) => remote.push((item, url)),
                None => self.copy(item).map_err(|failure| described(item, failure)).map_err(failed)?,
            }
        }
        if self.http.is_none() {
            self.missing.extend(remote.iter().map(|(item, _)| (item.path.clone(), item.publisher)));
        }
        Ok(remote.is_empty() || (self.http.is_some() && self.download_all(what, &remote)))
    }

    /// The pin of a file, unless an update is about to replace it.
    pub fn binding_pin(&self, path: &str) -> Option<&Pin> {
        self.lock.pins.get(path).filter(|pin| !(pin.outdated && self.updating.contains(&pin.source)))
    }

    /// The digest of a file, which must be the pinned one. None if the file is not there.
    pub fn verified(&mut self, path: &str) -> Result<Option<Digest>> {
        let digest = self.digests.of(path)?;
        match self.binding_pin(path).and_then(|pin| pin.held.as_ref()).zip(digest) {
            Some((held, digest)) if held.digest != digest => Err(Error::input(
                path,
                format!("it no longer matches its pin in {FILE_NAME}"),
                "delete it to download the pinned file again, or run `rtml-make fetch --update`",
            )),
            _ => Ok(digest),
        }
    }

    fn is_settled(&mut self, item: &Item) -> Result<bool> {
        let is_here = self.verified(&item.path)?.is_some();
        if is_here && self.lock.pins.get(&item.path).is_none_or(|pin| pin.held.is_none()) {
            return self.adopt(item).map(|()| true).map_err(|failure| {
                Error::input(&item.path, failure.cause, "delete it, and it will be downloaded")
            });
        }
        let stand_in = self.stand_in(item)?;
        Ok(self.binding_pin(&item.path).is_some_and(|pin| {
            let same_origin = resource(&pin.from) == resource(&item.address)
                && (stand_in.is_none() || stand_in == pin.copied);
            pin.held.is_some() == is_here && same_origin
        }))
    }

    /// Pins a file that is already in its place: one saved by hand, or just before a fetch was killed.
    fn adopt(&mut self, item: &Item) -> Result<(), Failure> {
        let path = self.root.join(&item.path);
        let (digest, _) = Digest::of_file(&path).at(&item.path)?;
        let held = if item.kind == Kind::Osap {
            Held { digest, content: digest, vintage: shape::vintage_of_signals(&path)? }
        } else {
            let checked = check(item, fs::read(&path).at(&item.path)?)?;
            Held { digest, ..checked.ok_or_else(|| Failure::new("it holds no data", ""))?.1 }
        };
        let saved = fs::metadata(&path).and_then(|metadata| metadata.modified()).at(&item.path)?;
        Ok(self.pin(item, Some(held), Timestamp::try_from(saved).unwrap_or_default())?)
    }

    /// Takes a file from the path that stands in for its address.
    fn copy(&mut self, item: &Item) -> Result<(), Failure> {
        let from = self.root.join(&item.address);
        if item.is_of_a_company() && !from.exists() && !self.lock.pins.contains_key(&item.path) {
            return Ok(());
        }
        let checked = if item.kind == Kind::Osap {
            let part = self.part(item)?;
            fs::copy(&from, &part).at(&item.address)?;
            Some(check_on_disk(part)?)
        } else {
            check(item, fs::read(&from).at(&item.address)?)?
        };
        self.keep(item, checked)
    }

    fn download_all(&mut self, what: &str, remote: &[(&Item, Url)]) -> bool {
        let publisher = remote[0].0.publisher;
        if self.stopped.contains(publisher.name()) {
            return false;
        }
        let mut progress = Progress::start(what, remote.len());
        let (failed_before, mut in_a_row) = (self.failures.len(), 0);
        for (done, (item, url)) in remote.iter().enumerate() {
            progress.at(item.path.clone());
            let outcome =
                self.download(item, url, &mut progress).and_then(|checked| self.keep(item, checked));
            progress.finish_one();
            in_a_row = if outcome.is_ok() { 0 } else { in_a_row + 1 };
            let Err(failure) = outcome else { continue };
            let mut failure = described(item, failure);
            // The files of one company after another come from one publisher; the rest each have their own.
            let stops = !matches!(publisher, Publisher::Other)
                && (failure.stops_all || in_a_row == MOST_FAILURES_IN_A_ROW);
            if stops {
                failure.cause +=
                    &format!("\nstopped, with {} of these {} files to go", remote.len() - done, remote.len());
                self.stopped.insert(publisher.name());
            }
            self.failures.push(failure);
            if stops {
                break;
            }
        }
        self.failures.len() == failed_before
    }

    fn download(
        &mut self,
        item: &Item,
        url: &Url,
        progress: &mut Progress,
    ) -> Result<Option<(Checked, Held)>, Failure> {
        let part = self.part(item)?;
        let http = self.http.as_mut().ok_or_else(|| Error::internal("a request was made offline"))?;
        let name = item.path.rsplit('/').next().unwrap_or_default();
        let url = match item.kind {
            Kind::Osap => {
                let url =
                    drive::locate(http, url, &["Firm Level Characteristics", "Full Sets", name], progress)?;
                drive::download(http, &url, &part, progress)?;
                return Ok(Some(check_on_disk(part)?));
            }
            Kind::SignalDoc => &drive::locate(http, url, &[name], progress)?,
            _ => url,
        };
        match http.get(url, item.publisher, progress)? {
            Some(body) => check(item, body),
            None if item.is_of_a_company() => Ok(None),
            None => Err(not_found()),
        }
    }

    /// Puts a file in its place and pins it, unless that would move a pin which is to stay.
    fn keep(&mut self, item: &Item, checked: Option<(Checked, Held)>) -> Result<(), Failure> {
        let pinned =
            self.binding_pin(&item.path).and_then(|pin| Some((pin.held.as_ref()?.content, pin.fetched)));
        let content = checked.as_ref().map(|(_, held)| held.content);
        if let Some((_, fetched)) = pinned.filter(|&(pinned, _)| Some(pinned) != content) {
            let cause = format!("it is not what {FILE_NAME} pinned on {}", fetched.strftime("%F"));
            return Err(Failure::new(
                cause,
                "restore your copy, or run `rtml-make fetch --update` to take today's",
            ));
        }
        let (path, on_disk) = (self.root.join(&item.path), self.digests.of(&item.path)?);
        let earlier = self.lock.pins.get(&item.path).cloned();
        let Some((checked, held)) = checked else {
            self.tally.absent += 1;
            // Vendors drop a delisted stock's history, so the earlier download is all that there is.
            return Ok(match earlier.filter(|_| on_disk.is_some()) {
                Some(earlier) => {
                    self.lock.pin(Pin { outdated: false, from: item.address.clone(), ..earlier })
                }
                None => self.pin(item, None, Timestamp::now()),
            }?);
        };
        let earlier = earlier.and_then(|pin| Some((pin.held?, pin.fetched)));
        self.set_aside_if_edited(&item.path)?;
        match checked {
            Checked::Bytes(bytes) => write_whole(&path, &bytes)?,
            Checked::OnDisk(part) => move_into_place(&part, &path)?,
        }
        self.tally.downloaded += 1;
        self.tally.changed +=
            usize::from(earlier.as_ref().is_some_and(|(earlier, _)| earlier.content != held.content));
        // The same bytes again are the same edition, and leave the lock file as it was.
        let first_fetched =
            earlier.filter(|(earlier, _)| earlier.content == held.content).map(|(_, fetched)| fetched);
        Ok(self.pin(item, Some(held), first_fetched.unwrap_or_else(Timestamp::now))?)
    }

    /// Keeps under another name a file that is about to be replaced and is not as it was pinned.
    pub fn set_aside_if_edited(&mut self, path: &str) -> Result<()> {
        let pinned = self.lock.pins.get(path).and_then(|pin| pin.held.as_ref()).map(|held| held.digest);
        if let Some(digest) = self.digests.of(path)?.filter(|&digest| Some(digest) != pinned) {
            let aside = format!("{path}.{}.edited", digest.short());
            fs::rename(self.root.join(path), self.root.join(&aside)).at(path)?;
            eprintln!("{path} was not as it was downloaded; it is kept as {aside}");
        }
        Ok(())
    }

    fn pin(&mut self, item: &Item, held: Option<Held>, fetched: Timestamp) -> Result<()> {
        let (path, from, licensed) = (item.path.clone(), item.address.clone(), item.is_licensed());
        let copied = self.stand_in(item)?;
        self.lock.pin(Pin {
            path,
            source: item.source,
            held,
            licensed,
            from,
            copied,
            fetched,
            outdated: false,
        })
    }

    /// The digest of the file that stands in for an address, if there is one.
    fn stand_in(&mut self, item: &Item) -> Result<Option<Digest>> {
        if item.is_on_the_web() { Ok(None) } else { self.digests.of(&item.address) }
    }

    /// Where an unfinished download of this address waits.
    fn part(&self, item: &Item) -> Result<PathBuf> {
        let (path, name) =
            (self.root.join(&item.path), Digest::of(resource(&item.address).as_bytes()).short());
        make_folder_of(&path)?;
        Ok(path.with_file_name(format!(".{name}.part")))
    }
}

fn check(item: &Item, body: Vec<u8>) -> Result<Option<(Checked, Held)>, Failure> {
    let gzipped = item.path.ends_with(".gz");
    let content = if gzipped { unpack("its content", &body)? } else { body };
    let Some(vintage) = shape::vintage(item.kind, &content).map_err(misshapen)? else { return Ok(None) };
    let digest = Digest::of(&content);
    let stored = if gzipped { gzip(&content).at(&item.path)? } else { content };
    let held = Held { digest: Digest::of(&stored), content: digest, vintage };
    Ok(Some((Checked::Bytes(stored), held)))
}

fn check_on_disk(part: PathBuf) -> Result<(Checked, Held), Failure> {
    let vintage =
        shape::vintage_of_signals(&part).inspect_err(|_| _ = fs::remove_file(&part)).map_err(misshapen)?;
    let (digest, _) = Digest::of_file(&part).at(&part)?;
    Ok((Checked::OnDisk(part), Held { digest, content: digest, vintage }))
}

fn misshapen(error: Error) -> Failure {
    Failure::new(Failure::from(error).cause, "nothing was stored; fetch again later, or check the address")
}

/// A failure that names its file, and holds no key.
fn described(item: &Item, mut failure: Failure) -> Failure {
    let cause = format!("{} (downloads.{}: {}): {}", item.path, item.setting, item.address, failure.cause);
    failure.cause = access::redact(item.publisher, &cause);
    failure
}

pub fn failed(failure: Failure) -> Error {
    Error::failed(failure.cause, failure.remedy)
}
