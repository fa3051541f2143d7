//! Stocks that list, split, change their names and die, and whose returns follow a few of their signals.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::finance::calendar::{formation_day, holding_year, month_of};
use crate::record::{Blobs, File};
use crate::rules::market::simulated::draws::Draws;
use crate::rules::market::simulated::economy::{self, Month};

/// Rare enough that a feed of survivors still prices four firm-years in five.
const MONTHLY_DEATH_RATE: f64 = 0.000_35;
/// The last month of the paper's sample, after which the planted premium halves.
const PUBLISHED: i64 = 201_906;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// How many stocks there are at any time.
    #[schemars(range(min = 10, max = 20_000))]
    pub stocks: usize,
    /// How many signals are published.
    #[schemars(range(min = 3, max = 1_000))]
    pub signals: usize,
    /// The first formation year.
    #[schemars(range(min = 1930, max = 2060))]
    pub first_year: i32,
    /// The last formation year whose twelve holding months are over. Raising it changes no earlier data.
    #[schemars(range(min = 1930, max = 2060))]
    pub last_year: i32,
    /// The yearly return planted on a standard deviation of the first signals. It halves after June 2019.
    #[schemars(range(min = -0.5, max = 0.5))]
    pub premium: f64,
    /// The seed of every draw.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { stocks: 100, signals: 9, first_year: 1990, last_year: 2024, premium: 0.12, seed: 0 }
    }
}

pub struct World {
    pub settings: Settings,
    pub months: Vec<Month>,
    /// In order of permno.
    pub stocks: Vec<Stock>,
}

pub struct Stock {
    pub permno: i64,
    /// Which of the market's places it fills. When it dies, another takes the place and its ticker.
    pub place: usize,
    pub share_code: i64,
    pub sic: i64,
    pub bars: Vec<Bar>,
    /// Its delisting return, if it died in its last month.
    pub delisting: Option<f64>,
}

/// A stock at the end of a month.
pub struct Bar {
    /// The index in [`World::months`].
    pub at: usize,
    pub month: i64,
    pub ret: f64,
    pub price: f64,
    pub thousand_shares: f64,
    pub split: f64,
}

impl Bar {
    pub fn market_value(&self) -> f64 {
        1000.0 * self.thousand_shares * self.price
    }
}

impl World {
    pub fn new(settings: Settings) -> Self {
        let end = formation_day(settings.last_year.max(settings.first_year) + 1);
        let months = economy::months(Draws::new(settings.seed, 0), settings.first_year as i16, end);
        let mut world = Self { settings, months, stocks: Vec::new() };
        world.stocks =
            (0..settings.stocks).into_par_iter().flat_map_iter(|place| world.fill(place)).collect();
        world.stocks.sort_by_key(|stock| stock.permno);
        world
    }

    /// A stock's signals as of a June, one after another, before some go missing.
    pub fn signals(&self, permno: i64, year: i32) -> impl Iterator<Item = (f64, bool)> + use<> {
        let mut draws = Draws::new(self.settings.seed, ((permno as u64) << 16) + year as u64);
        (0..self.settings.signals).map(move |_| (draws.normal(0.0, 1.0), draws.chance(0.05)))
    }

    /// The signals as fields, each after a comma.
    pub fn signal_fields(&self, permno: i64, year: i32) -> String {
        let mut fields = String::new();
        for (value, is_missing) in self.signals(permno, year) {
            fields.push(',');
            if !is_missing {
                fields += zmij::Buffer::new().format(rounded(value, 1e4));
            }
        }
        fields
    }

    pub fn signal_names(&self) -> Vec<String> {
        (1..=self.settings.signals).map(|number| format!("Sim{number:03}")).collect()
    }

    /// The factor files, in the folder `factors`.
    pub fn factor_files(&self, blobs: &dyn Blobs) -> Result<Vec<File>> {
        let file =
            |(name, bytes): (&str, Vec<u8>)| Ok(File::new(format!("factors/{name}"), blobs.put(&bytes)?));
        economy::files(&self.months).at("factors")?.into_iter().map(file).collect()
    }

    /// The stocks that follow each other in one place.
    fn fill(&self, place: usize) -> Vec<Stock> {
        let mut stocks = Vec::<Stock>::new();
        let mut first = 0;
        while first < self.months.len() {
            let stock =
                self.live((10_001 + place + stocks.len() * self.settings.stocks) as i64, place, first);
            first += stock.bars.len();
            stocks.push(stock);
        }
        stocks
    }

    fn live(&self, permno: i64, place: usize, first: usize) -> Stock {
        let mut draws = Draws::new(self.settings.seed, permno as u64);
        let share_code = if draws.chance(0.04) { 31 } else { draws.pick(&[10, 11]) };
        let sic = if draws.chance(0.08) { 6021 } else { draws.pick(&[1311, 2834, 3674, 4911, 5411, 7372]) };
        let (beta, volatility) = (draws.between(0.6, 1.4), draws.between(0.04, 0.09));
        let (mut price, mut thousand_shares) =
            (draws.between(5.0, 80.0), draws.normal(10.0, 1.0).exp().ceil());
        let mut stock = Stock { permno, place, share_code, sic, bars: Vec::new(), delisting: None };
        let mut score = 0.0;
        for (at, market) in self.months.iter().enumerate().skip(first) {
            let month = month_of(market.last_day());
            if at == first || month % 100 == 7 {
                let z: Vec<f64> = self.signals(permno, holding_year(month)).take(3).map(|(z, _)| z).collect();
                score = 0.7 * z[0] + 0.5 * z[1] + 0.5 * z[0].signum() * z[2];
            }
            let planted = score * self.settings.premium / if month > PUBLISHED { 24.0 } else { 12.0 };
            let ret =
                rounded((market.rf + beta * market.mkt + draws.normal(planted, volatility)).max(-0.9), 1e6);
            let split = if price > 200.0 { 2.0 } else { 1.0 };
            price = rounded(price * (1.0 + ret) / split, 1e4).max(1e-4);
            thousand_shares *= split;
            stock.bars.push(Bar { at, month, ret, price, thousand_shares, split });
            if draws.chance(MONTHLY_DEATH_RATE) {
                stock.delisting = Some(rounded(draws.between(-0.8, 0.2), 1e6));
                break;
            }
        }
        stock
    }
}

/// A value to the nearest one part in `parts`.
pub fn rounded(value: f64, parts: f64) -> f64 {
    (value * parts).round() / parts
}
