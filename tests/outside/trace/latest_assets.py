"""Each June's latest total assets, among the facts whose `end` or `filed` date is no later."""

import gzip
import json
import sys

*paths, by = sys.argv[1:]
print("id,year,latest_assets")
for path in paths:
    with gzip.open(path) as file:
        company = json.load(file)
    facts = company["facts"]["us-gaap"]["Assets"]["units"]["USD"]
    for year in range(2009, 2025):
        known = [fact for fact in facts if fact[by] <= f"{year}-06-30"]
        if known:
            latest = max(known, key=lambda fact: (fact["end"], fact["filed"]))
            print(f"{int(company['cik'])},{year},{latest['val']}")
