"""Rebuild the files beside this one: `python -m nia.workers.entities.data.build COMPANIES`.

`COMPANIES` holds the SEC's `company_tickers_exchange.json`, as `sec_2024.json.gz`, and the S&P 500
list of datasets/s-and-p-500-companies (PDDL), as `sp500_2013.csv`. The words are those of
bert-base-cased's vocabulary (Google; Apache 2.0).
"""

import gzip
import json
import sys
from pathlib import Path

import pandas as pd
from huggingface_hub import hf_hub_download

from nia.workers.entities.companies import DIRECTORY
from nia.workers.entities.names import WORDS, words_of

LARGEST = 3000
"""The SEC lists by size. Further down, names are more often everyday words than news."""
ALIASES = {
    "GOOGL": "Google", "META": "Meta|Facebook", "F": "Ford", "DIS": "Disney", "GM": "GM",
    "GE": "GE",
    "KO": "Coke", "PEP": "Pepsi", "XOM": "Exxon", "C": "Citi|Citibank", "BAC": "BofA", "UPS": "UPS",
    "GS": "Goldman", "JNJ": "J&J", "PG": "P&G", "AXP": "AmEx", "TSM": "TSMC", "LLY": "Lilly",
    "TM": "Toyota", "HMC": "Honda", "SONY": "Sony", "UBER": "Uber", "ADBE": "Adobe", "DELL": "Dell",
    "CSCO": "Cisco", "LMT": "Lockheed", "ABT": "Abbott", "BK": "BNY|BNY Mellon", "SCHW": "Schwab",
}  # fmt: skip
"""Model-written: what news calls some large companies, where no rule could safely derive it."""


def build(folder: Path) -> None:
    vocabulary = (
        Path(hf_hub_download("google-bert/bert-base-cased", "vocab.txt")).read_text().split()
    )
    WORDS.write_text("\n".join(sorted(w for w in vocabulary if w.isascii() and w.isalpha())) + "\n")
    sec = json.loads(gzip.decompress((folder / "sec_2024.json.gz").read_bytes()))
    listed = pd.DataFrame(sec["data"], columns=sec["fields"])
    listed = (
        listed[listed["exchange"].isin(["NYSE", "Nasdaq"])].drop_duplicates("cik").head(LARGEST)
    )
    sp500 = pd.read_csv(folder / "sp500_2013.csv", keep_default_na=False)
    both = listed.merge(sp500, how="left", left_on="ticker", right_on="Symbol").fillna("")
    # Tickers are reused, so a row of 2013 counts only where the name still agrees.
    agrees = both["name"].map(_stem) == both["Name"].map(_stem)
    both = both.assign(sector=both["Sector"].where(agrees, ""))
    both["name"] = both["name"].mask(agrees & both["name"].str.contains("/"), both["Name"])
    both["aliases"] = both["ticker"].map(ALIASES)
    both[["ticker", "name", "sector", "aliases"]].sort_values("ticker").to_csv(
        DIRECTORY, index=False
    )


def _stem(name: str) -> str:
    return "".join(word for word in words_of(name) if word != "the")[:4]


if __name__ == "__main__":
    build(Path(sys.argv[1]))
