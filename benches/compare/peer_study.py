"""Track B from raw files to the equal-weighted spread, as a researcher would write it in pandas."""

import gzip
import json
import statistics
import sys
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from peer_forecast import forecast, ranked

FIRST_YEAR = 2009
ANNUAL = {"10-K", "10-KT", "10-K/A", "10-KT/A"}
CONTRACTS = "RevenueFromContractWithCustomer{}AssessedTax"
REVENUE = [
    "Revenues",
    CONTRACTS.format("Excluding"),
    CONTRACTS.format("Including"),
    "SalesRevenueNet",
    "SalesRevenueGoodsNet",
]
COST = ["CostOfRevenue", "CostOfGoodsAndServicesSold", "CostOfGoodsSold"]
CASH = ["NetCashProvidedByUsedInOperatingActivities", "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations"]
EQUITY = ["StockholdersEquity", "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"]
INCOME = ["NetIncomeLoss", "ProfitLoss"]
COVER, WEIGHTED = "EntityCommonStockSharesOutstanding", "WeightedAverageNumberOfSharesOutstandingBasic"
SHARES = [COVER, "CommonStockSharesOutstanding", WEIGHTED]
MONEY = ["Assets", "GrossProfit", "OperatingIncomeLoss", *REVENUE, *COST, *CASH, *EQUITY, *INCOME]


@dataclass(order=True)
class Fact:
    """Days are ordinals; `start` is 0 for a balance."""

    end: int
    filed: int
    accn: str
    start: int
    value: float
    annual: bool

    def lasts_a_year(self) -> bool:
        return 350 <= self.end - self.start <= 380


def read_facts(path: Path) -> dict[str, list[Fact]]:
    filed = json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())["facts"]
    facts: dict[str, list[Fact]] = defaultdict(list)
    for tag in MONEY + SHARES:
        units = filed.get("dei" if tag == COVER else "us-gaap", {}).get(tag, {}).get("units", {})
        for row in units.get("shares" if tag in SHARES else "USD", []):
            if row["form"] in ANNUAL or (tag in SHARES and row["form"] in ("10-Q", "10-Q/A")):
                end, day = (date.fromisoformat(row[key]).toordinal() for key in ("end", "filed"))
                start = date.fromisoformat(row["start"]).toordinal() if "start" in row else 0
                if end <= day:
                    facts[tag].append(Fact(end, day, row["accn"], start, row["val"], row["form"] in ANNUAL))
    return facts


def shares(known: dict[str, list[Fact]], today: int, splits: list[tuple[int, float]]) -> float:
    counts, offers = [], []
    for tag in SHARES:
        series = sorted(fact for fact in known[tag] if fact.value >= 100_000)
        for fact in series:
            count = fact.value
            for day, factor in splits:
                count *= factor if (fact.end if tag == COVER else fact.filed) < day <= today else 1
            counts.append(count)
        if series and today - series[-1].end <= 460:
            offers.append(counts[-1])
    offers = [offer for offer in offers if 0.01 < offer / statistics.median_high(counts) < 100]
    confirmed = [a for a in offers if sum(max(a, b) / min(a, b) <= 1.5 for b in offers) > 1]
    return next(iter(confirmed + offers), np.nan)


def accounts(known: dict[str, list[Fact]], today: int, me: float) -> dict[str, float]:
    end = max((fact.end for fact in known["Assets"]), default=0)

    def value(tags: list[str], at: int = end, flow: bool = True) -> float:
        for tag in tags:
            if copies := [fact for fact in known[tag] if fact.end == at and (fact.lasts_a_year() or not flow)]:
                return max(copies).value
        return np.nan

    assets = value(["Assets"], flow=False)
    if today - end > 550 or not assets > 0:
        return {}
    last_end = min((fact.end for fact in known["Assets"] if 350 <= end - fact.end <= 380), default=0)
    last_assets, equity = (
        x if x > 0 else np.nan for x in (value(["Assets"], last_end, False), value(EQUITY, flow=False))
    )
    profit = value(["GrossProfit"])
    if np.isnan(profit):
        profit = np.fmax.reduce([value([tag]) for tag in REVENUE]) - value(COST)
    weighted = [fact for fact in known[WEIGHTED] if fact.annual and fact.lasts_a_year() and fact.value > 0]
    earlier = {fact.accn: fact.value for fact in weighted if 350 <= end - fact.end <= 380}
    latest = max((fact for fact in weighted if fact.end == end and fact.accn in earlier), default=None)
    return {
        "size": assets,
        "bm": equity / me,
        "gp": profit / assets,
        "op": value(["OperatingIncomeLoss"]) / equity,
        "accruals": (value(INCOME) - value(CASH)) / ((assets + last_assets) / 2),
        "asset_growth": assets / last_assets - 1,
        "net_issuance": latest.value / earlier[latest.accn] - 1 if latest else np.nan,
    }


def company(prices: Path, filings: Path, last_year: int) -> tuple[dict[int, dict[str, float]], pd.Series]:
    """Each year's signals, and the monthly returns by months since year 0."""
    daily = pd.read_csv(prices, parse_dates=["date"])
    daily["gain"] = daily["adj_close"] / daily["adj_close"].shift() - 1
    months = daily.groupby(daily["date"].dt.year * 12 + daily["date"].dt.month)
    monthly = months.agg({"close": "last", "adj_close": "last", "gain": "max"}).reindex(
        range((FIRST_YEAR - 6) * 12, (last_year + 2) * 12)
    )
    returns = monthly["adj_close"] / monthly["adj_close"].shift() - 1
    splits = [
        (day.toordinal(), factor)
        for day, factor in daily.loc[daily["split_factor"] != 1, ["date", "split_factor"]].to_numpy()
    ]
    facts, rows = read_facts(filings), {}
    for year in range(FIRST_YEAR, last_year + 1):
        june, today = year * 12 + 6, date(year, 6, 30).toordinal()
        price, lags = monthly.at[june, "close"], returns.loc[:june].to_numpy()[::-1]
        if price >= 1:
            known = {tag: [fact for fact in facts[tag] if fact.filed <= today] for tag in MONEY + SHARES}
            me = price * shares(known, today, splits)
            spans = {"mom6": lags[1:6], "mom12": lags[1:12], "ret12": lags[:12], "lrrev": lags[13:61]}
            rows[year] = {name: np.prod(1 + span[::-1]) - 1 for name, span in spans.items()} | accounts(
                known, today, me
            )
            rows[year] |= {
                "price": price,
                "me": me,
                "strev": lags[0],
                "vol12": lags[:12].std(ddof=1),
                "vol36": lags[:36].std(ddof=1),
            }
            rows[year]["maxret12"] = (
                np.nan if np.isnan(lags[:12]).any() else monthly.loc[june - 11 : june, "gain"].max()
            )
    return rows, returns


def main(data: Path, layout: str) -> None:
    with zipfile.ZipFile(data / "factors/F-F_Research_Data_Factors_CSV.zip") as archive:
        lines = (
            line.replace(" ", "").split(",")
            for line in archive.read(archive.namelist()[0]).decode("latin-1").splitlines()
        )
    riskfree = pd.Series(
        {
            int(row[0][:4]) * 12 + int(row[0][4:]): float(row[4]) / 100
            for row in lines
            if len(row[0]) == 6 and row[0].isdigit()
        }
    )
    last_year = (riskfree.index[-1] - 18) // 12
    files = {
        path.name.removesuffix(".gz"): path
        for folder in ("prices/daily", "sec/companyfacts")
        for path in (data / folder).iterdir()
    }
    rows, held = {}, {}
    for cik, ticker, sic in pd.read_csv(data / "universe.csv", keep_default_na=False)[
        ["cik", "ticker", "sic"]
    ].to_numpy():
        prices, filings = files.get(f"{ticker}.csv"), files.get(f"CIK{cik:010}.json")
        if prices and filings and sic != "" and not 6000 <= int(sic) <= 6999:
            signals, returns = company(prices, filings, last_year)
            returns = returns.fillna(riskfree)
            for year, row in signals.items():
                rows[year, cik], held[year, cik] = row, returns.loc[year * 12 + 7 : year * 12 + 18].to_numpy()
    panel = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["year", "id"]).sort_index().sort_index(axis=1)
    cash = {
        year: np.prod(1 + riskfree.loc[year * 12 + 7 : year * 12 + 18].to_numpy())
        for year in range(FIRST_YEAR, last_year + 1)
    }
    target = pd.Series([np.prod(1 + held[key]) - cash[key[0]] for key in panel.index], panel.index)

    spread = []
    for _, predicted in forecast(ranked(panel), target, 6, 4, layout).groupby("year"):
        order = predicted.sort_values(kind="stable").index
        decile = 10 * np.arange(len(order)) // len(order)
        wealth = [
            np.cumprod([np.r_[1, 1 + held[key]] for key in order[decile == leg]], axis=1).sum(axis=0) for leg in (9, 0)
        ]
        spread += list(wealth[0][1:] / wealth[0][:-1] - wealth[1][1:] / wealth[1][:-1])
    pd.DataFrame({"ew": spread}).to_csv("spread.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
