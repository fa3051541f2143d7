//! The simulated factor returns, and the factor files that publish them.

use std::fmt::Write;
use std::io;

use jiff::civil::{Date, Weekday, date};

use super::draws::Draws;
use crate::sources::public::packed::zip;

/// One month of the whole market. Returns are decimals.
pub struct Month {
    /// Its weekdays, each with its text.
    pub days: Vec<(Date, String)>,
    pub rf: f64,
    /// In excess of `rf`.
    pub mkt: f64,
    pub smb: f64,
    pub hml: f64,
    rmw: f64,
    cma: f64,
    mom: f64,
    /// What a dollar put in the market at the start is worth.
    pub level: f64,
}

impl Month {
    pub fn last_day(&self) -> Date {
        self.days[self.days.len() - 1].0
    }
}

/// Every month from January of `first_year` to `end`.
pub fn months(mut draws: Draws, first_year: i16, end: Date) -> Vec<Month> {
    let (mut rf, mut level) = (0.002_f64, 1.0);
    let firsts = date(first_year, 1, 1).series(jiff::Span::new().months(1)).take_while(|first| *first <= end);
    let month = |first: Date| {
        let days = (1..=first.days_in_month()).map(|day| date(first.year(), first.month(), day));
        let days = days.filter(|day| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday));
        rf = (0.98 * rf + draws.normal(0.000_04, 0.000_2)).max(0.0);
        let mkt = draws.normal(0.006, 0.042);
        level *= 1.0 + mkt + rf;
        let [smb, hml, rmw, cma, mom] = [0.025, 0.028, 0.02, 0.018, 0.04].map(|sd| draws.normal(0.001, sd));
        let days = days.map(|day| (day, day.to_string())).collect();
        Month { days, rf, mkt, smb, hml, rmw, cma, mom, level }
    };
    firsts.map(month).collect()
}

/// The factor files, each with its name.
pub fn files(months: &[Month]) -> io::Result<Vec<(&'static str, Vec<u8>)>> {
    Ok(vec![
        (
            "F-F_Research_Data_Factors_CSV.zip",
            french(months, "F-F_Research_Data_Factors.csv", "Mkt-RF,SMB,HML,RF", |m| {
                vec![m.mkt, m.smb, m.hml, m.rf]
            })?,
        ),
        (
            "F-F_Research_Data_5_Factors_2x3_CSV.zip",
            french(months, "F-F_Research_Data_5_Factors_2x3.csv", "Mkt-RF,SMB,HML,RMW,CMA,RF", |m| {
                vec![m.mkt, m.smb, m.hml, m.rmw, m.cma, m.rf]
            })?,
        ),
        ("F-F_Momentum_Factor_CSV.zip", french(months, "F-F_Momentum_Factor.csv", "Mom", |m| vec![m.mom])?),
        ("q5_factors_monthly_2023_plus_2024.csv", q(months)),
    ])
}

fn french(
    months: &[Month],
    member: &str,
    header: &str,
    returns: fn(&Month) -> Vec<f64>,
) -> io::Result<Vec<u8>> {
    let mut text =
        format!("These factors are simulated. They are not Kenneth French's.\r\n\r\n,{header}\r\n");
    for month in months {
        text += &month.last_day().strftime("%Y%m").to_string();
        for value in returns(month) {
            _ = write!(text, ",{:8.2}", 100.0 * value);
        }
        text += "\r\n";
    }
    zip(member, text.as_bytes())
}

fn q(months: &[Month]) -> Vec<u8> {
    let mut text = String::from("year,month,R_F,R_MKT,R_ME,R_IA,R_ROE,R_EG,simulated\n");
    for m in months {
        _ = write!(text, "{},{}", m.last_day().year(), m.last_day().month());
        let (investment, profitability) = (0.8 * m.cma + 0.2 * m.hml, 0.8 * m.rmw + 0.2 * m.mom);
        for value in [m.rf, m.mkt, m.smb, investment, profitability, 0.5 * m.rmw] {
            _ = write!(text, ",{:.4}", 100.0 * value);
        }
        text += ",1\n";
    }
    text.into_bytes()
}
