//! One simulated company's life: its listing, prices, splits, index membership and delisting.

use jiff::civil::Date;

use super::books::Books;
use super::draws::Draws;
use super::economy::Month;

/// Simulated CIKs start above any that the SEC has given out.
const FIRST_CIK: i64 = 9_000_001;
const INDUSTRIES: [i64; 12] = [1311, 2080, 2834, 3571, 3674, 3841, 4512, 4911, 5331, 5812, 6022, 7372];
/// The market values, over the market's level, at which a company joins the index and leaves it.
const JOINS_AT: f64 = 1.5e9;
const LEAVES_AT: f64 = 1e9;

pub struct Company {
    pub cik: i64,
    pub ticker: String,
    pub name: String,
    pub sic: i64,
    /// Its daily prices as CSV.
    pub prices: Vec<u8>,
    /// Its companyfacts, if it files any.
    pub filings: Option<String>,
    /// When it joined the index and, if it did, left.
    pub spells: Vec<(Date, Option<Date>)>,
}

/// The company with this number, unless it lists after the last of `months`. `premium` is monthly.
pub fn simulate(number: usize, mut draws: Draws, months: &[Month], premium: f64) -> Option<Company> {
    let listed = if draws.chance(0.3) { draws.between(12.0, 210.0) as usize } else { 0 };
    let life = months.get(listed..).filter(|life| !life.is_empty())?;
    let (cik, name) = (FIRST_CIK + number as i64, format!("Simulated Company {}", number + 1));
    let (sic, files) = (draws.pick(&INDUSTRIES), !draws.chance(0.02));
    let year_end = draws.pick(&[12, 12, 12, 12, 12, 9, 6, 3, 1]);
    let [beta, size, value] = [draws.normal(1.0, 0.25), draws.normal(0.2, 0.4), draws.normal(0.0, 0.4)];
    let mut stock = Stock::list(life[0].level, &mut draws);
    let today = months[months.len() - 1].last_day().last_of_month();
    let mut books = Books::open(cik, today, stock.price * stock.shares, &mut draws);
    let mut spells = Vec::<(Date, Option<Date>)>::new();

    for month in life {
        let end = month.last_day().last_of_month();
        let expected =
            month.rf + beta * month.mkt + size * month.smb + value * month.hml + premium * books.merit();
        let delists = draws.chance(0.001);
        let days = if delists { &month.days[..draws.pick(&[3, 8, 14])] } else { &month.days };
        books.split(stock.trade(days, expected / month.days.len() as f64, &mut draws));
        stock.shares *= draws.normal(1.0, 0.005);

        let (standing, reviewed) = (stock.price * stock.shares / month.level, end.month() == 3);
        let day = days[days.len() - 1].0;
        match spells.last_mut() {
            Some((_, left @ None)) if delists || (reviewed && standing < LEAVES_AT) => *left = Some(day),
            None | Some((_, Some(_))) if reviewed && !delists && standing > JOINS_AT => {
                spells.push((day, None))
            }
            _ => {}
        }
        match (end.month() - year_end).rem_euclid(12) {
            _ if delists => break,
            0 => books.close_year(end, stock.shares, &mut draws),
            3 | 6 | 9 => books.close_quarter(end, stock.shares, &mut draws),
            _ => {}
        }
    }
    let filings = files.then(|| books.companyfacts(&name));
    Some(Company {
        cik,
        ticker: format!("SIM{:03}", number + 1),
        name,
        sic,
        prices: stock.csv,
        filings,
        spells,
    })
}

struct Stock {
    price: f64,
    /// Adjusted forward from the listing, so that later splits and dividends change no earlier row.
    adjusted: f64,
    shares: f64,
    daily_sd: f64,
    daily_dividend: f64,
    csv: Vec<u8>,
}

impl Stock {
    fn list(market_level: f64, draws: &mut Draws) -> Self {
        let price = if draws.chance(0.03) { draws.between(0.6, 2.0) } else { draws.between(8.0, 90.0) };
        let scale = draws.between(1.0, 4.0);
        Self {
            price,
            adjusted: price,
            shares: market_level * 2e8 * scale * scale * scale * scale / price,
            daily_sd: draws.between(0.01, 0.024),
            daily_dividend: draws.pick(&[0.0, 0.01, 0.02, 0.04]) / 261.0,
            csv: b"date,close,adj_close,volume,split_factor,simulated\n".to_vec(),
        }
    }

    /// Trades through a month's days, and gives the factor of its split, or 1.
    fn trade(&mut self, days: &[(Date, String)], drift: f64, draws: &mut Draws) -> f64 {
        let split = match self.price {
            150.0.. if draws.chance(0.05) => draws.pick(&[2.0, 3.0, 4.0]),
            ..1.0 if draws.chance(0.05) => 0.1,
            _ => 1.0,
        };
        let volume = (self.shares * draws.between(0.002, 0.01)) as u64;
        let (plain, on_split) = (format!(",{volume},1,1\n"), format!(",{volume},{split},1\n"));
        for (index, (_, day)) in days.iter().enumerate() {
            let growth = 1.0 + draws.normal(drift, self.daily_sd);
            let splits_today = index == days.len() / 2;
            self.adjusted *= growth;
            self.price *= (growth - self.daily_dividend) / if splits_today { split } else { 1.0 };
            self.csv.extend_from_slice(day.as_bytes());
            self.write_price(self.price, if self.price < 1.0 { 4 } else { 2 });
            self.write_price(self.adjusted, if self.adjusted < 1.0 { 8 } else { 4 });
            self.csv.extend_from_slice(if splits_today { &on_split } else { &plain }.as_bytes());
        }
        self.shares *= split;
        split
    }

    /// By whole numbers, which is several times quicker than formatting a float.
    fn write_price(&mut self, price: f64, decimals: u32) {
        let unit = 10_u64.pow(decimals);
        let units = ((price * unit as f64 + 0.5) as u64).max(1);
        let mut digits = itoa::Buffer::new();
        self.csv.push(b',');
        self.csv.extend_from_slice(digits.format(units / unit).as_bytes());
        self.csv.push(b'.');
        self.csv.extend_from_slice(&digits.format(unit + units % unit).as_bytes()[1..]);
    }
}
