//! The pipeline's section `downloads`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that can be downloaded.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Source {
    Filings,
    Prices,
    Ff3,
    Ff5,
    Momentum,
    Q,
    Osap,
    SignalDoc,
    Recession,
    Vix,
    Sentiment,
    Liquidity,
}

/// What to download, and from where. Any address may be replaced by the path of a file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// What a build needs. Whatever of it is missing is downloaded first.
    pub sources: Vec<Source>,
    /// Whether to name what is missing instead of downloading it.
    pub offline: bool,
    /// Where the downloads go, from the project's root.
    pub folder: String,
    /// Your list of companies, with the columns cik, ticker and sic. Without one, `top` picks them.
    pub companies: Option<String>,
    /// A bridge from permnos to tickers, whose live tickers' prices are wanted instead of the companies'.
    pub bridge: Option<String>,
    /// How many operating companies that file 10-Ks to take from the top of the SEC's list of tickers.
    #[schemars(range(min = 1))]
    pub top: usize,
    /// Whether to spend requests on the prices of financial companies, which the study leaves out.
    pub financials: bool,
    /// The vendor of prices: `tiingo` or `yahoo`.
    pub vendor: String,
    /// The first year of prices.
    #[schemars(range(min = 1900, max = 2100))]
    pub first_year: i16,
    /// The most requests for prices in an hour, if your plan allows other than the vendor's free one.
    #[schemars(range(min = 1))]
    pub prices_per_hour: Option<usize>,
    /// The most requests to the SEC in a second: by default 8.
    #[schemars(range(min = 1, max = 10))]
    pub sec_per_second: Option<usize>,
    /// How often a request that failed is tried again.
    #[schemars(range(max = 10))]
    pub retries: u32,
    /// The seconds before the first retry. Each further one waits twice as long.
    #[schemars(range(min = 0, max = 600))]
    pub retry_wait: f64,
    /// The seconds of silence after which a request has failed.
    #[schemars(range(min = 0.1, max = 3600))]
    pub timeout: f64,
    /// The SEC's list of tickers.
    pub tickers_url: String,
    /// A company's profile at the SEC; `{cik}` has ten digits.
    pub submissions_url: String,
    /// A company's facts at the SEC; `{cik}` has ten digits.
    pub companyfacts_url: String,
    /// A stock's daily prices, with `{ticker}`. By default the vendor's own.
    pub prices_url: Option<String>,
    /// French's three factors and the bill rate.
    pub ff3_url: String,
    /// French's five factors.
    pub ff5_url: String,
    /// French's momentum factor.
    pub momentum_url: String,
    /// The monthly q factors.
    pub q_url: String,
    /// Open Source Asset Pricing's wide file of signed predictors, or the Drive folder of a release.
    pub osap_url: String,
    /// Its SignalDoc.csv, or the Drive folder of a release.
    pub signal_doc_url: String,
    /// FRED's indicator of recessions.
    pub recession_url: String,
    /// FRED's daily VIX.
    pub vix_url: String,
    /// Baker and Wurgler's sentiment.
    pub sentiment_url: String,
    /// Pastor and Stambaugh's liquidity.
    pub liquidity_url: String,
}

impl Default for Settings {
    fn default() -> Self {
        let french =
            |name| format!("https://mba.tuck.dartmouth.edu/pages/faculty/ken.french/ftp/{name}_CSV.zip");
        let fred = |series| format!("https://fred.stlouisfed.org/graph/fredgraph.csv?id={series}");
        let osap_march_2022 =
            "https://drive.google.com/embeddedfolderview?id=1O18scg9iBTiBaDiQFhoGxdn4FdsbMqGo";
        Self {
            sources: Vec::new(),
            offline: false,
            folder: "data/live".into(),
            companies: None,
            bridge: None,
            top: 470,
            financials: false,
            vendor: "tiingo".into(),
            first_year: 2004,
            prices_per_hour: None,
            sec_per_second: None,
            retries: 3,
            retry_wait: 2.0,
            timeout: 60.0,
            tickers_url: "https://www.sec.gov/files/company_tickers.json".into(),
            submissions_url: "https://data.sec.gov/submissions/CIK{cik}.json".into(),
            companyfacts_url: "https://data.sec.gov/api/xbrl/companyfacts/CIK{cik}.json".into(),
            prices_url: None,
            ff3_url: french("F-F_Research_Data_Factors"),
            ff5_url: french("F-F_Research_Data_5_Factors_2x3"),
            momentum_url: french("F-F_Momentum_Factor"),
            q_url: "https://global-q.org/uploads/1/2/2/6/122679606/q5_factors_monthly_2024.csv".into(),
            osap_url: osap_march_2022.into(),
            signal_doc_url: osap_march_2022.into(),
            recession_url: fred("USREC"),
            vix_url: fred("VIXCLS"),
            sentiment_url: "https://pages.stern.nyu.edu/~jwurgler/data/SENTIMENT.xlsx".into(),
            liquidity_url:
                "https://faculty.chicagobooth.edu/-/media/faculty/lubos-pastor/data/liq_data_1962_2025.txt"
                    .into(),
        }
    }
}
