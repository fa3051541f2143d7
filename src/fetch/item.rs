//! One file to download: where it comes from, where it goes, and who publishes it.

use url::Url;

use super::settings::{Settings, Source};
use crate::error::{Error, Result, suggest};
use crate::sources::public::companyfacts;
use crate::sources::public::prices::vendor::{Service, VENDORS};

/// What a file is, which decides how it is checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Tickers,
    Submissions,
    CompanyFacts(i64),
    Prices,
    French,
    Q,
    Osap,
    SignalDoc,
    Fred(&'static str),
    Sentiment,
    Liquidity,
}

/// Whose rules a request must keep to.
#[derive(Clone, Copy)]
pub enum Publisher {
    Sec,
    Vendor(&'static str, &'static Service),
    Other,
}

impl Publisher {
    /// The vendor of prices that the settings name.
    pub fn vendor(settings: &Settings) -> Result<Self> {
        let services = || VENDORS.iter().filter_map(|vendor| Some((vendor.name, vendor.service.as_ref()?)));
        let (name, service) = services().find(|(name, _)| *name == settings.vendor).ok_or_else(|| {
            let remedy = suggest(&settings.vendor, services().map(|(name, _)| name));
            Error::usage(
                format!("downloads.vendor: prices cannot be downloaded from `{}`", settings.vendor),
                remedy,
            )
        })?;
        Ok(Self::Vendor(name, service))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sec => "the SEC",
            Self::Vendor(name, _) => name,
            Self::Other => "the publisher",
        }
    }
}

pub struct Item {
    /// From the project's root.
    pub path: String,
    pub source: Source,
    pub kind: Kind,
    pub publisher: Publisher,
    /// A URL, in which the present time is still a placeholder, or the path of a file.
    pub address: String,
    /// The setting that gives the address.
    pub setting: &'static str,
}

impl Item {
    /// The one file of a source that has only one.
    pub fn single(settings: &Settings, source: Source) -> Option<Self> {
        let s = settings;
        let (path, kind, address, setting) = match source {
            Source::Filings | Source::Prices => return None,
            Source::Ff3 => ("factors/F-F_Research_Data_Factors_CSV.zip", Kind::French, &s.ff3_url, "ff3_url"),
            Source::Ff5 => {
                ("factors/F-F_Research_Data_5_Factors_2x3_CSV.zip", Kind::French, &s.ff5_url, "ff5_url")
            }
            Source::Momentum => {
                ("factors/F-F_Momentum_Factor_CSV.zip", Kind::French, &s.momentum_url, "momentum_url")
            }
            Source::Q => ("factors/q5_factors_monthly.csv", Kind::Q, &s.q_url, "q_url"),
            Source::Osap => ("osap/signed_predictors_dl_wide.zip", Kind::Osap, &s.osap_url, "osap_url"),
            Source::SignalDoc => ("osap/SignalDoc.csv", Kind::SignalDoc, &s.signal_doc_url, "signal_doc_url"),
            Source::Recession => ("macro/USREC.csv", Kind::Fred("USREC"), &s.recession_url, "recession_url"),
            Source::Vix => ("macro/VIXCLS.csv", Kind::Fred("VIXCLS"), &s.vix_url, "vix_url"),
            Source::Sentiment => ("macro/SENTIMENT.xlsx", Kind::Sentiment, &s.sentiment_url, "sentiment_url"),
            Source::Liquidity => ("macro/liq_data.txt", Kind::Liquidity, &s.liquidity_url, "liquidity_url"),
        };
        let (path, address) = (in_folder(settings, path), address.clone());
        Some(Self { path, source, kind, publisher: Publisher::Other, address, setting })
    }

    pub fn tickers(settings: &Settings) -> Self {
        Self::of_sec(
            settings,
            "company_tickers.json",
            Kind::Tickers,
            settings.tickers_url.clone(),
            "tickers_url",
        )
    }

    pub fn submissions(settings: &Settings, cik: i64) -> Self {
        let path = format!("submissions/{}.gz", companyfacts::file_name(cik));
        Self::of_sec(
            settings,
            &path,
            Kind::Submissions,
            with_cik(&settings.submissions_url, cik),
            "submissions_url",
        )
    }

    pub fn companyfacts(settings: &Settings, cik: i64) -> Self {
        let path = format!("companyfacts/{}.gz", companyfacts::file_name(cik));
        let address = with_cik(&settings.companyfacts_url, cik);
        Self::of_sec(settings, &path, Kind::CompanyFacts(cik), address, "companyfacts_url")
    }

    /// `symbol` has only letters, digits and hyphens.
    pub fn prices(settings: &Settings, publisher: Publisher, symbol: &str) -> Self {
        let vendors = if let Publisher::Vendor(_, service) = publisher { service.url } else { "" };
        let from = jiff::civil::date(settings.first_year, 1, 1);
        let address = (settings.prices_url.as_deref().unwrap_or(vendors))
            .replace("{ticker}", symbol)
            .replace("{from}", &from.to_string())
            .replace(
                "{from_seconds}",
                &from.duration_since(jiff::civil::date(1970, 1, 1)).as_secs().to_string(),
            );
        let path = in_folder(settings, &format!("prices/daily/{symbol}.json.gz"));
        Self { path, source: Source::Prices, kind: Kind::Prices, publisher, address, setting: "prices_url" }
    }

    fn of_sec(settings: &Settings, path: &str, kind: Kind, address: String, setting: &'static str) -> Self {
        let path = in_folder(settings, &format!("sec/{path}"));
        Self { path, source: Source::Filings, kind, publisher: Publisher::Sec, address, setting }
    }

    /// Whether it is one company's, and so may rightly not exist.
    pub fn is_of_a_company(&self) -> bool {
        matches!(self.kind, Kind::Submissions | Kind::CompanyFacts(_) | Kind::Prices)
    }

    pub fn is_licensed(&self) -> bool {
        matches!(self.publisher, Publisher::Vendor(_, service) if service.licensed)
    }

    pub fn is_on_the_web(&self) -> bool {
        self.address.contains("://")
    }

    /// Where to ask for it now, unless its address is a file's.
    pub fn url(&self) -> Result<Option<Url>> {
        if !self.is_on_the_web() {
            return Ok(None);
        }
        let now = jiff::Timestamp::now().as_second().to_string();
        let url = Url::parse(&self.address.replace("{now_seconds}", &now)).ok();
        let Some(url) = url.filter(|url| matches!(url.scheme(), "http" | "https")) else {
            let cause = format!("downloads.{} is not an address on the web", self.setting);
            return Err(Error::usage(cause, "start it with https://, or give the path of a file"));
        };
        Ok(Some(url))
    }
}

pub fn in_folder(settings: &Settings, path: &str) -> String {
    format!("{}/{path}", settings.folder.trim_start_matches("./").trim_end_matches('/'))
}

/// An address without its scheme and host, which is the same at a mirror.
pub fn resource(address: &str) -> &str {
    address.split_once("://").and_then(|(_, rest)| rest.split_once('/')).map_or(address, |(_, path)| path)
}

fn with_cik(address: &str, cik: i64) -> String {
    address.replace("{cik}", &format!("{cik:010}"))
}
