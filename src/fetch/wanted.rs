//! Works out which files the settings call for. The companies decide the filings, and those the prices.

use std::collections::BTreeSet;
use std::fs;

use jiff::Timestamp;

use super::disk::write_whole;
use super::folder::Folder;
use super::item::{Item, Publisher, in_folder};
use super::lock::{Held, Pin};
use super::settings::Source;
use crate::error::{At, Error, Result, counted};
use crate::record::Digest;
use crate::sources::academic::stocknames::{Bridge, Link};
use crate::sources::public::companies::{self, Company};
use crate::sources::public::packed::unpack;
use crate::sources::public::prices::table::symbol;
use crate::sources::public::sec;
use crate::sources::tabular::{self, Dialect};

/// Makes sure of every file that is wanted, as far as that can be done.
pub fn ensure_all(folder: &mut Folder) -> Result<()> {
    let settings = folder.settings;
    let sources: BTreeSet<Source> = settings.sources.iter().copied().collect();
    let singles: Vec<Item> = sources.iter().filter_map(|&source| Item::single(settings, source)).collect();
    folder.ensure("published series", &singles)?;

    let (filings, prices) = (sources.contains(&Source::Filings), sources.contains(&Source::Prices));
    let listed =
        if filings || (prices && settings.bridge.is_none()) { companies(folder)? } else { Some(Vec::new()) };
    let Some(mut companies) = listed else { return note_unknown(folder, filings, prices) };
    if filings {
        let items: Vec<Item> =
            companies.iter().map(|company| Item::companyfacts(settings, company.cik)).collect();
        let settled = folder.ensure("filings", &items)?;
        let mut may_have_facts = items.iter().map(|item| match folder.binding_pin(&item.path) {
            Some(pin) => pin.held.is_some(),
            None => !settled && folder.http.is_none(),
        });
        companies.retain(|_| may_have_facts.next() == Some(true));
    }
    if prices {
        companies.retain(|company| {
            settings.financials || company.sic.is_some_and(|sic| !companies::is_financial(sic))
        });
        let tickers = match &settings.bridge {
            Some(path) => live_tickers(tabular::Source::bytes(path, read_given(folder, path, "bridge")?))?,
            None => companies.into_iter().map(|company| company.ticker).collect(),
        };
        let mut symbols: BTreeSet<String> = tickers.iter().map(|ticker| symbol(ticker)).collect();
        // No vendor knows any other, and the stage that reads the prices names those that it lacks.
        symbols.retain(|symbol| symbol.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'));
        let vendor = Publisher::vendor(settings)?;
        let items: Vec<Item> = symbols.iter().map(|symbol| Item::prices(settings, vendor, symbol)).collect();
        folder.ensure("prices", &items)?;
    }
    Ok(())
}

/// Lists what will be wanted once the companies are known, so that its keys are asked for now.
fn note_unknown(folder: &mut Folder, filings: bool, prices: bool) -> Result<()> {
    let vendor = Publisher::vendor(folder.settings)?;
    let examples = [
        (filings, "the companies' filings", Item::companyfacts(folder.settings, 0)),
        (prices, "the companies' prices", Item::prices(folder.settings, vendor, "X")),
    ];
    for (wanted, what, item) in examples {
        if wanted && item.url()?.is_some() {
            folder.missing.push((what.to_owned(), item.publisher));
        }
    }
    Ok(())
}

/// A file of the user's that a setting names.
fn read_given(folder: &Folder, path: &str, setting: &str) -> Result<Vec<u8>> {
    let remedy =
        || format!("give the path of your file: downloads.{setting} needs it to know what to download");
    fs::read(folder.root.join(path)).map_err(|error| Error::input(path, error, remedy()))
}

fn live_tickers(bridge: tabular::Source) -> Result<Vec<String>> {
    let links = Bridge::read(bridge, &Dialect::default())?.links();
    Ok(links
        .into_values()
        .filter_map(|link| if let Link::Matched(ticker) = link { Some(ticker) } else { None })
        .collect())
}

/// The companies, whose list is left in the folder as `universe.csv`. None if they are not yet known.
fn companies(folder: &mut Folder) -> Result<Option<Vec<Company>>> {
    let (root, settings, path) = (folder.root, folder.settings, in_folder(folder.settings, "universe.csv"));
    let (on_disk, picked) =
        (folder.verified(&path)?, format!("the first {} of the SEC's list", settings.top));
    let is_users_own = !folder.lock.pins.contains_key(&path);
    let is_current = is_users_own || folder.binding_pin(&path).is_some_and(|pin| pin.from == picked);
    let (from, list) = match &settings.companies {
        Some(given) => (given, read_given(folder, given, "companies")?),
        None if on_disk.is_some() && is_current => (&path, fs::read(root.join(&path)).at(&path)?),
        None => match pick(folder)? {
            Some(list) => (&picked, list),
            None => return Ok(None),
        },
    };
    let companies = companies::read(from, list.clone(), &Dialect::default())?.companies;
    let digest = Digest::of(&list);
    let is_pinned =
        is_users_own || *from == path || folder.binding_pin(&path).is_some_and(|pin| pin.from == *from);
    if on_disk != Some(digest) || !is_pinned {
        folder.set_aside_if_edited(&path)?;
        write_whole(&root.join(&path), &list)?;
        let held = Some(Held { digest, content: digest, vintage: counted(companies.len(), "CIK") });
        let same = folder
            .lock
            .pins
            .get(&path)
            .filter(|pin| pin.held.as_ref().is_some_and(|held| held.digest == digest));
        let (from, fetched) = (from.clone(), same.map_or_else(Timestamp::now, |pin| pin.fetched));
        folder.lock.pin(Pin {
            path,
            source: Source::Filings,
            held,
            licensed: false,
            from,
            copied: None,
            fetched,
            outdated: false,
        })?;
    }
    Ok(Some(companies))
}

/// The first `top` companies on the SEC's list that file 10-Ks, as CSV. No profile is asked for in vain.
fn pick(folder: &mut Folder) -> Result<Option<Vec<u8>>> {
    let (root, settings, tickers) = (folder.root, folder.settings, Item::tickers(folder.settings));
    if !folder.ensure("the list of tickers", std::slice::from_ref(&tickers))? {
        return Ok(None);
    }
    let listed = sec::tickers(&tickers.path, &fs::read(root.join(&tickers.path)).at(&tickers.path)?)?;
    let (mut rest, mut rows) = (&listed[..], Vec::new());
    while rows.len() < settings.top && !rest.is_empty() {
        let next;
        (next, rest) = rest.split_at(rest.len().min(settings.top - rows.len()));
        let items: Vec<Item> = next.iter().map(|&(cik, _)| Item::submissions(settings, cik)).collect();
        if !folder.ensure("company profiles", &items)? {
            return Ok(None);
        }
        for ((cik, ticker), Item { path, .. }) in
            next.iter().zip(&items).filter(|(_, item)| root.join(&item.path).exists())
        {
            let profile = sec::profile(path, &unpack(path, &fs::read(root.join(path)).at(path)?)?)?;
            if profile.files_10k {
                let sic = profile.sic.map_or(String::new(), |sic| sic.to_string());
                rows.push([cik.to_string(), ticker.clone(), sic]);
            }
        }
    }
    if rows.is_empty() {
        let remedy = "check downloads.submissions_url, or give a list with downloads.companies";
        return Err(Error::input(
            &tickers.path,
            "none of these companies has a profile that shows a 10-K",
            remedy,
        ));
    }
    let mut csv = csv::Writer::from_writer(b"cik,ticker,sic\n".to_vec());
    rows.iter().try_for_each(|row| csv.write_record(row)).map_err(Error::internal)?;
    csv.into_inner().map(Some).map_err(Error::internal)
}
